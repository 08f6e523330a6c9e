//! The commands that transfer the state between clones: `export`, `import` and `sync`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::arguments::DryRunArgs;
use super::invocation::CliInvocation;
use crate::error::{Error, ErrorKind, Result};
use crate::ops::transfer::{EncryptionKeys, ExportState, ImportState, SyncState};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum TransferCommand {
    /// Write the state as a bundle to a file, a directory or standard output
    Export {
        /// A file; a directory, if it exists or ends with `/`; or `-` for standard output
        path: PathBuf,
        #[command(flatten)]
        encryption: EncryptionArgs,
        #[command(flatten)]
        write: DryRunArgs,
    },
    /// Merge a bundle, a directory of bundles or another tool's data into the state
    Import {
        /// A file, a directory or `-`; or the data of aictx, carryctx or repo-context-hooks
        path: PathBuf,
        #[command(flatten)]
        identities: IdentityArgs,
        #[command(flatten)]
        merge: MergeArgs,
    },
    /// Synchronize the state with a git remote
    Sync {
        /// A remote name, URL or path [default: the last one used in this clone]
        remote: Option<String>,
        /// Fetch and merge without pushing
        #[arg(long)]
        no_push: bool,
        #[command(flatten)]
        encryption: EncryptionArgs,
        #[command(flatten)]
        merge: MergeArgs,
    },
}

#[derive(clap::Args)]
pub struct IdentityArgs {
    /// An age identity file that decrypts bundles
    #[arg(long = "identity", short = 'i', value_name = "FILE")]
    files: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct EncryptionArgs {
    /// Encrypt to this age public key; repeat for each recipient
    #[arg(long = "recipient", short, value_name = "KEY")]
    recipients: Vec<String>,
    /// Write without encryption, even if this clone has used encrypted state
    #[arg(long, conflicts_with = "recipients")]
    plaintext: bool,
    #[command(flatten)]
    identities: IdentityArgs,
}

impl EncryptionArgs {
    fn into_keys(self) -> EncryptionKeys {
        EncryptionKeys {
            recipients: self.recipients,
            identities: self.identities.files,
            plaintext: self.plaintext,
        }
    }
}

#[derive(clap::Args)]
pub struct MergeArgs {
    /// Confirm the erasure of local records that another clone has erased
    #[arg(long, short)]
    yes: bool,
    /// Report the changes without applying them
    #[arg(long)]
    dry_run: bool,
}

impl TransferCommand {
    pub fn run(self, invocation: &CliInvocation) -> Result<ExitCode> {
        match self {
            Self::Export { path, encryption, write } => {
                let dry_run = invocation.resolve_dry_run(write.dry_run)?;
                run_export(invocation, ExportState { path, keys: encryption.into_keys(), dry_run })
            }
            Self::Import { path, identities, merge } => {
                let dry_run = invocation.resolve_dry_run(merge.dry_run)?;
                let request =
                    ImportState { path, identities: identities.files, yes: merge.yes, dry_run };
                run_import(invocation, request)
            }
            Self::Sync { remote, no_push, encryption, merge } => {
                invocation.run_operation(SyncState {
                    remote,
                    keys: encryption.into_keys(),
                    no_push,
                    yes: merge.yes,
                    dry_run: invocation.resolve_dry_run(merge.dry_run)?,
                })
            }
        }
    }
}

/// Runs `request`, and writes the bundle to standard output if `request.path` is `-`.
fn run_export(invocation: &CliInvocation, request: ExportState) -> Result<ExitCode> {
    if request.path != Path::new("-") {
        return invocation.run_operation(request);
    }
    let dry_run = request.dry_run;
    if !dry_run && (invocation.console.is_json || io::stdout().is_terminal()) {
        let message = "cannot write a binary bundle to a terminal or together with --json";
        let hint = "pipe the output without --json, or specify a file";
        return Err(Error::new(ErrorKind::Usage, message, hint));
    }

    let request = ExportState { path: "standard output".into(), ..request };
    let response = request.write_to_stream(&invocation.open_context()?, io::stdout().lock())?;
    if dry_run { invocation.console.print_response(&response) } else { Ok(ExitCode::SUCCESS) }
}

/// Runs `request`, and reads the bundle from standard input if `request.path` is `-`.
fn run_import(invocation: &CliInvocation, request: ImportState) -> Result<ExitCode> {
    if request.path != Path::new("-") {
        return invocation.run_operation(request);
    }
    let request = ImportState { path: "standard input".into(), ..request };
    let response = request.read_from_stream(&invocation.open_context()?, io::stdin().lock())?;
    invocation.console.print_response(&response)
}
