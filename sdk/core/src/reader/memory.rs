//! What a reader remembers between syncs, and what a pull does to it.

use deckwire_protocol::json::{self, FromWire};
use deckwire_protocol::limits::MAX_MESSAGE_BYTES;
use deckwire_protocol::portable::{CardFeed, Glance, WeatherCue, WeatherSource};
use deckwire_protocol::{Capability, open_enum};
use serde::{Deserialize, Serialize};

use super::clock::{Anchor, whole_seconds};
use super::cues::CueLog;
use super::daemon::Daemon;
use super::{
    Card, DecisionResult, Deck, Fresh, Offers, PendingDecision, Reading, Reply, Request, Route,
    Settings,
};
use crate::error::Error;

const MAX_SIG_BYTES: usize = 256;
const USUAL_PULL_SEC: u32 = 3600;
const PULL_SEC: (u32, u32) = (60, 86_400);
const FIRST_RETRY_SEC: u32 = 15;
const LONGEST_RETRY_SEC: u32 = 900;
/// Limit (portable readers): A forecast's life, if it states no `validUntil`. It counts from when a
/// daemon last served it.
const UNSTATED_VALIDITY_MS: i64 = 24 * 3_600_000;

open_enum! {
    /// What a pull did to the saved cards and Glance.
    pub enum FeedChange {
        /// A full feed replaced them.
        Changed = "changed",
        /// They are still current.
        Unchanged = "unchanged",
        /// They were kept but may be old: a daemon sends no content while firmware is staged.
        Withheld = "withheld",
    }
}

records! {
    /// Readings to send with a pull. One that is out of range is left out.
    #[derive(Default, Deserialize)]
    pub struct Telemetry {
        /// The battery's charge, from 0 to 100.
        pub battery_percent: Option<u32>,
        /// The battery's voltage, from 1 to 9999.
        pub battery_millivolts: Option<u32>,
        /// The signal's strength in dBm, from -120 to -1.
        pub rssi: Option<i64>,
    }

    /// What a sync did.
    pub struct SyncReport {
        /// The decisions that ended, in order.
        pub results: Vec<DecisionResult>,
        /// How many decisions still wait: those recorded meanwhile, and those whose session may
        /// yet return.
        pub pending: u32,
        /// What became of the saved cards and Glance.
        pub feed: FeedChange,
        /// When to sync again.
        pub next_sync_sec: u32,
        /// What can be downloaded.
        pub offers: Offers,
    }

    /// Everything that a reader shows, at one moment. It needs no daemon.
    pub struct ReaderState {
        /// The cards, without those that were answered or dismissed.
        pub cards: Vec<Card>,
        /// The saved Glance.
        pub glance: Option<Glance>,
        /// Whether the Glance's weather must be hidden or marked as stale.
        pub weather_stale: bool,
        /// Whom to credit beside the weather. Daemons leave it out for a reader with an identity.
        pub attribution: Option<WeatherSource>,
        /// The weather cues to show now.
        pub cues: Vec<WeatherCue>,
        /// The decisions that wait, oldest first.
        pub outbox: Vec<PendingDecision>,
        /// The latest 100 decisions that have ended, oldest first.
        pub results: Vec<DecisionResult>,
        /// What can be downloaded.
        pub offers: Offers,
        /// The daemon's time now, in epoch milliseconds, unless the device has lost track of it.
        pub now: Option<i64>,
        /// The daemon's time at the last pull.
        pub synced_at: Option<i64>,
        /// When to sync: 0 after a new decision, and a growing delay after a failed sync.
        pub next_sync_sec: u32,
        /// Damaged stores that were set aside in the folder. They may hold unsent decisions.
        pub damaged_stores: Vec<String>,
    }
}

/// The small facts that change with each pull, kept apart so that the deck need not be rewritten.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Notes {
    anchor: Option<Anchor>,
    /// The `serverTime` of the last feed that had or confirmed the deck.
    confirmed_at: i64,
    pub(super) offers: Offers,
    pub(super) cues: CueLog,
    pub(super) rest: Option<Rest>,
    failures: u32,
    /// The daemon that the cards came from, and that the decisions are for.
    pub(super) owner: Option<Daemon>,
    /// This device's wall clock at the last feed that had or confirmed the deck.
    #[serde(default)]
    seen_ms: i64,
}

/// The pause before the next sync.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Rest {
    from: Reading,
    sec: u32,
}

/// All that a reader saves, but for its Outbox, results and frames.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// The cards and the Glance.
    pub deck: Deck,
    /// The rest.
    pub notes: Notes,
    /// Where a redirect last led.
    pub route: Option<Route>,
}

impl Memory {
    /// Whether a steady clock has run since the last pull.
    pub(super) fn has_measured_time(&self, now: &Reading) -> bool {
        self.notes.anchor.as_ref().is_some_and(|anchor| now.is_same_run(&anchor.at))
    }

    pub(super) fn time(&self, now: &Reading) -> Option<i64> {
        self.notes.anchor.as_ref()?.time(now)
    }

    /// The daemon's time, or else the last one known.
    pub(super) fn earliest_time(&self, now: &Reading) -> i64 {
        self.time(now).or(self.synced_at()).unwrap_or(now.wall_ms)
    }

    fn synced_at(&self) -> Option<i64> {
        self.notes.anchor.as_ref().map(|anchor| anchor.server_ms)
    }

    /// The request for the feed.
    pub fn pull(&self, settings: &Settings, telemetry: &Telemetry, now: &Reading) -> Request {
        let is_conditional = settings.offers(&Capability::FeedConditional)
            && !self.deck.needs_renewal(self.time(now));
        let measured = |value: Option<i64>, range: std::ops::RangeInclusive<i64>| {
            value.filter(|it| range.contains(it) && settings.offers(&Capability::DeviceTelemetry))
        };
        settings
            .request("/feed", MAX_MESSAGE_BYTES)
            .with("surface", settings.pocket_surface.then_some("pocket-reader"))
            .with("sig", self.deck.sig().filter(|_| is_conditional))
            .with("batt", measured(telemetry.battery_percent.map(i64::from), 0..=100))
            .with("mv", measured(telemetry.battery_millivolts.map(i64::from), 1..=9999))
            .with("rssi", measured(telemetry.rssi, -120..=-1))
    }

    /// Takes the reply to a pull that was sent at `asked`. Anchoring there, and not at the reply,
    /// lets a slow network make cards expire early but never late.
    pub fn handle_feed(
        &mut self,
        settings: &Settings,
        reply: &Reply,
        asked: &Reading,
        fresh: Fresh<'_>,
    ) -> Result<FeedChange, Error> {
        let body = &*reply.text().unwrap_or_default();
        let feed = CardFeed::from_wire(body)
            .filter(|feed| feed.kind == "card_feed" && feed.server_time > 0)
            .ok_or_else(|| reply.not_a_daemon())?;
        let time = feed.server_time;
        let sig = feed.deck_sig.clone().filter(|sig| (1..=MAX_SIG_BYTES).contains(&sig.len()));
        let change = if feed.unchanged != Some(true) {
            let cards = json::field(body, "cards").and_then(json::items);
            let cards = cards.ok_or_else(|| reply.not_a_daemon())?;
            let known = self.all_cues();
            self.deck.replace(&cards, json::field(body, "glance"), sig, time, fresh);
            self.notes.cues.handle_feed(&known, &self.all_cues(), time);
            FeedChange::Changed
        } else if self.deck.sig().is_some_and(|ours| sig.is_none_or(|sig| sig == ours)) {
            self.deck.confirm(time, fresh);
            FeedChange::Unchanged
        } else {
            // Its signature is of content that never came, and must not be echoed.
            FeedChange::Withheld
        };
        if change != FeedChange::Withheld {
            (self.notes.confirmed_at, self.notes.seen_ms) = (time, asked.wall_ms);
        }
        let sec = Some(feed.next_pull_sec).filter(|sec| *sec > 0).unwrap_or(USUAL_PULL_SEC);
        self.notes.rest =
            Some(Rest { from: asked.clone(), sec: sec.clamp(PULL_SEC.0, PULL_SEC.1) });
        self.notes.anchor = Some(Anchor { server_ms: time, at: asked.clone() });
        self.notes.offers = Offers::of(&feed).usable(settings);
        Ok(change)
    }

    /// Ends a sync that worked. Of the `pending` decisions, `held` cannot be sent yet.
    pub fn finish_sync(
        &mut self,
        results: Vec<DecisionResult>,
        pending: u32,
        held: u32,
        feed: FeedChange,
    ) -> SyncReport {
        if held == 0 {
            self.notes.failures = 0;
        } else if let (retry_sec, Some(rest)) = (self.next_retry_sec(), &mut self.notes.rest) {
            rest.sec = rest.sec.min(retry_sec);
        }
        self.notes.rest.take_if(|_| pending > held);
        let next_sync_sec = self.notes.rest.as_ref().map_or(0, |rest| rest.sec);
        SyncReport { results, pending, feed, next_sync_sec, offers: self.notes.offers.clone() }
    }

    /// Ends a sync that failed.
    pub fn fail_sync(&mut self, now: &Reading) {
        self.notes.rest = Some(Rest { from: now.clone(), sec: self.next_retry_sec() });
    }

    fn next_retry_sec(&mut self) -> u32 {
        let sec = FIRST_RETRY_SEC.saturating_mul(2u32.saturating_pow(self.notes.failures));
        self.notes.failures = self.notes.failures.saturating_add(1);
        sec.min(LONGEST_RETRY_SEC)
    }

    /// What to show now, but for the Outbox, the results and the damaged stores.
    pub fn state(&self, settings: &Settings, now: &Reading) -> ReaderState {
        let time = self.time(now);
        let glance = self.deck.glance();
        let weather = glance.as_ref().and_then(|glance| glance.weather.as_ref());
        let unstated = self.notes.confirmed_at.saturating_add(UNSTATED_VALIDITY_MS);
        let rest_ms = |rest: &Rest| {
            let rested =
                Anchor { server_ms: rest.from.wall_ms, at: rest.from.clone() }.time(now)?;
            Some(i64::from(rest.sec) * 1000 - rested.saturating_sub(rest.from.wall_ms))
        };
        let daemon = self.notes.owner.as_ref().map_or("", |owner| &owner.name);
        ReaderState {
            cards: self.deck.show(settings, time, daemon, self.notes.seen_ms),
            weather_stale: weather.is_some_and(|weather| {
                time.is_none_or(|time| time > weather.valid_until.unwrap_or(unstated))
            }),
            attribution: weather.and_then(|weather| weather.source.clone()),
            glance,
            cues: self.showing_cues(settings, time),
            outbox: Vec::new(),
            results: Vec::new(),
            offers: self.notes.offers.clone().usable(settings),
            now: time,
            synced_at: self.synced_at(),
            next_sync_sec: self.notes.rest.as_ref().and_then(rest_ms).map_or(0, whole_seconds),
            damaged_stores: Vec::new(),
        }
    }
}
