//! `--like 1.0.15`, against what the real 1.0.15 was recorded to do.

use std::path::{Path, PathBuf};
use std::time::Duration;

use deckwire_daemon::{Ask, Like, NewSession, Question, Unplugged};
use futures_util::FutureExt;
use serde_json::{Value, json};

use super::rig::*;

fn capture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/captures-1.0.15").join(name)
}

fn lines(name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(capture(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn prompt_of(row: &Value) -> [Value; 4] {
    ["question", "requestId", "options", "askGroupIndex"].map(|key| row[key].clone())
}

fn question_of(row: &Value) -> Question {
    let labels = row["options"].as_array().unwrap().iter().map(|it| it["label"].as_str().unwrap());
    Question::new(row["question"].as_str().unwrap(), &labels.collect::<Vec<_>>())
}

/// Raises the recorded prompts and sends the recorded commands, each at its time. After a command
/// the row must show the prompt that the real one showed within the next 200 ms.
#[tokio::test(start_paused = true)]
#[ignore = "reads ../shared"]
async fn shared_each_recorded_press_has_its_recorded_effect() {
    for (name, answers) in [
        ("13-gate.jsonl", "Allow Deny"),
        ("14-question-group.jsonl", "SQLite Later"),
        ("16-late-select.jsonl", "Withdrawn Allow"),
    ] {
        let lines = lines(name);
        let row_in = |line: &Value| line["frame"]["sessions"].get(0).cloned();
        let rows: Vec<_> = lines.iter().filter_map(row_in).collect();
        let id = rows[0]["id"].as_str().unwrap();
        let daemon = Unplugged::new(Some(Like::Node1_0_15), 1);
        let mut row = NewSession::new("orchard-api").with_id(id).row;
        row.tty = rows[0]["tty"].as_str().map(str::to_owned);
        let _agent = daemon.world().add_session(row).unwrap();
        let ours = || prompt_of(&json!(daemon.world().session(id)));

        let (mut asked, mut now) = (Vec::new(), 0.0);
        for (at, line) in lines.iter().enumerate() {
            let time = line["t_ms"].as_f64().unwrap();
            tokio::time::advance(Duration::from_secs_f64((time - now) / 1000.0)).await;
            now = time;
            if line["dir"] == "out" {
                let (frame, before) = (line["frame"].to_string(), ours());
                assert_eq!(daemon.welcome(&frame), None);
                let _ = daemon.command(&frame);
                let mut next =
                    lines[at..].iter().take_while(|it| it["t_ms"].as_f64().unwrap() < now + 200.0);
                assert_eq!(
                    ours(),
                    next.find_map(row_in).map_or(before, |row| prompt_of(&row)),
                    "{frame}"
                );
            } else if let Some(row) =
                row_in(line).filter(|row| row["question"].is_string() && prompt_of(row) != ours())
            {
                let ask = match row["requestId"].as_str() {
                    Some(request_id) => {
                        Ask::gate(row["question"].as_str().unwrap()).request_id(request_id)
                    }
                    None => {
                        let later = rows.iter().find(|row| row["askGroupIndex"] == 1);
                        Ask::group([&row].into_iter().chain(later).map(question_of).collect())
                    }
                };
                asked.push(daemon.world().ask(id, ask.replacing()).unwrap());
            }
        }
        let said = format!(
            "{:?}",
            asked.iter_mut().map(|it| it.answer().now_or_never()).collect::<Vec<_>>()
        );
        let places: Vec<_> =
            answers.split(' ').map(|answer| said.find(answer).expect(&said)).collect();
        assert!(places.is_sorted(), "{said}");
    }
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn shared_the_opening_and_the_http_replies_are_as_recorded() {
    let rig = Rig::empty(|config| config.like = Some(Like::Node1_0_15)).await;
    let opening: Vec<_> = lines("12-idle-connect.jsonl")[..6]
        .iter()
        .map(|line| line["frame"]["type"].clone())
        .collect();
    assert_eq!(rig.connect().await.kinds_until("sessions_list").await, opening);

    let exchange = async |name: &str| {
        let real: Value =
            serde_json::from_slice(&std::fs::read(capture(&format!("http/{name}.json"))).unwrap())
                .unwrap();
        let asked = &real["request"];
        let mut request =
            rig.request(asked["method"].as_str().unwrap(), asked["path"].as_str().unwrap());
        for (name, value) in asked["headers"].as_object().into_iter().flatten() {
            request = request.header(name, value.as_str().unwrap());
        }
        let reply = request.body(asked["body"].to_string()).send().await.unwrap();
        assert_eq!(reply.status().as_u16(), real["status"], "{name}");
        for header in ["content-type", "x-frame-width", "x-frame-height"] {
            assert_eq!(
                reply.headers().get(header).map(|it| it.to_str().unwrap()),
                real["headers"][header].as_str(),
                "{name}"
            );
        }
        let real: Value = serde_json::from_str(real["body"].as_str().unwrap()).unwrap_or_default();
        (reply.json::<Value>().await.unwrap_or_default(), real)
    };
    let id = "observed:claude:d9622853-f616-4dc4-88bf-f2bc79577c78";
    let mut agent =
        rig.world().add_session(NewSession::new("orchard-api").with_id(id).row).unwrap();
    let gate = Ask::gate("Allow Bash: git push origin release/2.4")
        .request_id("4863c946-50be-491e-923e-c2645409ddbf");
    let _gate = rig.world().ask(id, gate).unwrap();
    let mut held = rig
        .world()
        .ask(id, Ask::question("Which database should the cache use?", &["Redis", "SQLite"]))
        .unwrap();

    let (ours, real) = exchange("health").await;
    for key in ["status", "mode", "pid", "port", "pairingToken", "daemonId"] {
        assert_eq!(ours.get(key).is_some(), real.get(key).is_some(), "{key}");
    }
    let kinds = |feed: &Value| {
        let cards = feed["cards"].as_array().unwrap().iter();
        let mut kinds: Vec<_> = cards.map(|card| card["module"]["module"].to_string()).collect();
        kinds.sort();
        kinds
    };
    for name in ["feed", "feed-partial-identity"] {
        let (ours, real) = exchange(name).await;
        assert_eq!((kinds(&ours), &ours["nextPullSec"]), (kinds(&real), &real["nextPullSec"]));
    }
    exchange("frame-headers").await;
    exchange("frame-identity-without-board").await;
    for name in ["applied", "replayed", "allow-applied", "allow-replayed", "held-question"] {
        let (ours, real) = exchange(&format!("outbox-{name}")).await;
        assert_eq!(
            (&ours["ok"], &ours["results"][0]["status"]),
            (&real["ok"], &real["results"][0]["status"]),
            "{name}"
        );
    }
    assert_eq!(
        std::iter::from_fn(|| agent.next().now_or_never()).count(),
        2,
        "a replay is delivered"
    );
    assert_eq!(held.answer().now_or_never(), None, "a held question's option is not");
}
