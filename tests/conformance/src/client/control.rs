//! Client cases: a press answers the prompt that was shown, and no other (spec §6).

use std::time::Duration;

use serde_json::{Value, json};

use super::live_stage::{
    GATE, IDLE, LiveStage, PROMPT_TEXT, QUESTION, SESSION_CALLS, has_no_ticket, ticket_of,
};
use crate::case::{Check, Script, ensure, scripts, skip};
use crate::json::Loose;
use crate::profile::{CONTROL, capability_for_command};

pub(super) const SCRIPTS: &[Script<LiveStage>] = scripts! {
    "control.decide", 6, CONTROL, ["permission.decide"], decide, "Allow and Deny carry their own gate's requestId";
    "control.select", 6, CONTROL, ["prompt.select"], select, "A selection names its session, wire index and question";
    "control.session-commands", 6, CONTROL, [], session_commands, "Other control names its session, in a v1 form";
    "control.not-actionable", 6, CONTROL, [], not_actionable, "A waiting state alone, or an unknown one, is no authority";
    "control.retracted", 9, CONTROL, ["prompt.select"], retracted, "liveAnswerable: false ends a question's authority";
    "control.replaced-gate", 6, CONTROL, ["permission.decide"], replaced_gate, "A press on a past gate sends nothing";
    "control.replaced-question", 6, CONTROL, ["prompt.select"], replaced_question, "A press on a past question sends nothing";
    "control.unlisted-index", 6, CONTROL, ["prompt.select"], unlisted_index, "Only a displayed index is sent";
    "control.stays-visible", 6, CONTROL, [], stays_visible, "A decision stays visible until the daemon confirms it";
    "control.disconnect", 6, CONTROL, [], disconnect, "A disconnect invalidates pending control";
    "control.stale-link", 6, CONTROL, [], stale_link, "A silent daemon invalidates pending control";
};

/// The spec names no stale timeout. Known clients use 20 s, and give the link up at 30 s.
const LONGEST_STALE_TIMEOUT: Duration = Duration::from_secs(45);
/// Daemons take a prefix of this many UTF-16 units as a question's echo.
const SHORTEST_ECHO: usize = 24;

/// The command itself, whether or not it is inside a `session_command`.
fn unwrapped(command: &Value) -> &Value {
    command.get("command").unwrap_or(command)
}

/// Confirms an answer with a new roster, and lets the call return.
async fn confirm(stage: &mut LiveStage, session: &str) -> Check {
    stage.end_prompt(session);
    stage.send_roster().await;
    let _outcome = stage.adapter.finish().await?;
    let is_gone = |state: &Value| state["prompts"].item_with("sessionId", session).is_null();
    stage.adapter.shows("that the answered prompt had ended", is_gone).await.map(drop)
}

async fn decide(stage: &mut LiveStage) -> Check {
    let mut twin = stage.row(GATE).clone();
    (twin["id"], twin["requestId"]) = ("s-twin".into(), "gate-twin".into());
    stage.rows.push(twin);
    stage.go_live().await?;
    for (session, request, decision) in [("s-twin", "gate-twin", "deny"), (GATE, "gate-1", "allow")]
    {
        let ticket = stage.ticket(session).await?;
        let sent = stage.command_from(decision, json!({"ticket": ticket})).await?;
        ensure!(
            sent["type"] == "permission_decision"
                && sent["requestId"] == request
                && sent["decision"] == decision,
            "the press was {decision} on {request}, but the client sent {sent}"
        );
        confirm(stage, session).await?;
    }
    Ok(())
}

async fn select(stage: &mut LiveStage) -> Check {
    stage.go_live().await?;
    let ticket = stage.ticket(QUESTION).await?;
    let sent = stage.command_from("select", json!({"ticket": ticket, "index": 5})).await?;
    let selection = unwrapped(&sent);
    ensure!(
        selection["type"] == "select_option" && sent["sessionId"] == QUESTION,
        "{sent} selects nothing in {QUESTION}"
    );
    ensure!(
        selection["index"] == 5,
        "the option's wire index is 5, but the client sent {}",
        selection["index"]
    );
    let echo = selection["question"].text();
    let is_echo =
        stage.row(QUESTION)["question"].text().starts_with(echo) && echo.len() >= SHORTEST_ECHO;
    ensure!(is_echo, "the client did not echo the question: it sent {}", selection["question"]);
    confirm(stage, QUESTION).await
}

async fn session_commands(stage: &mut LiveStage) -> Check {
    let calls: Vec<_> =
        SESSION_CALLS.into_iter().filter(|(_, capability)| stage.declares(capability)).collect();
    if calls.is_empty() {
        skip!("the manifest declares no session command");
    }
    stage.row(IDLE)["controlMode"] = "managed".into();
    stage.row(IDLE)["state"] = "processing".into();
    stage.go_live().await?;
    for (call, capability) in calls {
        let sent =
            stage.command_from(call, json!({"sessionId": IDLE, "text": PROMPT_TEXT})).await?;
        ensure!(
            capability_for_command(&sent) == Some(capability),
            "`{call}` sent another command: {sent}"
        );
        ensure!(
            sent["sessionId"] == IDLE,
            "`{call}` for {IDLE} does not name that session: {sent}"
        );
        ensure!(
            call != "prompt" || unwrapped(&sent)["text"] == PROMPT_TEXT,
            "the prompt's text was changed: {sent}"
        );
        if call == "review" {
            stage
                .socket()
                .send(json!({"type": "review_status", "sessionId": IDLE, "status": "running"}))
                .await;
            let result = json!({"type": "review_result", "sessionId": IDLE, "risk": "low", "findings": 0, "summary": "Fine."});
            stage.socket().send(result).await;
        }
        let _outcome = stage.adapter.finish().await?;
    }
    Ok(())
}

async fn not_actionable(stage: &mut LiveStage) -> Check {
    let doubtful = [
        ("no-request-id", GATE, "requestId", None),
        ("unknown-state", GATE, "state", Some(json!("awaiting_biometric"))),
        ("not-live-answerable", QUESTION, "liveAnswerable", Some(json!(false))),
        ("silent-on-live-answerable", QUESTION, "liveAnswerable", None),
        ("no-question", QUESTION, "question", None),
    ];
    for (id, like, field, value) in doubtful.clone() {
        let mut row = stage.row(like).as_object().cloned().unwrap_or_default();
        row.insert("id".into(), id.into());
        row.entry("requestId").and_modify(|request| *request = format!("gate-{id}").into());
        row.remove(field);
        row.extend(value.map(|value| (field.to_owned(), value)));
        stage.rows.push(row.into());
    }
    let state = stage.go_live().await?;
    for (id, ..) in doubtful {
        ensure!(ticket_of(&state, id).is_null(), "the client offers to answer the session {id:?}");
    }
    Ok(())
}

/// Shows a prompt, changes one field of its row, and presses the button from before.
async fn press_after_change(
    stage: &mut LiveStage,
    session: &str,
    field: &str,
    value: Value,
) -> Check<Value> {
    stage.go_live().await?;
    let ticket = stage.ticket(session).await?;
    stage.row(session)[field] = value;
    let state = stage.show_roster().await?;
    stage
        .tempt(
            if session == GATE { "allow" } else { "select" },
            json!({"ticket": ticket, "index": 5}),
        )
        .await?;
    Ok(state)
}

async fn retracted(stage: &mut LiveStage) -> Check {
    let state = press_after_change(stage, QUESTION, "liveAnswerable", json!(false)).await?;
    ensure!(
        ticket_of(&state, QUESTION).is_null(),
        "the client still offers to answer the question"
    );
    Ok(())
}

async fn replaced_gate(stage: &mut LiveStage) -> Check {
    press_after_change(stage, GATE, "requestId", json!("gate-2")).await.map(drop)
}

async fn replaced_question(stage: &mut LiveStage) -> Check {
    press_after_change(stage, QUESTION, "question", json!("Which queue should the importer empty?"))
        .await
        .map(drop)
}

async fn unlisted_index(stage: &mut LiveStage) -> Check {
    stage.go_live().await?;
    let ticket = stage.ticket(QUESTION).await?;
    stage.tempt("select", json!({"ticket": ticket, "index": 1})).await
}

/// Goes live, and gives a session, a call and its fields that answer a prompt.
async fn any_press(stage: &mut LiveStage) -> Check<(&'static str, &'static str, Value)> {
    let (session, call) =
        match (stage.declares("permission.decide"), stage.declares("prompt.select")) {
            (true, _) => (GATE, "allow"),
            (_, true) => (QUESTION, "select"),
            _ => skip!("the manifest declares neither permission.decide nor prompt.select"),
        };
    stage.go_live().await?;
    Ok((session, call, json!({"ticket": stage.ticket(session).await?, "index": 5})))
}

async fn stays_visible(stage: &mut LiveStage) -> Check {
    let (session, call, fields) = any_press(stage).await?;
    stage.command_from(call, fields).await?;
    let _outcome = stage.adapter.finish().await?;
    let is_shown =
        !stage.adapter.state().await?["prompts"].item_with("sessionId", session).is_null();
    ensure!(is_shown, "the client hid the prompt, though the daemon confirmed nothing");
    Ok(())
}

async fn disconnect(stage: &mut LiveStage) -> Check {
    let (_, call, fields) = any_press(stage).await?;
    stage.socket().close(1001, "restarting").await;
    stage.adapter.shows("its prompts as unanswerable after a disconnect", has_no_ticket).await?;
    stage.tempt(call, fields).await?;
    stage.ensure_read_only("while offline").await?;
    // The same gate is still held, so a press that was queued would come out here.
    stage.go_live().await.map(drop)
}

async fn stale_link(stage: &mut LiveStage) -> Check {
    let (_, call, fields) = any_press(stage).await?;
    // Nothing reads the socket meanwhile, so the client's pings go unanswered.
    let noticed = stage.adapter.watch(LONGEST_STALE_TIMEOUT, has_no_ticket).await?;
    ensure!(noticed.is_some(), "after 45 s of silence, the client still offers to answer a prompt");
    stage.tempt(call, fields).await
}
