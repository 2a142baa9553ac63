//! `--like node` and `--like swift`, where today's AgentDeck differs from release 1.0.15.

use std::time::Duration;

use deckwire_daemon::protocol::{AgentType, Decision, Session, SessionState, TimelineKind};
use deckwire_daemon::{Action, Answer, Ask, Inbox, Like, NewSession, Scenario, Unplugged};
use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::time::advance;

use super::rig::*;
use super::unplugged::{push, session, verdict};

const TODAY: [Like; 2] = [Like::Node, Like::Swift];

fn opencode(daemon: &Unplugged) -> Inbox {
    let mut row = NewSession::new("api").with_id("observed:opencode:o1").row;
    row.agent_type = Some(AgentType::Opencode);
    daemon.world().add_session(row).unwrap()
}

fn pushed_option(daemon: &Unplugged, id: &str, question: &str, nonce: &str) -> String {
    let decision = json!({
        "cardId": format!("session:{id}"), "action": "select_option", "index": 1,
        "question": question, "requestId": nonce,
    });
    push(daemon, &json!({ "decisions": [decision] }).to_string())
}

fn which_db() -> Ask {
    Ask::question("Which DB?", &["Postgres", "SQLite"])
}

#[tokio::test(start_paused = true)]
async fn a_late_option_allows_in_claudes_own_dialog_only_where_node_can_type() {
    for (like, tty, is_typed) in [
        (Like::Node, Some("pts/1"), true),
        (Like::Node, Some("?"), false),
        (Like::Node, None, false),
        (Like::Swift, Some("pts/1"), false),
    ] {
        let daemon = Unplugged::new(Some(like), 1);
        let _agent = session(&daemon, "s1", tty);
        let mut gate = daemon.world().ask("s1", Ask::gate("Allow Bash: make")).unwrap();
        let row = daemon.world().session("s1").unwrap();
        assert_eq!((row.state, row.request_id), (Some(SessionState::AwaitingPermission), None));

        verdict(&daemon, &select("s1", 0, "Which DB?"));
        let answer = is_typed.then_some(Answer::Decided(Decision::Allow));
        assert_eq!(gate.answer().now_or_never(), answer, "{like:?} {tty:?}");
        assert_eq!(daemon.world().keys("s1").unwrap(), &["Enter"][..usize::from(is_typed)]);
    }
}

#[tokio::test(start_paused = true)]
async fn nodes_outbox_types_only_at_the_echoed_question_and_not_twice_in_a_moment() {
    let daemon = Unplugged::new(Some(Like::Node), 1);
    let (_agent, world) = (session(&daemon, "s1", Some("pts/1")), daemon.world());
    assert_eq!(pushed_option(&daemon, "s1", "Which DB?", "idle"), "expired");
    let _gate = world.ask("s1", Ask::gate("Allow Bash: make")).unwrap();
    assert_eq!(pushed_option(&daemon, "s1", "Which DB?", "late"), "expired");
    assert!(world.keys("s1").unwrap().is_empty());

    for (nonce, pause_ms, is_typed) in [("a", 0, true), ("b", 1199, false), ("c", 1, true)] {
        advance(Duration::from_millis(pause_ms)).await;
        let mut asked = world.ask("s1", which_db().replacing()).unwrap();
        assert_eq!(pushed_option(&daemon, "s1", "Which DB?", nonce), "applied");
        assert_eq!(asked.answer().now_or_never().is_some(), is_typed);
    }
    assert_eq!(world.keys("s1").unwrap(), ["Down", "Enter", "Down", "Enter"]);
}

#[tokio::test(start_paused = true)]
async fn an_outbox_calls_a_held_questions_option_applied_even_where_it_loses_it() {
    for (like, focus, delivers) in
        [(Like::Node, "s1", false), (Like::Swift, "s1", true), (Like::Swift, "s2", false)]
    {
        let daemon = Unplugged::new(Some(like), 1);
        let _agents = ["s1", "s2"].map(|id| session(&daemon, id, None));
        daemon.world().perform(&Action::Focus { session_id: Some(focus.into()) }).unwrap();
        let mut asked = daemon.world().ask("s1", which_db()).unwrap();
        assert_eq!(pushed_option(&daemon, "s1", "Which DB?", "n"), "applied");
        assert_eq!(asked.answer().now_or_never().is_some(), delivers, "{like:?} {focus}");
        verdict(&daemon, &select("s1", 1, "Which DB?"));
        assert!(asked.answer().now_or_never().is_some());
    }
}

#[tokio::test(start_paused = true)]
async fn an_opencode_gate_needs_its_plugin_and_an_echo_and_expires_in_nodes_outbox() {
    for (like, pushed) in [(Like::Node, "expired"), (Like::Swift, "applied")] {
        let daemon = Unplugged::new(Some(like), 1);
        let (agent, world) = (opencode(&daemon), daemon.world());
        let id = agent.session_id();
        let mut gate = world.ask(id, Ask::gate("bash: make")).unwrap();
        let request_id = gate.request_id().unwrap().to_owned();
        let row = world.session(id).unwrap();
        assert!(request_id.starts_with("ocperm:o1:") && row.controller_input == Some(true));
        assert_eq!([row.options.is_some(), row.live_answerable.unwrap()], [like == Like::Node; 2]);
        assert_eq!(verdict(&daemon, &select(id, 0, "Which DB?")), "wrong_question");

        world.update_session(id, |row| row.controller_input = Some(false)).unwrap();
        assert_eq!(verdict(&daemon, &decide(&request_id, "allow")), "undelivered");
        world.update_session(id, |row| row.controller_input = Some(true)).unwrap();

        let deny = json!({ "decisions": [{
            "cardId": format!("session:{id}"), "action": "permission_decision",
            "requestId": request_id, "decision": "deny",
        }] });
        assert_eq!(push(&daemon, &deny.to_string()), pushed);
        verdict(&daemon, &select(id, 0, "bash: make"));
        let first = if like == Like::Node { Decision::Allow } else { Decision::Deny };
        assert_eq!(gate.answer().now_or_never(), Some(Answer::Decided(first)));
    }
}

#[tokio::test]
async fn claudes_queued_prompt_waits_for_a_turns_end_and_is_idle_before_it_works() {
    const SCRIPT: &str = r#"
        [[session]]
        id = "s1"
        project = "shop"
        steps = [{ question = "Go on?", options = ["Yes"] }, { reply = "Done." }]
    "#;
    let rig = Rig::empty(|config| {
        config.scenario = Some(Scenario::parse("queue", SCRIPT).unwrap());
        config.like = Some(Like::Node);
    })
    .await;
    let world = rig.world();
    let shows = async |state: SessionState, queued| {
        let fits =
            |row: &Session| row.state == Some(state.clone()) && row.queued_directives == queued;
        until(world, |world| world.session("s1").filter(fits)).await;
    };
    let send = || world.perform(&Action::Prompt { session_id: "s1".into(), text: "more".into() });
    shows(SessionState::AwaitingOption, None).await;
    send().unwrap();
    shows(SessionState::AwaitingOption, Some(1)).await;
    let question = Some("Go on?".to_owned());
    world.perform(&Action::Select { session_id: "s1".into(), index: 0, question }).unwrap();
    for state in [SessionState::Idle, SessionState::Processing, SessionState::Idle] {
        shows(state, None).await;
    }
    send().unwrap();
    shows(SessionState::Idle, Some(1)).await;
    assert!(world.timeline().iter().all(|row| row.raw != "more"));
}

#[tokio::test]
async fn any_socket_makes_claudes_question_wait_and_none_its_gate() {
    let rig = Rig::empty(|config| {
        (config.like, config.require_token, config.hooks) = (Some(Like::Node), Some(true), true)
    })
    .await;
    let hook = async |event: &str, tool: &str, input: Value| {
        let body =
            json!({ "session_id": "c1", "cwd": "/shop", "tool_name": tool, "tool_input": input });
        let request = rig.request("POST", &format!("/hooks/{event}")).json(&body);
        request.bearer_auth(rig.token().expose()).send().await.unwrap().text().await.unwrap()
    };
    let questions =
        json!({ "questions": [{ "question": "Which DB?", "options": [{ "label": "SQLite" }] }] });
    assert_eq!(soon(hook("PreToolUse", "AskUserQuestion", questions.clone())).await, "");

    let mut sign = rig.negotiated(DISPLAY, &["sessions.read"]).await;
    assert_eq!(soon(hook("PermissionRequest", "Bash", json!({ "command": "make" }))).await, "");
    tokio::select! {
        reply = hook("PreToolUse", "AskUserQuestion", questions) => panic!("not held: {reply}"),
        _ = sign.row(|row| row["liveAnswerable"] == true) => {}
    }
}

#[tokio::test]
async fn node_withholds_history_from_the_seventh_socket_but_answers_its_query() {
    let rig = Rig::with(|config| config.like = Some(Like::Node)).await;
    rig.world().note("s1", TimelineKind::ChatStart, "go");
    for number in 1..=7 {
        let mut client = rig.connect().await;
        client.next_of("display_state").await;
        let opening = client.kinds_until("sessions_list").await;
        assert_eq!(opening.iter().any(|kind| kind == "timeline_history"), number < 7);
        client.send(json!({ "type": "query_session_timeline", "sessionId": "s1" })).await;
        assert_eq!(client.next_of("timeline_history").await["entries"][0]["raw"], "go");
    }
}

#[tokio::test]
async fn each_has_its_own_routes_to_poll_and_lets_no_page_read_its_health() {
    for like in TODAY {
        let rig = Rig::with(|config| config.like = Some(like)).await;
        let (get, is_swift) = (|path| rig.http("GET", path, Value::Null), like == Like::Swift);
        assert_eq!(get("/status").await.1["sessions"][0]["id"] == "s1", is_swift);
        assert_eq!(get("/usage").await.1["usage"].is_object(), is_swift);
        assert_eq!(get("/feed").await.1["cards"][0]["session"].is_object(), !is_swift);
        assert_eq!(get("/display-state").await.1["type"] == "display_state", !is_swift);

        let health = rig.request("GET", "/health").send().await.unwrap();
        assert!(!health.headers().contains_key("access-control-allow-origin"));
        let health = get("/health").await.1;
        assert!(health["isSwift"] == is_swift && health["deviceSecurity"].is_object());
    }
    for like in [None, Some(Like::Node1_0_15)] {
        let rig = Rig::with(|config| config.like = like).await;
        assert!(rig.ok("GET", "/health", Value::Null).await["deviceSecurity"].is_null());
        assert_eq!(rig.http("POST", "/operator/device-tokens", json!({})).await.0, 400);
    }
}

/// The status and body of a request that trusts only the certificate in a device's file.
#[cfg(feature = "tls")]
async fn as_device(file: &Value, target: &str, header: &str) -> (u16, Value) {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use sha2::{Digest, Sha256};
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio_rustls::rustls::{ClientConfig, RootCertStore, crypto};

    let text = |name: &str| file[name].as_str().unwrap().to_owned();
    let mut roots = RootCertStore::empty();
    roots.add(BASE64_STANDARD.decode(text("ca_der")).unwrap().into()).unwrap();
    #[allow(deprecated)]
    let config = ClientConfig::builder_with_provider(crypto::ring::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap();
    let config = config.with_root_certificates(roots).with_no_client_auth();
    let connector = tokio_rustls::TlsConnector::from(std::sync::Arc::new(config));
    let tcp = tokio::net::TcpStream::connect(format!("{}:{}", text("host"), file["port"]));
    let name = text("hostname").try_into().unwrap();
    let mut tls = connector.connect(name, tcp.await.unwrap()).await.unwrap();
    let leaf = Sha256::digest(&tls.get_ref().1.peer_certificates().unwrap()[0]);
    let pin: String = leaf.iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(file["trust"]["sha256"], pin);

    let bearer = format!("Authorization: Bearer {}", text("token"));
    let request = format!("GET {target} HTTP/1.1\r\nHost: d\r\n{bearer}\r\n{header}\r\n\r\n");
    tls.write_all(request.as_bytes()).await.unwrap();
    let mut reply = Vec::new();
    let _ = soon(tls.read_to_end(&mut reply)).await;
    let reply = String::from_utf8(reply).unwrap();
    let body = serde_json::from_str(reply.split_once("\r\n\r\n").unwrap().1);
    (reply[9..12].parse().unwrap(), body.unwrap_or_default())
}

#[cfg(feature = "tls")]
#[tokio::test]
async fn a_device_token_reads_its_snapshot_on_its_own_port_until_it_is_revoked() {
    const ROUTE: &str = "/device/snapshot";
    const DISPLAY_TOO: &str = "X-AgentDeck-Display-State: 1";
    let kinds = |body: &Value| -> Value {
        body["events"].as_array().unwrap().iter().map(|event| event["type"].clone()).collect()
    };
    let rig = Rig::with(|config| config.like = Some(Like::Swift)).await;
    let _asked = rig.world().ask("s1", which_db()).unwrap();
    let file = rig.issue_device_token().unwrap();
    let (_, body) = as_device(&file, ROUTE, DISPLAY_TOO).await;
    let all = ["surface_welcome", "sessions_list", "usage_update", "display_state"];
    assert_eq!(kinds(&body), json!(all));
    let row = &body["events"][1]["sessions"][0];
    assert!(row["state"] == "awaiting_option" && row["question"].is_null());
    assert_eq!(kinds(&as_device(&file, ROUTE, "Accept: */*").await.1), json!(all[..3]));

    let scopes = json!({ "scopes": ["usage.read"] });
    let narrow = rig.ok("POST", "/operator/device-tokens", scopes).await;
    assert_eq!(kinds(&as_device(&narrow, ROUTE, DISPLAY_TOO).await.1), json!([all[0], all[2]]));
    assert_eq!(as_device(&file, ROUTE, "Origin: http://localhost").await.0, 400);
    assert_eq!(as_device(&file, "/device/snapshot?sig=1", DISPLAY_TOO).await.0, 400);
    let on_plain_port = format!("/?token={}", file["token"].as_str().unwrap());
    assert_eq!(rig.dial("127.0.0.1", &on_plain_port, &[]).await.err(), Some(401));

    rig.ok("DELETE", "/operator/device-tokens", Value::Null).await;
    assert_eq!(as_device(&file, ROUTE, DISPLAY_TOO).await.0, 401);
}
