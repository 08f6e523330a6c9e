//! Opens the SQLite database, and runs each write as one transaction.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::config::DbConfig;
use rusqlite::types::FromSql;
use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Row, Transaction, TransactionBehavior};

use super::id::generate_random_bits;
use super::location::lock_file;
use super::records::is_same_name;
use super::{EventAuthor, StoreWriter};
use crate::error::{Error, ErrorKind, Result};
use crate::workspace::Workspace;

/// The store format that this build reads and writes.
const FORMAT_VERSION: i64 = 2;
/// SQLite's `user_version` of a database that has no schema yet.
const UNINITIALIZED_VERSION: i64 = 0;
/// The size limit of the write-ahead log, which every process reads completely when opening the
/// store.
const MAX_WAL_BYTES: u64 = 256 << 10;
const DEFAULT_BUSY_TIMEOUT: Duration = Duration::from_secs(60);
/// The time that a WAL checkpoint waits for other connections before being deferred to the next
/// write.
const CHECKPOINT_TIMEOUT: Duration = Duration::from_millis(50);
const STATEMENT_CACHE_CAPACITY: usize = 64;
/// Sets a small page cache for reads. Most pages are read once, so allocating cache memory costs
/// more than rereading a few pages.
const READ_CACHE_PRAGMA: &str = "PRAGMA cache_size = 96";
/// Sets a larger page cache for writes, so that a large transaction does not spill each page
/// repeatedly.
const WRITE_CACHE_PRAGMA: &str = "PRAGMA cache_size = 500";

/// The options for opening a store for writing.
#[derive(Clone, Copy, Debug)]
pub struct StoreOptions {
    /// Whether each write transaction is rolled back instead of committed.
    pub dry_run: bool,
    /// Whether each commit is synced to disk, so that the data also survives a power failure.
    pub durable: bool,
    /// The maximum time to wait for another writer's lock.
    pub busy_timeout: Duration,
}

impl Default for StoreOptions {
    fn default() -> Self {
        Self { dry_run: false, durable: true, busy_timeout: DEFAULT_BUSY_TIMEOUT }
    }
}

/// A connection to the event log, its projections and the local data.
pub struct Store {
    pub(super) connection: Connection,
    path: PathBuf,
    options: StoreOptions,
    /// The names of the agents that may write. An empty list allows every agent.
    allowed_writers: Vec<String>,
}

impl Store {
    /// Opens a read-only snapshot of the store of `workspace`. Returns `None` if there is no store.
    pub fn open_read_only(workspace: &Workspace) -> Result<Option<Self>> {
        let Some(path) = Self::find_existing_path(workspace)? else { return Ok(None) };
        reject_symlinks(workspace, &path)?;
        Self::open_file_read_only(&path)
    }

    /// Opens a read-only snapshot of the store in `workspace`, or an empty store if no store
    /// exists.
    pub fn open_or_empty(workspace: &Workspace) -> Result<Self> {
        match Self::open_read_only(workspace)? {
            Some(store) => Ok(store),
            None => Self::open_in_memory(),
        }
    }

    /// Opens a read-only snapshot of the store at `path`. Returns `None` if the database has no
    /// schema.
    pub fn open_file_read_only(path: &Path) -> Result<Option<Self>> {
        let _span = tracing::info_span!("open_store").entered();
        let store = Self::connect(path, OpenFlags::SQLITE_OPEN_READ_ONLY, StoreOptions::default())?;
        store.connection.execute_batch("BEGIN")?;
        if store.read_format_version()? == UNINITIALIZED_VERSION {
            return Ok(None);
        }
        store.connection.execute_batch(READ_CACHE_PRAGMA)?;
        Ok(Some(store))
    }

    /// Opens the store of `workspace` for writing. A missing store is created, except in a dry run.
    pub fn open(workspace: &Workspace, options: StoreOptions) -> Result<Self> {
        let _span = tracing::info_span!("open_store_for_writing").entered();
        let mut path = Self::resolve_path(workspace);
        reject_symlinks(workspace, &path)?;
        let allowed_writers = workspace.load_config()?.team.writers;
        if options.dry_run {
            match Self::open_read_only(workspace)? {
                Some(existing) => path = existing.path,
                None => return Ok(Self { options, allowed_writers, ..Self::open_in_memory()? }),
            }
        } else {
            let directory = path.parent().unwrap_or(&workspace.root);
            if !path.exists() {
                fs::create_dir_all(directory).map_err(build_unwritable_error)?;
            }
            Self::prepare_directory(workspace, directory).map_err(build_unwritable_error)?;
        }

        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
        let store = Self { allowed_writers, ..Self::connect(&path, flags, options)? };
        store.ensure_initialized()?;
        let synchronous = if options.durable { "FULL" } else { "NORMAL" };
        store.connection.pragma_update(None, "synchronous", synchronous)?;
        store.connection.execute_batch("PRAGMA secure_delete = ON")?;
        store.connection.execute_batch(READ_CACHE_PRAGMA)?;
        Ok(store)
    }

    /// Creates an empty store in memory.
    pub fn open_in_memory() -> Result<Self> {
        let store = Self {
            connection: Connection::open_in_memory()?,
            path: PathBuf::new(),
            options: StoreOptions::default(),
            allowed_writers: Vec::new(),
        };
        store.create_schema()?;
        Ok(store)
    }

    /// Writes a consistent copy of the store at `source` to the empty file `destination`.
    pub(super) fn copy_file(source: &Path, destination: &Path) -> Result<()> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE;
        let store = Self::connect(source, flags, StoreOptions::default())?;
        let destination_bytes = destination.as_os_str().as_encoded_bytes();
        store.execute_statement("VACUUM INTO CAST(? AS TEXT)", [destination_bytes])?;
        Ok(Connection::open(destination)?.pragma_update(None, "journal_mode", "wal")?)
    }

    fn connect(path: &Path, flags: OpenFlags, options: StoreOptions) -> Result<Self> {
        let connection =
            Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_timeout(options.busy_timeout)?;
        connection.execute_batch("PRAGMA temp_store = MEMORY")?;
        connection.set_prepared_statement_cache_capacity(STATEMENT_CACHE_CAPACITY);
        // Without this option, a statement with a bound `LIMIT` is recompiled on every execution.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        // Keeps the -wal and -shm files, which a reader needs if the directory is read-only.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        Ok(Self { connection, path: path.to_owned(), options, allowed_writers: Vec::new() })
    }

    /// Returns the store's format version, or `ErrorKind::Data` if the version is unsupported.
    fn read_format_version(&self) -> Result<i64> {
        match self.connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
            version @ (UNINITIALIZED_VERSION | FORMAT_VERSION) => Ok(version),
            version @ ..FORMAT_VERSION => Err(Error::new(
                ErrorKind::Data,
                format!("the state is in format {version}, which no release of taskpack writes"),
                format!("rename or remove {}", self.path.display()),
            )),
            version => Err(Error::new(
                ErrorKind::Data,
                format!(
                    "the state is in format {version}, but this taskpack supports up to format \
                     {FORMAT_VERSION}"
                ),
                "a newer taskpack wrote it; upgrade to use it",
            )),
        }
    }

    /// Enables the write-ahead log and creates the schema, unless the schema already exists.
    fn ensure_initialized(&self) -> Result<()> {
        if self.read_format_version()? != UNINITIALIZED_VERSION {
            return Ok(());
        }
        // SQLite ignores the busy timeout while it enables the write-ahead log.
        let _lock = lock_file(&self.path.with_extension("lock"))?;
        if self.read_format_version()? == UNINITIALIZED_VERSION {
            self.connection.pragma_update(None, "journal_mode", "wal")?;
            self.create_schema()?;
        }
        Ok(())
    }

    fn create_schema(&self) -> Result<()> {
        let transaction = self.begin_write_transaction()?;
        self.connection.execute_batch(include_str!("schema.sql"))?;
        let origin = format!("{:016x}", generate_random_bits() as u64);
        self.execute_statement("INSERT INTO settings VALUES ('origin', ?)", [origin])?;
        self.connection.pragma_update(None, "user_version", FORMAT_VERSION)?;
        Ok(transaction.commit()?)
    }

    fn begin_write_transaction(&self) -> Result<Transaction<'_>> {
        Ok(Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate)?)
    }

    /// Runs `body` on a consistent snapshot, which excludes concurrent writes.
    pub fn with_read_transaction<T>(&self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        let is_in_transaction = !self.connection.is_autocommit();
        if is_in_transaction {
            return body();
        }
        let _transaction = self.connection.unchecked_transaction()?;
        body()
    }

    /// Runs `body` in an exclusive transaction, whose events have `author` and the time `now`. The
    /// transaction is rolled back if `body` fails, and in a dry run.
    pub fn run_write_transaction<T>(
        &self,
        author: EventAuthor,
        now: Timestamp,
        body: impl FnOnce(&mut StoreWriter) -> Result<T>,
    ) -> Result<T> {
        let _span = tracing::info_span!("write_store").entered();
        self.ensure_allowed_writer(&author.agent)?;
        self.connection.execute_batch(WRITE_CACHE_PRAGMA)?;
        let transaction = self.begin_write_transaction()?;
        let mut writer = StoreWriter::new(self, author, now)?;
        let output = body(&mut writer)?;
        if self.options.dry_run {
            return Ok(output);
        }

        writer.update_derived_status()?;
        transaction.commit()?;
        if writer.has_erased {
            self.wipe_deleted_data()?;
        } else {
            self.checkpoint_wal()?;
        }
        Ok(output)
    }

    /// Returns `ErrorKind::Config` if `team.writers` is set and does not list `agent`.
    fn ensure_allowed_writer(&self, agent: &str) -> Result<()> {
        let writers = &self.allowed_writers;
        if writers.is_empty() || writers.iter().any(|writer| is_same_name(writer, agent)) {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Config,
            format!("{agent} is not among the agents that may write"),
            "pass your name with --agent, or add it to team.writers in taskpack.toml",
        ))
    }

    /// Transfers the write-ahead log into the database file, so that a copy of that file is
    /// complete. A checkpoint syncs to disk, so a non-durable write checkpoints only if the log
    /// exceeds [`MAX_WAL_BYTES`].
    fn checkpoint_wal(&self) -> Result<()> {
        let is_durable = self.options.durable;
        let max_wal_bytes = if is_durable { 0 } else { MAX_WAL_BYTES };
        let wal_metadata = fs::metadata(self.path.with_extension("sqlite-wal"));
        if !wal_metadata.is_ok_and(|metadata| metadata.len() > max_wal_bytes) {
            return Ok(());
        }

        let timeout = if is_durable { CHECKPOINT_TIMEOUT } else { Duration::ZERO };
        self.connection.busy_timeout(timeout)?;
        // The write is already committed, so a reader or a full disk here is not an error.
        if !self.truncate_wal() {
            tracing::debug!("WAL checkpoint did not complete; the next write retries it");
        }
        Ok(self.connection.busy_timeout(self.options.busy_timeout)?)
    }

    /// Rewrites the database, so that no deleted byte remains in a free page or the write-ahead
    /// log.
    fn wipe_deleted_data(&self) -> Result<()> {
        let vacuum_result = self.connection.execute_batch("VACUUM");
        if vacuum_result.is_ok() && self.truncate_wal() {
            return Ok(());
        }
        let error = Error::new(
            ErrorKind::Io,
            "the records are deleted, but their bytes could not be wiped from the store's files",
            "free some disk space, let other readers finish, and run `taskpack memory prune`",
        );
        match vacuum_result {
            Ok(()) => Err(error),
            Err(cause) => Err(error.with_source(cause)),
        }
    }

    /// Checkpoints and truncates the write-ahead log. Returns `false` if the checkpoint failed or
    /// was blocked.
    fn truncate_wal(&self) -> bool {
        let sql = "PRAGMA wal_checkpoint(TRUNCATE)";
        let is_blocked = self.connection.query_row(sql, [], |row| row.get(0));
        is_blocked == Ok(false)
    }

    /// Executes `sql`, and returns the number of changed rows.
    pub(super) fn execute_statement(&self, sql: &str, parameters: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(parameters)?)
    }

    /// Returns the rows of `sql`, each converted by `read_row`.
    pub(super) fn query_rows<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read_row: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let rows = statement.query_map(parameters, read_row)?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// Returns the first column of each row of `sql`.
    pub(super) fn query_column<T: FromSql>(
        &self,
        sql: &str,
        parameters: impl Params,
    ) -> Result<Vec<T>> {
        self.query_rows(sql, parameters, |row| row.get(0))
    }

    /// Returns the first column of `sql`, which must select at most one row.
    pub(super) fn query_value<T: FromSql>(
        &self,
        sql: &str,
        parameters: impl Params,
    ) -> Result<Option<T>> {
        Ok(self.query_column(sql, parameters)?.pop())
    }

    /// Returns `true` if `sql` selects at least one row.
    pub(super) fn has_rows(&self, sql: &str, parameters: impl Params) -> Result<bool> {
        Ok(self.connection.prepare_cached(sql)?.exists(parameters)?)
    }
}

/// Returns `ErrorKind::Data` if the store at `path`, its directory or its lock file is a symbolic
/// link. The check applies only outside a git repository, where the store's directory is untrusted.
fn reject_symlinks(workspace: &Workspace, path: &Path) -> Result<()> {
    if workspace.git.is_some() {
        return Ok(());
    }
    let lock_path = path.with_extension("lock");
    let mut store_paths = path.ancestors().take(2).chain([lock_path.as_path()]);
    let Some(link) = store_paths.find(|path| path.is_symlink()) else { return Ok(()) };
    let message =
        format!("{} is a symbolic link, which could point outside the project", link.display());
    Err(Error::new(ErrorKind::Data, message, "remove the link"))
}

fn build_unwritable_error(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    let message = format!("the state cannot be written or opened here: {cause}");
    let hint = "if a sandbox keeps .git read-only, use taskpack's MCP tool of the same name as \
        this command";
    Error::new(ErrorKind::Io, message, hint).with_source(cause)
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        let (kind, hint) = match cause.sqlite_error_code() {
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                return build_unwritable_error(cause);
            }
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
                (ErrorKind::Io, "nothing was changed; free some disk space and try again")
            }
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                (ErrorKind::Io, "another process has locked the store; try again")
            }
            _ => (ErrorKind::Data, "run `taskpack doctor` to diagnose the store"),
        };
        Self::new(kind, format!("the state store failed: {cause}"), hint).with_source(cause)
    }
}
