//! Batches, and the results that a daemon gives for them.

use deckwire_core::ErrorCode;
use deckwire_core::reader::{DecisionStatus, Press};
use deckwire_protocol::Decision;
use serde_json::{Value, json};

use crate::sim::{HOUR, MINUTE, Sim, TOKEN, code, gate, idle, nudge, question};

fn prompt(sim: &mut Sim, text: &str) {
    sim.press("session:s1", Press::Prompt(text.into())).unwrap();
}

fn results(listed: &[(&str, &str)]) -> String {
    let result = |(card, status): &(&str, &str)| json!({ "cardId": card, "status": status });
    json!({ "ok": true, "results": listed.iter().map(result).collect::<Vec<_>>() }).to_string()
}

fn three_dismissals() -> Sim {
    let mut sim = Sim::showing(&["a", "b", "c"].map(nudge));
    for id in ["a", "b", "c"] {
        sim.press(id, Press::Dismiss).unwrap();
    }
    sim
}

#[test]
fn identical_prompts_differ_and_a_replay_differs_only_in_age() {
    let mut sim = Sim::showing(&[idle()]);
    prompt(&mut sim, "continue");
    prompt(&mut sim, "continue");
    let first = sim.decisions();
    assert_ne!(first[0]["requestId"], first[1]["requestId"]);
    let sent = sim.body();
    sim.pass(MINUTE);
    assert_eq!(sim.body(), sent.replace(r#""ageSec":0"#, r#""ageSec":60"#));
}

#[test]
fn batches_keep_the_order_and_the_daemons_limits() {
    let mut sim = Sim::identified();
    sim.feed(json!({ "cards": [idle()] }));
    let padding = |n| if (70..90).contains(&n) { "\u{1}".repeat(4000) } else { String::new() };
    let texts: Vec<_> = (0..200).map(|n| format!("{n}{}", padding(n))).collect();
    texts.iter().for_each(|text| prompt(&mut sim, text));
    let (mut sent, mut sizes) = (Vec::new(), Vec::new());
    while !sim.outbox.is_empty() {
        assert!(sim.body().len() <= 65_536);
        assert_eq!(serde_json::from_str::<Value>(&sim.body()).unwrap()["board"], "xteink_x4");
        sizes.push(sim.decisions().len());
        sent.extend(sim.decisions().iter().map(|it| it["text"].as_str().unwrap().to_owned()));
        sim.settle("applied");
    }
    assert_eq!(sent, texts);
    assert_eq!((sizes[0], sizes.iter().max()), (64, Some(&64)));
}

#[test]
fn a_batch_is_filled_to_the_last_byte_and_no_further() {
    let ending_in = |chars: usize| {
        let mut sim = Sim::showing(&[idle()]);
        (0..15).for_each(|_| prompt(&mut sim, &"x".repeat(4096)));
        prompt(&mut sim, &"x".repeat(chars));
        sim
    };
    let room = 65_536 - ending_in(1).body().len();
    let full = ending_in(1 + room);
    assert_eq!((full.body().len(), full.decisions().len()), (65_536, 16));
    assert_eq!(ending_in(2 + room).decisions().len(), 15);
    assert_eq!(full.batch().request.max_reply_bytes, 1 << 20);
}

#[test]
fn a_waiting_decision_reads_as_what_was_asked_and_answered() {
    for (card, press, asked, answer) in [
        (gate("r1"), Press::Decide(Decision::Allow), Some("Allow Bash: make"), "allow"),
        (gate("r1"), Press::Decide(Decision::Deny), Some("Allow Bash: make"), "deny"),
        (question(json!({})), Press::Select(5), Some("Database?"), "SQLite"),
        (
            question(json!({ "controlMode": "observed", "promptId": "p7" })),
            Press::Prompt("go".into()),
            None,
            "go",
        ),
    ] {
        let mut sim = Sim::showing(&[card]);
        sim.answer(press);
        let pending = sim.outbox.remove(0).pending(&sim.settings);
        assert_eq!((pending.question.as_deref(), pending.answer.as_deref()), (asked, Some(answer)));
    }
}

#[test]
fn every_known_status_is_terminal() {
    for status in ["applied", "expired", "unknown_card", "rejected", "error"] {
        let mut sim = three_dismissals();
        let (ended, outcome) = sim.push(&results(&["a", "b", "c"].map(|id| (id, status))));
        assert_eq!((outcome, sim.outbox.len()), (Ok(()), 0));
        assert!(ended.iter().all(|result| result.status.as_str() == status));
    }
}

#[test]
fn a_decision_leaves_only_on_a_result_that_matches_by_position_and_card() {
    let applied =
        |ids: &[&str]| results(&ids.iter().map(|id| (*id, "applied")).collect::<Vec<_>>());
    for (body, left, error) in [
        (applied(&["a", "b"]), 1, ErrorCode::Unacknowledged),
        (applied(&["b", "c"]), 3, ErrorCode::Unacknowledged),
        (applied(&["a", "c", "b"]), 2, ErrorCode::Unacknowledged),
        (applied(&["b", "a", "c"]), 3, ErrorCode::Unacknowledged),
        (applied(&["a", "b", "c", "c"]), 3, ErrorCode::Unacknowledged),
        (applied(&[]), 3, ErrorCode::Unacknowledged),
        (
            results(&[("a", "applied"), ("b", "queued"), ("c", "applied")]),
            2,
            ErrorCode::Unacknowledged,
        ),
        (results(&[("a", "withdrawn")]), 3, ErrorCode::Unacknowledged),
        (applied(&["a", "b", "c"]).replace("[{", "[null,{"), 3, ErrorCode::Unacknowledged),
        (r#"{"ok":true}"#.into(), 3, ErrorCode::Incompatible),
        ("<html>Sign in</html>".into(), 3, ErrorCode::Incompatible),
    ] {
        let mut sim = three_dismissals();
        let (_, outcome) = sim.push(&body);
        assert_eq!((code(outcome), sim.outbox.len()), (error, left), "{body}");
    }
}

#[test]
fn a_daemons_reason_is_cleaned_and_its_doubt_is_passed_on() {
    let mut sim = three_dismissals();
    let (ended, _) = sim.push(
        &json!({ "results": [
        { "cardId": "a", "status": "error", "reason": format!("\u{1b}[31mbad {TOKEN}") },
        { "cardId": "b", "status": "error", "reason": "unconfirmed: killed" },
    ] })
        .to_string(),
    );
    assert_eq!(ended[0].reason.as_deref(), Some("bad [redacted]"));
    assert_eq!(
        [&ended[0].status, &ended[1].status],
        [&DecisionStatus::Error, &DecisionStatus::Unconfirmed]
    );
}

#[test]
fn an_age_stays_within_the_schema() {
    let mut sim = Sim::showing(&[nudge("a")]);
    sim.answer(Press::Choose("less".into()));
    sim.pass(90 * 24 * HOUR);
    assert_eq!(sim.decisions()[0]["ageSec"], 2_592_000);
}

#[test]
fn a_prompt_recorded_with_no_known_time_is_as_old_as_the_device_measured() {
    let mut sim = Sim::showing(&[idle()]);
    sim.reboot(48 * HOUR, 9_000);
    prompt(&mut sim, "go");
    sim.pass(MINUTE);
    sim.feed(json!({ "unchanged": true }));
    assert_eq!(sim.decisions()[0]["ageSec"], 60);
}

#[test]
fn past_ten_thousand_decisions_a_press_is_refused_and_its_card_stays() {
    let mut sim = Sim::showing(&[nudge("a"), idle()]);
    prompt(&mut sim, "go");
    sim.outbox = vec![sim.outbox[0].clone(); 9_999];
    prompt(&mut sim, "the last");
    assert_eq!(code(sim.press("a", Press::Dismiss)), ErrorCode::OutboxFull);
    assert!(sim.card().can_choose);
}
