use std::time::Duration;

use deckwire::{Controller, ErrorCode, LinkState, MAX_MESSAGE_BYTES, Options, Sign};
use deckwire_daemon::Like;
use futures_util::SinkExt;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::time::Instant;
use tokio_tungstenite::tungstenite::Message;

use super::rig::{Mock, PATIENCE, Rig, jump, link, on_socket, soon, ticket, until};

#[tokio::test]
async fn both_auth_refusals_are_unauthorized_and_a_new_token_recovers() {
    let mut refusals = Vec::new();
    for like in [Like::Node, Like::Swift] {
        let rig =
            Rig::new(|config| (config.like, config.require_token) = (Some(like), Some(true))).await;
        let options = rig.options().token("wr0ng-t0ken").keep_socket(true);
        let sign = Sign::new(options.clone()).unwrap();
        let error = sign.wait_until_live(PATIENCE).await.unwrap_err();
        assert_eq!((error.code(), &sign.state().mode), (&ErrorCode::Unauthorized, &None));
        assert!(!format!("{error:?} {options:?} {:?}", sign.state()).contains("wr0ng"));
        refusals.push(sign.state());

        sign.set_token(rig.daemon.token().expose());
        link(&sign, LinkState::Live).await;
        let rotated = rig.daemon.rotate_token().unwrap();
        link(&sign, LinkState::Unauthorized).await;
        sign.set_url(&format!("{}?token={}", rig.daemon.url(), rotated.expose())).unwrap();
        link(&sign, LinkState::Live).await;
    }
    assert_eq!(refusals[0], refusals[1]);
}

#[tokio::test]
async fn a_refused_token_is_retried_after_thirty_seconds() {
    let mock = Mock::new().await;
    let sign = Sign::new(on_socket().url(&mock.url())).unwrap();
    let mut stream = mock.accept_tcp().await;
    stream.read_buf(&mut Vec::with_capacity(4096)).await.unwrap();
    let refused = Instant::now();
    stream.write_all(b"HTTP/1.1 401 Unauthorized\r\nContent-Length: 0\r\n\r\n").await.unwrap();
    link(&sign, LinkState::Unauthorized).await;
    let known = Instant::now();
    // The last second is real, so a dial that comes sooner is accepted sooner.
    jump(29).await;
    let _peer = mock.serve().await;
    assert!(refused.elapsed() >= Duration::from_secs(30), "after {:?}", refused.elapsed());
    assert!(known.elapsed() < Duration::from_secs(40), "after {:?}", known.elapsed());
    link(&sign, LinkState::Live).await;
}

#[tokio::test]
async fn rediscovery_keeps_the_token_for_its_own_daemon_only() {
    let (paired, other) = (Mock::new().await, Mock::new().await);
    let device = "0123456789abcdef0123456789abcdef";
    let sign = Sign::new(
        on_socket().url(&format!("{}?token=t0k&esp32=1", paired.url())).device_id(device),
    )
    .unwrap();
    let peer = paired.serve().await;
    assert_eq!(peer.request.headers()["x-agentdeck-device"], device);
    link(&sign, LinkState::Live).await;
    sign.set_urls([other.url(), paired.url()]).unwrap();
    assert_eq!(sign.state().link, LinkState::Live);

    sign.set_url(&paired.url()).unwrap();
    drop(peer);
    let peer = paired.serve().await;
    assert_eq!(peer.request.uri(), "/?token=t0k");
    link(&sign, LinkState::Live).await;

    sign.set_url(&other.url()).unwrap();
    assert!(sign.state().sessions.is_empty());
    assert_eq!(other.accept().await.request.uri(), "/");
}

#[tokio::test]
async fn a_silent_daemon_is_pinged_then_stale_then_redialled() {
    let mock = Mock::new().await;
    let deck = Controller::new(Options::new().url(&mock.url())).unwrap();
    let mut silent = mock.serve().await;
    let shown = ticket(&deck, "Allow?").await;

    jump(10).await;
    // Read below the WebSocket library, which would answer the ping.
    assert_eq!(soon(silent.socket.get_mut().read_u8()).await.unwrap(), 0x89);
    jump(10).await;
    assert_eq!(link(&deck, LinkState::Stale).await.prompts[0].ticket, None);
    jump(10).await;
    let _peer = mock.serve().await;
    assert_ne!(ticket(&deck, "Allow?").await, shown);
}

#[tokio::test]
async fn a_daemons_pings_are_answered() {
    let mock = Mock::new().await;
    let _sign = Sign::new(on_socket().url(&mock.url())).unwrap();
    let mut peer = mock.serve().await;
    peer.socket.send(Message::Ping("p".into())).await.unwrap();
    assert_eq!(peer.next().await, Some(Message::Pong("p".into())));
}

#[tokio::test]
async fn a_handshake_that_never_ends_times_out() {
    let mock = Mock::new().await;
    let sign = Sign::new(on_socket().url(&mock.url())).unwrap();
    let _stalled = mock.accept_tcp().await;
    jump(10).await;
    assert!(link(&sign, LinkState::Offline).await.reason.as_ref().unwrap().contains("timed out"));
    let _peer = mock.serve().await;
    link(&sign, LinkState::Live).await;
}

#[tokio::test]
async fn another_kind_of_server_is_incompatible() {
    for reply in ["HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n", "SSH-2.0-OpenSSH_9.2\r\n"]
    {
        let mock = Mock::new().await;
        let sign = Sign::new(on_socket().url(&mock.url()).token("s3cret")).unwrap();
        let mut stream = mock.accept_tcp().await;
        stream.write_all(reply.as_bytes()).await.unwrap();
        assert!(
            !link(&sign, LinkState::Incompatible).await.reason.as_ref().unwrap().contains("s3cret")
        );
    }
}

#[tokio::test]
async fn suspend_drops_the_socket_and_resume_and_a_network_change_redial() {
    let mock = Mock::new().await;
    let deck = Controller::new(Options::new().url(&mock.url())).unwrap();
    let mut peer = mock.serve().await;
    let first = ticket(&deck, "Allow?").await;

    deck.suspend();
    deck.network_changed();
    assert_eq!((&deck.state().link, deck.state().prompts[0].ticket), (&LinkState::Suspended, None));
    assert!(peer.next().await.unwrap().is_close());
    jump(60).await;

    deck.resume();
    let _half_open = mock.serve().await;
    let second = ticket(&deck, "Allow?").await;
    deck.network_changed();
    let _peer = mock.serve().await;
    ticket(&deck, "Allow?").await;
    for old in [first, second] {
        assert_eq!(deck.allow(old).await.unwrap_err().code(), &ErrorCode::Expired);
    }
}

#[tokio::test]
async fn junk_keeps_the_link_and_an_oversized_message_ends_it_with_a_reason() {
    let mock = Mock::new().await;
    let sign = Sign::new(on_socket().url(&mock.url())).unwrap();
    let mut peer = mock.serve().await;
    peer.socket
        .send(Message::binary(json!({ "type": "sessions_list", "sessions": [] }).to_string()))
        .await
        .unwrap();
    peer.socket.send(Message::text("x".repeat(MAX_MESSAGE_BYTES))).await.unwrap();
    let state = until(&sign, |state| state.skipped_frames == 2).await;
    assert_eq!((&state.link, state.sessions.len()), (&LinkState::Live, 1));

    let (_, state) = tokio::join!(
        peer.socket.send(Message::text("x".repeat(MAX_MESSAGE_BYTES + 1))),
        link(&sign, LinkState::Offline)
    );
    assert!(state.reason.as_ref().unwrap().contains("4 MiB"));
}

#[tokio::test]
async fn localhost_reaches_a_daemon_on_either_ip_version() {
    let v4 = Mock::new().await;
    let mut cases = vec![(v4, vec!["localhost"])];
    // Some containers have no IPv6 at all; the parser's own tests cover those forms there.
    cases.extend(
        TcpListener::bind("[::1]:0").await.map(|v6| (Mock(v6), vec!["[::1]", "http://[0::1]"])),
    );
    for (mock, hosts) in cases {
        for host in hosts {
            let url = format!("{host}:{}", mock.0.local_addr().unwrap().port());
            let sign = Sign::new(on_socket().url(&url)).unwrap();
            let _peer = mock.serve().await;
            link(&sign, LinkState::Live).await;
        }
    }
}

#[tokio::test]
async fn an_address_that_stalls_or_fails_does_not_keep_out_the_next() {
    let (stalling, failing, working) = (Mock::new().await, Mock::new().await, Mock::new().await);
    let sign = Sign::new(on_socket().urls([stalling.url(), failing.url(), working.url()])).unwrap();
    let fail = async {
        loop {
            drop(tokio_tungstenite::accept_async(failing.accept_tcp().await).await);
        }
    };
    let _peer = tokio::select! {
        peer = working.serve() => peer,
        () = fail => unreachable!(),
    };
    link(&sign, LinkState::Live).await;
}

#[tokio::test]
async fn unusable_options_are_refused_when_the_client_is_made() {
    let refusal = |options| Sign::new(options).unwrap_err().code().clone();
    assert_eq!(refusal(Options::new().url("ftp://127.0.0.1")), ErrorCode::InvalidAddress);
    assert_eq!(refusal(Options::new().urls(["127.0.0.1"; 17])), ErrorCode::InvalidAddress);
    assert_eq!(refusal(Options::new().device_id("phone\r\nx: y")), ErrorCode::InvalidArgument);
}
