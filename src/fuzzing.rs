//! The fuzz targets that `fuzz/` runs. Each target accepts arbitrary bytes and panics if an
//! invariant is violated. This module is not a stable API.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};
use std::{env, io, panic};

use rkyv::rancor::Panic;
use rkyv::util::AlignedVec;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::error::Result;
use crate::extract::{ArchivedFileFacts, FactExtractor};
use crate::failures::OutputParser;
use crate::hooks::{CLIENTS, HookInvocation};
use crate::ops::{self, Caller, Context, Format, Operation, Response, continuity, team, transfer};
use crate::rank::goal::Goal;
use crate::rank::model::RankingModel;
use crate::redact::redact_secrets;
use crate::resolve::{FileId, Resolver, SourceFiles, find_changed_lookups};
use crate::search::SearchQuery;
use crate::store::{SerializedEvent, Store};
use crate::text::tokens::count_tokens;
use crate::text::{decode_file, decode_text};
use crate::transfer::bundle::encode_bundle;
use crate::workspace::{STATE_DIRECTORY, config};

const MIN_BUDGET_TOKENS: usize = 300;
/// The sampling interval for running complete operations on a goal. An operation is 100 times
/// slower than goal parsing.
const GOALS_PER_OPERATION: usize = 8;
const MAX_HOOK_EVENTS: usize = 4;

const PROJECT_FILES: [(&str, &str); 5] = [
    (config::CONFIG_FILE_NAME, ""),
    (
        "shop/cart.py",
        "class Cart:\n    def total(self):\n        return discount(1)\n\n\
         def discount(price):\n    raise ValueError('no such price é')\n",
    ),
    ("tests/test_cart.py", "from shop.cart import Cart\n\ndef test_total():\n    Cart().total()\n"),
    ("src/lib.rs", "/// Reads 配置.\npub fn parse_config() { parse_config() }\n"),
    ("docs/guide.md", "# Carts\n\nThe total has a `discount`.\n"),
];

/// The temporary directory for all inputs. The `project` subdirectory contains [`PROJECT_FILES`].
static SCRATCH_DIRECTORY: LazyLock<TempDir> = LazyLock::new(|| {
    let directory = TempDir::new().unwrap();
    for (path, text) in PROJECT_FILES {
        write_file(&directory.path().join("project").join(path), text.as_bytes()).unwrap();
    }
    directory
});

/// Returns the fuzz target named `name`, or `None` if `name` is unknown.
pub fn find_target(name: &str) -> Option<fn(&[u8])> {
    Some(match name {
        "goal" => fuzz_goal,
        "pattern" => fuzz_pattern,
        "output" => fuzz_command_output,
        "hook" => fuzz_hook,
        "bundle" => fuzz_bundle,
        "importers" => fuzz_importers,
        "index" => fuzz_index,
        "source" => fuzz_source_files,
        _ => return None,
    })
}

/// Checks that a pack fits its budget. The first byte of `input` selects the format and the budget,
/// and the rest is both a goal and a search query.
fn fuzz_goal(input: &[u8]) {
    let Some((&selector, goal_bytes)) = input.split_first() else { return };
    let goal = decode_text(goal_bytes);
    Goal::parse(&goal, None, RankingModel::get_builtin_model());
    for phrase in SearchQuery::parse(&goal).phrases {
        phrase.find_start_line(goal.lines());
    }
    if !goal_bytes.len().is_multiple_of(GOALS_PER_OPERATION) {
        return;
    }

    let format = if selector.is_multiple_of(2) { Format::Text } else { Format::Json };
    let context = Context { format, ..reset_project() };
    let budget = MIN_BUDGET_TOKENS + 4 * usize::from(selector);
    let _ = run_request::<ops::Search>(&context, json!({"query": goal}));
    if let Ok(pack) = run_request::<ops::Prepare>(&context, json!({"goal": goal, "budget": budget}))
    {
        assert!(count_tokens(&pack) <= budget, "the pack exceeds {budget} tokens:\n{pack}");
    }
}

/// Checks that the index skips no file with a match, and that the output fits its budget. The first
/// byte of `input` selects the options, and the rest is a pattern.
fn fuzz_pattern(input: &[u8]) {
    let Some((&selector, pattern)) = input.split_first() else { return };
    let [ignore_case, word, fixed, source] = [1, 2, 4, 8].map(|bit| selector & bit != 0);
    let context = Context::open(SCRATCH_DIRECTORY.path().join("project")).unwrap();
    let run_grep = |extra_patterns| {
        let pattern = decode_text(pattern).into_owned();
        let budget = Some(MIN_BUDGET_TOKENS);
        let options = ops::Grep { ignore_case, word, fixed, source, budget, ..Default::default() };
        ops::Grep { pattern, extra_patterns, ..options }.run(&context)
    };
    let Ok(response) = run_grep(Vec::new()) else { return };
    assert!(response.count_tokens(context.format) <= MIN_BUDGET_TOKENS);
    // An alternative that is shorter than a trigram and occurs in no file disables the filter.
    if let Ok(unfiltered) = run_grep(vec!["\u{1}".to_owned()]) {
        assert_eq!(response.total_matches, unfiltered.total_matches);
    }
}

/// Runs the failure parsers and checks that redaction is idempotent. The first line of `input` is a
/// shell command, and the rest is its output.
fn fuzz_command_output(input: &[u8]) {
    let mut parts = input.splitn(2, |&byte| byte == b'\n');
    let script = parts.next().unwrap_or_default();
    let output = parts.next().unwrap_or_default();
    let command = ["sh", "-c", &decode_text(script)].map(String::from);
    let parse_output = |chunk_size: usize, exit_code| {
        let mut parser = OutputParser::new(Path::new("/home/dev/shop"));
        for chunk in output.chunks(chunk_size) {
            parser.push_bytes(chunk);
        }
        parser.into_report(&command, exit_code)
    };
    let failed_report = parse_output(usize::MAX, 1);
    let passed_report = parse_output(7, 0);
    for failure in &failed_report.failures {
        passed_report.proves_failure_fixed(failure, &command);
    }

    // An import rejects a bundle that redaction would change, so redacted text must be stable.
    let redacted = redact_secrets(&decode_text(input)).into_owned();
    assert_eq!(redact_secrets(&redacted), redacted);
}

/// Checks that a hook does not panic. The first byte of `input` selects the client, and each
/// following line is an event.
fn fuzz_hook(input: &[u8]) {
    let Some((&selector, events)) = input.split_first() else { return };
    let context = reset_project();
    let client = &CLIENTS[usize::from(selector) % CLIENTS.len()];
    for event in events.split(|&byte| byte == b'\n').take(MAX_HOOK_EVENTS) {
        replace_stdin(&remove_directory_fields(event));
        let invocation = HookInvocation {
            source: client.name.to_owned(),
            arguments: Vec::new(),
            directory: context.root().to_owned(),
            caller: Caller::default(),
        };
        // The invocation installs a panic hook that writes to the hook log, so the fuzzer's panic
        // hook is restored.
        let fuzzer_panic_hook = panic::take_hook();
        invocation.run();
        panic::set_hook(fuzzer_panic_hook);
    }
    let log_path = context.root().join(STATE_DIRECTORY).join("hooks.log");
    let log = fs::read_to_string(log_path).unwrap_or_default();
    assert!(!log.contains(": panicked at src/"), "{log}");
}

/// Returns `event` without the fields that would direct a hook outside the scratch project.
fn remove_directory_fields(event: &[u8]) -> Vec<u8> {
    let Ok(Value::Object(mut fields)) = serde_json::from_str(&decode_text(event)) else {
        return event.to_vec();
    };
    fields.retain(|key, _| {
        !matches!(key.replace('_', "").to_lowercase().as_str(), "cwd" | "workspaceroots")
    });
    Value::Object(fields).to_string().into_bytes()
}

fn replace_stdin(content: &[u8]) {
    let path = SCRATCH_DIRECTORY.path().join("event");
    fs::write(&path, content).unwrap();
    let file = File::open(path).unwrap();
    // SAFETY: both descriptors are open, and no other thread reads standard input.
    unsafe { libc::dup2(file.as_raw_fd(), libc::STDIN_FILENO) };
}

/// Imports `input` as the lines of a bundle. Hashes, parents and clocks are filled in, because
/// validation would otherwise reject every mutated input.
fn fuzz_bundle(input: &[u8]) {
    let mut events = Vec::new();
    let mut parents = Vec::new();
    for (line, clock) in decode_text(input).lines().zip(1..) {
        let (envelope, payload) = line.split_once('\t').unzip();
        let Ok(Value::Object(mut fields)) = serde_json::from_str(envelope.unwrap_or(line)) else {
            continue;
        };
        let payload_hash = blake3::hash(payload.unwrap_or_default().as_bytes()).to_string();
        fields.insert("payload".into(), payload_hash.into());
        fields.entry("parents").or_insert(json!(parents));
        fields.entry("clock").or_insert(clock.into());

        let envelope = Value::Object(fields).to_string();
        let event = SerializedEvent { envelope, payload: payload.map(Into::into) };
        parents = vec![event.compute_id()];
        events.push(event);
    }
    let path = SCRATCH_DIRECTORY.path().join("bundle");
    fs::write(&path, encode_bundle(&events, &Default::default()).unwrap()).unwrap();
    check_import(&path);
}

/// Imports `input`, in the format of [`parse_files`], as the directory of another tool.
fn fuzz_importers(input: &[u8]) {
    let directory = SCRATCH_DIRECTORY.path().join("external");
    let _ = fs::remove_dir_all(&directory);
    for (path, content) in parse_files(input) {
        // The input may contain a path that the file system rejects.
        let _ = write_file(&directory.join(path), content);
    }
    check_import(&directory);
}

/// Checks that importing `path` is atomic and idempotent, and leaves a store that all readers
/// accept.
fn check_import(path: &Path) {
    let context = reset_project();
    let run_import =
        || run_request::<transfer::ImportState>(&context, json!({"path": path, "yes": true}));
    if run_import().is_err() {
        assert_eq!(count_events(&context), 0, "a rejected import stored events");
        return;
    }
    let event_count = count_events(&context);
    run_import().expect("a repeated import succeeds");
    assert_eq!(count_events(&context), event_count, "a repeated import stored events");

    let store = Store::open_read_only(&context.workspace).unwrap().unwrap();
    assert_eq!(store.verify_log().unwrap(), [""; 0]);
    assert!(store.matches_replay().unwrap());
    drop(store);

    run_request::<continuity::ListMemory>(&context, json!({"all": true})).unwrap();
    run_request::<team::ListTasks>(&context, json!({"all": true})).unwrap();
    run_request::<team::ListEvents>(&context, json!({})).unwrap();
    run_request::<team::ComputeAgentStats>(&context, json!({})).unwrap();
    run_request::<team::ShowTaskTree>(&context, json!({})).unwrap();
    run_request::<team::ShowTeamContext>(&context, json!({})).unwrap();
    run_request::<continuity::GenerateReport>(&context, json!({})).unwrap();
    let brief =
        run_request::<continuity::ResumeSession>(&context, json!({"budget": MIN_BUDGET_TOKENS}))
            .unwrap();
    assert!(count_tokens(&brief) <= MIN_BUDGET_TOKENS, "the brief exceeds its budget:\n{brief}");
}

fn count_events(context: &Context) -> usize {
    let store = Store::open_read_only(&context.workspace).unwrap();
    store.map_or(0, |store| store.list_all_events().unwrap().len())
}

/// Checks that a corrupt index produces the same responses as a valid index. Each five-byte chunk
/// of `input` encodes one mutation: the file, the operation, a 16-bit offset and a value.
fn fuzz_index(input: &[u8]) {
    static EXPECTED_RESPONSES: OnceLock<[String; 3]> = OnceLock::new();
    let context = reset_project();
    let expected = EXPECTED_RESPONSES.get_or_init(|| query_index(&context));

    let paths = list_index_files();
    let select_path = |selector: u8| &paths[usize::from(selector) % paths.len()];
    for &[file, operation, position_high, position_low, value] in input.as_chunks().0 {
        let path = select_path(file);
        let mut bytes = fs::read(path).unwrap();
        let position = usize::from(u16::from_be_bytes([position_high, position_low]));
        let offset = (position * bytes.len()) >> u16::BITS;
        match operation % 5 {
            0 => {
                if let Some(byte) = bytes.get_mut(offset) {
                    *byte ^= value;
                }
            }
            1 => bytes[offset..].fill(0),
            2 => bytes.truncate(offset),
            3 => bytes.insert(offset, value),
            _ => bytes = fs::read(select_path(value)).unwrap(),
        }
        fs::write(path, bytes).unwrap();
    }
    assert_eq!(query_index(&context), *expected);
}

/// Returns the output of three operations that together read every part of the index.
fn query_index(context: &Context) -> [String; 3] {
    [
        run_request::<ops::Search>(context, json!({"query": "cart total"})),
        run_request::<ops::Prepare>(context, json!({"goal": "Cart.total forgets the discount"})),
        run_request::<ops::graph::ExportGraph>(
            context,
            json!({"level": "symbol", "format": "json"}),
        ),
    ]
    .map(Result::unwrap)
}

fn list_index_files() -> Vec<PathBuf> {
    let directory = Path::new(&env::var_os("TASKPACK_CACHE_DIR").unwrap()).join("index");
    let mut paths: Vec<PathBuf> =
        fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_none_or(|extension| extension != "lock"));
    paths.sort();
    paths
}

/// Checks that resolution does not depend on the order of the files. `input` is a project in the
/// format of [`parse_files`].
fn fuzz_source_files(input: &[u8]) {
    let facts_by_path: BTreeMap<String, AlignedVec> = parse_files(input)
        .map(|(path, content)| (path.to_owned(), extract_and_validate_facts(path, content)))
        .collect();
    let project = ExtractedProject(facts_by_path.into_iter().collect());

    let mut shared_resolver = Resolver::new(&project);
    for file in project.find_files_with_prefix("").map(FileId) {
        let path = project.get_path(file);
        find_changed_lookups(path, None, Some(project.get_facts(file)));
        let actual = shared_resolver.resolve_file(file);
        let expected = Resolver::new(&project).resolve_file(file);
        assert!(actual.edges == expected.edges, "the edges of {path} depend on the order");
        assert!(actual.lookups == expected.lookups, "the lookups of {path} depend on the order");
        assert!(
            actual.shared_lookups == expected.shared_lookups,
            "the shared lookups of {path} depend on the order"
        );
    }
}

/// Extracts the facts of `content`, asserts that the symbols are consistent, and returns the
/// serialized facts.
fn extract_and_validate_facts(path: &str, content: &[u8]) -> AlignedVec {
    let text = decode_file(path, content);
    let facts = FactExtractor::default().extract_facts(path, &text);
    for (symbol, index) in facts.symbols.iter().zip(0..).skip(1) {
        let byte_range = symbol.bytes.start as usize..symbol.bytes.end as usize;
        assert!(text.get(byte_range).is_some(), "{symbol:?}");
        assert!(symbol.parent < index, "{symbol:?}");
        assert!(symbol.start_line <= symbol.end_line, "{symbol:?}");
    }
    rkyv::to_bytes::<Panic>(&facts).unwrap()
}

/// The path and the serialized facts of each file, sorted by path.
struct ExtractedProject(Vec<(String, AlignedVec)>);

impl SourceFiles for ExtractedProject {
    fn find_file(&self, path: &str) -> Option<FileId> {
        self.find_files_with_prefix(path).map(FileId).find(|&file| self.get_path(file) == path)
    }

    fn find_files_with_prefix(&self, prefix: &str) -> Range<u32> {
        let start = self.0.partition_point(|(path, _)| path.as_str() < prefix);
        let count = self.0[start..].partition_point(|(path, _)| path.starts_with(prefix));
        start as u32..(start + count) as u32
    }

    fn get_path(&self, file: FileId) -> &str {
        &self.0[file.0 as usize].0
    }

    fn get_facts(&self, file: FileId) -> &ArchivedFileFacts {
        // SAFETY: `extract_and_validate_facts` serialized these bytes from a `FileFacts`.
        unsafe { rkyv::access_unchecked(&self.0[file.0 as usize].1) }
    }

    fn find_files_exporting(&self, _name: &str) -> Vec<FileId> {
        self.find_files_with_prefix("").map(FileId).collect()
    }
}

/// Returns the path and the content of each file in `input`. Files are separated by NUL bytes, and
/// the first line of each file is the path. A file whose path is not normalized and relative is
/// skipped.
fn parse_files(input: &[u8]) -> impl Iterator<Item = (&str, &[u8])> {
    input.split(|&byte| byte == 0).filter_map(|file| {
        let newline = memchr::memchr(b'\n', file)?;
        let path = str::from_utf8(&file[..newline]).ok()?;
        let is_normalized = path.split('/').all(|component| !matches!(component, "" | "." | ".."));
        is_normalized.then_some((path, &file[newline + 1..]))
    })
}

/// Deletes the state of the scratch project and returns a `Context` for the project.
fn reset_project() -> Context {
    let root = SCRATCH_DIRECTORY.path().join("project");
    for entry in fs::read_dir(root.join(STATE_DIRECTORY)).into_iter().flatten().flatten() {
        let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
    }
    Context::open(root).unwrap()
}

fn write_file(path: &Path, content: &[u8]) -> io::Result<()> {
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent)?;
    }
    fs::write(path, content)
}

/// Deserializes `request` as an `R`, runs the operation, and returns the rendered response.
fn run_request<R: Operation + DeserializeOwned>(
    context: &Context,
    request: Value,
) -> Result<String> {
    let request: R = serde_json::from_value(request).unwrap();
    Ok(request.run(context)?.render(context.format))
}
