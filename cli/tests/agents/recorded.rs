//! Real ACP agents' recorded traffic, played to the daemon.

use serde_json::Value;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpListener;

use super::played::{Agent, create};
use super::rig::{Rig, knows};
use crate::kit::soon;

const RECORDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../shared/agents/acp");

/// Plays the agent's side, and presses what the person did. Gives each question as it was answered.
async fn replay(name: &str) -> Vec<String> {
    let (rig, listener) = (Rig::new().await, TcpListener::bind("127.0.0.1:0").await.unwrap());
    let folder = rig.home.path().canonicalize().unwrap().display().to_string();
    let recording = std::fs::read_to_string(format!("{RECORDINGS}/{name}.jsonl")).unwrap();
    let recording = recording.replace("/home/dev/shop", &folder);
    let deck = rig.controller().await;
    let play = async {
        let socket = soon(listener.accept()).await.unwrap().0;
        let mut agent = Agent(tokio::io::BufReader::new(socket));
        let (mut live_id, mut options, mut questions) = (Value::Null, Value::Null, Vec::new());
        for line in recording.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            let mut message = line["message"].clone();
            if let Some(stray) = line["line"].as_str() {
                agent.0.write_all(format!("{stray}\n").as_bytes()).await.unwrap();
            } else if message.is_null() {
            } else if line["from"] == "agent" {
                match message["method"].as_str() {
                    None => message["id"] = live_id.clone(),
                    Some("session/request_permission") => {
                        options = message["params"]["options"].clone()
                    }
                    Some(_) => {}
                }
                agent.send(message).await;
            } else if let Some(method) = message["method"].as_str() {
                if let Some(text) = message["params"]["prompt"][0]["text"].as_str() {
                    knows(&deck, "a").await;
                    deck.prompt("a", text).await.unwrap();
                }
                live_id = agent.expect(method).await["id"].take();
            } else if let Some(chosen) = message["result"]["outcome"].get("optionId") {
                agent.call("all/heard", serde_json::json!({})).await;
                let row = rig.until("a", |row| row.request_id.is_some()).await;
                let option =
                    options.as_array().unwrap().iter().find(|it| it["optionId"] == *chosen);
                let verb = if option.unwrap()["kind"] == "allow_once" { "allow" } else { "deny" };
                rig.home.succeed(&[verb, &row.request_id.unwrap()]).await;
                assert_eq!(agent.outcome().await["optionId"], *chosen);
                questions.push(row.question.unwrap().replace(&folder, "~"));
            } else {
                agent.read().await;
            }
        }
        agent.call("all/heard", serde_json::json!({})).await;
        assert_eq!(rig.row("a").alive, Some(true));
        questions
    };
    tokio::join!(create(&rig, &listener), play).1
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn shared_recordings_of_real_acp_agents_give_true_questions() {
    for (name, questions) in [
        ("claude-allow-deny-kill", &["Allow Bash: touch built.txt", "Allow Bash: rm -r sub"][..]),
        (
            "gemini-allow-deny-kill",
            &["Allow command in sub: touch built.txt", "Allow command: rm -r sub"],
        ),
        (
            "opencode-allow-deny-kill",
            &["Allow bash in sub: touch built.txt", "Allow bash: rm -r sub"],
        ),
        ("opencode-edits", &["Allow edit: ~/a.txt", "Allow write (400 lines left out): ~/big.txt"]),
        ("opencode-plugin-log-line", &[]),
        (
            "opencode-reused-id",
            &[
                "Allow bash: touch one.txt",
                "Allow bash: rm -r sub",
                "Allow write: ~/b.txt",
                "Allow bash: touch two.txt",
                "Allow bash: rm one.txt",
            ],
        ),
    ] {
        assert_eq!(replay(name).await, questions, "{name}");
    }
}
