//! Peers that are missing or mute. None of them may come out as a pass.

use std::io::{Read, Write};
use std::net::TcpListener;

use crate::conform;

const SIGN: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../schemas/surface-protocol/v1/fixtures/integration-manifest/valid/sign.json"
);

#[test]
fn a_web_server_is_no_daemon_and_its_text_stays_text_without_the_token() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("ws://{}?token=hunter2", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = stream.read(&mut [0; 4096]);
            let body = "hunter2\n```\n\u{1b}[2J";
            let _ = write!(
                stream,
                "HTTP/1.1 404 Not Found\r\nContent-Length: {}\r\n\r\n{body}",
                body.len()
            );
        }
    });
    let run = conform(&["daemon", &url]);
    assert_eq!((run.code, run.cases_that("failed")), (Some(1), vec!["daemon.reachable"]));
    assert!(run.report["mode"].is_null() && run.cases_that("passed").is_empty());
    assert!(run.markdown.contains("daemon: HTTP 404 [redacted] ```  [2J\n"), "{}", run.markdown);
    assert!(!run.mentions("hunter2") && !run.mentions("\u{1b}"));
}

#[test]
fn an_address_that_cannot_be_used_is_not_quoted() {
    for url in ["wss://127.0.0.1?token=hunter2", "::1?token=hunter2"] {
        let run = conform(&["daemon", url]);
        assert!(
            run.code == Some(1) && run.output.contains("ws://") && !run.mentions("hunter2"),
            "{}",
            run.output
        );
    }
    assert!(conform(&["daemon", "wss://127.0.0.1"]).output.contains("--clear-text"));
}

#[test]
fn an_adapter_that_cannot_start_fails_once_and_passes_nothing() {
    let run = conform(&["client", "--manifest", SIGN, "--jobs", "1", "--", "./no-such-adapter"]);
    assert_eq!((run.code, run.cases_that("failed")), (Some(1), vec!["negotiation.offer"]));
    assert!(run.cases_that("passed").iter().all(|id| id.starts_with("manifest.")));
    assert!(run.output.contains("cannot start ./no-such-adapter"), "{}", run.output);
}

#[cfg(unix)]
#[test]
fn an_adapter_cannot_skip_its_way_to_a_pass() {
    let script =
        r#"n=0; while read -r _; do n=$((n + 1)); echo "{\"id\":$n,\"unsupported\":true}"; done"#;
    let run = conform(&[
        "client",
        "--manifest",
        SIGN,
        "--case",
        "negotiation.offer",
        "--",
        "sh",
        "-c",
        script,
    ]);
    assert_eq!((run.code, run.cases_that("failed")), (Some(1), vec!["negotiation.offer"]));
    assert!(run.output.contains("does not support `open`, which is required"), "{}", run.output);
}

#[test]
fn a_selection_that_matches_no_case_is_an_error() {
    let run = conform(&[
        "client",
        "--manifest",
        SIGN,
        "--profile",
        "portable-reader/v1",
        "--",
        "./unused",
    ]);
    assert!(run.code == Some(1) && run.output.contains("no case matches"), "{}", run.output);
}
