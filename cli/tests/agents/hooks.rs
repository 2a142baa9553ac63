use std::time::Duration;

use deckwire::{Capability, Dashboard, SessionState};
use deckwire_daemon::protocol::Decision;
use deckwire_daemon::{Action, Refusal};
use serde_json::{Value, json};

use crate::rig::{CLAUDE, PATIENCE, Rig, bash, bash_call, knows, questions, reply_of, seen, shown};

fn behavior(reply: &Value) -> &Value {
    &reply["hookSpecificOutput"]["decision"]["behavior"]
}

#[tokio::test]
async fn hooks_alone_make_a_row_its_timeline_and_the_usage_count() {
    let rig = Rig::new().await;
    rig.hook("SessionStart", json!({ "source": "startup", "model": "opus" })).await;
    let row = rig.row(CLAUDE);
    assert!(row.project_name.starts_with("ann's $shop"));
    assert_eq!((row.state, row.model_name), (Some(SessionState::Idle), Some("opus".into())));

    rig.hook("UserPromptSubmit", json!({ "prompt": "Fix the\ntest" })).await;
    rig.hook("PreToolUse", bash_call("t1", "make")).await;
    let row = rig.row(CLAUDE);
    assert_eq!(
        (row.state, row.current_tool),
        (Some(SessionState::Processing), Some("Bash".into()))
    );
    rig.hook("PostToolUseFailure", bash_call("t1", "make")).await;
    rig.hook("Stop", json!({ "last_assistant_message": "Fixed." })).await;
    assert_eq!(rig.row(CLAUDE).state, Some(SessionState::Idle));
    assert_eq!(
        rig.timeline(),
        [
            "chat_start Fix the test",
            "tool_request Bash requested",
            "tool_resolved Bash failed",
            "chat_response Fixed."
        ]
    );
    assert_eq!(rig.daemon.world().usage().tool_calls, Some(1));

    rig.hook("SessionEnd", json!({})).await;
    rig.hook("Stop", json!({})).await;
    assert_eq!(rig.daemon.world().sessions(), []);
    rig.hook("SessionStart", json!({ "source": "resume" })).await;
    assert_eq!(rig.row(CLAUDE).state, Some(SessionState::Idle));
}

#[tokio::test]
async fn hooks_that_overtake_each_other_leave_the_right_state() {
    let rig = Rig::new().await;
    rig.hook("UserPromptSubmit", json!({ "prompt": "Go" })).await;
    rig.hook("SessionStart", json!({ "source": "startup" })).await;
    assert_eq!(rig.row(CLAUDE).state, Some(SessionState::Processing));

    rig.hook("PostToolUse", bash_call("t1", "ls")).await;
    rig.hook("PreToolUse", bash_call("t1", "ls")).await;
    assert_eq!(
        (rig.row(CLAUDE).current_tool, rig.daemon.world().usage().tool_calls),
        (None, Some(1))
    );
    assert_eq!(
        rig.timeline()[1..],
        ["tool_request Bash requested", "tool_resolved Bash completed"]
    );

    rig.hook("Stop", json!({ "prompt_id": "p2" })).await;
    rig.hook("PostToolUse", bash_call("t2", "ls")).await;
    rig.hook("Notification", json!({ "notification_type": "permission_prompt" })).await;
    rig.hook("UserPromptSubmit", json!({ "prompt": "Again", "prompt_id": "p2" })).await;
    assert_eq!(rig.row(CLAUDE).state, Some(SessionState::Idle));
}

#[tokio::test]
async fn only_a_permission_request_is_held_and_each_press_reaches_its_own_hook() {
    let rig = Rig::new().await;
    let deck = rig.controller().await;
    assert_eq!(rig.hook("PreToolUse", bash_call("t1", "make")).await, Value::Null);
    assert_eq!(
        rig.hook("Notification", json!({ "notification_type": "idle_prompt" })).await,
        Value::Null
    );
    assert_eq!(rig.row(CLAUDE).question, None);

    let first = rig.start_hook("PermissionRequest", bash("make"));
    let gate = shown(&deck, "Allow Bash: make").await;
    rig.hook("PreToolUse", bash_call("t2", "rm -rf src")).await;
    let second = rig.start_hook("PermissionRequest", bash("rm -rf src"));
    deck.allow(gate.ticket.unwrap()).await.unwrap();
    deck.deny(shown(&deck, "rm -rf src").await.ticket.unwrap()).await.unwrap();
    assert_eq!(behavior(&reply_of(first).await), "allow");
    assert_eq!(behavior(&reply_of(second).await), "deny");
    assert_eq!(rig.timeline().pop().unwrap(), "tool_resolved Bash failed");
}

#[tokio::test]
async fn nothing_is_held_for_surfaces_that_cannot_answer() {
    let rig = Rig::new().await;
    let dashboard = Dashboard::new(rig.options()).unwrap();
    dashboard.wait_until_live(PATIENCE).await.unwrap();
    assert_eq!(rig.hook("PermissionRequest", bash("make")).await, Value::Null);
    let row = rig.row(CLAUDE);
    assert_eq!((row.question, row.request_id), (Some("Allow Bash: make".into()), None));
    rig.hook("PostToolUse", bash_call("t1", "make")).await;
    assert_eq!(rig.row(CLAUDE).state, Some(SessionState::Processing));

    let selector = rig.options().capabilities([Capability::SessionsRead, Capability::PromptSelect]);
    let selector = deckwire::Controller::new(selector).unwrap();
    selector.wait_until_live(PATIENCE).await.unwrap();
    assert_eq!(rig.hook("PermissionRequest", bash("make")).await, Value::Null);
}

#[tokio::test]
async fn a_gate_ends_with_no_opinion_however_else_it_is_settled() {
    let rig = Rig::new().await;
    let deck = rig.controller().await;
    for end in
        ["PostToolUse", "Stop", "Interrupt", "UserPromptSubmit", "a closed socket", "no surface"]
    {
        let held = rig.start_hook("PermissionRequest", bash("make"));
        let request_id =
            rig.until(CLAUDE, |row| row.request_id.is_some()).await.request_id.unwrap();
        rig.hook("PostToolUse", bash_call("parallel", "ls")).await;
        assert_eq!(rig.row(CLAUDE).request_id.as_ref(), Some(&request_id));
        match end {
            "a closed socket" => held.abort(),
            "no surface" => deck.close().await,
            event => drop(rig.hook(event, bash_call("t1", "make")).await),
        }
        rig.until(CLAUDE, |row| row.question.is_none()).await;
        let late = Action::Decide { session_id: None, request_id, decision: Decision::Allow };
        assert_eq!(rig.daemon.world().perform(&late), Err(Refusal::UnknownRequest), "{end}");
        assert_eq!(held.await.unwrap_or_default(), Value::Null, "{end}");
    }
}

#[tokio::test]
async fn a_gate_that_times_out_gives_no_opinion_and_disappears() {
    let rig = Rig::with(|config| config.hook_wait = Duration::from_millis(50)).await;
    let _deck = rig.controller().await;
    assert_eq!(rig.hook("PermissionRequest", bash("make")).await, Value::Null);
    assert_eq!(rig.hook("PreToolUse", questions(&["Ship?"])).await, Value::Null);
    assert_eq!(rig.row(CLAUDE).question, None);
}

#[tokio::test]
async fn a_command_too_long_to_show_cannot_be_allowed_from_a_surface() {
    let rig = Rig::new().await;
    let _deck = rig.controller().await;
    assert_eq!(rig.hook("PermissionRequest", bash(&"x".repeat(20_000))).await, Value::Null);
    let row = rig.row(CLAUDE);
    assert!(row.question.unwrap().contains("too many to show") && row.request_id.is_none());
}

#[tokio::test]
async fn a_masked_group_is_answered_by_its_echo_and_claude_gets_its_own_words() {
    let rig = Rig::new().await;
    let deck = rig.controller().await;
    let asked = questions(&["Keep API_KEY=abc123xyz in .env?", "배포할까요? 🚀"]);
    let held = rig.start_hook("PreToolUse", asked.clone());
    let first = shown(&deck, "Keep API_KEY=[redacted] in .env?").await;
    assert_eq!((first.ask_group_index, first.ask_group_count), (Some(0), Some(2)));
    deck.select(first.ticket.unwrap(), 1).await.unwrap();
    deck.select(shown(&deck, "🚀").await.ticket.unwrap(), 0).await.unwrap();
    let mut input = asked["tool_input"].clone();
    input["answers"] = json!({ "Keep API_KEY=abc123xyz in .env?": "No", "배포할까요? 🚀": "Yes" });
    assert_eq!(reply_of(held).await["hookSpecificOutput"]["updatedInput"], input);

    // The terminal's own dialog for a question is no gate.
    assert_eq!(rig.hook("PermissionRequest", asked).await, Value::Null);
    let row = rig.row(CLAUDE);
    assert_eq!((row.state, row.live_answerable), (Some(SessionState::AwaitingOption), Some(false)));
}

#[tokio::test]
async fn queued_prompts_go_out_one_at_each_stop_and_an_interrupt_stops_the_next_tool() {
    let rig = Rig::new().await;
    let deck = rig.controller().await;
    rig.hook("UserPromptSubmit", json!({ "prompt": "Go" })).await;
    knows(&deck, CLAUDE).await;
    for text in ["use token=abc123", "commit"] {
        deck.prompt(CLAUDE, text).await.unwrap();
    }
    rig.until(CLAUDE, |row| row.queued_directives == Some(2)).await;
    let reply = rig.hook("Stop", json!({})).await;
    assert_eq!(reply["decision"], "block");
    assert!(reply["reason"].as_str().unwrap().ends_with("use token=abc123"));
    assert_eq!(rig.row(CLAUDE).state, Some(SessionState::Processing));

    deck.interrupt(CLAUDE).await.unwrap();
    rig.until(CLAUDE, |row| row.stop_requested == Some(true)).await;
    let reply = rig.hook("PreToolUse", bash_call("t1", "make")).await;
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
    assert_eq!(rig.row(CLAUDE).state, Some(SessionState::Idle));
    assert_eq!(rig.hook("Stop", json!({})).await, Value::Null);
    assert!(
        rig.timeline().contains(&"user_action Not sent, after an interrupt: commit".to_owned())
    );

    let held = rig.start_hook("PermissionRequest", bash("make"));
    shown(&deck, "make").await;
    deck.escape(CLAUDE).await.unwrap();
    assert_eq!(reply_of(held).await["hookSpecificOutput"]["decision"]["interrupt"], true);
    assert_eq!(rig.hook("PreToolUse", bash_call("t2", "ls")).await, Value::Null);
}

#[tokio::test]
async fn no_text_that_leaves_the_daemon_has_a_credential_or_is_unbounded() {
    let rig = Rig::new().await;
    let deck = rig.controller().await;
    let text =
        format!("curl -H 'Authorization: Bearer s3cr3t' --token s3cr3t {}", "가 ".repeat(400));
    rig.hook("UserPromptSubmit", json!({ "prompt": text })).await;
    rig.hook("PreToolUse", bash_call("t1", &text)).await;
    let mut result = bash_call("t0", "cat a");
    result["tool_response"] = format!(r#"{{"password": "s3cr3t"}} {}"#, "x".repeat(2 << 20)).into();
    rig.hook("PostToolUse", result).await;
    let _held = rig.start_hook("PermissionRequest", bash(&text));
    let gate = shown(&deck, "(cut: 120 of").await;
    assert_eq!(gate.question_detail.unwrap().matches('가').count(), 400);
    let roster = seen(&deck, |state| serde_json::to_string(state).ok()).await;
    rig.hook("Stop", json!({ "last_assistant_message": text })).await;

    let rows = rig.daemon.world().timeline();
    assert!(!(roster + &serde_json::to_string(&rows).unwrap()).contains("s3cr3t"));
    let tools: Vec<_> = rows.iter().filter(|row| row.tool_event == Some(true)).collect();
    assert_eq!(tools.len(), 3);
    assert!(tools.iter().all(|row| row.detail.as_ref().unwrap().chars().count() <= 180));
}

#[tokio::test]
async fn odd_bodies_are_repaired_or_refused_and_pages_cannot_post_hooks() {
    let rig = Rig::new().await;
    let status = async |request: reqwest::RequestBuilder| request.send().await.unwrap().status();
    let prompt = || rig.post("/hooks/UserPromptSubmit");
    let half_emoji = r#"{"session_id":"c1","cwd":7,"prompt":"Ship \ud83d \u001b[31m \\ud83d"}"#;
    assert_eq!(status(prompt().body(half_emoji)).await, 200);
    assert_eq!(rig.timeline(), ["chat_start Ship \u{fffd} [31m \\ud83d"]);
    for junk in ["", "{", "[]", r#"{"session_id":7}"#, r#"{"session_id":"a\nb"}"#] {
        assert_eq!(status(prompt().body(junk)).await, 400, "{junk}");
    }
    assert_eq!(status(rig.post("/hooks/Hologram").body(half_emoji)).await, 200);
    assert_eq!(
        status(prompt().header("origin", "https://example.com").body(half_emoji)).await,
        403
    );
    assert_eq!(rig.timeline().len(), 1);

    let off = Rig::with(|config| config.hooks = false).await;
    assert_eq!(status(off.post("/hooks/Stop").body(half_emoji)).await, 404);
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn shared_hooks_that_the_real_daemon_took_are_taken_and_get_no_opinion() {
    let rig = Rig::new().await;
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/captures/context");
    for capture in std::fs::read_dir(folder).unwrap() {
        let lines = std::fs::read_to_string(capture.unwrap().path()).unwrap();
        let field = |line, name| deckwire_protocol::json::field(line, name).unwrap();
        for line in lines.lines().filter(|line| field(line, "kind") == "\"hook\"") {
            let route = format!("/hooks/{}", field(line, "event").trim_matches('"'));
            let reply = rig.post(&route).body(field(line, "body").to_owned()).send().await.unwrap();
            assert_eq!(
                (reply.status().as_u16(), reply.text().await.unwrap()),
                (200, String::new())
            );
        }
    }
    assert!(rig.timeline().contains(&"tool_resolved Grep completed".to_owned()));
}
