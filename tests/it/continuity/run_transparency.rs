//! Tests that a command behaves identically with and without `taskpack run`.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::repo::{TestRepo, run_with_input};

fn build_run_command(repo: &TestRepo, script: &str) -> Command {
    repo.build_command(&["run", "--", "sh", "-c", script])
}

/// Builds a shell that runs `script`, in which `$0` is the path of taskpack.
fn build_shell_command(repo: &TestRepo, script: &str) -> Command {
    let mut shell = repo.build_program_command("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_taskpack")]);
    shell
}

/// Starts `command` in a new process group, and waits for its first line of output.
fn spawn_and_wait_for_output(command: &mut Command) -> (Child, BufReader<ChildStdout>) {
    command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let mut stdout = BufReader::new(child.stdout.take().unwrap());
    assert_eq!(read_line(&mut stdout), "ready\n");
    (child, stdout)
}

fn read_line(reader: &mut impl BufRead) -> String {
    let mut line = String::new();
    reader.read_line(&mut line).unwrap();
    line
}

fn send_signal(process_id: i32, signal: i32) {
    // SAFETY: `kill` has no preconditions.
    assert_eq!(unsafe { libc::kill(process_id, signal) }, 0);
}

#[test]
fn merged_streams_keep_their_order() {
    let repo = TestRepo::new(&[]);
    let script = "$0 run -- sh -c 'for i in $(seq 200); do echo o$i; echo e$i >&2; done' 2>&1";
    let expected: String = (1..=200).map(|index| format!("o{index}\ne{index}\n")).collect();
    assert_eq!(run_with_input(&mut build_shell_command(&repo, script), "").stdout, expected);
}

#[cfg(target_os = "linux")]
#[test]
fn write_error_fails_the_run() {
    let repo = TestRepo::new(&[]);
    for command in ["echo text", "yes"] {
        let script = format!("$0 --quiet run -- {command} > /dev/full");
        let output = run_with_input(&mut build_shell_command(&repo, &script), "");
        assert!(output.exit_code == 1 && output.stderr.contains("No space left"), "{output:?}");
    }
}

#[test]
fn non_blocking_destination_receives_every_byte() {
    let repo = TestRepo::new(&[]);
    let (mut reader, writer) = UnixStream::pair().unwrap();
    writer.set_nonblocking(true).unwrap();
    let script = "head -c 3000000 /dev/zero";
    let mut child = build_run_command(&repo, script).stdout(OwnedFd::from(writer)).spawn().unwrap();
    // Small reads keep the socket full.
    let mut byte_count = 0;
    while let length @ 1.. = reader.read(&mut [0; 64]).unwrap() {
        byte_count += length;
    }
    assert_eq!(byte_count, 3_000_000);
    assert!(child.wait().unwrap().success());
}

#[test]
fn run_terminates_by_the_signal_of_its_command() {
    let repo = TestRepo::new(&[]);
    for signal in [libc::SIGTERM, libc::SIGKILL, libc::SIGPIPE] {
        let status = build_run_command(&repo, &format!("kill -{signal} $$")).status().unwrap();
        assert_eq!(status.signal(), Some(signal));
    }
}

#[test]
fn ignored_signal_stays_ignored() {
    let repo = TestRepo::new(&[]);
    let script = "trap '' HUP; exec $0 run -- sh -c 'kill -HUP $PPID $$; echo alive'";
    let output = run_with_input(&mut build_shell_command(&repo, script), "");
    assert_eq!((output.exit_code, output.stdout.as_str()), (0, "alive\n"));
}

#[test]
fn group_signal_is_not_forwarded_again() {
    let repo = TestRepo::new(&[]);
    let script = "trap 'echo usr1; : > handled' USR1; trap 'echo term; exit' TERM; echo ready; \
                  while :; do sleep 0.01; done 2> /dev/null";
    let (mut child, mut stdout) = spawn_and_wait_for_output(&mut build_run_command(&repo, script));
    let process_id = child.id() as i32;
    // While `run` is stopped, a duplicate cannot coalesce with the original signal.
    send_signal(process_id, libc::SIGSTOP);
    send_signal(-process_id, libc::SIGUSR1);
    while !repo.root.join("handled").exists() {
        std::thread::yield_now();
    }
    send_signal(process_id, libc::SIGCONT);
    assert_eq!(read_line(&mut stdout), "usr1\n");
    send_signal(process_id, libc::SIGTERM);
    assert_eq!(read_line(&mut stdout), "term\n");
    child.wait().unwrap();
}

#[test]
fn background_process_outlives_the_run_and_keeps_its_output() {
    let repo = TestRepo::new(&[]);
    let script = "exec 3<&0; (read line <&3; echo $line; echo done) & echo ready";
    let (mut child, stdout) = spawn_and_wait_for_output(&mut build_run_command(&repo, script));
    let mut stdin = child.stdin.take().unwrap();
    assert!(child.wait().unwrap().success());
    stdin.write_all(b"late\n").unwrap();
    assert_eq!(std::io::read_to_string(stdout).unwrap(), "late\ndone\n");
}

#[test]
fn command_runs_when_store_is_unavailable() {
    let repo = TestRepo::without_git(&[]);
    let output = run_with_input(
        build_run_command(&repo, "echo ran; exit 4").current_dir(repo.get_home_dir()),
        "",
    );
    assert_eq!((output.exit_code, output.stdout.as_str()), (4, "ran\n"));
    assert!(output.stderr.contains("not recorded"), "{output:?}");
}
