//! Against code that we did not write. The `agents` suite installs it in tests/agents.

use std::fmt::Write;

use deckwire_daemon::HOOK_EVENTS;
use serde_json::{Value, json};
use tokio::process::Command;

use super::install::{INSTALL, hook_command, idle_process, settings_file};
use super::rig::{CLAUDE, Rig, bash, bash_call, gone, knows, questions, shown};
use crate::kit::{feed, run};

const PACKAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/agents");

#[tokio::test]
#[ignore = "needs the npm packages of tests/agents"]
async fn npm_agent_on_the_official_sdk_takes_a_prompt_a_permission_a_cancel_and_a_reopen() {
    let rig = Rig::new().await;
    let agent = format!("{PACKAGE}/agent.js");
    rig.home
        .succeed(&["session", "create", "--project", "shop", "--id", "a", "--", "node", &agent])
        .await;
    let deck = rig.controller().await;
    let said = async |text: &str| {
        rig.until("a", |row| row.last_event_text.as_deref() == Some(text)).await;
        rig.until_idle("a").await
    };

    deck.prompt("a", "hello there").await.unwrap();
    said("Turn 1: hello there").await;

    deck.prompt("a", "run make").await.unwrap();
    let prompt = shown(&deck, "Allow Shell: make").await;
    let labels: Vec<_> = prompt.options.iter().map(|option| option.label.as_str()).collect();
    assert_eq!(labels, ["Once", "Always", "No"]);
    deck.allow(prompt.ticket.unwrap()).await.unwrap();
    said("Turn 2: chose 8f/once").await;
    assert!(rig.timeline().contains(&"tool_resolved Shell completed".to_owned()));

    deck.prompt("a", "wait").await.unwrap();
    rig.until("a", |row| row.activity.as_deref() == Some("Thinking")).await;
    deck.interrupt("a").await.unwrap();
    let pid = said("Cancelled").await.pid.unwrap();

    rig.home.succeed(&["session", "kill", "a"]).await;
    gone(&pid.to_string()).await;
    rig.home.succeed(&["session", "reopen", "a"]).await;
    rig.controller().await.prompt("a", "back").await.unwrap();
    said("Turn 4: back").await;
}

/// Writes each input that was posted, each reply that came back and the installed settings as
/// TypeScript constants of the SDK's types, and has `tsc` judge them.
#[tokio::test]
#[ignore = "needs the npm packages of tests/agents"]
async fn npm_hook_inputs_replies_and_settings_fit_the_claude_agent_sdk_types() {
    let rig = Rig::new().await;
    let deck = rig.controller().await;
    rig.home.succeed(&INSTALL).await;
    let (_claude, pid) = idle_process(&rig.home);
    let hook = async |event: &str, fields: Value| {
        let input = rig.hook_input(event, fields);
        let mut command = hook_command(&rig.home, &input);
        command.env("CLAUDE_PID", pid.to_string());
        let reply = feed(command, input.to_string().as_bytes()).await.out;
        (input, reply)
    };
    let with = |mut call: Value, name: &str, value: &str| {
        call[name] = value.into();
        call
    };
    let gate = |command| hook("PermissionRequest", bash(command));
    let ticket = async |part| shown(&deck, part).await.ticket.unwrap();

    let start = json!({ "source": "resume", "model": "opus", "effort": { "level": "high" } });
    let mut seen = vec![hook("SessionStart", start).await];
    let prompt = json!({ "prompt": "Go", "prompt_id": "p", "permission_mode": "default" });
    seen.push(hook("UserPromptSubmit", prompt).await);
    seen.push(
        tokio::join!(gate("one"), async { deck.allow(ticket("one").await).await.unwrap() }).0,
    );
    seen.push(tokio::join!(gate("two"), async { deck.deny(ticket("two").await).await.unwrap() }).0);
    let (asked, answer) =
        (questions(&["Ship?"]), async { deck.select(ticket("Ship?").await, 0).await.unwrap() });
    seen.push(tokio::join!(hook("PreToolUse", asked), answer).0);
    let answered: Value = serde_json::from_str(&seen[4].1).unwrap();
    seen.push(hook("PostToolUse", with(bash_call("t1", "one"), "tool_response", "ok")).await);
    let failed = with(with(bash_call("t2", "two"), "error", "no"), "agent_id", "helper");
    seen.push(hook("PostToolUseFailure", failed).await);
    let notice = json!({ "notification_type": "permission_prompt", "message": "Allow?" });
    seen.push(hook("Notification", notice).await);

    knows(&deck, CLAUDE).await;
    deck.prompt(CLAUDE, "go on").await.unwrap();
    rig.until(CLAUDE, |row| row.queued_directives.is_some()).await;
    seen.push(
        hook("Stop", json!({ "stop_hook_active": false, "last_assistant_message": "Done" })).await,
    );
    deck.interrupt(CLAUDE).await.unwrap();
    rig.until(CLAUDE, |row| row.stop_requested.is_some()).await;
    seen.push(hook("PreToolUse", bash_call("t3", "make")).await);
    let escape = async {
        ticket("three").await;
        deck.escape(CLAUDE).await.unwrap()
    };
    seen.push(tokio::join!(gate("three"), escape).0);
    seen.push(
        hook("StopFailure", json!({ "error": "rate_limit", "error_details": "later" })).await,
    );
    seen.push(hook("Interrupt", json!({ "source": "user", "reason": "stop" })).await);
    let schema = json!({ "properties": { "region": { "enum": ["eu"] } } });
    let form =
        json!({ "mcp_server_name": "ship", "message": "Where?", "requested_schema": schema });
    let fill = async { deck.select(ticket("Where?").await, 0).await.unwrap() };
    seen.push(tokio::join!(hook("Elicitation", form), fill).0);
    seen.push(
        hook("ElicitationResult", json!({ "mcp_server_name": "ship", "action": "accept" })).await,
    );
    let mut granting = bash("four");
    granting["permission_suggestions"] =
        json!([{ "type": "addDirectories", "directories": ["/a"], "destination": "session" }]);
    let always = async { deck.select(ticket("four").await, 1).await.unwrap() };
    seen.push(tokio::join!(hook("PermissionRequest", granting), always).0);
    let helper = json!({
        "stop_hook_active": false, "agent_id": "helper", "agent_type": "a", "agent_transcript_path": "a",
    });
    seen.push(hook("SubagentStop", helper).await);
    seen.push(hook("SessionEnd", json!({ "reason": "other" })).await);
    assert_eq!(seen.iter().filter(|(_, reply)| !reply.is_empty()).count(), 8);
    let was_posted =
        |event: &&str| seen.iter().any(|(input, _)| input["hook_event_name"] == *event);
    assert!(HOOK_EVENTS.iter().all(was_posted));

    let settings = std::fs::read_to_string(settings_file(&rig.home)).unwrap();
    let mut source = format!(
        "import type * as sdk from '@anthropic-ai/claude-agent-sdk'
         import type {{ AskUserQuestionInput }} from '@anthropic-ai/claude-agent-sdk/sdk-tools'
         export const events: sdk.HookEvent[] = {HOOK_EVENTS:?}
         export const settings: sdk.Settings = {settings}
         export const answered: AskUserQuestionInput = {}\n",
        answered["hookSpecificOutput"]["updatedInput"]
    );
    for (number, (input, reply)) in seen.iter().enumerate() {
        let event = input["hook_event_name"].as_str().unwrap();
        writeln!(source, "export const input{number}: sdk.{event}HookInput = {input}").unwrap();
        if !reply.is_empty() {
            let specific = format!("{{ hookSpecificOutput?: sdk.{event}HookSpecificOutput }}");
            let kind = format!("Omit<sdk.SyncHookJSONOutput, 'hookSpecificOutput'> & {specific}");
            writeln!(source, "export const reply{number}: {kind} = {reply}").unwrap();
        }
    }
    // Fails the check if the types have decayed to `any`.
    source +=
        "// @ts-expect-error\nexport const wrong: sdk.SyncHookJSONOutput = { decision: 'maybe' }\n";

    let file =
        tempfile::Builder::new().prefix("shapes").suffix(".ts").tempfile_in(PACKAGE).unwrap();
    std::fs::write(&file, &source).unwrap();
    let mut tsc = Command::new("node");
    tsc.current_dir(PACKAGE).arg("node_modules/typescript/bin/tsc").arg(file.path());
    tsc.args(["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--lib", "es2022"]);
    let ran = run(tsc).await;
    assert_eq!(ran.status, 0, "{}{}\n{source}", ran.out, ran.err);
}
