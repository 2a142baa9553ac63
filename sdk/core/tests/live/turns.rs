//! Prompt-and-wait succeeds only for the prompt's own turn.

use deckwire_core::{Action, CallId, Disconnect, ErrorCode};
use deckwire_protocol::Profile;
use serde_json::{Value, json};

use crate::sim::{Sim, row, secs, with};

/// Sends "lint it" to a session in this state. Gives the call and the prompt's name, if any.
fn send(session: Value) -> (Sim, CallId, Value) {
    let mut sim = Sim::controller();
    sim.roster([session]);
    let call = sim.call(Action::PromptAndWait("a", "lint it", secs(600.0))).unwrap();
    let name = sim.sent()[0]["command"]["turnId"].clone();
    (sim, call, name)
}

/// Shows each row in turn. Only the last may end the call.
fn show(sim: &mut Sim, call: CallId, rows: &[Value]) -> Option<Result<(), ErrorCode>> {
    for row in rows {
        assert_eq!(sim.reply(call), None, "it ended before {row}");
        sim.roster([row.clone()]);
    }
    sim.reply(call).map(|reply| reply.map(drop))
}

fn reporting(state: &str, name: &Value, turn: &str) -> Value {
    with(row("a", state), json!({ "turns": [{ "turnId": name, "state": turn }] }))
}

fn observed(state: &str, queued: u32) -> Value {
    with(row("a", state), json!({ "controlMode": "observed", "queuedDirectives": queued }))
}

fn reconnect(sim: &mut Sim) {
    sim.disconnect(Disconnect::Closed(None));
    sim.connect();
}

#[test]
fn a_daemon_that_reports_turns_is_believed_and_other_turns_count_for_nothing() {
    let other = json!("someone-else");
    for (end, expected) in [
        ("completed", Ok(())),
        ("failed", Err(ErrorCode::TurnFailed)),
        ("stopped", Err(ErrorCode::TurnFailed)),
        ("dropped", Err(ErrorCode::TurnFailed)),
        ("unconfirmed", Err(ErrorCode::TurnUnconfirmed)),
        ("postponed", Err(ErrorCode::TurnUnconfirmed)),
    ] {
        let (mut sim, call, name) = send(reporting("processing", &other, "pending"));
        let rows = [
            reporting("idle", &other, "completed"),
            reporting("processing", &name, "pending"),
            reporting("idle", &name, "pending"),
            reporting("idle", &name, end),
        ];
        assert_eq!(show(&mut sim, call, &rows), Some(expected), "{end}");
    }
}

#[test]
fn a_reported_turn_is_followed_across_connections_but_not_past_a_restart() {
    let fresh = with(row("a", "idle"), json!({ "turns": [] }));
    let (mut sim, call, name) = send(fresh.clone());
    sim.roster([reporting("processing", &name, "pending")]);
    reconnect(&mut sim);
    let rows = [reporting("processing", &name, "pending"), fresh];
    assert_eq!(show(&mut sim, call, &rows), Some(Err(ErrorCode::TurnUnconfirmed)));
}

#[test]
fn behind_another_turn_only_the_next_one_counts() {
    let (mut sim, call, name) = send(row("a", "processing"));
    assert_eq!(name, Value::Null);
    let rows = ["processing", "idle", "processing", "idle"].map(|state| row("a", state));
    assert_eq!(show(&mut sim, call, &rows), Some(Ok(())));

    let (mut sim, call, _) = send(row("a", "processing"));
    assert_eq!(show(&mut sim, call, &[row("a", "idle")]), None);
    for _ in 0..2 {
        sim.pass(10.0);
        sim.roster([row("a", "idle")]);
    }
    assert_eq!(sim.reply(call), Some(Err(ErrorCode::TurnUnconfirmed)));
}

#[test]
fn a_queued_prompt_has_run_only_if_a_turn_took_it_from_the_queue() {
    let stopping = with(observed("processing", 0), json!({ "stopRequested": true }));
    let untold = Err(ErrorCode::TurnUnconfirmed);
    let own_turn = ["idle", "processing", "idle"].map(|state| observed(state, 0));
    for (rows, expected) in [
        ([&[observed("processing", 1)], &own_turn[..]].concat(), Ok(())),
        ([&[observed("processing", 1), observed("idle", 1)], &own_turn[..]].concat(), Ok(())),
        (vec![observed("processing", 1), observed("processing", 0)], untold.clone()),
        (vec![observed("idle", 1), observed("idle", 0)], untold.clone()),
        (vec![observed("processing", 1), stopping, observed("idle", 0)], untold.clone()),
        (vec![observed("idle", 1), observed("processing", 0)], untold),
    ] {
        let (mut sim, call, _) = send(observed("processing", 0));
        assert_eq!(show(&mut sim, call, &rows), Some(expected), "{rows:?}");
    }
}

#[test]
fn a_queued_prompt_whose_turn_is_never_shown_is_unconfirmed_at_the_deadline() {
    let (mut sim, call, _) = send(observed("processing", 0));
    sim.roster([observed("processing", 1)]);
    for _ in 0..60 {
        assert_eq!(show(&mut sim, call, &[observed("idle", 0)]), None);
        sim.pass(10.0);
    }
    assert_eq!(sim.reply(call), Some(Err(ErrorCode::TurnUnconfirmed)));
}

#[test]
fn a_turn_that_this_client_stopped_is_no_success() {
    let (mut sim, call, _) = send(row("a", "idle"));
    sim.roster([row("a", "processing")]);
    sim.call(Action::Escape("a")).unwrap();
    assert_eq!(show(&mut sim, call, &[row("a", "idle")]), Some(Err(ErrorCode::TurnUnconfirmed)));
}

#[test]
fn a_turn_before_the_prompt_has_left_is_not_its_own() {
    let mut sim = Sim::controller();
    sim.roster([row("a", "idle")]);
    let call = sim.call(Action::PromptAndWait("a", "lint it", secs(600.0))).unwrap();
    assert_eq!(show(&mut sim, call, &[row("a", "processing"), row("a", "idle")]), None);
}

#[test]
fn after_a_restart_a_session_has_a_minute_to_return() {
    for returns in [true, false] {
        let mut sim = Sim::controller();
        sim.roster([row("a", "processing")]);
        let call = sim.call(Action::WaitForIdle("a", secs(600.0))).unwrap();
        reconnect(&mut sim);
        sim.roster([]);
        for _ in 0..6 {
            sim.roster([row("b", "idle")]);
            sim.pass(10.0);
        }
        let expected = if returns { Ok(()) } else { Err(ErrorCode::SessionEnded) };
        let last = row(if returns { "a" } else { "b" }, "idle");
        assert_eq!(show(&mut sim, call, &[last]), Some(expected));
    }
}

#[test]
fn a_wait_from_before_the_first_roster_outlasts_it_only_if_it_is_empty() {
    let first = |rows: Value| {
        let mut sim = Sim::idle(Profile::DisplayOnly);
        let call = sim.call(Action::WaitForIdle("a", secs(600.0))).unwrap();
        sim.connect();
        sim.receive(json!({ "type": "sessions_list", "sessions": rows }));
        sim.reply(call)
    };
    assert_eq!(first(json!([])), None);
    assert_eq!(first(json!([row("b", "idle")])), Some(Err(ErrorCode::SessionEnded)));
}
