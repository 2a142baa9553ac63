//! No outcome says more than is known, and no decision is lost or silently repeated.

use std::time::Duration;

use deckwire_core::ErrorCode;
use deckwire_core::reader::{Press, Settings};
use deckwire_protocol::Decision;
use serde_json::json;

use crate::sim::{HOUR, MINUTE, code, gate, idle, merged, nudge, question};
use crate::trip::{Daemon, Mishap, Trip};

const DENY: Press = Press::Decide(Decision::Deny);

fn with_lost_reply(daemon: Daemon, press: Press) -> Trip {
    let mut trip = Trip::new(daemon);
    trip.answer(press);
    trip.daemon.mishaps.push_back(Mishap::ReplyLost);
    assert_eq!(code(trip.sync()), ErrorCode::ConnectionLost);
    trip
}

fn bump() -> Press {
    Press::Prompt("bump the version".into())
}

#[test]
fn without_a_ledger_a_lost_reply_ends_unconfirmed_and_nothing_is_sent_again() {
    for (card, press) in
        [(idle(), bump()), (gate("r1"), DENY), (question(json!({})), Press::Select(2))]
    {
        let mut trip = with_lost_reply(Daemon::old(&[card]), press);
        assert_eq!((trip.ends(), trip.daemon.taken.len()), (vec!["unconfirmed".into()], 1));
        assert_eq!(trip.state().cards.len(), 1, "what is still open can be answered again");
    }
}

#[test]
fn with_a_ledger_or_no_harm_it_is_sent_again_and_the_result_says_so() {
    for (daemon, press, is_probed) in [
        (Daemon::node(&[idle()]), bump(), true),
        (Daemon::reference(&[idle()]), bump(), false),
        (Daemon::old(&[nudge("a")]), Press::Choose("less".into()), false),
    ] {
        let mut trip = with_lost_reply(daemon, press);
        assert_eq!(trip.ends(), ["applied"]);
        assert_eq!(trip.asked.contains(&"probe".into()), is_probed);
        assert!(trip.reason().contains("sent 2 times, so a repeat is possible"));
    }
}

#[test]
fn only_the_reference_daemons_ledger_is_trusted_across_a_restart() {
    for (daemon, end) in
        [(Daemon::node(&[idle()]), "unconfirmed"), (Daemon::reference(&[idle()]), "applied")]
    {
        let mut trip = with_lost_reply(daemon, bump());
        trip.daemon.set("pid", 7);
        assert_eq!(trip.ends(), [end]);
    }
}

#[test]
fn what_may_have_been_delivered_is_never_called_expired() {
    let mut trip = with_lost_reply(Daemon::node(&[gate("r1")]), DENY);
    trip.daemon.cards = vec![idle()];
    assert_eq!(trip.ends(), ["unconfirmed"]);

    let mut trip = with_lost_reply(Daemon::node(&[gate("r1")]), DENY);
    trip.daemon.result = "expired";
    assert_eq!(trip.ends(), ["unconfirmed"]);

    for (mishap, end) in [
        (Mishap::ReplyLost, "unconfirmed"),
        (Mishap::Status(502), "unconfirmed"),
        (Mishap::Unsent, "expired"),
        (Mishap::Status(401), "expired"),
    ] {
        let mut trip = Trip::new(Daemon::node(&[gate("r1")]));
        trip.answer(DENY);
        trip.daemon.mishaps.extend([mishap; 3]);
        trip.sync().unwrap_err();
        trip.pass(10 * MINUTE);
        assert_eq!(trip.ends(), [end]);
    }
}

#[test]
fn a_reader_that_dies_at_any_step_delivers_once() {
    for daemon in [Daemon::old, Daemon::node, Daemon::reference] {
        for requests in 1..5 {
            let mut trip = Trip::new(daemon(&[idle()]));
            trip.answer(bump());
            assert!(trip.sync_for(requests).is_none());
            let end =
                if requests == 3 && !trip.daemon.has_ledger { "unconfirmed" } else { "applied" };
            assert_eq!((trip.ends(), trip.daemon.taken.len()), (vec![end.into()], 1));
        }
    }
}

#[test]
fn an_option_that_agentdeck_types_is_not_called_applied_and_its_card_rests() {
    let card =
        question(json!({ "controlMode": "observed", "agentType": "claude-code", "tty": "pts/3" }));
    for daemon in [Daemon::old, Daemon::node] {
        let mut trip = Trip::new(daemon(std::slice::from_ref(&card)));
        let ticket = trip.state().cards[0].ticket.clone().unwrap();
        let text = trip.act(|tx| tx.record(&ticket, &Press::Respond("Both".into())));
        assert_eq!(code(text), ErrorCode::WrongKind);
        trip.answer(Press::Select(2));
        assert_eq!((trip.ends(), trip.state().cards), (vec!["unconfirmed".into()], vec![]));
        trip.time += 5_000;
        trip.sync().unwrap();
        assert!(trip.state().cards[0].can_select, "its keys were never typed");
    }
}

#[test]
fn an_option_in_a_group_is_not_called_applied_on_agentdeck() {
    for (count, end) in [(1, "applied"), (2, "unconfirmed")] {
        let card = question(json!({ "askGroupIndex": 0, "askGroupCount": count }));
        let mut trip = Trip::new(Daemon::node(&[card]));
        trip.answer(Press::Select(2));
        assert_eq!(trip.ends(), [end]);
    }
}

#[test]
fn a_card_has_no_button_that_agentdecks_outbox_would_lose() {
    for changes in [
        json!({ "agentType": "claude-code" }),
        json!({ "agentType": "claude-code", "tty": "?" }),
        json!({ "agentType": "opencode", "tty": "pts/3" }),
        json!({ "agentType": "opencode", "requestId": "ocperm:s1:1" }),
    ] {
        let reason = |more| {
            let card = question(merged(
                merged(json!({ "controlMode": "observed" }), more),
                changes.clone(),
            ));
            Trip::new(Daemon::node(&[card])).state().cards.remove(0).reason
        };
        assert_eq!(
            reason(json!({})),
            Some(deckwire_core::reader::CardBlock::TerminalOnly),
            "{changes}"
        );
        assert_eq!(reason(json!({ "promptId": "p7" })), None, "{changes}");
    }
}

#[test]
fn a_second_deny_on_one_gate_is_a_new_decision() {
    let mut trip = Trip::new(Daemon::node(&[gate("r1")]));
    for result in ["error", "applied"] {
        trip.daemon.result = result;
        trip.answer(DENY);
        trip.sync().unwrap();
    }
    assert_eq!(trip.daemon.took(), ["permission_decision"; 2]);
}

#[test]
fn a_decision_that_is_always_refused_ends_with_the_reason_and_the_rest_pass() {
    for daemon in [Daemon::old, Daemon::node] {
        for (status, end) in [(400, "rejected"), (413, "rejected"), (500, "unconfirmed")] {
            let mut trip = Trip::new(daemon(&[nudge("a"), idle()]));
            trip.daemon.refuses = Some(("poison", status));
            trip.prompt("session:s1", "poison");
            trip.answer(Press::Dismiss);
            for _ in 0..2 {
                let error = trip.sync().unwrap_err();
                assert!(
                    error.message().contains(&format!("refused the push ({status} No")),
                    "{error}"
                );
            }
            assert_eq!(
                (trip.ends(), trip.daemon.took()),
                (vec![end.into(), "applied".into()], vec!["dismiss"])
            );
            let reason = trip.store.ended().remove(0).reason.unwrap();
            assert!(reason.contains(&format!("({status} No; Never.)")), "{reason}");
        }
    }
}

#[test]
fn many_refused_decisions_hold_up_the_rest_no_longer_than_one() {
    let mut trip = Trip::new(Daemon::reference(&[nudge("a"), idle()]));
    trip.daemon.refuses = Some(("poison", 500));
    (0..20).for_each(|_| trip.prompt("session:s1", "poison"));
    trip.answer(Press::Dismiss);
    (0..3).for_each(|_| drop(trip.sync()));
    assert_eq!(trip.daemon.took(), ["dismiss"]);
}

#[test]
fn a_daemon_that_fails_for_a_while_costs_no_decision_and_no_order() {
    for (daemon, failed_syncs) in [(Daemon::old(&[idle()]), 1), (Daemon::reference(&[idle()]), 9)] {
        let mut trip = Trip::new(daemon);
        ["a", "b"].iter().for_each(|text| trip.prompt("session:s1", text));
        trip.daemon.refuses = Some(("", 500));
        (0..failed_syncs).for_each(|_| assert_eq!(code(trip.sync()), ErrorCode::DaemonFailed));
        trip.daemon.refuses = None;
        assert_eq!((trip.ends(), trip.daemon.took()), (vec!["applied".into(); 2], vec!["a", "b"]));
    }
}

#[test]
fn a_restored_store_does_not_say_that_it_never_sent_what_its_original_did() {
    let restored = |daemon: fn(&[serde_json::Value]) -> Daemon| {
        let mut trip = Trip::new(daemon(&[idle()]));
        trip.answer(bump());
        let backup = trip.store.backup();
        trip.sync().unwrap();
        trip.store = backup;
        assert_eq!(trip.state().outbox[0].attempts, 1);
        trip
    };
    assert_eq!(
        restored(Daemon::node).act(|tx| tx.withdraw(1)).unwrap().status.as_str(),
        "unconfirmed"
    );
    let mut trip = restored(Daemon::node);
    trip.pass(HOUR);
    assert_eq!(trip.ends(), ["unconfirmed"]);
    for (mut trip, end) in
        [(restored(Daemon::old), "unconfirmed"), (restored(Daemon::node), "applied")]
    {
        trip.prompt("session:s1", "new");
        assert_eq!(trip.ends(), [end, "applied"]);
        assert_eq!(
            (trip.last().reason, trip.daemon.took()),
            (None, vec!["bump the version", "new"])
        );
    }
}

#[test]
fn a_live_decision_ends_with_its_card() {
    for (ms, end) in [(10 * MINUTE - 1, "applied"), (10 * MINUTE, "expired")] {
        let mut trip = Trip::new(Daemon::node(&[question(json!({}))]));
        trip.answer(Press::Select(2));
        trip.pass(ms);
        assert_eq!(
            (trip.ends(), trip.last().answer.unwrap()),
            (vec![end.into()], "Postgres".into())
        );
    }
}

#[test]
fn a_prompt_lasts_an_hour_unless_set() {
    let lasting = |lifetime| Settings::new(None, None, false, lifetime).unwrap();
    let [short, long] = [5, 600].map(|minutes| Some(Duration::from_secs(minutes * 60)));
    for (recording, sending, lasts) in [
        (None, None, HOUR),
        (long, None, 10 * HOUR),
        (None, short, 5 * MINUTE),
        (short, long, 5 * MINUTE),
    ] {
        for (ms, end) in [(lasts - 1, "applied"), (lasts, "expired")] {
            let mut trip = Trip::with(lasting(recording), Daemon::node(&[idle()]));
            trip.answer(bump());
            trip.settings = lasting(sending);
            trip.pass(ms);
            assert_eq!(trip.ends(), [end]);
        }
    }
}
