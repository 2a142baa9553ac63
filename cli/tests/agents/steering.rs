//! What is accepted for a hooked Claude, and what is then reported of it.

use std::fs;
use std::time::Duration;

use deckwire::Outcome;
use deckwire::SessionState::{AwaitingPermission, Idle, Processing};
use deckwire_daemon::protocol::TurnState;
use deckwire_daemon::{Action, Refusal};
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;
use tokio::process::Child;
use tokio::task::JoinHandle;

use super::install::{INSTALL, reply_to, run_hook, start_claude};
use super::rig::{CLAUDE, Rig, bash, bash_call, shown};
use crate::kit::{DECKWIRE, Home, Ran, run, soon};

fn prompt(rig: &Rig, text: &str) -> Result<(), Refusal> {
    rig.daemon.world().perform(&Action::Prompt { session_id: CLAUDE.into(), text: text.into() })
}

fn interrupt(rig: &Rig) -> Result<(), Refusal> {
    rig.daemon.world().perform(&Action::Interrupt { session_id: CLAUDE.into() })
}

#[track_caller]
fn assert_refused(outcome: Result<(), Refusal>, why: &str) {
    assert!(matches!(&outcome, Err(Refusal::CannotWork(it)) if it.contains(why)), "{outcome:?}");
}

async fn queue(rig: &Rig, text: &str) {
    let before = rig.row(CLAUDE).queued_directives;
    prompt(rig, text).unwrap();
    rig.until(CLAUDE, |row| row.queued_directives > before).await;
}

async fn working() -> Rig {
    let rig = Rig::new().await;
    rig.hook("UserPromptSubmit", json!({ "prompt": "Go", "prompt_id": "p1" })).await;
    rig
}

/// A Claude in the turn `p1`, and a `prompt --wait` whose prompt is queued for it.
async fn awaited() -> (Rig, JoinHandle<Ran>) {
    let rig = working().await;
    let args = ["prompt", CLAUDE, "commit", "--wait"];
    let waiter = tokio::spawn(run(rig.home.command(DECKWIRE, &args)));
    rig.until(CLAUDE, |row| row.queued_directives.is_some()).await;
    (rig, waiter)
}

async fn fate(rig: &Rig, waiter: JoinHandle<Ran>) -> TurnState {
    let ran = waiter.await.unwrap();
    let state = rig.row(CLAUDE).turns.unwrap().remove(0).state;
    assert_eq!(ran.status == 0, state == TurnState::Completed, "{ran:?}");
    state
}

fn stop(prompt_id: &str, is_continued: bool) -> Value {
    json!({ "prompt_id": prompt_id, "stop_hook_active": is_continued })
}

/// Posts a hook as the installed command does, and gives the ticket of the reply that is offered.
async fn offered(rig: &Rig, event: &str, fields: Value) -> String {
    let request = rig.post(&format!("/hooks/{event}?claims=true"));
    let response = request.json(&rig.hook_input(event, fields)).send().await.unwrap();
    response.json::<Value>().await.unwrap()["ticket"].as_str().unwrap().to_owned()
}

async fn step(rig: &Rig, name: &str, ticket: &str) -> String {
    let response = rig.post(&format!("/hooks/{name}?ticket={ticket}")).send().await.unwrap();
    response.text().await.unwrap()
}

#[tokio::test]
async fn a_prompt_that_the_installed_command_hands_over_is_completed_by_its_own_stop() {
    let (rig, waiter) = awaited().await;
    rig.home.succeed(&INSTALL).await;
    let ran = run_hook(&rig.home, &rig.hook_input("Stop", stop("p1", false)), None).await;
    assert!(ran.out.contains("block") && ran.out.contains("commit"), "{ran:?}");
    rig.hook("UserPromptSubmit", json!({ "prompt": "Typed meanwhile", "prompt_id": "p1" })).await;
    rig.hook("Stop", stop("p1", true)).await;
    assert_eq!(fate(&rig, waiter).await, TurnState::Completed);
}

#[tokio::test]
async fn a_prompt_whose_hook_gave_up_is_reported_as_not_sent() {
    let (rig, waiter) = awaited().await;
    let ticket = offered(&rig, "Stop", stop("p1", false)).await;
    assert_eq!(fate(&rig, waiter).await, TurnState::Dropped);
    assert_eq!(step(&rig, "Claim", &ticket).await, "");
    assert_eq!(rig.until_idle(CLAUDE).await.queued_directives, None);
    assert!(rig.timeline().pop().unwrap().ends_with("hook gave up waiting: commit"));
}

#[tokio::test]
async fn a_stop_hook_that_comes_back_late_does_not_end_the_next_turn() {
    let rig = Rig::new().await;
    rig.hook("UserPromptSubmit", json!({ "prompt": "Go" })).await;
    queue(&rig, "commit").await;
    let ticket = offered(&rig, "Stop", json!({ "stop_hook_active": false })).await;
    interrupt(&rig).unwrap();
    rig.until(CLAUDE, |row| row.queued_directives.is_none()).await;
    rig.hook("UserPromptSubmit", json!({ "prompt": "Another task" })).await;
    assert_eq!(step(&rig, "Claim", &ticket).await, "");
    assert_eq!(rig.row(CLAUDE).state, Some(deckwire::SessionState::Processing));
}

#[tokio::test]
async fn a_prompt_whose_hook_died_with_it_is_neither_completed_nor_sent_again() {
    let (rig, waiter) = awaited().await;
    let ticket = offered(&rig, "Stop", stop("p1", false)).await;
    assert!(step(&rig, "Claim", &ticket).await.contains("commit"));
    assert_eq!(rig.hook("Stop", stop("p1", true)).await, Value::Null);
    step(&rig, "Confirm", &ticket).await;
    assert_eq!(fate(&rig, waiter).await, TurnState::Unconfirmed);
    assert!(!rig.timeline().contains(&"chat_start commit".to_owned()));
}

#[tokio::test]
async fn an_answer_is_cleared_only_once_its_hook_has_taken_it() {
    for (confirms, outcome) in [(true, Outcome::Cleared), (false, Outcome::Unconfirmed)] {
        let rig = working().await;
        let deck = rig.controller().await;
        let ticket = offered(&rig, "PermissionRequest", bash("make")).await;
        let hook = async {
            assert!(step(&rig, "Claim", &ticket).await.contains("allow"));
            if confirms {
                step(&rig, "Confirm", &ticket).await;
            }
        };
        let press = async { deck.allow(shown(&deck, "make").await.ticket.unwrap()).await };
        assert_eq!(tokio::join!(hook, press).1, Ok(outcome));
    }
}

#[tokio::test]
async fn an_interrupt_stands_until_a_hook_has_taken_it() {
    let rig = working().await;
    interrupt(&rig).unwrap();
    rig.until(CLAUDE, |row| row.stop_requested.is_some()).await;
    offered(&rig, "PreToolUse", bash_call("t1", "make")).await;
    let ticket = offered(&rig, "PreToolUse", bash_call("t2", "make all")).await;
    assert!(step(&rig, "Claim", &ticket).await.contains("deny"));
    let row = rig.row(CLAUDE);
    assert_eq!((row.state, row.stop_requested), (Some(Processing), Some(true)));
    step(&rig, "Confirm", &ticket).await;
    assert_eq!(rig.row(CLAUDE).last_event_text.unwrap(), "Stopped from a surface");
}

#[tokio::test]
async fn a_gate_whose_hook_gave_up_is_never_shown() {
    let rig = working().await;
    offered(&rig, "PermissionRequest", bash("make")).await;
    assert_eq!(rig.row(CLAUDE).request_id, None);
    let _waiting = rig.start_hook("PermissionRequest", bash("make all"));
    shown(&rig.controller().await, "make all").await;
}

#[tokio::test]
async fn a_prompt_never_waits_for_a_turn_that_its_sender_knew_nothing_of() {
    let typed = |id: Value| json!({ "prompt": "Something else", "prompt_id": id });
    for (event, fields) in [
        ("UserPromptSubmit", typed("p2".into())),
        ("UserPromptSubmit", typed(Value::Null)),
        ("Interrupt", json!({})),
        ("StopFailure", json!({ "error": "rate_limit" })),
        ("Notification", json!({ "notification_type": "idle_prompt" })),
    ] {
        let rig = working().await;
        queue(&rig, "commit").await;
        rig.hook(event, fields).await;
        assert_eq!(rig.hook("Stop", stop("p2", false)).await, Value::Null, "{event}");
        assert!(rig.timeline().iter().any(|row| row.starts_with("user_action Not sent")));
        assert_refused(prompt(&rig, "commit"), "between turns");
        assert_refused(interrupt(&rig), "no turn");
    }
}

#[tokio::test]
async fn a_command_and_a_prompt_beyond_claudes_limit_are_refused() {
    for (route, cap) in [("Stop", 8), ("Stop?blockCap=2", 2)] {
        let rig = working().await;
        for command in ["/clear", " /model opus", "/plugin:deploy", "!ls"] {
            assert_refused(prompt(&rig, command), "own terminal runs a command");
        }
        for done in 0..cap {
            queue(&rig, "/etc/hosts is wrong").await;
            assert_eq!(rig.hook(route, stop("p1", done > 0)).await["decision"], "block");
        }
        assert_refused(prompt(&rig, "one more"), "no more prompts in a row");
        rig.hook(route, stop("p1", true)).await;
        rig.hook("UserPromptSubmit", json!({ "prompt": "Next", "prompt_id": "p2" })).await;
        queue(&rig, "one more").await;
    }
}

#[tokio::test]
async fn one_turns_stop_never_completes_another() {
    let mut escaped = bash_call("t1", "make");
    escaped["is_interrupt"] = true.into();
    for (between, next_stop, wanted) in [
        (Some(("PostToolUseFailure", escaped)), json!({}), TurnState::Stopped),
        (
            Some(("UserPromptSubmit", json!({ "prompt": "Other" }))),
            json!({}),
            TurnState::Unconfirmed,
        ),
        (None, stop("p2", true), TurnState::Unconfirmed),
        (None, json!({ "stop_hook_active": false }), TurnState::Unconfirmed),
    ] {
        let (rig, waiter) = awaited().await;
        assert_eq!(rig.hook("Stop", stop("p1", false)).await["decision"], "block");
        if let Some((event, fields)) = between {
            rig.hook(event, fields).await;
        }
        rig.hook("Stop", next_stop).await;
        assert_eq!(fate(&rig, waiter).await, wanted);
    }

    let rig = working().await;
    rig.hook("UserPromptSubmit", json!({ "prompt": "Next", "prompt_id": "p2" })).await;
    queue(&rig, "commit").await;
    assert_eq!(rig.hook("Stop", stop("p1", false)).await, Value::Null);
    assert_eq!(rig.row(CLAUDE).state, Some(Processing));
}

#[tokio::test]
async fn background_work_shows_and_an_interrupt_stops_a_subagent_or_is_refused() {
    let rig = working().await;
    let server = json!({ "id": "b1", "type": "shell", "description": "npm start" });
    let chore = json!({ "id": "a1", "type": "subagent", "description": "Tidy up" });
    rig.hook("Stop", json!({ "background_tasks": [chore, server] })).await;
    let row = rig.row(CLAUDE);
    assert_eq!((row.state, row.background_task_count), (Some(Processing), Some(2)));
    assert_eq!(row.activity.unwrap(), "In the background: Tidy up, and 1 more");
    assert_refused(prompt(&rig, "commit"), "between turns");

    interrupt(&rig).unwrap();
    rig.until(CLAUDE, |row| row.stop_requested.is_some()).await;
    let mut call = bash_call("t1", "rm -r cache");
    call["agent_id"] = "a1".into();
    assert_eq!(rig.hook("PreToolUse", call).await["continue"], false);
    let news = "<task-notification><task-id>a1</task-id>";
    rig.hook("UserPromptSubmit", json!({ "prompt": news, "prompt_id": "p2" })).await;
    rig.hook("Stop", json!({ "background_tasks": [server] })).await;
    let row = rig.row(CLAUDE);
    assert_eq!((row.state, row.background_task_count), (Some(Idle), Some(1)));
    assert_refused(interrupt(&rig), "no turn and no subagent");
}

async fn restarted(Rig { daemon, home }: Rig) -> Rig {
    daemon.shutdown().await;
    Rig { daemon: home.start_daemon(|_| {}).await, home }
}

/// Writes what the Claude with this process id says that it is doing.
fn report(rig: &Rig, pid: u32, session_id: &str, status: &str) {
    let folder = rig.home.file(".claude/sessions");
    fs::create_dir_all(&folder).unwrap();
    let now = json!({ "sessionId": session_id, "status": status });
    fs::write(folder.join(format!("{pid}.json")), now.to_string()).unwrap();
}

async fn running_claude(rig: &Rig) -> Child {
    rig.home.succeed(&INSTALL).await;
    let input = rig.hook_input("UserPromptSubmit", json!({ "prompt": "Go" }));
    let mut claude = start_claude(&rig.home, &input, "");
    reply_to(&mut claude).await;
    claude
}

#[tokio::test]
async fn after_a_restart_a_session_is_back_and_not_idle_until_that_is_known() {
    let rig = working().await;
    let before = rig.row(CLAUDE);
    let rig = restarted(rig).await;
    rig.hook("statusLine", json!({})).await;
    let row = rig.row(CLAUDE);
    assert_eq!((row.project_name, row.started_at), (before.project_name, before.started_at));
    assert_eq!(row.state, None);
    assert_refused(prompt(&rig, "commit"), "not yet told");
    assert_ne!(rig.home.deckwire(&["wait", CLAUDE, "--timeout", "1"]).await.status, 0);
    rig.hook("Stop", json!({})).await;
    assert_eq!(rig.row(CLAUDE).state, Some(Idle));

    rig.hook("SessionEnd", json!({})).await;
    let rig = restarted(rig).await;
    assert_eq!(rig.daemon.world().sessions(), []);
    fs::write(rig.home.file(".deckwire/claude-sessions.json"), "{\"form").unwrap();
    assert_eq!(restarted(rig).await.daemon.world().sessions(), []);
}

#[tokio::test]
async fn after_a_restart_claudes_own_report_gives_the_state() {
    let mut rig = Rig::new().await;
    let mut claude = running_claude(&rig).await;
    let pid = claude.id().unwrap();
    for (status, state) in [("waiting", AwaitingPermission), ("shell", Idle), ("busy", Processing)]
    {
        report(&rig, pid, "c1", status);
        rig = restarted(rig).await;
        assert_eq!((rig.row(CLAUDE).state, rig.row(CLAUDE).pid), (Some(state), Some(pid)));
    }
    // Escape, in a Claude that has no hook for it.
    report(&rig, pid, "c1", "idle");
    rig.until_idle(CLAUDE).await;

    report(&rig, pid, "cleared", "idle");
    let rig = restarted(rig).await;
    let ids: Vec<_> = rig.daemon.world().sessions().into_iter().map(|row| row.id).collect();
    assert_eq!(ids, ["observed:claude:cleared"]);
    rig.daemon.shutdown().await;
    claude.kill().await.unwrap();
    assert_eq!(rig.home.start_daemon(|_| {}).await.world().sessions(), []);
}

#[tokio::test]
async fn a_prompt_queued_after_a_restart_never_follows_the_next_task() {
    let rig = restarted(working().await).await;
    rig.hook("PostToolUse", bash_call("t1", "make")).await;
    queue(&rig, "commit").await;
    rig.hook("UserPromptSubmit", json!({ "prompt": "Typed after Escape", "prompt_id": "p2" }))
        .await;
    assert_eq!(rig.hook("Stop", stop("p2", false)).await, Value::Null);
}

#[tokio::test]
async fn a_gate_beside_claudes_dialog_can_be_answered_again_after_a_restart() {
    let rig = Rig::new().await;
    rig.home.succeed(&INSTALL).await;
    let (_process, pid) = super::install::idle_process(&rig.home);
    report(&rig, pid, "c1", "waiting");
    let gate = rig.hook_input("PermissionRequest", bash("make"));
    let mut claude = start_claude(&rig.home, &gate, &format!("CLAUDE_PID={pid}"));
    rig.until(CLAUDE, |row| row.request_id.is_some()).await;
    let rig = restarted(rig).await;
    let deck = rig.controller().await;
    deck.allow(shown(&deck, "make").await.ticket.unwrap()).await.unwrap();
    assert!(reply_to(&mut claude).await.contains(r#""behavior":"allow""#));
    rig.until(CLAUDE, |row| row.state == Some(Processing)).await;
}

#[tokio::test]
async fn an_older_reading_of_a_limit_never_replaces_a_newer_one_and_an_ended_window_goes() {
    let mut rig = Rig::new().await;
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let read = async |rig: &Rig, session: &str, name: &str, percent: u32, resets_at: u64| {
        let limits = json!({ name: { "used_percentage": percent, "resets_at": resets_at } });
        let body = json!({ "session_id": session, "rate_limits": limits });
        rig.post("/hooks/statusLine").json(&body).send().await.unwrap();
        rig.daemon.world().usage().seven_day_percent
    };
    let (friday, next_friday) = (now + 86_400, now + 8 * 86_400);
    assert_eq!(read(&rig, "a", "seven_day", 99, now - 1).await, None);
    assert_eq!(read(&rig, "a", "seven_day", 30, friday).await, Some(30.0));
    assert_eq!(read(&rig, "b", "seven_day", 70, friday).await, Some(70.0));
    assert_eq!(read(&rig, "a", "seven_day", 31, friday + 2).await, Some(70.0));
    rig = restarted(rig).await;
    assert_eq!(read(&rig, "a", "seven_day", 31, friday).await, Some(70.0));
    assert_eq!(read(&rig, "b", "seven_day", 2, next_friday).await, Some(2.0));
    assert_eq!(read(&rig, "a", "seven_day", 31, friday).await, Some(2.0));

    let soon_over = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + 3;
    assert_eq!(read(&rig, "a", "five_hour", 40, soon_over).await, Some(2.0));
    let world = rig.daemon.world();
    assert_eq!(world.usage().five_hour_percent, Some(40.0));
    soon(world.wait_for(|world| world.usage().five_hour_percent.is_none().then_some(()))).await;
}

#[tokio::test]
async fn a_status_bar_holds_no_gate_and_ends_with_its_reader() {
    let rig = working().await;
    let args = ["watch", "--format", "{sessions}"];
    let mut bar = rig.home.command(DECKWIRE, &args);
    let mut bar = bar.stdout(std::process::Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let mut output = bar.stdout.take().unwrap();
    assert_eq!(output.read_u8().await.unwrap(), b'1');
    let mut gate = bash("make");
    gate["agent_id"] = "a1".into();
    let request = rig.post("/hooks/PermissionRequest?claims=true");
    let response = request.json(&rig.hook_input("PermissionRequest", gate)).send().await.unwrap();
    assert_eq!(response.text().await.unwrap(), "");
    drop(output);
    assert!(soon(bar.wait()).await.unwrap().success());
}

#[tokio::test]
async fn a_suspended_daemon_keeps_claude_only_a_little_beyond_the_gates_limit() {
    let home = Home::unnamed();
    home.succeed(&INSTALL).await;
    let serve = ["serve", "--port", "0", "--hooks", "--hook-wait", "2"];
    let mut daemon = home.command(DECKWIRE, &serve);
    let mut daemon =
        daemon.stdout(std::process::Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    reply_to(&mut daemon).await;
    let mut gate = bash("make");
    (gate["session_id"], gate["hook_event_name"]) = ("c1".into(), "PermissionRequest".into());
    let suspend = async {
        while !home.deckwire(&["status", "--json"]).await.out.contains(CLAUDE) {}
        let script = format!("kill -STOP {}", daemon.id().unwrap());
        assert_eq!(run(home.command("/bin/sh", &["-c", &script])).await.status, 0);
    };
    // Half of what a hook would wait if it did not know the limit.
    let hook = tokio::time::timeout(Duration::from_secs(60), run_hook(&home, &gate, None));
    let (ran, ()) = tokio::join!(hook, soon(suspend));
    assert_eq!(ran.unwrap().out, "");
}
