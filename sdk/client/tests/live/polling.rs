//! Signs that poll the imitations of AgentDeck.

use deckwire::{Controller, ErrorCode, LinkState, Mode, Options, Sign, Status};
use deckwire_daemon::{Ask, Like};
use serde_json::json;
use wiremock::matchers::path;
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::rig::{Rig, jump, link, until};

#[tokio::test]
async fn a_sign_sees_a_waiting_row_and_opens_no_socket() {
    for like in [Like::Node, Like::Swift, Like::Node1_0_15] {
        let rig =
            Rig::new(|config| (config.like, config.require_token) = (Some(like), Some(true))).await;
        let world = rig.daemon.world();
        world.update_usage(|usage| usage.five_hour_percent = Some(41.0));
        world.update_display(|display| display.display_on = Some(false));
        let sign = Sign::new(rig.options().token(rig.daemon.token().expose())).unwrap();
        let is_whole = |state: &deckwire::DeckState| {
            !state.gauges.is_empty() && (like == Like::Swift || state.brightness < 100)
        };
        let state = until(&sign, is_whole).await;
        assert_eq!((&state.mode, &state.reason), (&Some(Mode::Polled), &None));
        assert_eq!((&state.status, state.gauges[0].percent), (&Status::Idle, 41.0));

        let _gate = world.ask("s1", Ask::gate("Allow?")).unwrap();
        jump(3).await;
        until(&sign, |state| state.status == Status::Approval).await;
        sign.refresh_usage().await.unwrap();
        assert_eq!((rig.daemon.surfaces().len(), rig.received("client_register")), (0, 0));

        rig.daemon.shutdown().await;
        jump(3).await;
        assert_eq!(link(&sign, LinkState::Offline).await.sessions.len(), 1);
    }
}

#[tokio::test]
async fn only_a_socket_for_lack_of_a_route_has_a_reason() {
    for (like, keeps, has_reason) in
        [(Some(Like::Legacy), false, true), (Some(Like::Node), true, false), (None, false, false)]
    {
        let rig = Rig::new(|config| config.like = like).await;
        let sign = Sign::new(rig.options().keep_socket(keeps)).unwrap();
        let reason = link(&sign, LinkState::Live).await.reason.clone();
        assert_eq!(reason.map(|it| it.contains("uses a socket")), has_reason.then_some(true));
        assert_eq!(rig.daemon.surfaces().len(), 1);
    }
}

#[tokio::test]
async fn an_oversized_feed_leaves_the_last_state() {
    let server = MockServer::start().await;
    let reply = |route, body: String| {
        Mock::given(path(route)).respond_with(ResponseTemplate::new(200).set_body_string(body))
    };
    let feed = json!({ "type": "card_feed", "cards": [{ "session": { "id": "s1" } }] });
    reply("/health", json!({ "status": "ok", "mode": "daemon" }).to_string()).mount(&server).await;
    reply("/feed", feed.to_string()).up_to_n_times(1).mount(&server).await;
    reply("/feed", " ".repeat(deckwire::MAX_MESSAGE_BYTES + 1)).mount(&server).await;
    let sign = Sign::new(Options::new().url(&server.uri()).token("t0k")).unwrap();
    let state = link(&sign, LinkState::Stale).await;
    assert!(state.reason.as_ref().unwrap().contains("longer than") && state.sessions.len() == 1);
    assert_eq!(server.received_requests().await.unwrap()[0].url.query(), None);
}

#[tokio::test]
async fn a_device_token_is_not_sent_in_clear_text() {
    let server = MockServer::start().await;
    let sign = Sign::new(Options::new().url(&server.uri()).token("addev1.a.b")).unwrap();
    assert!(link(&sign, LinkState::Incompatible).await.reason.as_ref().unwrap().contains("TLS"));
    assert!(server.received_requests().await.unwrap().is_empty());
}

#[cfg(feature = "tls")]
#[tokio::test]
async fn a_device_file_reads_until_its_token_is_revoked() {
    let rig = Rig::new(|config| config.like = Some(Like::Swift)).await;
    let (folder, mut file) =
        (tempfile::tempdir().unwrap(), rig.daemon.issue_device_token().unwrap());
    let path = folder.path().join("device-tls.json");
    let by_path = || Options::new().url(path.to_str().unwrap());
    assert!(Sign::new(by_path()).unwrap_err().message().contains("device-tls.json"));
    std::fs::write(&path, file.to_string()).unwrap();
    let sign = Sign::new(by_path()).unwrap();
    let state = link(&sign, LinkState::Live).await;
    assert_eq!((&*state.sessions[0].id, &state.reason), ("s1", &None));

    let deck = Controller::new(Options::new().url(&file.to_string())).unwrap();
    assert!(link(&deck, LinkState::Live).await.reason.as_ref().unwrap().contains("read-only"));
    assert_eq!(deck.interrupt("s1").await.unwrap_err().code(), &ErrorCode::ReadOnly);

    file["trust"]["sha256"] = "0a".repeat(32).into();
    let other = Sign::new(Options::new().url(&file.to_string())).unwrap();
    let state = link(&other, LinkState::Incompatible).await;
    assert!(state.reason.as_ref().unwrap().contains("was sent no token"));

    rig.daemon.revoke_device_tokens();
    jump(3).await;
    let state = link(&sign, LinkState::Unauthorized).await;
    assert!(state.reason.as_ref().unwrap().contains("revoked") && state.sessions.is_empty());
}

#[cfg(feature = "tls")]
#[tokio::test]
async fn a_changed_certificate_leaves_the_last_state() {
    let like_node = async || Rig::new(|config| config.like = Some(Like::Node)).await;
    let (rigs, relay) = ([like_node().await, like_node().await], super::rig::Mock::new().await);
    let [mut file, other] = rigs.each_ref().map(|rig| rig.daemon.issue_device_token().unwrap());
    let ports = [&file, &other].map(|file| file["port"].as_u64().unwrap() as u16);
    file["port"] = relay.0.local_addr().unwrap().port().into();
    let sign = Sign::new(Options::new().url(&file.to_string())).unwrap();
    for (port, due) in ports.into_iter().zip([LinkState::Live, LinkState::Stale]) {
        let mut near = relay.accept_tcp().await;
        let mut far = tokio::net::TcpStream::connect(("127.0.0.1", port)).await.unwrap();
        let _ = tokio::io::copy_bidirectional(&mut near, &mut far).await;
        assert_eq!(link(&sign, due).await.sessions.len(), 1);
        jump(3).await;
    }
    assert!(sign.state().reason.as_ref().unwrap().contains("another certificate"));
}
