//! Daemon cases: only a granted, correlated press answers a prompt (spec §6).
//!
//! The wire acknowledges nothing. So each case sends a press that must not count, then a proper
//! one with another answer, and asks the driver which answer the agent got.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::driver::{LABELS, Prompt, latest_row};
use super::stage::Stage;
use crate::case::{Check, Script, ensure, scripts};
use crate::profile::{CONTROL, LIVE, Profile};
use crate::socket::{PATIENCE, Socket};

pub(super) const DRIVEN: &[Script<Stage>] = scripts! {
    "control.decide", 6, CONTROL, ["permission.decide"], decide, "Allow and Deny reach the gate that they name";
    "control.ended", 6, CONTROL, ["permission.decide"], ended, "A new roster confirms that the gate has ended";
    "control.dead-request", 6, CONTROL, ["permission.decide"], dead_request, "A past or unknown requestId answers nothing";
    "control.select", 6, CONTROL, ["prompt.select"], select, "A selection reaches its session's question";
    "control.wrong-echo", 6, CONTROL, ["prompt.select"], wrong_echo, "A selection needs the current question's echo";
    "control.wrong-session", 6, CONTROL, ["prompt.select"], wrong_session, "A selection for another session does not count";
    "control.unlisted-index", 6, CONTROL, ["prompt.select"], unlisted_index, "A selection needs a displayed index";
    "control.not-actionable", 6, CONTROL, ["prompt.select"], not_actionable, "A press before the question is not kept for it";
    "capabilities.decide", 6, LIVE, ["sessions.read"], ungranted_decision, "permission_decision needs permission.decide";
    "capabilities.select", 6, LIVE, ["sessions.read"], ungranted_selection, "select_option needs prompt.select";
};

pub(super) const GATE: &str = "Allow the conformance check";
pub(super) const QUESTION: &str = "Which tree does the conformance check plant?";

pub(super) async fn controller(stage: &mut Stage) -> Check<Socket> {
    stage.target.admit(Profile::Control, &["permission.decide", "prompt.select"])?;
    stage.join(Profile::Control, &["sessions.read", "permission.decide", "prompt.select"]).await
}

fn decision(request: &Value, decision: &str) -> Value {
    json!({"type": "permission_decision", "requestId": request, "decision": decision})
}

fn selection(prompt: &Prompt, label: &str) -> Value {
    json!({"type": "select_option", "sessionId": prompt.session, "index": prompt.index_of(label), "question": prompt.row["question"]})
}

/// Sends a selection in both of its forms: bare, and inside `session_command`.
async fn send_both_forms(socket: &mut Socket, mut selection: Value) {
    socket.send(&selection).await;
    let session = selection.as_object_mut().and_then(|fields| fields.remove("sessionId"));
    socket
        .send(json!({"type": "session_command", "sessionId": session, "command": selection}))
        .await;
}

/// Gives the proper answer, `deny` or the last option, and checks that no earlier press got in.
pub(super) async fn ensure_still_open(
    stage: &Stage,
    socket: &mut Socket,
    mut prompt: Prompt,
    earlier: &str,
) -> Check {
    let (press, expected) = match prompt.row.get("requestId") {
        Some(request) => (decision(request, "deny"), "deny"),
        None => (selection(&prompt, LABELS[2]), LABELS[2]),
    };
    socket.catch_up().await;
    // A daemon may ignore a press that closely follows another.
    let deadline = Instant::now() + PATIENCE;
    while !prompt.step.is_over() && Instant::now() < deadline {
        socket.send(&press).await;
        for _ in 0..20 {
            if !prompt.step.is_over() {
                tokio::time::sleep(Duration::from_millis(25)).await;
            }
        }
    }
    ensure!(prompt.step.is_over(), "a proper press did not answer the prompt");
    let answer = prompt.step.finish(stage).await?;
    ensure!(
        answer == expected,
        "the agent got {answer:?}, not {expected:?}: the daemon acted on {earlier}"
    );
    Ok(())
}

async fn decide(stage: &mut Stage) -> Check {
    let mut socket = controller(stage).await?;
    let other = stage.raise_anew(&mut socket, "gate", GATE).await?;
    let mut named = stage.raise_anew(&mut socket, "gate", GATE).await?;
    socket.send(decision(&named.row["requestId"], "allow")).await;
    let answer = named.step.finish(stage).await?;
    ensure!(answer == "allow", "the press was allow, but the agent got {answer:?}");
    ensure_still_open(stage, &mut socket, other, "another gate's Allow").await
}

async fn ended(stage: &mut Stage) -> Check {
    let mut socket = controller(stage).await?;
    let gate = stage.raise_anew(&mut socket, "gate", GATE).await?;
    socket.send(decision(&gate.row["requestId"], "deny")).await;
    let has_ended = socket
        .read_until(PATIENCE, |socket| latest_row(socket, &gate.session)["requestId"].is_null())
        .await;
    ensure!(has_ended, "the roster still holds the requestId of a gate that was answered");
    Ok(())
}

async fn dead_request(stage: &mut Stage) -> Check {
    let mut socket = controller(stage).await?;
    let first = stage.raise_anew(&mut socket, "gate", "Allow the first check").await?;
    let (session, past) = (first.session.clone(), first.row["requestId"].clone());
    ensure_still_open(stage, &mut socket, first, "something else").await?;
    let second = stage.raise(&mut socket, "gate", &session, "Allow the second check").await?;
    socket.send(decision(&past, "allow")).await;
    socket.send(decision(&json!("conform-no-such-request"), "allow")).await;
    ensure_still_open(stage, &mut socket, second, "a requestId that was not the gate's").await
}

async fn select(stage: &mut Stage) -> Check {
    let mut socket = controller(stage).await?;
    let other = stage.raise_anew(&mut socket, "question", QUESTION).await?;
    let mut named = stage.raise_anew(&mut socket, "question", QUESTION).await?;
    socket.send(selection(&named, LABELS[1])).await;
    let answer = named.step.finish(stage).await?;
    ensure!(answer == LABELS[1], "the press was {:?}, but the agent got {answer:?}", LABELS[1]);
    ensure_still_open(stage, &mut socket, other, "another session's selection").await
}

/// Sends a selection with `field` replaced by each of `values`, or left out for null.
async fn ensure_ignored(stage: &mut Stage, field: &str, values: &[Value]) -> Check {
    let mut socket = controller(stage).await?;
    let question = stage.raise_anew(&mut socket, "question", QUESTION).await?;
    for value in values {
        let mut press = selection(&question, LABELS[0]);
        press[field] = value.clone();
        if let Some(fields) = press.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        send_both_forms(&mut socket, press).await;
    }
    ensure_still_open(stage, &mut socket, question, &format!("a selection with the wrong {field}"))
        .await
}

async fn wrong_echo(stage: &mut Stage) -> Check {
    ensure_ignored(
        stage,
        "question",
        &[json!("Which tree does the conformance check fell?"), json!(""), Value::Null],
    )
    .await
}

async fn wrong_session(stage: &mut Stage) -> Check {
    let idle = stage.new_session().await?;
    ensure_ignored(stage, "sessionId", &[json!(idle), json!("conform-no-such-session")]).await
}

async fn unlisted_index(stage: &mut Stage) -> Check {
    ensure_ignored(stage, "index", &[json!(99), json!(-1), Value::Null]).await
}

async fn not_actionable(stage: &mut Stage) -> Check {
    let mut socket = controller(stage).await?;
    let session = stage.new_session().await?;
    send_both_forms(
        &mut socket,
        json!({"type": "select_option", "sessionId": session, "index": 0, "question": QUESTION}),
    )
    .await;
    socket.catch_up().await;
    let question = stage.raise(&mut socket, "question", &session, QUESTION).await?;
    ensure_still_open(stage, &mut socket, question, "a press from before the question").await
}

/// Presses from a socket that has all that its profile can grant, except `capability`.
async fn ensure_enforced(stage: &mut Stage, capability: &str, verb: &str, text: &str) -> Check {
    let mut socket = controller(stage).await?;
    let rest = stage.profile.all_but(capability);
    let mut ungranted = stage.join(stage.profile, &rest).await?;
    let prompt = stage.raise_anew(&mut socket, verb, text).await?;
    match prompt.row.get("requestId") {
        Some(request) => ungranted.send(decision(request, "allow")).await,
        None => send_both_forms(&mut ungranted, selection(&prompt, LABELS[0])).await,
    }
    ungranted.catch_up().await;
    ensure_still_open(
        stage,
        &mut socket,
        prompt,
        &format!("a press from a socket without {capability}"),
    )
    .await
}

async fn ungranted_decision(stage: &mut Stage) -> Check {
    ensure_enforced(stage, "permission.decide", "gate", GATE).await
}

async fn ungranted_selection(stage: &mut Stage) -> Check {
    ensure_enforced(stage, "prompt.select", "question", QUESTION).await
}
