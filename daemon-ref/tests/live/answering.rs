use std::time::Duration;

use deckwire_daemon::protocol::{Decision, SessionState, TimelineKind};
use deckwire_daemon::{Action, Answer, Ask, Input, NewSession, Question, Refusal, World};
use serde_json::json;

use super::rig::*;

const ALLOWED: Answer = Answer::Decided(Decision::Allow);

fn labels(answer: Answer) -> Vec<String> {
    let Answer::Chosen(choices) = answer else { panic!("{answer:?}") };
    choices.into_iter().map(|choice| choice.label).collect()
}

#[tokio::test]
async fn a_gate_is_answered_once_and_its_fields_then_vanish() {
    let rig = Rig::new().await;
    let mut first = rig.world().ask("s1", Ask::gate("Allow make?").request_id("r1")).unwrap();
    let second = rig.world().ask("s1", Ask::gate("Allow rm?").request_id("r2")).unwrap();
    let mut client = rig.controller().await;
    let row = client.row(|row| row["requestId"] == "r1").await;
    assert_eq!(
        (&row["state"], &row["liveAnswerable"]),
        (&json!("awaiting_permission"), &json!(false))
    );

    assert_eq!(
        rig.verdict(&mut client, decide("r2", "allow")).await,
        "unknown_request",
        "it is not shown yet"
    );
    assert_eq!(rig.verdict(&mut client, decide("r1", "allow")).await, "applied");
    assert_eq!(rig.verdict(&mut client, decide("r1", "deny")).await, "unknown_request");
    assert_eq!(first.answer().await, ALLOWED);
    client.row(|row| row["requestId"] == "r2").await;

    drop(second);
    let row = client.row(|row| row["id"] == "s1" && row["state"] == "idle").await;
    assert!(row.get("requestId").is_none() && row.get("question").is_none(), "{row}");
}

#[tokio::test]
async fn a_decision_that_names_another_session_is_refused() {
    let rig = Rig::new().await;
    let _gate = rig.world().ask("s1", Ask::gate("Allow?").request_id("r1")).unwrap();
    let mut decision = decide("r1", "allow");
    decision["sessionId"] = json!("s2");
    assert_eq!(rig.verdict(&mut rig.controller().await, decision).await, "unknown_request");
}

#[tokio::test]
async fn a_selection_needs_the_session_the_wire_index_and_the_shown_question() {
    let rig = Rig::new().await;
    let group = vec![
        Question::indexed("Database?", &[(2, "Postgres"), (5, "SQLite")]),
        Question::indexed("Delete backups?", &[(2, "No"), (5, "Yes")]),
    ];
    let mut asked = rig.world().ask("s1", Ask::group(group)).unwrap();
    let mut client = rig.controller().await;
    for (command, verdict) in [
        (select("s9", 5, "Database?"), "unknown_session"),
        (select("s2", 5, "Database?"), "not_waiting"),
        (select("s1", 1, "Database?"), "no_such_option"),
        (select("s1", 5, "Database? "), "wrong_question"),
        (wrapped("s1", json!({ "type": "select_option", "index": 5 })), "wrong_question"),
        (select("s1", 5, "Database?"), "applied"),
        (select("s1", 5, "Database?"), "wrong_question"),
    ] {
        assert_eq!(rig.verdict(&mut client, &command).await, verdict, "{command}");
    }
    let row = client.row(|row| row["question"] == "Delete backups?").await;
    assert_eq!((&row["askGroupIndex"], &row["askGroupCount"]), (&json!(1), &json!(2)));
    assert_eq!(rig.verdict(&mut client, select("s1", 2, "Delete backups?")).await, "applied");
    assert_eq!(labels(asked.answer().await), ["SQLite", "No"]);
}

#[tokio::test(start_paused = true)]
async fn a_double_tap_does_not_answer_the_next_question_of_the_same_text() {
    let world = World::default();
    let _inbox = world.add_session(NewSession::new("shop").with_id("s1").row).unwrap();
    let mut asked =
        world.ask("s1", Ask::group(vec![Question::new("Sure?", &["Yes", "No"]); 2])).unwrap();
    let press = |index| {
        world.perform(&Action::Select {
            session_id: "s1".into(),
            index,
            question: Some("Sure?".into()),
        })
    };

    assert_eq!(press(0), Ok(()));
    assert_eq!(press(0), Err(Refusal::TooSoon));
    tokio::time::advance(Duration::from_millis(400)).await;
    assert_eq!(press(1), Ok(()));
    assert_eq!(labels(asked.answer().await), ["Yes", "No"]);
}

#[tokio::test]
async fn an_echo_may_be_a_prefix_of_at_least_24_utf16_units() {
    let rig = Rig::new().await;
    let mut client = rig.controller().await;
    for (letter, count, verdict) in [
        ("가", 0, "wrong_question"),
        ("가", 23, "wrong_question"),
        ("가", 24, "applied"),
        ("가", 53, "applied"),
        ("가", 101, "wrong_question"),
        ("😀", 11, "wrong_question"),
        ("😀", 12, "applied"),
    ] {
        let _asked = rig.world().ask("s1", Ask::question(&letter.repeat(100), &["예"])).unwrap();
        let press = select("s1", 0, &letter.repeat(count));
        assert_eq!(rig.verdict(&mut client, press).await, verdict, "{count} × {letter}");
    }
}

#[tokio::test]
async fn a_waiting_state_alone_gives_nothing_to_answer() {
    let rig = Rig::new().await;
    let mut asked = rig.world().ask("s1", Ask::terminal("Allow Write?")).unwrap();
    let _gate = rig.world().ask("s2", Ask::gate("Allow?")).unwrap();
    let mut client = rig.controller().await;
    let row = client.row(|row| row["id"] == "s1").await;
    assert_eq!(
        (&row["state"], &row["liveAnswerable"]),
        (&json!("awaiting_permission"), &json!(false))
    );
    assert!(row.get("requestId").is_none() && row.get("options").is_none(), "{row}");

    assert_eq!(rig.verdict(&mut client, select("s1", 0, "Allow Write?")).await, "not_answerable");
    assert_eq!(rig.verdict(&mut client, select("s2", 0, "Allow?")).await, "not_answerable");
    assert_eq!(rig.verdict(&mut client, decide("", "allow")).await, "unknown_request");
    assert_eq!(
        rig.verdict(&mut client, wrapped("s1", json!({ "type": "escape" }))).await,
        "applied"
    );
    assert_eq!(asked.answer().await, Answer::Dismissed);
}

#[tokio::test]
async fn a_failed_delivery_leaves_the_prompt_answerable() {
    let rig = Rig::new().await;
    let mut client = rig.controller().await;
    let once_busy = || {
        let mut tries = 0;
        move |_: &Answer| {
            tries += 1;
            if tries == 1 { Err("the agent is busy".to_owned()) } else { Ok(()) }
        }
    };
    let mut gate = rig
        .world()
        .ask("s1", Ask::gate("Allow?").request_id("r1").delivered_by(once_busy()))
        .unwrap();
    assert_eq!(rig.verdict(&mut client, decide("r1", "deny")).await, "undelivered");
    assert_eq!(rig.verdict(&mut client, decide("r1", "allow")).await, "applied");
    assert_eq!(gate.answer().await, ALLOWED);

    let mut question = rig
        .world()
        .ask("s1", Ask::question("Which?", &["A", "B"]).delivered_by(once_busy()))
        .unwrap();
    assert_eq!(rig.verdict(&mut client, select("s1", 0, "Which?")).await, "undelivered");
    assert_eq!(rig.verdict(&mut client, select("s1", 1, "Which?")).await, "applied");
    assert_eq!(labels(question.answer().await), ["B"]);
}

#[tokio::test]
async fn a_source_gets_inputs_in_order_until_it_stops_listening() {
    let world = World::default();
    let mut inbox = world.add_session(NewSession::new("shop").with_id("s1").row).unwrap();
    let say = |text: &str| Action::Prompt { session_id: "s1".into(), text: text.into() };
    let interrupt = Action::Interrupt { session_id: "s1".into() };

    assert_eq!(world.check(&say("checked only")), Ok(()));
    assert_eq!(world.perform(&say(&"가".repeat(4097))), Err(Refusal::BadText));
    assert_eq!(world.perform(&say("go")), Ok(()));
    assert_eq!(world.perform(&interrupt), Ok(()));
    assert_eq!(inbox.next().await, Some(Input::Prompt("go".into())));
    assert_eq!(inbox.next().await, Some(Input::Interrupt));

    let _gate = world.ask("s1", Ask::gate("Allow?")).unwrap();
    drop(inbox);
    assert!(matches!(world.perform(&interrupt), Err(Refusal::Undelivered(_))));
    assert_eq!(world.session("s1").unwrap().state, Some(SessionState::AwaitingPermission));
}

#[tokio::test(start_paused = true)]
async fn a_prompt_that_timed_out_takes_no_late_answer() {
    let world = World::default();
    let _inbox = world.add_session(NewSession::new("shop").with_id("s1").row).unwrap();
    let mut gate = world.ask("s1", Ask::gate("Allow?").request_id("r1")).unwrap();
    assert_eq!(gate.answer_within(Duration::from_secs(25)).await, Answer::TimedOut);
    let late =
        Action::Decide { session_id: None, request_id: "r1".into(), decision: Decision::Allow };
    assert_eq!(world.perform(&late), Err(Refusal::UnknownRequest));
}

#[tokio::test]
async fn a_prompt_is_withdrawn_when_it_is_replaced_or_its_session_or_daemon_ends() {
    let rig = Rig::new().await;
    let world = rig.world().clone();
    let mut replaced = world.ask("s1", Ask::gate("First?")).unwrap();
    let mut removed = world.ask("s1", Ask::gate("Second?").replacing()).unwrap();
    let mut stopped = world.ask("s2", Ask::gate("Third?")).unwrap();
    assert_eq!(soon(replaced.answer()).await, Answer::Withdrawn);
    world.remove_session("s1").unwrap();
    assert_eq!(soon(removed.answer()).await, Answer::Withdrawn);
    rig.stop().await;
    assert_eq!(soon(stopped.answer()).await, Answer::Withdrawn);
}

#[tokio::test]
async fn the_simulated_agent_works_on_a_prompt_and_reviews_on_request() {
    let rig = Rig::new().await;
    let mut client = rig.controller().await;
    client.send(prompt("s1", "tidy up")).await;
    assert_eq!(client.row(|row| row["state"] == "processing").await["controlMode"], "observed");
    client.row(|row| row["id"] == "s1" && row["state"] == "idle").await;
    let rows: Vec<_> = rig.world().timeline().into_iter().map(|row| (row.kind, row.raw)).collect();
    assert_eq!(
        rows,
        [(TimelineKind::ChatStart, "tidy up".into()), (TimelineKind::ChatResponse, "Done.".into())]
    );

    client.send(json!({ "type": "review_run", "sessionId": "s2" })).await;
    assert_eq!(client.next_of("review_status").await["status"], "running");
    assert_eq!(client.next_of("review_result").await["sessionId"], "s2");
    client.row(|row| row["reviewStatus"] == "done" && row["reviewRisk"] == "low").await;
}

#[tokio::test]
async fn an_interrupt_ends_the_simulated_agents_turn() {
    let rig = Rig::new().await;
    rig.world().perform(&Action::Prompt { session_id: "s1".into(), text: "go".into() }).unwrap();
    rig.world().perform(&Action::Interrupt { session_id: "s1".into() }).unwrap();
    let end = until(rig.world(), |world| world.timeline().get(1).cloned()).await;
    assert_eq!(end.kind, TimelineKind::ChatEnd);
    assert_eq!(rig.world().session("s1").unwrap().state, Some(SessionState::Idle));
}
