//! A reader's prompt that waits for a busy agent while the daemon stops or dies.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use super::played::{Agent, started};
use super::rig::{CLAUDE, Rig};
use crate::kit::{DECKWIRE, Home, soon};

/// Records a prompt on a reader, syncs, and gives what that printed.
async fn sync_prompt(home: &Home, session: &str, text: &str) -> String {
    home.succeed(&["reader", "sync"]).await;
    home.succeed(&["reader", "prompt", &format!("session:{session}"), text]).await;
    home.deckwire(&["reader", "sync"]).await.out
}

async fn queue(rig: &Rig, session: &str, text: &str) {
    let said = sync_prompt(&rig.home, session, text).await;
    assert!(said.contains("applied"), "{said}");
    rig.until(session, |row| row.queued_directives.is_some()).await;
}

async fn cards(home: &Home) -> String {
    home.succeed(&["reader", "sync"]).await;
    home.deckwire(&["reader", "show"]).await.out
}

fn files(home: &Home) -> Vec<PathBuf> {
    let files = fs::read_dir(home.file(".deckwire/prompts")).unwrap();
    files.map(|file| file.unwrap().path()).collect()
}

async fn restarted(Rig { daemon, home }: Rig) -> Rig {
    daemon.shutdown().await;
    Rig { daemon: home.start_daemon(|_| {}).await, home }
}

async fn claude_with_a_queue() -> Rig {
    let rig = Rig::new().await;
    rig.hook("UserPromptSubmit", json!({ "prompt": "Go", "prompt_id": "p1" })).await;
    queue(&rig, CLAUDE, "commit").await;
    restarted(rig).await
}

#[tokio::test]
async fn a_hooked_claude_gets_it_once_at_the_end_of_its_turn() {
    let rig = restarted(claude_with_a_queue().await).await;
    assert_eq!(rig.row(CLAUDE).queued_directives, Some(1));
    let reply = rig.hook("Stop", json!({ "prompt_id": "p1", "stop_hook_active": false })).await;
    assert!(reply["reason"].as_str().unwrap().ends_with("commit"), "{reply}");

    let rig = restarted(rig).await;
    assert_eq!(rig.hook("Stop", json!({ "prompt_id": "p1" })).await, Value::Null);
    assert!(files(&rig.home).is_empty());
    assert!(!cards(&rig.home).await.contains(" delivered"));
}

#[tokio::test]
async fn if_claudes_turn_ended_meanwhile_the_timeline_and_the_reader_are_told() {
    let rig = claude_with_a_queue().await;
    assert_eq!(rig.hook("Stop", json!({ "prompt_id": "p2" })).await, Value::Null);
    let is_told = |row: &String| row.contains("Not sent") && row.ends_with(": commit");
    assert!(rig.timeline().iter().any(is_told), "{:?}", rig.timeline());

    let rig = restarted(rig).await;
    let shown = cards(&rig.home).await;
    assert!(shown.contains("was not delivered"), "{shown}");
    let card = shown.split_whitespace().find(|word| word.contains(":undelivered:")).unwrap();
    rig.home.succeed(&["reader", "choose", card, "seen"]).await;
    assert!(!cards(&rig.home).await.contains(" delivered"));
}

#[tokio::test]
async fn an_acp_agent_gets_it_when_it_is_reopened_but_never_one_that_may_have_left() {
    let (rig, mut agent, listener) = started().await;
    rig.home.succeed(&["prompt", "a", "one"]).await;
    agent.expect("session/prompt").await;
    queue(&rig, "a", "two").await;

    let rig = restarted(rig).await;
    let doubt = "user_action Perhaps not sent, as the daemon stopped: one".to_owned();
    assert!(rig.timeline().contains(&doubt), "{:?}", rig.timeline());
    let ((), mut agent) = tokio::join!(rig.home.succeed(&["session", "reopen", "a"]), async {
        let hello = json!({ "protocolVersion": 1, "agentCapabilities": { "loadSession": true } });
        let mut agent = Agent::greet(&listener, hello).await;
        let request = agent.expect("session/load").await;
        agent.reply(&request, json!({})).await;
        agent
    });
    assert_eq!(agent.expect("session/prompt").await["params"]["prompt"][0]["text"], "two");
    assert_eq!(files(&rig.home).len(), 1);
    agent.say("On it").await;
    rig.until("a", |row| row.activity.is_some()).await;
    assert!(files(&rig.home).is_empty());
}

#[tokio::test]
async fn its_file_is_private_a_kill_reports_it_and_a_delete_leaves_nothing() {
    let (rig, mut agent, _) = started().await;
    rig.home.succeed(&["prompt", "a", "one"]).await;
    agent.expect("session/prompt").await;
    queue(&rig, "a", "use ghp_A1b2C3d4E5f6G7h8").await;
    for file in files(&rig.home) {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);
    }

    rig.home.succeed(&["session", "kill", "a"]).await;
    let told = rig.timeline().concat();
    assert!(
        told.contains("Not sent, as the session ended: use") && !told.contains("G7h8"),
        "{told}"
    );
    assert!(cards(&rig.home).await.contains("was not delivered"));
    rig.home.succeed(&["session", "delete", "a"]).await;
    assert!(files(&rig.home).is_empty());
}

#[tokio::test]
async fn one_that_cannot_be_saved_is_refused_and_never_sent() {
    let rig = Rig::new().await;
    rig.hook("UserPromptSubmit", json!({ "prompt": "Go" })).await;
    fs::write(rig.home.file(".deckwire/prompts"), "in the folder's way").unwrap();
    let said = sync_prompt(&rig.home, CLAUDE, "commit").await;
    assert!(said.contains("could not save it") && !said.contains("applied"), "{said}");
    let ran = rig.home.deckwire(&["prompt", CLAUDE, "commit"]).await;
    assert!(ran.status == 3 && ran.err.contains("could not save it"), "{ran:?}");
    assert_eq!(rig.hook("Stop", json!({})).await, Value::Null);
}

#[tokio::test]
async fn format_1_opens_and_an_old_prompt_or_a_newer_file_is_not_sent() {
    let home = Home::unnamed();
    let folder = home.file(".deckwire/prompts");
    fs::create_dir_all(&folder).unwrap();
    let stored = r#"{"format":1,"prompt":{"sessionId":"a","project":"shop","text":"고쳐",
        "at":1767268800000,"turnId":null,"decision":"9f","isTransient":false}}"#;
    fs::write(folder.join("1.queued"), stored).unwrap();
    fs::write(folder.join("2.queued"), stored.replace(r#""format":1"#, r#""format":2"#)).unwrap();
    let rig = Rig { daemon: home.start_daemon(|_| {}).await, home };
    assert_eq!(rig.timeline(), ["user_action Not sent, as its session did not come back: 고쳐"]);
    assert!(folder.join("2.queued").exists() && !folder.join("1.queued").exists());
}

/// A daemon's own process, whose one agent plays these steps.
async fn serve(home: &Home, steps: &str) -> Child {
    let scenario = format!("[[session]]\nproject = 'shop'\nsteps = [{steps}]");
    fs::write(home.file("shop.toml"), scenario).unwrap();
    let args = ["serve", "--port", "0", "--scenario", "shop.toml"];
    let mut command = home.command(DECKWIRE, &args);
    let mut daemon = command.stdout(Stdio::piped()).kill_on_drop(true).spawn().unwrap();
    let mut lines = BufReader::new(daemon.stdout.as_mut().unwrap()).lines();
    soon(lines.next_line()).await.unwrap();
    daemon
}

#[tokio::test]
async fn a_simulated_agent_gets_it_once_after_kill_9() {
    let home = Home::unnamed();
    let mut daemon = serve(&home, "{ turn = 'Build' }, { wait = 600 }").await;
    assert!(sync_prompt(&home, "shop", "commit").await.contains("applied"));
    for times in [1, 0] {
        daemon.kill().await.unwrap();
        daemon = serve(&home, "").await;
        home.succeed(&["wait", "shop"]).await;
        let timeline = home.deckwire(&["timeline"]).await.out;
        assert_eq!(timeline.matches("commit").count(), times, "{timeline}");
    }
}
