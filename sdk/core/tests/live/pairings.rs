//! Which daemon gets a saved token.

use deckwire_core::trust::proof::{Challenge, Proof, verifier};
use deckwire_core::{Address, Pairing};
use serde_json::{Value, json};

use crate::sim::with;

const HOME: &str = "192.0.2.1:9120?token=s3cret";
const MOVED: &str = "192.0.2.2:9121?token=s3cret";
const PIN: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

fn challenge() -> Challenge {
    Challenge::new([0x11; 16])
}

fn health(more: Value) -> String {
    with(json!({ "status": "ok", "mode": "daemon" }), more).to_string()
}

fn proof(token: &str, challenge: &str, at: &str) -> Proof {
    let (at, pin) = (at.to_owned(), Some(PIN.to_owned()));
    let proof = Proof { at, pin, takes_clear_text: false, mac: String::new() };
    Proof { mac: proof.due_mac(&verifier(token), challenge), ..proof }
}

fn reference(id: &str, token: &str) -> String {
    health(json!({ "daemonId": id, "proof": proof(token, &"1".repeat(32), "192.0.2.1:9120") }))
}

/// `None` if it is taken for another daemon, and otherwise whether it gets the token.
fn gets_token(pairing: &Pairing, at: &str, reply: &str) -> Option<bool> {
    let found = pairing.recognise(&at.parse().unwrap(), &challenge(), reply, true)?;
    Some(found.address.is_ok_and(|address| address.token().is_some()))
}

#[test]
fn a_reference_daemon_gets_the_token_wherever_it_proves_that_it_has_it_already() {
    let home: Address = HOME.parse().unwrap();
    let unmet = Pairing::new("studio", &home).unwrap();
    assert_eq!(gets_token(&unmet, HOME, &reference("other", "another")), None);
    let met = unmet.recognise(&home, &challenge(), &reference("own", "s3cret"), true).unwrap();
    let pinned = met.address.unwrap().pairing_url();
    assert_eq!(pinned, format!("wss://192.0.2.1:9120?pin={PIN}&token=s3cret"));
    let old_proof = proof("s3cret", &"f".repeat(32), "192.0.2.1:9120");
    let replayed = health(json!({ "daemonId": "own", "proof": old_proof }));
    for (at, reply, expected) in [
        (MOVED, reference("own", "s3cret"), Some(true)),
        (HOME, reference("other", "another"), None),
        (HOME, health(json!({})), None),
        (HOME, "<html>".into(), None),
        (&pinned, reference("own", "rotated"), Some(false)),
        (&pinned, replayed.clone(), Some(false)),
        (MOVED, replayed, None),
    ] {
        assert_eq!(gets_token(&met.pairing, at, &reply), expected, "{at} {reply}");
    }
}

#[test]
fn a_proof_that_was_passed_on_or_altered_never_lets_a_token_travel_in_clear() {
    let true_one = json!(proof("s3cret", &"1".repeat(32), "127.0.0.1:9121"));
    let route = |dialled: &str, change: Value, can_pin| {
        let reply = health(json!({ "proof": with(true_one.clone(), change) }));
        let dialled = format!("{dialled}?token=s3cret").parse().unwrap();
        let as_owner = challenge().for_owner(&reply, &dialled, "s3cret\n").is_some();
        (challenge().judge(&reply, &dialled, can_pin).ok().map(|it| it.to_string()), as_owner)
    };
    let direct = (Some("ws://127.0.0.1:9121".to_owned()), true);
    assert_eq!(route("127.0.0.1:9121", json!({}), false), direct);
    assert_eq!(route("localhost:9121", json!({}), true), direct);
    for relay in ["127.0.0.1:9120", "[::1]:9121", "192.0.2.1:9121"] {
        assert_eq!(
            route(relay, json!({}), true),
            (Some(format!("wss://{relay}?pin={PIN}")), false)
        );
        assert_eq!(route(relay, json!({}), false), (None, false));
        for change in [
            json!({ "at": relay }),
            json!({ "pin": "f".repeat(64) }),
            json!({ "takesClearText": true }),
        ] {
            assert_eq!(route(relay, change, true), (None, false));
        }
    }
}

#[test]
fn a_daemon_that_proves_nothing_gets_the_token_only_where_it_was_saved() {
    let pairing = Pairing::new("mac", &HOME.parse().unwrap()).unwrap();
    for (at, more, expected) in [
        (HOME, json!({ "authRequired": true }), Some(true)),
        (MOVED, json!({ "authRequired": true }), None),
        (MOVED, json!({ "pairingToken": "s3cret" }), Some(true)),
        (HOME, json!({ "pairingToken": "another" }), None),
        (HOME, json!({ "mode": "bridge" }), None),
    ] {
        assert_eq!(gets_token(&pairing, at, &health(more.clone())), expected, "{at} {more}");
    }
    assert_eq!(pairing.other_ports().len(), 19);
    assert!(Pairing::new("test", &Address::loopback(41000)).unwrap().other_ports().is_empty());
}
