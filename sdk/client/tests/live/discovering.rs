use deckwire::{ErrorCode, LinkState, Options, Sign};
use deckwire_daemon::{Config, Daemon};
use serde_json::json;
use tokio::io::AsyncWriteExt;

use super::rig::{Mock, Rig, link, on_socket};

#[tokio::test]
async fn a_client_follows_the_local_daemon_to_a_new_port_and_a_named_port_never_moves() {
    let home = tempfile::tempdir().unwrap();
    let mut config = Config::new(home.path());
    config.require_token = Some(true);
    let follower = Sign::new(Options::new().data_dir(home.path())).unwrap();
    assert!(
        link(&follower, LinkState::Offline)
            .await
            .reason
            .as_ref()
            .unwrap()
            .contains("No daemon runs")
    );

    let first = Daemon::start(config.clone()).await.unwrap();
    let fixed = Sign::new(
        on_socket().url(&first.url()).token(first.token().expose()).data_dir(home.path()),
    )
    .unwrap();
    link(&follower, LinkState::Live).await;
    link(&fixed, LinkState::Live).await;

    let old_port = first.port();
    first.shutdown().await;
    let old_place = Mock(tokio::net::TcpListener::bind(("127.0.0.1", old_port)).await.unwrap());
    std::fs::write(home.path().join("daemon.json"), r#"{"port":91"#).unwrap();
    assert_eq!(
        deckwire::find_local(Some(home.path())).await.unwrap_err().code(),
        &ErrorCode::Unreachable
    );
    link(&follower, LinkState::Offline).await;

    let second = Daemon::start(config).await.unwrap();
    link(&follower, LinkState::Live).await;
    let _peer = old_place.serve().await;
    link(&fixed, LinkState::Live).await;
    assert_eq!(second.surfaces().len(), 1);
}

#[tokio::test]
async fn a_stale_file_sends_its_token_to_no_other_listener() {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("auth-token"), "s3cret\r\n").unwrap();
    let announce = |port: u16, pid: u32| {
        std::fs::write(
            home.path().join("daemon.json"),
            format!("\u{feff}{}", json!({ "port": port, "pid": pid })),
        )
        .unwrap();
    };

    let bridge = Mock::new().await;
    announce(bridge.0.local_addr().unwrap().port(), 1);
    let answer = async {
        let mut stream = bridge.accept_tcp().await;
        stream
            .write_all(b"HTTP/1.1 200 OK\r\n\r\n{\"status\":\"ok\",\"mode\":\"session\"}")
            .await
            .unwrap();
        stream.shutdown().await.unwrap();
        stream
    };
    assert!(tokio::join!(deckwire::find_local(Some(home.path())), answer).0.is_err());

    let rig = Rig::new(|_| {}).await;
    for (pid, token) in [(std::process::id(), Some("s3cret")), (std::process::id() + 1, None)] {
        announce(rig.daemon.port(), pid);
        let found = deckwire::find_local(Some(home.path())).await.unwrap();
        assert_eq!((found.address.token(), found.is_reference), (token, true));
    }
}
