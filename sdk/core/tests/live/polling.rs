//! A sign that polls AgentDeck.

use std::time::Duration;

use deckwire_core::http::{Failure, Reply, Request};
use deckwire_core::{
    Action, Address, AddressBook, Config, ConnectionId, Daemons, Deck, Error, ErrorCode, Input,
    LinkState, Mode, Now, Output, PromptBlock, Source, Status,
};
use deckwire_protocol::Profile;
use serde_json::{Value, json};

use crate::sim::{config, gate, secs};

const DEVICE: &str = "wss://here:9443?token=addev1.a.b";

struct Driver {
    deck: Deck,
    now: Now,
    address: Address,
    connection: ConnectionId,
}

impl Driver {
    fn new(profile: Profile, url: &str) -> Self {
        let (address, mut book): (Address, _) = (url.parse().unwrap(), AddressBook::default());
        book.set_addresses(vec![address.clone()]).unwrap();
        let deck = Deck::new(&Config { polls: true, ..config(profile) }, Daemons::One(book));
        let now = Now { mono: Duration::ZERO, wall_ms: 1_790_000_000_000 };
        Self { deck: deck.unwrap(), now, address, connection: ConnectionId(0) }
    }

    /// A sign that has read a feed with a gate, and has been refused the display's state.
    fn on_node() -> Self {
        let mut sign = Self::new(Profile::DisplayOnly, "here?token=t0k");
        assert_eq!(sign.dial(200, &node()), Some(Source::Feed));
        assert_eq!(sign.answer(200, &feed("0000000a")).query, []);
        assert_eq!(sign.answer(404, &json!({})).route, "/display-state");
        sign
    }

    fn wait(&mut self) {
        let time = self.deck.deadline().unwrap().saturating_sub(self.now.mono);
        self.now.mono += time;
        self.now.wall_ms += time.as_millis() as i64;
        self.deck.handle_time(self.now);
    }

    fn reply(&self, status: u16, body: &Value) -> Reply {
        let body = body.as_str().map_or_else(|| body.to_string(), String::from).into_bytes();
        Reply { from: self.address.clone(), status, headers: Vec::new(), body }
    }

    /// Dials a daemon with this `/health`. Gives what is polled, or `None` for a socket.
    fn dial(&mut self, status: u16, health: &Value) -> Option<Source> {
        self.wait();
        let dial = self.deck.poll_dial(self.now).unwrap();
        let probed = dial.probe(&self.address).map(|_| Ok(self.reply(status, health)));
        let source = dial.source_at(&self.address, probed).unwrap();
        let opened = Input::Opened(&self.address);
        let input = source.map_or(opened, |source| Input::Polls(&self.address, source));
        self.connection = dial.connection;
        self.deck.handle(self.now, dial.connection, input);
        source
    }

    fn end_request(&mut self, result: Result<Reply, Failure>) -> Request {
        while !self.deck.has_output(self.connection) {
            self.wait();
        }
        let output = self.deck.poll_output(self.now, self.connection);
        let Some(Output::Request(number, request)) = output else { panic!("{output:?}") };
        assert_eq!(self.deck.poll_output(self.now, self.connection), None);
        self.deck.handle(self.now, self.connection, Input::Replied(number, result));
        request
    }

    fn answer(&mut self, status: u16, body: &Value) -> Request {
        self.end_request(Ok(self.reply(status, body)))
    }
}

fn node() -> Value {
    json!({ "status": "ok", "mode": "daemon" })
}

fn feed(signature: &str) -> Value {
    let usage = json!([
        { "provider": "claude", "label": "Claude", "primaryPercent": 41, "stale": false },
        { "provider": "codex", "label": "Codex", "secondaryPercent": 7, "stale": true },
    ]);
    let cards = json!([{ "module": {} }, { "session": gate("s1", "r1") }]);
    json!({ "type": "card_feed", "deckSig": signature, "cards": cards, "glance": { "usage": usage } })
}

fn unchanged(signature: &str) -> Value {
    json!({ "type": "card_feed", "deckSig": signature, "unchanged": true, "cards": [] })
}

#[test]
fn a_feed_gives_rows_and_quotas_and_is_asked_for_gently() {
    let mut sign = Driver::on_node();
    let state = sign.deck.state().clone();
    assert_eq!((&state.mode, &state.status), (&Some(Mode::Polled), &Status::Approval));
    assert_eq!((&state.reason, &state.display, state.prompts[0].ticket), (&None, &None, None));
    let gauges = state.gauges.iter().map(|it| (it.provider.as_str(), &*it.label, it.stale));
    assert_eq!(Vec::from_iter(gauges), [("claude", "5h", false), ("codex", "7d", true)]);

    for turn in 1..=9 {
        let request = sign.answer(200, &unchanged("0000000a"));
        assert_eq!(request.query, [("sig", "0000000a".into())]);
        assert_eq!(sign.now.mono, secs(3.0) * turn);
        assert!(std::sync::Arc::ptr_eq(&state, sign.deck.state()));
    }
    sign.answer(200, &json!({ "type": "card_feed", "deckSig": "0000000b", "cards": [] }));
    sign.answer(200, &json!({ "type": "display_state", "displayOn": false }));
    let state = sign.deck.state();
    assert_eq!((state.sessions.len(), &state.usage, state.display.is_some()), (0, &None, true));
}

#[test]
fn unchanged_vouches_only_for_the_feed_that_was_read() {
    let mut sign = Driver::on_node();
    while sign.now.mono < secs(20.0) {
        assert_eq!(sign.answer(200, &unchanged("0000000b")).query[0].1, "0000000a");
    }
    assert_eq!((&sign.deck.state().link, sign.deck.state().sessions.len()), (&LinkState::Stale, 1));
}

#[test]
fn a_bad_poll_leaves_the_last_state_and_never_leads_to_a_socket() {
    let mut sign = Driver::on_node();
    let failed = |code, may_have_arrived| {
        Err(Failure { error: Error::new(code, "Its reason."), may_have_arrived })
    };
    for (result, link, reason) in [
        (Ok(sign.reply(200, &json!("<html>"))), LinkState::Stale, "/feed cannot be read"),
        (Ok(sign.reply(200, &json!({ "type": "card_feed" }))), LinkState::Stale, "cannot be read"),
        (Ok(sign.reply(200, &feed(&"5".repeat(16)))), LinkState::Stale, "cannot be read"),
        (Ok(sign.reply(503, &json!(""))), LinkState::Stale, "HTTP 503"),
        (failed(ErrorCode::Incompatible, true), LinkState::Stale, "Its reason."),
        (failed(ErrorCode::OtherDaemon, false), LinkState::Stale, "Its reason."),
        (failed(ErrorCode::Unreachable, false), LinkState::Offline, "Its reason."),
    ] {
        sign.end_request(result);
        let state = sign.deck.state();
        assert_eq!((&state.link, state.sessions.len()), (&link, 1));
        assert!(state.reason.as_ref().unwrap().contains(reason) && state.gauges[0].stale);
        assert_eq!(sign.dial(200, &json!("<html>")), Some(Source::Feed));
    }
    sign.answer(200, &feed("0000000a"));
    assert_eq!((&sign.deck.state().link, &sign.deck.state().reason), (&LinkState::Live, &None));
}

#[test]
fn the_daemon_that_takes_over_the_port_is_watched_in_its_own_way() {
    let mut sign = Driver::on_node();
    sign.answer(503, &json!(""));
    sign.dial(200, &json!({ "status": "ok", "mode": "daemon", "isSwift": true }));
    assert_eq!(sign.answer(200, &json!({ "sessions": [] })).route, "/status");
    assert_eq!((&sign.deck.state().link, &sign.deck.state().usage), (&LinkState::Live, &None));
    sign.answer(200, &json!({ "usage": { "fiveHourPercent": 1.5 } }));
    assert_eq!(sign.deck.state().gauges[0].percent, 1.5);

    sign.answer(200, &json!({ "status": "ok" }));
    let ours = json!({ "status": "ok", "mode": "daemon", "daemonId": "d1" });
    assert_eq!(sign.dial(200, &ours), None);
}

#[test]
fn a_proxys_502_leads_to_a_socket_unless_the_daemon_was_polled_before() {
    let mut fresh = Driver::new(Profile::DisplayOnly, "here");
    assert_eq!(fresh.dial(502, &json!("Bad Gateway")), None);
    let mut sign = Driver::on_node();
    sign.answer(502, &json!("Bad Gateway"));
    assert_eq!(sign.dial(502, &json!("Bad Gateway")), Some(Source::Feed));
}

#[test]
fn a_missing_route_is_looked_for_again_after_each_socket() {
    let mut sign = Driver::new(Profile::DisplayOnly, "here");
    for _ in 0..2 {
        assert_eq!(sign.dial(200, &node()), Some(Source::Feed));
        sign.answer(404, &json!(""));
        assert_eq!(sign.dial(200, &node()), None);
        let ended = Input::Ended(deckwire_core::Disconnect::broken());
        sign.deck.handle(sign.now, sign.connection, ended);
    }
}

#[test]
fn a_device_token_controls_nothing_whatever_the_snapshot_grants() {
    let profile = Profile::CompanionControl;
    let mut deck = Driver::new(profile.clone(), DEVICE);
    assert_eq!(deck.dial(0, &Value::Null), Some(Source::Snapshot));
    let events = json!([
        { "type": "surface_welcome", "capabilities": profile.capabilities() },
        { "type": "sessions_list", "sessions": [gate("s1", "r1")] },
    ]);
    deck.answer(200, &json!({ "version": 1, "events": events }));
    let state = deck.deck.state().clone();
    assert!(state.reason.as_ref().unwrap().contains("read-only"));
    assert_eq!(state.prompts[0].reason, Some(PromptBlock::ReadOnly));
    let refusal = deck.deck.call(deck.now, Action::Interrupt("s1")).unwrap_err();
    assert_eq!(refusal.code(), &ErrorCode::ReadOnly);

    let refresh = deck.deck.call(deck.now, Action::RefreshUsage).unwrap();
    assert_eq!(deck.deck.poll_output(deck.now, deck.connection), None);
    assert!(matches!(deck.deck.poll_reply(), Some((call, Ok(_))) if call == refresh));
}

#[test]
fn a_flaw_in_a_device_file_is_named_and_its_token_is_not() {
    let (pin, token) = ("0a".repeat(32), format!("addev1.{}.{}", "1".repeat(32), "2".repeat(64)));
    let file = json!({
        "version": 1, "host": "fe80::1", "port": 9443, "token": token, "ca_der": "A".repeat(4000),
        "trust": { "version": 1, "sha256": pin },
    });
    let address: Address = format!("\u{feff}{file:#}\r\n").parse().unwrap();
    assert_eq!(address.to_string(), format!("wss://[fe80::1]:9443?pin={pin}"));
    assert_eq!(address.token(), Some(&*token));
    for (name, value) in [
        ("version", json!(2)),
        ("host", json!("here/there")),
        ("port", json!(65536)),
        ("token", json!("t0k")),
        ("trust", json!({ "sha256": "0a" })),
    ] {
        let mut flawed = file.clone();
        flawed[name] = value;
        let message = flawed.to_string().parse::<Address>().unwrap_err().to_string();
        assert!(message.contains(name) && !message.contains("addev1"), "{message}");
    }
}
