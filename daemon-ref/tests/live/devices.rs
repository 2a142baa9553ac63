//! Each device has a token of its own, and can do what its role allows.

use std::fs;

use deckwire_daemon::protocol::AgentType;
use deckwire_daemon::{Answer, Ask, Like, Role};
use deckwire_protocol::{Decision, Token};
use serde_json::{Value, json};

use super::rig::*;

async fn dial(rig: &Rig, token: &Token) -> Result<Client, u16> {
    rig.dial("127.0.0.1", &format!("/?token={}", token.expose()), &[]).await
}

async fn call(rig: &Rig, token: &Token, route: &str, body: Value) -> (u16, Value) {
    let (method, path) = route.split_once(' ').unwrap();
    reply(rig.request(method, path).bearer_auth(token.expose()).json(&body)).await
}

async fn names(rig: &Rig) -> Vec<Value> {
    let listed = rig.ok("GET", "/operator/devices", Value::Null).await;
    listed["devices"].as_array().unwrap().iter().map(|it| it["name"].clone()).collect()
}

fn push(request_id: &str) -> Value {
    json!({ "decisions": [{
        "cardId": "session:s1", "action": "permission_decision", "requestId": request_id,
        "decision": "allow", "choiceId": "n1",
    }]})
}

fn hook() -> Value {
    json!({ "session_id": "c1", "prompt": "hi" })
}

#[tokio::test]
async fn with_no_token_nothing_opens_and_each_refusal_says_how_to_get_in() {
    let rig = Rig::with(|config| config.shows_folder = false).await;
    for headers in [&[][..], &[("Origin", "file://")]] {
        assert_eq!(rig.dial("127.0.0.1", "/", headers).await.err(), Some(401));
    }
    for (method, path, mend) in [
        ("GET", "/feed", "deckwire pair"),
        ("POST", "/outbox", "deckwire pair"),
        ("POST", "/hooks/Stop", "hooks install"),
        ("POST", "/pair/open", "auth-token"),
        ("GET", "/operator/pairing", "auth-token"),
        ("GET", "/operator/events", "deckwire console"),
        ("POST", "/console/enter", "deckwire console"),
    ] {
        let (status, said) = reply(rig.request(method, path)).await;
        assert!(status == 401 && said["error"].as_str().unwrap().contains(mend), "{path} {said}");
    }
}

#[tokio::test]
async fn a_role_holds_on_the_socket_in_the_outbox_and_on_every_other_route() {
    for like in [None, Some(Like::Node)] {
        let rig = Rig::with(|it| (it.like, it.require_token) = (like, Some(true))).await;
        // AgentDeck holds no gate of Claude's.
        rig.world().update_session("s1", |row| row.agent_type = Some(AgentType::CodexCli)).unwrap();
        let [sign, phone, hooks] =
            [("sign", Role::View), ("phone", Role::Answer), ("box", Role::Hooks)]
                .map(|(name, role)| rig.add_device(name, role).unwrap());
        let mut gate = rig.world().ask("s1", Ask::gate("Allow?").request_id("r1")).unwrap();

        let mut viewer = dial(&rig, &sign).await.unwrap();
        viewer.next_of("sessions_list").await;
        for command in [decide("r1", "allow"), select("s1", 0, "Allow?"), prompt("s2", "go")] {
            assert_eq!(rig.verdict(&mut viewer, command).await, "only_views");
        }
        viewer.send(offer(CONTROL, ALL_CONTROL)).await;
        let granted = viewer.next_of("surface_welcome").await["capabilities"].take();
        assert_eq!(granted, json!(["sessions.read", "usage.read"]));
        let outbox = |token: &Token| format!("POST /outbox?token={}", token.expose());
        let pushed = call(&rig, &sign, &outbox(&sign), push("r1")).await.1;
        assert_eq!(pushed["results"][0]["status"], "rejected");
        assert_eq!(call(&rig, &hooks, &outbox(&hooks), push("r1")).await.0, 403);
        assert!(rig.world().session("s1").unwrap().request_id.is_some());

        for (token, hooked) in [(&sign, 401), (&phone, 401), (&hooks, 200)] {
            assert_eq!(call(&rig, token, "POST /hooks/UserPromptSubmit", hook()).await.0, hooked);
            for route in ["POST /pair/open", "GET /operator/sessions", "POST /operator/console"] {
                assert_eq!(call(&rig, token, route, json!({})).await.0, 403, "{route}");
            }
            assert_eq!(call(&rig, token, "POST /console/enter", json!({})).await.0, 401);
            let shown = call(&rig, token, "GET /health", json!({})).await.1["pairingToken"].take();
            assert!(shown.is_null() || shown == token.expose(), "a token that can do more");
        }

        let pushed = call(&rig, &phone, &outbox(&phone), push("r1")).await.1;
        assert_eq!(pushed["results"][0]["status"], "applied");
        assert_eq!(gate.answer().await, Answer::Decided(Decision::Allow));
        let by: Vec<_> = rig.commands().into_iter().map(|it| it.device.unwrap()).collect();
        assert_eq!((&*by[0], &**by.last().unwrap()), ("sign", "phone"));
    }
}

#[tokio::test]
async fn revoking_cuts_that_device_off_at_once_and_for_good_and_no_other() {
    let rig = Rig::new().await;
    let [lost, kept] =
        ["Ann's phone", "tablet"].map(|it| rig.add_device(it, Role::Answer).unwrap());
    let (mut first, mut second) =
        (dial(&rig, &lost).await.unwrap(), dial(&rig, &kept).await.unwrap());
    rig.ok("DELETE", "/operator/devices/ann's%20PHONE", Value::Null).await;
    assert_eq!(first.end().await, End::Closed(Some(4001)));
    assert_eq!(rig.verdict(&mut second, prompt("s1", kept.expose())).await, "applied");
    assert!(!format!("{:?}", rig.commands()).contains(kept.expose()));
    assert_eq!(rig.http("DELETE", "/operator/devices/nobody", Value::Null).await.0, 404);

    let rig = rig.restart().await;
    assert_eq!(dial(&rig, &lost).await.err(), Some(401));
    let mut second = dial(&rig, &kept).await.unwrap();
    assert_eq!(names(&rig).await, ["tablet"]);
    for file in fs::read_dir(rig.folder.path().join("devices")).unwrap() {
        let stored = fs::read_to_string(file.unwrap().path()).unwrap();
        assert!(stored.contains(r#""format":1"#) && !stored.contains(kept.expose()), "{stored}");
    }
    rig.rotate_token().unwrap();
    assert_eq!(second.end().await, End::Closed(Some(4001)));
    assert_eq!(dial(&rig.restart().await, &kept).await.err(), Some(401));
}

#[tokio::test]
async fn a_damaged_or_half_written_device_loses_no_other() {
    let rig = Rig::new().await;
    let kept = rig.add_device("tablet", Role::Answer).unwrap();
    for (name, text) in [("a.json", "{\"for"), ("b.json", r#"{"format":2}"#), ("c.draft", "{")] {
        fs::write(rig.folder.path().join("devices").join(name), text).unwrap();
    }
    let rig = rig.restart().await;
    assert!(dial(&rig, &kept).await.is_ok());
    assert_eq!(names(&rig).await, ["tablet"]);
}

#[tokio::test]
async fn a_pairing_url_is_one_devices_and_a_code_used_after_it_is_anothers() {
    let rig = Rig::new().await;
    let opened = rig.ok("POST", "/pair/open", json!({ "name": "sign", "role": "view" })).await;
    let in_url = Token::new(opened["urls"][0].as_str().unwrap());
    assert_eq!(names(&rig).await, [(); 0].map(|()| Value::Null));
    dial(&rig, &in_url).await.unwrap();
    let by_code =
        reply(rig.request("POST", "/pair").json(&json!({ "code": opened["code"] }))).await;
    assert!(by_code.1["token"].is_string() && by_code.1["token"] != in_url.expose());
    assert_eq!(names(&rig).await, ["sign", "sign-2"]);
    assert_eq!(rig.ok("GET", "/operator/pairing", Value::Null).await["urls"], json!([rig.url()]));
    for name in ["Sign", "owner", " ", "a\u{1b}[31m"] {
        assert_eq!(rig.http("POST", "/pair/open", json!({ "name": name })).await.0, 400, "{name}");
    }
}

#[tokio::test]
async fn the_token_that_all_devices_shared_becomes_a_device_even_across_a_crash() {
    let old = Token::new("0123456789abcdef0123456789abcdef");
    let mut folder = tempfile::tempdir().unwrap();
    // The second round is a crash after the device was stored, and before the new token was.
    for _ in 0..2 {
        fs::write(folder.path().join("auth-token"), old.expose()).unwrap();
        let rig = Rig::in_folder(folder, |_| {}).await;
        assert_ne!(rig.token(), old);
        assert_eq!(names(&rig).await, ["legacy"]);
        assert!(dial(&rig, &old).await.is_ok());
        assert_eq!(call(&rig, &old, "POST /hooks/UserPromptSubmit", hook()).await.0, 200);
        assert_eq!(call(&rig, &old, "POST /pair/open", json!({})).await.0, 403);
        folder = rig.stop().await;
    }
    let rig = Rig::in_folder(folder, |_| {}).await;
    assert!(rig.revoke_device("legacy").unwrap());
    assert_eq!(dial(&rig.restart().await, &old).await.err(), Some(401));
}

#[tokio::test]
async fn an_open_imitation_shows_only_a_token_that_answers_and_runs_no_agent() {
    let rig = Rig::with(|config| config.like = Some(Like::Node)).await;
    let shown = reply(rig.request("GET", "/health")).await.1["pairingToken"].take();
    assert!(shown.is_string() && shown != rig.token().expose());
    let agent = json!({ "projectName": "shop", "cwd": rig.folder.path(), "command": ["true"] });
    assert_eq!(rig.http("POST", "/operator/sessions", agent).await.0, 401);
    assert_eq!(rig.http("POST", "/hooks/UserPromptSubmit", hook()).await.0, 404);
}

#[tokio::test]
async fn wrong_tokens_are_slowed_down_and_never_lock_out_a_right_one() {
    let rig = Rig::new().await;
    let (wrong, right) = (Token::new("wrong"), rig.add_device("phone", Role::Answer).unwrap());
    for _ in 0..30 {
        assert_eq!(dial(&rig, &wrong).await.err(), Some(401));
    }
    assert_eq!(dial(&rig, &wrong).await.err(), Some(429));
    assert!(dial(&rig, &right).await.is_ok() && dial(&rig, &rig.token()).await.is_ok());
}

#[tokio::test]
async fn a_console_link_works_once_within_two_minutes_and_its_key_for_one_run() {
    let rig = Rig::new().await;
    let enter = async |link: &str| {
        let code = link.split_once("#code=").unwrap().1;
        reply(rig.request("POST", "/console/enter").json(&json!({ "code": code }))).await
    };
    let (link, late) = (rig.console_link(), rig.console_link());
    let (_, given) = enter(&link).await;
    assert!(!format!("{link} {given}").contains(rig.token().expose()));
    assert_eq!(enter(&link).await.0, 401);
    tokio::time::pause();
    tokio::time::advance(std::time::Duration::from_secs(120)).await;
    tokio::time::resume();
    assert_eq!(enter(&late).await.0, 401);

    let (key, port) = (Token::new(given["key"].as_str().unwrap()), rig.port());
    assert_eq!(call(&rig, &key, "GET /operator/sessions", json!({})).await.0, 200);
    let rig =
        Rig::in_folder(rig.stop().await, |it| (it.port, it.fallback_ports) = (port, vec![0])).await;
    assert_eq!(call(&rig, &key, "GET /operator/sessions", json!({})).await.0, 401);
}
