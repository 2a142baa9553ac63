//! Finding, starting and pairing with a daemon that answers badly.

use std::time::Duration;

use deckwire::{ErrorCode, Launch, attach_or_spawn, find_local, pair};
use serde_json::json;
use tempfile::TempDir;
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, ResponseTemplate};

async fn answering(reply: ResponseTemplate) -> MockServer {
    let server = MockServer::builder().start().await;
    Mock::given(any()).respond_with(reply).mount(&server).await;
    server
}

fn announcing(port: u16) -> TempDir {
    let home = TempDir::new().unwrap();
    // As Windows PowerShell writes it.
    let text = format!("\u{feff}{}", json!({ "port": port }));
    let bytes: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(home.path().join("daemon.json"), bytes).unwrap();
    home
}

#[tokio::test]
async fn a_busy_daemon_is_found_and_no_second_one_is_started() {
    let health = ResponseTemplate::new(200).set_body_json(json!({ "mode": "daemon" }));
    let busy = answering(health.set_delay(Duration::from_millis(1500))).await;
    let home = announcing(busy.address().port());
    let launch = Launch::new("./no-such-program").port(0).data_dir(home.path());
    let attached = attach_or_spawn(launch).await.unwrap();
    assert_eq!((attached.daemon.address.port(), attached.spawned), (busy.address().port(), false));
}

#[tokio::test(start_paused = true)]
async fn a_daemon_that_never_answers_is_not_taken_for_absent() {
    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let home = announcing(mute.local_addr().unwrap().port());
    let error = find_local(Some(home.path())).await.unwrap_err();
    assert!(*error.code() == ErrorCode::Unavailable && error.message().contains("daemon.json"));
    let launch = Launch::new("./no-such-program").port(0).data_dir(home.path());
    assert_eq!(attach_or_spawn(launch).await.unwrap_err(), error);
}

#[tokio::test]
async fn pairing_tells_a_failing_daemon_or_proxy_from_one_that_does_not_pair() {
    for (status, code, words) in [
        (502, ErrorCode::Unavailable, "cannot reach the daemon (502)"),
        (503, ErrorCode::Unavailable, "starting or stopping (503)"),
        (500, ErrorCode::DaemonFailed, "failed (500)"),
        (404, ErrorCode::Incompatible, "does not pair by code"),
    ] {
        let server = answering(ResponseTemplate::new(status).set_body_string("<html>")).await;
        let error = pair(&server.uri().parse().unwrap(), "123456", "desk").await.unwrap_err();
        assert!(*error.code() == code && error.message().contains(words), "{error}");
    }
}
