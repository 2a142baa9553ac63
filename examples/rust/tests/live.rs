//! The examples, run as their users would.

use std::process::Stdio;
use std::time::Duration;

use deckwire_daemon::protocol::Decision;
use deckwire_daemon::{Answer, Ask, NewSession, TestDaemon};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

const ASKER: &str = "shop · claude-code";

#[test]
fn the_manual_opens_with_the_approver() {
    let (_, program) = include_str!("../src/approve.rs").split_once("\n\n").unwrap();
    let first_block = include_str!("../../../docs/rust.md").split("```").nth(1).unwrap();
    assert_eq!(first_block.split_once('\n').unwrap().1, program);
}

#[tokio::test]
async fn the_sign_shows_a_gate_and_the_approver_allows_it() {
    let daemon = TestDaemon::start().await.unwrap();
    let session = daemon.create_session(NewSession::new("shop")).unwrap();
    let mut gate = daemon.world().ask(&session, Ask::gate("Allow Bash: make")).unwrap();
    let start = |program| {
        let mut command = Command::new(program);
        command.arg(daemon.url()).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().unwrap();
        (BufReader::new(child.stdout.take().unwrap()).lines(), child)
    };

    let run = async {
        let (mut statuses, _sign) = start(env!("CARGO_BIN_EXE_example-sign"));
        while statuses.next_line().await.unwrap().unwrap() != "approval" {}
        let (mut asked, mut approver) = start(env!("CARGO_BIN_EXE_example-approve"));
        assert_eq!(asked.next_line().await.unwrap().unwrap(), format!("{ASKER}: Allow Bash: make"));
        // The screen takes no answer from a person who has had no time to read.
        tokio::time::sleep(Duration::from_millis(500)).await;
        approver.stdin.as_mut().unwrap().write_all(b"maybe\nallow\n").await.unwrap();
        assert_eq!(gate.answer().await, Answer::Decided(Decision::Allow));
        assert_eq!(statuses.next_line().await.unwrap().unwrap(), "idle");
    };
    tokio::time::timeout(Duration::from_secs(120), run).await.unwrap();
}

#[tokio::test]
async fn the_approver_marks_what_a_terminal_would_hide() {
    let full = "x".repeat(120);
    for (ask, expected) in [
        (Ask::gate("ls #\nrm -rf ~"), "ls #↵rm -rf ~\n".to_owned()),
        (Ask::gate("cat \u{202e}gpj.hs"), "cat ‹U+202E›gpj.hs\n".to_owned()),
        (Ask::gate(&full), format!("{full}… (possibly cut)\n")),
        (Ask::gate("Run?").detail("cd /\nrm *"), "Run?\n  | cd /\n  | rm *\n".to_owned()),
    ] {
        let daemon = TestDaemon::start().await.unwrap();
        let session = daemon.create_session(NewSession::new("shop")).unwrap();
        let _gate = daemon.world().ask(&session, ask).unwrap();
        let mut approver = Command::new(env!("CARGO_BIN_EXE_example-approve"));
        let ended = approver.arg(daemon.url()).stdin(Stdio::null()).kill_on_drop(true).output();
        let printed = tokio::time::timeout(Duration::from_secs(120), ended).await.unwrap().unwrap();
        let printed = String::from_utf8(printed.stdout).unwrap();
        assert_eq!(printed, format!("{ASKER}: {expected}allow or deny?\n"));
    }
}

#[tokio::test]
async fn the_reader_records_a_choice_at_one_wake_and_sends_it_at_the_next() {
    let daemon = TestDaemon::start().await.unwrap();
    let wake = async |typed: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_example-reader"));
        command.arg(daemon.data_dir().join("store")).arg(daemon.url());
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(typed.as_bytes()).await.unwrap();
        String::from_utf8(child.wait_with_output().await.unwrap().stdout).unwrap()
    };
    assert!(wake("work\n").await.contains("Recorded."));
    assert!(wake("").await.contains(": applied"));
}
