use deckwire_daemon::protocol::TimelineKind;
use deckwire_daemon::{Answer, Ask};
use serde_json::json;

use super::rig::*;

#[tokio::test]
async fn the_grant_is_the_offer_cut_to_the_first_known_profile() {
    let rig = Rig::new().await;
    let mut registration = offer("", &[]);
    registration["surface"]["profiles"] = json!([
        { "id": "companion-control/v2", "capabilities": ["permission.decide"] },
        { "id": DISPLAY, "capabilities": ["usage.read", "permission.decide", "x.y", 7, "sessions.read", "usage.read"] },
        { "id": CONTROL, "capabilities": ["permission.decide"] },
    ]);
    let mut client = rig.connect().await;
    client.send(registration).await;

    let welcome = client.next_of("surface_welcome").await;
    assert_eq!(welcome["protocol"], 1);
    assert_eq!(welcome["profile"], DISPLAY);
    assert_eq!(welcome["capabilities"], json!(["usage.read", "sessions.read"]));
    let surface = &rig.surfaces()[0];
    assert_eq!(
        (surface.name.as_deref(), surface.capabilities.len()),
        (Some("org.example.test"), 2)
    );
}

#[tokio::test]
async fn a_bad_offer_is_told_why_and_closed() {
    let rig = Rig::new().await;
    for (field, value, code) in [
        ("protocol", json!(2), "surface_protocol_unsupported"),
        ("protocol", json!(1.5), "surface_protocol_unsupported"),
        ("clientVersion", json!("1.0+build"), "surface_identity_invalid"),
        ("productId", json!(null), "surface_identity_invalid"),
        ("profiles", json!([{ "id": "everything/v1" }]), "surface_profile_unsupported"),
        ("profiles", json!([{ "id": "portable-reader/v1" }]), "surface_product_unsupported"),
    ] {
        let mut registration = offer(CONTROL, ALL_CONTROL);
        registration["surface"][field] = value;
        let mut client = rig.connect().await;
        client.send(registration).await;
        assert_eq!(client.next_of("surface_error").await["error"], code);
        assert_eq!(client.end().await, End::Closed(Some(1008)));
    }
}

#[tokio::test]
async fn each_command_needs_its_own_capability() {
    let rig = Rig::new().await;
    let _gate = rig.world().ask("s1", Ask::gate("Allow?").request_id("r1")).unwrap();
    let _question = rig.world().ask("s2", Ask::question("Which?", &["A"])).unwrap();
    for (needed, command) in [
        ("permission.decide", decide("r1", "allow")),
        ("prompt.select", select("s2", 0, "Which?")),
        ("session.prompt", prompt("s1", "go")),
        ("session.interrupt", wrapped("s1", json!({ "type": "interrupt" }))),
        ("session.escape", wrapped("s1", json!({ "type": "escape" }))),
        ("session.focus", json!({ "type": "focus_session", "sessionId": "s1" })),
        ("session.focus", json!({ "type": "clear_session_focus" })),
        ("review.run", json!({ "type": "review_run", "sessionId": "s1" })),
        ("usage.read", json!({ "type": "query_usage" })),
    ] {
        let others: Vec<_> = ALL_CONTROL.iter().copied().filter(|&other| other != needed).collect();
        let mut without = rig.negotiated(CONTROL, &others).await;
        assert_eq!(rig.verdict(&mut without, &command).await, "not_granted", "{command}");
        assert_eq!(without.next_of("surface_error").await["error"], "surface_capability_required");

        let mut with = rig.negotiated(CONTROL, &[needed]).await;
        assert_eq!(rig.verdict(&mut with, &command).await, "applied", "{command}");
    }
}

#[tokio::test]
async fn registering_again_never_lifts_the_limits_of_a_grant() {
    let rig = Rig::new().await;
    let _gate = rig.world().ask("s1", Ask::gate("Allow?").request_id("r1")).unwrap();
    let mut client = rig.controller().await;
    rig.verdict(&mut client, offer(DISPLAY, ALL_CONTROL)).await;
    rig.verdict(&mut client, json!({ "type": "client_register", "clientType": "companion" })).await;
    assert_eq!(rig.verdict(&mut client, decide("r1", "allow")).await, "not_granted");
}

#[tokio::test]
async fn a_socket_hears_only_what_it_was_granted() {
    let rig = Rig::new().await;
    let mut sign = rig.negotiated(DISPLAY, &["sessions.read"]).await;
    let world = rig.world();
    world.note("s1", TimelineKind::ChatStart, "go");
    world.update_usage(|usage| usage.tool_calls = Some(1));
    world.update_display(|display| display.display_on = Some(false));
    world.start_review("s1").unwrap();

    let frames = sign.frames_until(|frame| frame["sessions"][0]["reviewStatus"] == "running").await;
    assert!(frames.iter().all(|frame| frame["type"] == "sessions_list"), "{frames:?}");
}

#[tokio::test]
async fn a_socket_that_makes_no_offer_is_served_as_the_bitfocus_module_needs() {
    let rig = Rig::open().await;
    let mut gate = rig.world().ask("s1", Ask::gate("Allow?")).unwrap();
    let mut question = rig.world().ask("s2", Ask::question("Which?", &["A", "B"])).unwrap();
    let mut client = rig.dial("127.0.0.1", "/?clientType=companion", &[]).await.unwrap();
    client.send(json!({ "type": "client_register", "clientType": "companion" })).await;

    assert_eq!(
        client.kinds_until("sessions_list").await,
        ["connection", "usage_update", "display_state", "timeline_history", "sessions_list"]
    );
    client.send(decide(gate.request_id().unwrap(), "deny")).await;
    client
        .send(
            json!({ "type": "select_option", "sessionId": "s2", "index": 1, "question": "Which?" }),
        )
        .await;
    assert_eq!(
        soon(gate.answer()).await,
        Answer::Decided(deckwire_daemon::protocol::Decision::Deny)
    );
    assert!(
        matches!(soon(question.answer()).await, Answer::Chosen(choices) if choices[0].label == "B")
    );
}

#[tokio::test]
async fn a_socket_that_never_speaks_gets_the_roster_too() {
    let rig = Rig::new().await;
    assert_eq!(rig.connect().await.next_of("sessions_list").await["sessions"][1]["id"], "s2");
}

#[tokio::test]
async fn junk_and_internal_commands_are_refused_and_the_socket_stays_usable() {
    let rig = Rig::new().await;
    let mut client = rig.controller().await;
    rig.verdict(&mut client, json!({ "type": "focus_session", "sessionId": "s1" })).await;
    let deep = format!(r#"{{"type":{}{}}}"#, "[".repeat(60_000), "]".repeat(60_000));
    for junk in [
        "",
        "null",
        "{",
        &deep,
        r#"{"type":"permission_decision","requestId":"r1","decision":"always"}"#,
        r#"{"type":"select_option","sessionId":"s1","index":0.5}"#,
        r#"{"type":"send_prompt","sessionId":"s1","text":"bare"}"#,
        r#"{"type":"session_command","sessionId":"s1","command":{"type":"respond","value":"y"}}"#,
    ] {
        assert_eq!(rig.verdict(&mut client, junk).await, "malformed", "{junk:.80}");
    }
    assert_eq!(rig.verdict(&mut client, prompt("s1", "go")).await, "applied");
}

#[tokio::test]
async fn a_message_over_the_limit_closes_its_own_socket_only() {
    let rig = Rig::new().await;
    let (mut loud, mut other) = (rig.controller().await, rig.controller().await);
    loud.send("x".repeat((128 << 10) + 1)).await;
    assert_eq!(loud.end().await, End::Closed(Some(1009)));
    assert_eq!(rig.verdict(&mut other, prompt("s1", "go")).await, "applied");
}
