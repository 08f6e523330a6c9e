//! Finds the file paths and stack frames in a goal. The paths may be from another machine.

use super::lines::{GoalLine, GoalLineKind};
use crate::text::get_slice_offset;

/// The maximum number of locations. Excess locations are removed from the middle of the list.
const MAX_LOCATIONS: usize = 80;
/// The amount by which each `Caused by` line reduces the depth of the subsequent JVM frames.
const CAUSE_DEPTH_OFFSET: i32 = 10_000;
const MAX_EXTENSION_BYTES: usize = 6;

/// The separators between a path and its line number, for [`parse_generic_frame`].
const GENERIC_LINE_SEPARATORS: [&str; 5] = ["\", line ", ":", "#L", "(", " line "];
/// The separators between a path and its line number, for [`parse_frame`].
const LINE_SEPARATORS: [&str; 9] =
    [":line ", ": line ", " on line ", " line ", ": (", ":[", ":", "(", "#L"];
/// The prefixes of a JVM, debugger or sanitizer frame that contains a function signature.
const SIGNATURE_FRAME_PREFIXES: [&str; 5] = ["at ", "#", "==", "frame #", "* frame #"];

/// A path that a goal mentions, possibly in a stack frame or a compiler diagnostic.
#[derive(Debug, PartialEq)]
pub struct MentionedLocation {
    /// The path, with `/` as the separator.
    pub path: String,
    pub line: Option<u32>,
    pub function: Option<String>,
    /// The sort key of a stack frame: lower is nearer to the failure. `None` for a plain mention.
    pub depth: Option<i32>,
}

/// The format in which the tools of a language print a stack frame.
#[derive(Clone, Copy, PartialEq)]
enum FrameFormat {
    /// Python, JavaScript and Rust. Also the default for any other file.
    Generic,
    /// A JavaScript frame from a dev server, which appends a query string and reports line numbers
    /// in the compiled module.
    Component,
    /// The function name is on the line before the path.
    Go,
    /// A package-qualified function name precedes a file name without directories.
    Jvm,
    /// A function signature precedes the path, as in debuggers, sanitizers, .NET and Swift.
    Native,
    /// The quoted function name follows the path.
    Ruby,
    /// The function next to a path is the callee, so only the line number is used.
    Php,
    Shell,
}

impl FrameFormat {
    fn from_path(path: &str) -> Self {
        match path.rsplit('.').next().unwrap_or_default() {
            "vue" | "svelte" => Self::Component,
            "go" => Self::Go,
            "java" | "kt" | "kts" => Self::Jvm,
            "c" | "h" | "cc" | "hh" | "cpp" | "hpp" | "cxx" | "hxx" | "cs" | "swift" => {
                Self::Native
            }
            "rb" | "rake" => Self::Ruby,
            "php" => Self::Php,
            "sh" | "bash" | "bats" => Self::Shell,
            _ => Self::Generic,
        }
    }
}

/// A path with its surrounding text.
#[derive(Clone, Copy)]
struct PathOccurrence<'a> {
    previous_line: &'a str,
    /// The text before `path` on the same line.
    prefix: &'a str,
    path: &'a str,
    /// The text after `path` on the same line.
    suffix: &'a str,
    /// Whether `path` is part of a URL. If `true`, `previous_line` is the line with the URL.
    is_link: bool,
}

/// Returns the locations in `lines`, in order of occurrence.
pub fn find_locations(lines: &[GoalLine]) -> Vec<MentionedLocation> {
    let mut locations = Vec::new();
    let mut previous_line = "";
    let mut cause_count = 0;
    for GoalLine { text, kind } in lines {
        cause_count += i32::from(text.starts_with("Caused by: "));
        for path in iter_file_paths(text) {
            let start = get_slice_offset(text, path);
            let occurrence = PathOccurrence {
                previous_line,
                prefix: &text[..start],
                path,
                suffix: &text[start + path.len()..],
                is_link: *kind == GoalLineKind::Link,
            };
            let ordinal = locations.len() as i32;
            match FrameFormat::from_path(path) {
                FrameFormat::Generic => locations.push(parse_generic_frame(occurrence, ordinal)),
                FrameFormat::Component => {
                    locations.push(parse_component_frame(occurrence, ordinal));
                    if occurrence.suffix.starts_with('?') {
                        break; // A query parameter such as `lang.ts` is not a path.
                    }
                }
                FrameFormat::Jvm => {
                    let depth = ordinal - cause_count * CAUSE_DEPTH_OFFSET;
                    locations.extend(parse_jvm_frame(occurrence, depth));
                }
                format => locations.push(parse_frame(occurrence, format, ordinal)),
            }
        }
        previous_line = text;
    }
    if locations.len() > MAX_LOCATIONS {
        locations.drain(MAX_LOCATIONS / 2..locations.len() - MAX_LOCATIONS / 2);
    }
    locations
}

fn iter_file_paths(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && !"/\\._-@+~".contains(c))
        .map(|token| token.trim_end_matches('.'))
        .filter(|token| is_file_name(token))
}

fn is_file_name(token: &str) -> bool {
    let Some((stem, extension)) = token.rsplit_once('.') else { return false };
    !stem.is_empty()
        && (1..=MAX_EXTENSION_BYTES).contains(&extension.len())
        && extension.bytes().all(|byte| byte.is_ascii_lowercase())
}

fn is_identifier_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// Parses a Python, JavaScript or Rust frame. `ordinal` is the number of earlier locations.
fn parse_generic_frame(occurrence: PathOccurrence, ordinal: i32) -> MentionedLocation {
    let PathOccurrence { prefix, path, suffix, .. } = occurrence;
    let (digits, _) = split_line_number(suffix, &GENERIC_LINE_SEPARATORS);
    let line = digits.parse().ok();

    let python_function =
        if line.is_some() || prefix.is_empty() { find_python_function(suffix) } else { None };
    let function = python_function
        .or_else(|| find_javascript_function(prefix))
        .filter(|name| !name.is_empty() && name.chars().all(is_identifier_char));

    let has_frame_prefix = prefix.starts_with("at ")
        || prefix.contains("panicked at")
        || prefix.trim_end().ends_with("-->");
    let depth = if line.is_some() && has_frame_prefix {
        // JavaScript and Rust print the failing frame first.
        Some(ordinal)
    } else if python_function.is_some() || prefix.ends_with("File \"") {
        // Python prints the failing frame last.
        Some(-ordinal)
    } else {
        None
    };
    let function = function.map(str::to_owned);
    MentionedLocation { path: path.replace('\\', "/"), line, function, depth }
}

/// Returns the function name in the `suffix` of a Python frame, such as `", line 12, in run`.
fn find_python_function(suffix: &str) -> Option<&str> {
    let mut rest = suffix.trim_start_matches(|c: char| "\",: ".contains(c) || c.is_ascii_digit());
    if let Some(line_number) = rest.strip_prefix("line ") {
        rest = line_number.trim_start_matches(|c: char| !c.is_alphabetic());
    }
    let qualified_name = rest.strip_prefix("in ")?.split('(').next()?;
    qualified_name.trim().rsplit('.').next()
}

/// Returns the function name in the `prefix` of a JavaScript frame, such as `at App.run (`.
fn find_javascript_function(prefix: &str) -> Option<&str> {
    let (call, _) = prefix.strip_prefix("at ")?.split_once(" (")?;
    let qualified_name = call.split(" [").next()?;
    qualified_name.rsplit(['.', ' ']).next()
}

/// Parses a frame in a Vue or Svelte component. The line number of a dev-server frame is dropped.
fn parse_component_frame(occurrence: PathOccurrence, ordinal: i32) -> MentionedLocation {
    match find_dev_server_call(occurrence) {
        Some(call) => MentionedLocation {
            path: occurrence.path.to_owned(),
            line: None,
            function: extract_function_name(call),
            depth: Some(ordinal),
        },
        None => parse_generic_frame(occurrence, ordinal),
    }
}

/// Returns the call text of a frame whose path is a dev-server URL. The call text is empty for an
/// anonymous function.
fn find_dev_server_call(occurrence: PathOccurrence<'_>) -> Option<&str> {
    let text = if occurrence.is_link {
        occurrence.previous_line
    } else if occurrence.suffix.starts_with('?') {
        occurrence.prefix
    } else {
        return None;
    };
    if let Some(call) = text.strip_prefix("at ")
        && call.contains('(')
    {
        return Some(call);
    }
    if text.trim_end() == "at" { Some("") } else { text.strip_suffix('@') }
}

/// Parses a JVM frame and derives the directory path from the package name. A Kotlin frame also
/// yields the bare file name, because Kotlin directories need not match the package.
fn parse_jvm_frame(
    occurrence: PathOccurrence,
    depth: i32,
) -> impl Iterator<Item = MentionedLocation> {
    let mut frame = parse_frame(occurrence, FrameFormat::Jvm, depth);
    let mut file_name_mention = None;
    if let Some(package) = find_jvm_package(occurrence.prefix) {
        let full_path = format!("{}/{}", package.replace('.', "/"), occurrence.path);
        let path = std::mem::replace(&mut frame.path, full_path);
        if path.ends_with(".kt") {
            file_name_mention =
                Some(MentionedLocation { path, line: frame.line, function: None, depth: None });
        }
    }
    std::iter::once(frame).chain(file_name_mention)
}

/// Returns the package in a `prefix` such as `at com.acme.Cart.total(`.
fn find_jvm_package(prefix: &str) -> Option<&str> {
    let qualified_method = prefix.strip_suffix('(')?.rsplit([' ', '/']).next()?;
    qualified_method.rsplitn(3, '.').nth(2)
}

/// Parses a frame or a compiler diagnostic in a `format` that prints the failing frame first.
fn parse_frame(occurrence: PathOccurrence, format: FrameFormat, depth: i32) -> MentionedLocation {
    let PathOccurrence { previous_line, prefix, path, suffix, is_link } = occurrence;
    let (digits, rest) = split_line_number(suffix, &LINE_SEPARATORS);
    let mut line: Option<u32> = digits.parse().ok();
    let rest = strip_column_number(rest);

    // `call` contains the frame's function name, or is empty if the frame has no function name.
    let call = match format {
        FrameFormat::Go => find_go_call(occurrence),
        FrameFormat::Jvm | FrameFormat::Native if has_signature(prefix) => Some(prefix),
        FrameFormat::Ruby => rest
            .strip_prefix(":in ")
            .map(|quoted| quoted.split(['`', '\'']).nth(1).unwrap_or_default()),
        FrameFormat::Php if prefix.ends_with(" in ") && prefix.contains(':') => Some(""),
        // Bash's `caller` prints a line number, a function and a path.
        FrameFormat::Shell if suffix.is_empty() && prefix.split(' ').count() == 3 => {
            let (digits, function) = split_leading_digits(prefix);
            line = digits.parse().ok();
            Some(function)
        }
        _ => None,
    };
    let is_diagnostic = rest.trim_start_matches(')').starts_with(": ")
        || prefix.starts_with("[ERROR] ")
        || (is_link && previous_line.starts_with("e: "));

    let path = path.replace('\\', "/");
    if line.is_some() && (call.is_some() || is_diagnostic) {
        let function = call.and_then(extract_function_name);
        MentionedLocation { path, line, function, depth: Some(depth) }
    } else {
        MentionedLocation { path, line, function: None, depth: None }
    }
}

/// Returns the call on the line before the path of a Go frame.
fn find_go_call(occurrence: PathOccurrence<'_>) -> Option<&str> {
    let PathOccurrence { previous_line, prefix, .. } = occurrence;
    let follows_call = previous_line.ends_with(')') || previous_line.starts_with("created by ");
    // On Windows, `prefix` is the drive letter.
    let starts_line = prefix.is_empty() || prefix.ends_with(':');
    if follows_call && starts_line { previous_line.split(" in goroutine").next() } else { None }
}

/// Returns `true` if `prefix`, the text before a frame's path, contains a function signature.
fn has_signature(prefix: &str) -> bool {
    let is_numbered = prefix.starts_with(|c: char| c.is_ascii_digit());
    SIGNATURE_FRAME_PREFIXES.iter().any(|start| prefix.starts_with(start))
        || prefix.ends_with(") at ")
        || (is_numbered && (prefix.contains("0x") || prefix.ends_with(" at ")))
}

/// Splits `suffix` into the digits after the first matching element of `separators`, and the
/// remaining text. Returns two empty strings if `suffix` starts with no separator.
fn split_line_number<'a>(suffix: &'a str, separators: &[&str]) -> (&'a str, &'a str) {
    let after_separator = separators.iter().find_map(|separator| suffix.strip_prefix(separator));
    split_leading_digits(after_separator.unwrap_or_default())
}

/// Returns `text` without a leading column number such as `:5` or `, 5`.
fn strip_column_number(text: &str) -> &str {
    let Some(after_separator) = text.strip_prefix([':', ',']) else { return text };
    let (digits, rest) = split_leading_digits(after_separator.trim_start());
    if digits.is_empty() { text } else { rest }
}

fn split_leading_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

/// Returns the function name in `call`, without qualifiers, arguments and compiler-generated
/// closure suffixes.
fn extract_function_name(call: &str) -> Option<String> {
    let qualified_name = strip_arguments(&call.replace("(anonymous namespace)", ""));
    let name = qualified_name
        .trim_end()
        .rsplit(|c| !is_identifier_char(c) && !"?!~".contains(c))
        .take_while(|component| !component.is_empty())
        .find(|component| !is_closure_suffix(component))?;
    name.split('$').find(|segment| !["", "lambda", "at"].contains(segment)).map(str::to_owned)
}

/// Returns `true` if `component` is a compiler-generated closure name such as `func1` or `2`.
fn is_closure_suffix(component: &str) -> bool {
    component.trim_start_matches("func").bytes().all(|byte| byte.is_ascii_digit())
}

/// Returns the text of `call` before the argument list, without type arguments.
fn strip_arguments(call: &str) -> String {
    let mut name = String::new();
    let mut bracket_depth = 0u32;
    for c in call.chars() {
        match c {
            '<' | '[' => bracket_depth += 1,
            '>' | ']' => bracket_depth = bracket_depth.saturating_sub(1),
            // After a dot, the parentheses enclose the receiver of a Go method.
            '(' if bracket_depth == 0 && !name.ends_with('.') => break,
            _ if bracket_depth == 0 => name.push(c),
            _ => {}
        }
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rank::goal::lines::classify_lines;

    /// Each case is tool output, then `=>` and the expected frames, nearest to the failure first.
    const TRACE_CASES: &str = r#"
main.main.func1.Map[...].(*Cart).Total.1(...)
	/tmp/t/shop/cart.go:4
example.com/t/shop.Map[...](...)
	/tmp/t/shop/cart.go:6
main.main.func1()
	/tmp/t/main.go:4 +0xc
created by main.main in goroutine 1
	C:/t/main.go:5 +0x5f
=> /tmp/t/shop/cart.go 4 Total, /tmp/t/shop/cart.go 6 Map, /tmp/t/main.go 4 main, /t/main.go 5 main

./cart.go:4:2: undefined: total
=> ./cart.go 4 -

	at com.acme.shop.Cart.main(Cart.java:4)
Caused by: java.lang.NumberFormatException: For input string: "x"
	at java.base/java.lang.Integer.parseInt(Integer.java:668)
	at com.acme.shop.Cart.lambda$total$0(Cart.java:3)
=> java/lang/Integer.java 668 parseInt, com/acme/shop/Cart.java 3 total, com/acme/shop/Cart.java 4 main

	at com.acme.shop.Cart$Item.<init>(Cart.java:2)
	at app//shop.CartKt.total$default(Cart.kt:7)
	at Main.main(Main.java:1)
=> com/acme/shop/Cart.java 2 -, shop/Cart.kt 7 total, Main.java 1 main

B.java:1: error: cannot find symbol
[ERROR] /t/Cart.java:[12,5] cannot find symbol
e: file:///t/Cart.kt:3:5 Unresolved reference: total
e: /t/Item.kt: (4, 5): Unresolved reference: total
=> B.java 1 -, /t/Cart.java 12 -, t/Cart.kt 3 -, /t/Item.kt 4 -

cart.cc:3:10: runtime error: load of null pointer of type 'int'
    #0 0x55b3d08dc323 in shop::Cart<int>::total(std::vector<int, std::allocator<int> >*) const /t/cart.cc:3
    #1 0x55b3d08dc22a in main /t/cart.cc:5
    #2 0x55b3d08dc22b in (anonymous namespace)::Cart::~Cart() /t/cart.cc:6:1
=> cart.cc 3 -, /t/cart.cc 3 total, /t/cart.cc 5 main, /t/cart.cc 6 ~Cart

#0  0x0000555555555166 in shop::Cart<int>::total (this=0x7fffffffe567, p=0x0) at cart.cc:3
==20705==    by 0x10914D: main (cart.cc:5)
c: cart.c:2: total: Assertion `n>0' failed.
=> cart.cc 3 total, cart.cc 5 main, cart.c 2 -

  at Shop.Cart.Total[T] (T n) [0x00006] in /tmp/t/Cart.cs:2
   at Shop.Cart.Main(String[] args) in C:\t\Cart.cs:line 3
B.cs(1,19): error CS0103: The name `y' does not exist in the current context
=> /tmp/t/Cart.cs 2 Total, /t/Cart.cs 3 Main, B.cs 1 -

shop/cart.rb:3:in `block in empty?': x (RuntimeError)
	from shop/cart.rb:4:in 'Shop::Cart#total'
	from shop/cart.rb:6:in `<main>'
=> shop/cart.rb 3 empty?, shop/cart.rb 4 total, shop/cart.rb 6 -

PHP Warning:  Undefined variable $u in /t/Cart.php on line 1
PHP Fatal error:  Uncaught Exception: x in /t/Cart.php:2
#0 /t/Cart.php(3): Shop\Cart->total()
=> /t/Cart.php 1 -, /t/Cart.php 2 -, /t/Cart.php 3 -

Shop/Cart.swift:12: Fatal error: Index out of range
0 Cart.total(of:) + 52 in shop at /t/Cart.swift:3:10
frame #1: 0x0000000100003f50 shop`Cart.add(item=1) at Cart.swift:4:10
2   Shop   0x0000000100003f50 closure #1 in Cart.save() + 120 (Cart.swift:5)
=> Shop/Cart.swift 12 -, /t/Cart.swift 3 total, Cart.swift 4 add, Cart.swift 5 save

shop/cart.sh: line 3: nope: command not found
4 run shop/cart.sh
=> shop/cart.sh 3 -, shop/cart.sh 4 run

    at Proxy.total (http://localhost:5173/src/Cart.vue?t=1700000000:12:5)
    at add (Cart.vue?vue&type=script&lang.ts:20:3)
    at save (Cart.svelte:7:3)
load@http://localhost:5173/src/lib/Cart.svelte:40:9
    at http://localhost:5173/src/Item.vue?t=1700000000:2:1
=> src/Cart.vue 0 total, Cart.vue 0 add, Cart.svelte 7 save, src/lib/Cart.svelte 0 load, src/Item.vue 0 -

See shop/cart.go:12 and Cart.java:3, or https://host.example/blob/main/Cart.vue#L4 too.
1. Then run build.sh
=>"#;

    fn format_location(location: &MentionedLocation) -> String {
        let function = location.function.as_deref().unwrap_or("-");
        format!("{} {} {function}", location.path, location.line.unwrap_or(0))
    }

    #[test]
    fn generic_frames_are_distinguished_from_mentions() {
        for (text, expected) in [
            (r#"File "C:\env\pkg\app.py", line 12, in run"#, "/env/pkg/app.py 12 run frame"),
            ("pkg/app.py:12: in run", "pkg/app.py 12 run frame"),
            ("~/env/pkg/app.py in run(self)", "~/env/pkg/app.py 0 run frame"),
            ("File ~/pkg/app.py:12, in App.run(self)", "~/pkg/app.py 12 run frame"),
            ("at App.run (/srv/lib/app.js:12:5)", "/srv/lib/app.js 12 run frame"),
            ("thread 'main' panicked at src/app.rs:12:5:", "src/app.rs 12 - frame"),
            ("o/r/blob/main/src/app.rs#L12-L20", "o/r/blob/main/src/app.rs 12 - mention"),
            ("It is app.py in the end.", "app.py 0 - mention"),
        ] {
            let line = GoalLine { text: text.to_owned(), kind: GoalLineKind::Code };
            let locations = find_locations(&[line]);
            let location = locations.iter().find(|found| found.path.contains("app.")).unwrap();
            let kind = if location.depth.is_some() { "frame" } else { "mention" };
            assert_eq!(format!("{} {kind}", format_location(location)), expected);
        }
    }

    #[test]
    fn frames_are_ordered_by_distance_from_failure() {
        for case in TRACE_CASES.split("\n\n") {
            let (output, expected) = case.rsplit_once("\n=>").unwrap();
            let mut frames = find_locations(&classify_lines(&format!("It fails\n{output}")));
            frames.retain(|location| location.depth.is_some());
            frames.sort_by_key(|location| location.depth);
            let actual: Vec<String> = frames.iter().map(format_location).collect();
            assert_eq!(actual.join(", "), expected.trim());
        }
    }

    #[test]
    fn kotlin_frame_also_mentions_bare_file_name() {
        let locations = find_locations(&classify_lines("at com.acme.CartKt.total(Cart.kt:7)"));
        assert!(locations.iter().any(|location| format_location(location) == "Cart.kt 7 -"));
    }
}
