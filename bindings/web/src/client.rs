//! Drives a deck: it turns JavaScript's steps into inputs, and the deck's outputs into orders.

use std::sync::Arc;
use std::time::Duration;

use deckwire_core::{Address, CallId, Deck, DeckState, Error, Now, Reply};

use crate::args::invalid;
use crate::errand::Abilities;
use crate::json::{error_json, to_json};
use crate::link::{Around, Link, Order};
use crate::locate::Wanted;
use crate::mirror::{Mirror, TimelineMirror};

/// How long after a frozen page wakes its frames may still be old ones.
const CATCHING_UP: Duration = Duration::from_secs(1);
/// While there is a ticket, the timer runs this often, so that a much longer gap is a freeze.
const HEARTBEAT: Duration = Duration::from_secs(1);
const FROZEN_AFTER: Duration = Duration::from_secs(3);
const LONGEST_ALARM: Duration = Duration::from_secs(60);

pub(crate) struct Client {
    pub(crate) deck: Deck,
    pub(crate) now: Now,
    pub(crate) can: Abilities,
    /// The calls that wait, each with JavaScript's number for it.
    pub(crate) calls: Vec<(u32, CallId)>,
    wanted: Wanted,
    links: Vec<Link>,
    orders: Vec<Order>,
    mirror: Mirror,
    timeline: TimelineMirror,
    /// The state of which JavaScript was last told.
    rung: Arc<DeckState>,
    was_closed: bool,
    /// The time that JavaScript's timer is set to.
    alarm: Option<Duration>,
    doubts_until: Duration,
}

/// One daemon's addresses. None mean the local daemon.
pub(crate) fn addresses(urls: &[&str], can: Abilities) -> Result<Vec<Address>, Error> {
    if urls.is_empty() && !can.has_files() {
        return Err(invalid(
            "A browser cannot find the local daemon. Give its `url`, with the token.",
        ));
    }
    urls.iter().map(|url| url.parse()).collect()
}

impl Client {
    pub(crate) fn new(deck: Deck, wanted: Wanted, can: Abilities, now: Now) -> Self {
        Self {
            rung: deck.state().clone(),
            deck,
            now,
            can,
            calls: Vec::new(),
            wanted,
            links: Vec::new(),
            orders: Vec::new(),
            mirror: Mirror::default(),
            timeline: TimelineMirror::default(),
            was_closed: false,
            alarm: None,
            doubts_until: Duration::ZERO,
        }
    }

    /// Comes before each step.
    pub(crate) fn wake(&mut self, now: Now) {
        if self.has_tickets() && now.mono > self.now.mono + FROZEN_AFTER {
            self.doubts_until = now.mono + CATCHING_UP;
        }
        self.now = now;
    }

    /// A page that has just woken may have frames yet to read, so it starts over before it answers.
    pub(crate) fn doubt_after_a_freeze(&mut self) {
        if self.now.mono < std::mem::take(&mut self.doubts_until) {
            self.deck.network_changed(self.now);
        }
    }

    /// `number` names a call, a subscription or a socket, or is a version of a copy. News of a
    /// socket is answered as a poll is.
    pub(crate) fn step(&mut self, name: &str, number: u32, text: &str) -> String {
        match name {
            "poll" => return self.poll(),
            "alarm" => {
                self.alarm = None;
                return self.poll();
            }
            "state" => {
                self.deck.handle_time(self.now);
                return self.mirror.advance(number, self.deck.state().clone()).unwrap_or_default();
            }
            "timeline" => {
                let parts = self.timeline.advance(number, |copy| self.deck.timeline_since(copy));
                return parts.unwrap_or_default();
            }
            "subscribe" => self.deck.subscribe(number),
            "take" => {
                return self.deck.poll_event(number).as_ref().map(to_json).unwrap_or_default();
            }
            "stop" => {
                self.deck.unsubscribe(number);
                if let Some(place) = self.calls.iter().position(|(it, _)| *it == number) {
                    self.deck.cancel(self.calls.remove(place).1);
                }
            }
            news => {
                let Self { deck, orders, links, now, .. } = self;
                if let Some(link) = links.iter_mut().find(|link| link.id.0 == number) {
                    link.handle(news, text, &mut Around { deck, orders, now: *now });
                }
                return self.poll();
            }
        }
        String::new()
    }

    fn has_tickets(&self) -> bool {
        self.deck.state().prompts.iter().any(|prompt| prompt.ticket.is_some())
    }

    /// `+` if there is news for subscribers or else `-`, and then any orders, as a JSON list.
    fn poll(&mut self) -> String {
        let now = self.now;
        let to = &mut Around { deck: &mut self.deck, orders: &mut self.orders, now };
        to.deck.handle_time(now);
        self.links.iter_mut().for_each(|link| link.advance(to));
        loop {
            for link in self.links.extract_if(.., |link| !to.deck.wants(link.id)) {
                to.orders.push(("close", link.id.0, String::new()));
            }
            let Some(dial) = to.deck.poll_dial(now) else { break };
            self.links.push(Link::start(&dial, &self.wanted, self.can, to));
        }
        while let Some((call, reply)) = self.deck.poll_reply() {
            if let Some(place) = self.calls.iter().position(|(_, it)| *it == call) {
                self.orders.push(ending(self.calls.remove(place).0, reply));
            }
        }
        let state = self.deck.state();
        let has_news = !Arc::ptr_eq(&std::mem::replace(&mut self.rung, state.clone()), state)
            || self.deck.with_events().next().is_some();
        if !std::mem::replace(&mut self.was_closed, self.deck.is_closed()) && self.was_closed {
            self.orders.insert(0, ("end", 0, String::new()));
        }
        self.set_alarm();
        let mut said = String::from(if has_news { "+" } else { "-" });
        if !self.orders.is_empty() {
            said += &to_json(&std::mem::take(&mut self.orders));
        }
        said
    }

    /// A poll that comes early does no harm, so an alarm stays unless it is too late. 0 ms is none.
    fn set_alarm(&mut self) {
        let now = self.now.mono;
        let own = [self.deck.deadline(), self.has_tickets().then_some(now + HEARTBEAT)];
        let due = self.links.iter().map(Link::deadline).chain(own).flatten().min();
        let due = due.map(|due| due.clamp(now, now + LONGEST_ALARM));
        if due.zip(self.alarm).map_or(due != self.alarm, |(due, alarm)| due < alarm) {
            self.alarm = due;
            let delay_ms = due.map_or(0, |due| (due - now).as_millis() as u32 + 1);
            self.orders.insert(0, ("alarm", delay_ms, String::new()));
        }
    }
}

fn ending(number: u32, reply: Result<Reply, Error>) -> Order {
    let json = match reply {
        // JavaScript has the state already, as patches.
        Ok(Reply::Sent | Reply::Live(_)) => "null".into(),
        Ok(Reply::Outcome(outcome)) => to_json(&outcome),
        Ok(Reply::Session(row)) => to_json(&row),
        Ok(Reply::Timeline(rows)) => to_json(&rows),
        Ok(Reply::Text(text)) => to_json(&text),
        Ok(Reply::Review(verdict)) => to_json(&verdict),
        Err(error) => return ("reject", number, error_json(&error)),
    };
    ("resolve", number, json)
}
