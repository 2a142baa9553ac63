//! The ledger against `kill -9`, with a reader that is as simple as the protocol allows.

use std::collections::VecDeque;
use std::time::Instant;

use serde_json::{Value, json};

use crate::kit::{Home, PATIENCE, reply};

const KILLS: u64 = 50;
const BATCH: usize = 16;

fn push(pending: &VecDeque<Value>) -> String {
    json!({ "decisions": pending.iter().take(BATCH).collect::<Vec<_>>() }).to_string()
}

/// Removes the decisions that a reply settles.
fn settle(pending: &mut VecDeque<Value>, reply: Option<Value>) {
    for result in reply.iter().flat_map(|reply| reply["results"].as_array().unwrap()) {
        assert_eq!(result["status"], "applied", "{result}");
        assert_eq!(result["cardId"], pending.pop_front().unwrap()["cardId"]);
    }
}

#[test]
fn fifty_kills_and_dropped_replies_lose_nothing_repeat_nothing_and_keep_the_order() {
    let folder = Home::new();
    std::fs::write(folder.file("shop.toml"), "[[session]]\nproject = 'shop'").unwrap();
    let applied = || deckwire_daemon::outbox_effects(folder.path()).unwrap();
    let (mut recorded, mut pending) = (Vec::new(), VecDeque::new());
    let (mut dice, mut kills_inside_a_batch) = (fastrand::Rng::with_seed(3), 0);

    for life in 0..KILLS {
        let flags = format!("--scenario shop.toml --fault drop-outbox-reply --fault-seed {life}");
        let daemon = folder.serve(&flags);
        let started = Instant::now();
        while !pending.is_empty() {
            let answer = reply(daemon.send("POST /outbox", &push(&pending)));
            settle(&mut pending, answer);
            assert!(started.elapsed() < PATIENCE, "no push is ever answered");
        }
        for _ in 0..BATCH {
            let nonce = format!("n{}", recorded.len());
            let action = if dice.u8(..4) == 0 { "dismiss" } else { "send_prompt" };
            pending.push_back(json!({ "cardId": "session:shop", "action": action, "text": "again", "requestId": nonce }));
            recorded.push(nonce);
        }

        // The kill follows a drawn decision of the batch, wherever the daemon has got to by then.
        let kill_after = recorded.len() - dice.usize(..BATCH);
        let connection = daemon.send("POST /outbox", &push(&pending));
        while applied().len() < kill_after {
            assert!(started.elapsed() < PATIENCE, "the batch is never applied");
        }
        drop(daemon);
        settle(&mut pending, reply(connection));
        kills_inside_a_batch += usize::from(applied().len() < recorded.len());
    }

    let daemon = folder.serve("--scenario shop.toml");
    let answer = reply(daemon.send("POST /outbox", &push(&pending)));
    settle(&mut pending, answer);
    assert!(pending.is_empty());
    let nonces: Vec<String> =
        applied().into_iter().filter_map(|effect| effect.request_id).collect();
    assert_eq!(nonces, recorded);
    println!("{kills_inside_a_batch} of {KILLS} kills fell inside a batch");
}
