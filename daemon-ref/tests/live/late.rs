//! A press reaches the prompt that was shown or none, by a socket and by the Outbox alike.

use deckwire_daemon::protocol::{AgentType, ControlMode, Decision, SessionState};
use deckwire_daemon::{Answer, Ask, Fault, Like, NewSession, Question};
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use super::rig::*;

const MERGE: &str = "Merge the release branch now?";

fn shown(rig: &Rig, session: &str) -> String {
    rig.world().session(session).unwrap().prompt_id.unwrap()
}

fn with(mut object: Value, fields: Value) -> Value {
    let target = if object["command"].is_object() { &mut object["command"] } else { &mut object };
    target.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    object
}

fn recorded(session: &str, action: &str, fields: Value) -> Value {
    with(json!({ "cardId": format!("session:{session}"), "action": action }), fields)
}

async fn push(rig: &Rig, decision: &Value) -> Value {
    rig.ok("POST", "/outbox", json!({ "decisions": [decision] })).await["results"][0]["status"]
        .take()
}

#[tokio::test]
async fn a_selection_never_reaches_a_look_alike_whichever_part_differs() {
    let rig = Rig::new().await;
    let mut client = rig.controller().await;
    let first = || Ask::question(MERGE, &["Squash"]);
    for look_alike in [
        first(),
        Ask::question(MERGE, &["Force-push"]),
        Ask::question(&format!("{MERGE} It deletes main."), &["Squash"]),
        first().detail("Into production"),
        Ask::group(vec![Question::new(MERGE, &["Squash"]); 2]),
    ] {
        let _first = rig.world().ask("s1", first().replacing()).unwrap();
        let seen = json!({ "promptId": shown(&rig, "s1") });
        let _second = rig.world().ask("s1", look_alike.replacing()).unwrap();
        let open = shown(&rig, "s1");

        let bare =
            json!({ "type": "select_option", "sessionId": "s1", "index": 0, "question": MERGE });
        for late in [select("s1", 0, MERGE), bare] {
            assert_eq!(rig.verdict(&mut client, with(late, seen.clone())).await, "wrong_prompt");
        }
        for (action, fields) in [
            ("select_option", json!({ "index": 0, "question": MERGE })),
            ("respond", json!({ "value": "Squash" })),
        ] {
            assert_eq!(
                push(&rig, &with(recorded("s1", action, fields), seen.clone())).await,
                "expired"
            );
        }
        let mistyped = with(select("s1", 0, MERGE), json!({ "promptId": 7 }));
        assert_eq!(rig.verdict(&mut client, mistyped).await, "wrong_prompt");
        assert_eq!(shown(&rig, "s1"), open);
        let in_time = with(select("s1", 0, MERGE), json!({ "promptId": open }));
        assert_eq!(rig.verdict(&mut client, in_time).await, "applied");
    }
}

#[tokio::test]
async fn each_question_of_a_group_and_each_queued_twin_has_its_own_id_and_its_own_press() {
    let rig = Rig::new().await;
    let sure = || Question::new("Sure?", &["Yes", "No"]);
    let mut group = rig.world().ask("s1", Ask::group(vec![sure(), sure()])).unwrap();
    let mut twin = rig.world().ask("s1", Ask::group(vec![sure()])).unwrap();
    let mut client = rig.controller().await;
    for _ in 0..3 {
        let id = json!({ "promptId": shown(&rig, "s1") });
        let press = recorded("s1", "select_option", json!({ "index": 1, "question": "Sure?" }));
        assert_eq!(push(&rig, &with(press, id.clone())).await, "applied");
        assert_eq!(
            rig.verdict(&mut client, with(select("s1", 0, "Sure?"), id)).await,
            "wrong_prompt"
        );
    }
    assert!(matches!(soon(group.answer()).await, Answer::Chosen(choices) if choices.len() == 2));
    assert!(
        matches!(soon(twin.answer()).await, Answer::Chosen(choices) if choices[0].label == "No")
    );
}

#[tokio::test]
async fn a_reused_request_id_takes_no_late_decision_on_any_session() {
    let rig = Rig::new().await;
    let mut client = rig.controller().await;
    let gate =
        |session, text| rig.world().ask(session, Ask::gate(text).request_id("g-42")).unwrap();
    let allow = |fields| {
        with(
            recorded(
                "s1",
                "permission_decision",
                json!({ "requestId": "g-42", "decision": "allow" }),
            ),
            fields,
        )
    };
    for session in ["s1", "s2"] {
        let read = gate("s1", "Allow Read: notes.txt");
        let seen = json!({ "promptId": shown(&rig, "s1") });
        drop(read);
        let mut write = gate(session, "Allow Write: deploy.sh");

        let late = with(decide("g-42", "allow"), seen.clone());
        assert_eq!(rig.verdict(&mut client, late).await, "wrong_prompt");
        assert_eq!(push(&rig, &allow(seen)).await, "expired");
        // Readers that know no prompt id are judged by their echo, and by the press's age.
        let nonce = |name: &str| format!("{name} {session}");
        let echoed =
            allow(json!({ "question": "Allow Read: notes.txt", "choiceId": nonce("echo") }));
        assert_eq!(push(&rig, &echoed).await, "expired");
        assert_eq!(
            push(&rig, &allow(json!({ "ageSec": 50, "choiceId": nonce("age") }))).await,
            "expired"
        );

        let deny = with(decide("g-42", "deny"), json!({ "promptId": shown(&rig, session) }));
        assert_eq!(rig.verdict(&mut client, deny).await, "applied");
        assert_eq!(write.answer().await, Answer::Decided(Decision::Deny));
    }
}

#[tokio::test]
async fn a_prompt_written_into_a_row_gets_a_new_id_with_each_rewording() {
    let rig = Rig::new().await;
    let id_after =
        async |fields| rig.ok("PATCH", "/operator/sessions/s1", fields).await["promptId"].take();
    let first = id_after(json!({ "state": "awaiting_option", "question": "Keep it?" })).await;
    assert!(first.is_string());
    assert_eq!(id_after(json!({ "goal": "tidy", "promptId": "mine" })).await, first);
    let reworded = id_after(json!({ "questionDetail": "for ever" })).await;
    assert!(reworded.is_string() && reworded != first);
    assert_eq!(id_after(json!({ "state": "idle" })).await, Value::Null);
}

#[tokio::test]
async fn the_daemon_keeps_its_id_for_life_and_gives_no_prompt_id_twice() {
    let ids = async |rig: &Rig| {
        let _gate = rig.world().ask("kept", Ask::gate("Allow?")).unwrap();
        let mut client = rig.connect().await;
        client.send(offer(CONTROL, ALL_CONTROL)).await;
        let daemon = rig.ok("GET", "/health", Value::Null).await["daemonId"].take();
        assert_eq!(client.next_of("surface_welcome").await["daemonId"], daemon);
        (daemon.as_str().unwrap().to_owned(), shown(rig, "kept"))
    };
    let [rig, other] = [Rig::new().await, Rig::new().await];
    for rig in [&rig, &other] {
        rig.create_session(NewSession::new("shop").with_id("kept").lasting()).unwrap();
    }
    let before = ids(&rig).await;
    rig.rotate_token().unwrap();
    let rig = rig.restart().await;
    let after = ids(&rig).await;
    assert!(before.0 == after.0 && before.1 != after.1, "{before:?} {after:?}");
    assert_ne!(ids(&other).await.0, before.0);

    let route = format!("/outbox?daemonId={}", before.0);
    let body = json!({ "decisions": [recorded("s1", "send_prompt", json!({ "text": "deploy" }))] });
    let (status, reply) = other.http("POST", &route, body.clone()).await;
    assert_eq!((status, &reply["error"]), (409, &json!("other_daemon")));
    assert!(other.commands().iter().all(|record| record.via != "outbox"));
    rig.ok("POST", &route, body).await;
}

#[tokio::test]
async fn late_text_is_withheld_where_it_would_be_typed_into_a_dialog() {
    for (like, live, offline) in
        [(None, "dialog_open", "rejected"), (Some(Like::Node), "applied", "applied")]
    {
        let rig = Rig::with(|config| config.like = like).await;
        rig.world()
            .update_session("s1", |row| row.control_mode = Some(ControlMode::Managed))
            .unwrap();
        let _gates = ["s1", "s2"].map(|id| rig.world().ask(id, Ask::gate("Allow?")).unwrap());
        let mut client = rig.controller().await;
        assert_eq!(rig.verdict(&mut client, prompt("s1", "yes please")).await, live);
        assert_eq!(
            push(&rig, &recorded("s1", "send_prompt", json!({ "text": "yes please" }))).await,
            offline
        );
        assert_eq!(rig.verdict(&mut client, prompt("s2", "queued")).await, "applied");
    }
}

#[tokio::test]
async fn text_with_a_prompt_id_answers_that_prompt_or_nothing() {
    let rig = Rig::new().await;
    let mut client = rig.controller().await;
    let asked = json!({ "question": "Name?", "options": ["main", { "label": "Other", "kind": "freeform_input" }] });
    let raise =
        async || rig.ok("POST", "/operator/sessions/s1/prompts", asked.clone()).await["id"].take();
    let answer = async |id| {
        rig.ok("GET", &format!("/operator/prompts/{id}?waitSec=60"), Value::Null).await["answer"]
            .take()
    };

    let first = raise().await;
    let typed = with(prompt("s1", "topic"), json!({ "promptId": shown(&rig, "s1") }));
    assert_eq!(rig.verdict(&mut client, select("s1", 1, "Name?")).await, "not_answerable");
    assert_eq!(rig.verdict(&mut client, &typed).await, "applied");
    assert_eq!(answer(first).await, "topic");
    assert_eq!(rig.verdict(&mut client, &typed).await, "wrong_prompt");

    let second = raise().await;
    assert_eq!(
        push(&rig, &recorded("s1", "respond", json!({ "value": "fix", "question": "Name?" })))
            .await,
        "applied"
    );
    assert_eq!(answer(second).await, "fix");
    let rows: Vec<_> = rig.world().timeline().into_iter().map(|row| row.raw).collect();
    assert!(rows.iter().all(|row| row.ends_with("answered in writing: Name?")), "a turn: {rows:?}");
}

#[tokio::test]
async fn a_session_that_cannot_be_steered_is_refused() {
    let rig = Rig::new().await;
    let mut client = rig.controller().await;
    for (number, (agent, flag, queued, verdict)) in [
        (AgentType::Hermes, None, None, "not_steerable"),
        (AgentType::CodexCli, None, None, "not_steerable"),
        (AgentType::ClaudeCode, Some(false), None, "not_steerable"),
        (AgentType::ClaudeCode, None, Some(3), "busy"),
        (AgentType::Hermes, Some(true), None, "applied"),
    ]
    .into_iter()
    .enumerate()
    {
        let edit = |row: &mut deckwire_daemon::protocol::Session| {
            (row.agent_type, row.controller_input, row.queued_directives) =
                (Some(agent), flag, queued);
        };
        rig.world().update_session("s1", edit).unwrap();
        assert_eq!(rig.verdict(&mut client, prompt("s1", "go")).await, verdict);
        let offline =
            recorded("s1", "send_prompt", json!({ "text": "go", "requestId": number.to_string() }));
        assert_eq!(
            push(&rig, &offline).await,
            if verdict == "applied" { verdict } else { "rejected" }
        );
        if verdict == "not_steerable" {
            assert_eq!(
                rig.verdict(&mut client, wrapped("s1", json!({ "type": "escape" }))).await,
                verdict
            );
        }
    }
}

#[tokio::test]
async fn a_second_press_after_a_failed_delivery_is_a_new_decision() {
    let rig = Rig::new().await;
    let deny = |fields| {
        with(
            recorded("s1", "permission_decision", json!({ "requestId": "r1", "decision": "deny" })),
            fields,
        )
    };
    for (first, second) in
        [(json!({ "choiceId": "n1" }), json!({ "choiceId": "n2" })), (json!({}), json!({}))]
    {
        let mut gate = rig.world().ask("s1", Ask::gate("Allow?").request_id("r1")).unwrap();
        rig.set_fault(Fault::FailDelivery, true);
        assert_eq!(push(&rig, &deny(first.clone())).await, "error");
        rig.set_fault(Fault::FailDelivery, false);
        if first != second {
            assert_eq!(push(&rig, &deny(first)).await, "error", "a nonce shows it to be a replay");
        }
        assert_eq!(push(&rig, &deny(second)).await, "applied");
        assert_eq!(soon(gate.answer()).await, Answer::Decided(Decision::Deny));
    }
}

#[tokio::test]
async fn a_restart_gives_a_hook_session_time_to_return() {
    let id = "observed:claude:7f3a";
    let hooks = |config: &mut deckwire_daemon::Config| config.hooks = true;
    let rig = Rig::in_folder(Rig::empty(hooks).await.stop().await, hooks).await;
    let lost = json!({ "type": "user_action", "sessionId": "7f3a", "raw": "Not sent: earlier" });
    rig.ok("POST", "/operator/timeline", lost).await;
    assert_eq!(rig.world().rows_of(id, 0.0, true, 9).len(), 1, "this is no sign of the session");
    let decisions = [
        recorded(id, "send_prompt", json!({ "text": "go on" })),
        recorded("s1", "dismiss", json!({})),
    ];
    let (status, reply) = rig.http("POST", "/outbox", json!({ "decisions": decisions })).await;
    assert_eq!((status, &reply["error"]), (503, &json!("daemon_starting")));
    assert_eq!(
        deckwire_daemon::outbox_effects(rig.folder.path()).unwrap().len(),
        1,
        "the rest is applied"
    );

    rig.ok("POST", "/hooks/UserPromptSubmit", json!({ "session_id": "7f3a", "prompt": "hi" }))
        .await;
    assert_eq!(push(&rig, &decisions[0]).await, "applied");
    until(rig.world(), |world| world.session(id)?.queued_directives).await;
}

#[tokio::test]
async fn a_row_reports_how_each_named_prompt_ended() {
    let scenario = "[[session]]\nproject = 's1'\nsteps = [{ turn = 'work' }, { wait = 3600 }]";
    let rig = Rig::empty(|config| {
        config.scenario = deckwire_daemon::Scenario::parse("test", scenario).ok()
    })
    .await;
    until(rig.world(), |world| {
        world.session("s1").filter(|row| row.state == Some(SessionState::Processing))
    })
    .await;
    let mut client = rig.controller().await;
    let send = |name: &str, text| with(prompt("s1", text), json!({ "turnId": name }));
    let escape = || wrapped("s1", json!({ "type": "escape" }));
    let turns = |row: &Value| {
        let each = row["turns"].as_array().unwrap().iter();
        each.map(|turn| {
            format!("{} {}", turn["turnId"].as_str().unwrap(), turn["state"].as_str().unwrap())
        })
        .collect::<Vec<_>>()
    };

    // A twin with no name is queued first, and its turn must not pass for the named one's.
    for command in
        [prompt("s1", "lint it"), send("a", "lint it"), send("b", "lint it"), send("c", " ")]
    {
        rig.verdict(&mut client, command).await;
    }
    client
        .row(|row| {
            row["queuedDirectives"] == 3 && turns(row) == ["a pending", "b pending", "c dropped"]
        })
        .await;
    rig.verdict(&mut client, escape()).await;
    rig.verdict(&mut client, escape()).await;
    until(rig.world(), |world| world.session("s1").filter(|row| row.queued_directives == Some(1)))
        .await;
    rig.verdict(&mut client, escape()).await;
    client.row(|row| turns(row) == ["a stopped", "b completed", "c dropped"]).await;
}

#[tokio::test]
async fn a_pong_never_overtakes_the_roster() {
    let rig = Rig::new().await;
    let mut client = rig.controller().await;
    for round in 0..20 {
        client.0.send(Message::Ping(Vec::new().into())).await.unwrap();
        // Both are ready when the daemon next runs: the ping is in its socket, and the world has changed.
        let goal = format!("round {round}.");
        rig.world().update_session("s1", |row| row.goal = Some(goal.clone())).unwrap();
        let mut is_current = false;
        loop {
            match soon(client.0.next()).await.unwrap().unwrap() {
                Message::Text(frame) => is_current |= frame.contains(&goal),
                Message::Pong(_) => break,
                _ => {}
            }
        }
        assert!(is_current, "round {round}");
    }
}
