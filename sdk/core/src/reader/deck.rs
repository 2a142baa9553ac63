//! The saved cards and Glance, with the signature that belongs to them.
//!
//! Each card has a ticket, which it keeps for as long as feeds show it the same. A press hides the
//! card. If the daemon still shows it after the decision has ended, it returns with a new ticket.

use std::collections::HashMap;
use std::sync::OnceLock;

use deckwire_protocol::json::FromWire;
use deckwire_protocol::portable::{ActionClass, FeedCard, Glance, OutboxAction};
use deckwire_protocol::{Capability, Session};
use serde::{Deserialize, Serialize};

use super::card::{self, Card, CardBlock, Ways};
use super::{DecisionStatus, Entry, Fresh, Settings};

/// Daemons do not keep to the schema's 64.
/// Limit (portable readers): Cards that are kept of a feed.
const MAX_KEPT_CARDS: usize = 512;
/// The life of a `live` card that states none: the shortest that daemons give.
const UNSTATED_LIFE_MS: i64 = 60_000;
/// How long a daemon may go on showing a prompt that it has accepted an answer for.
const CLEARS_WITHIN_MS: i64 = 4_000;

/// The content of the last full feed.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Deck {
    sig: Option<String>,
    /// The feed's `serverTime`.
    pulled_at: i64,
    cards: Vec<Held>,
    /// The Glance's JSON.
    glance: Option<String>,
    /// Each card's place, by its id.
    #[serde(skip)]
    places: OnceLock<HashMap<String, usize>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Held {
    /// The card as the daemon sent it, so that its question can go back unit for unit.
    pub(super) json: String,
    pub(super) ticket: String,
    pub(super) hidden: Option<Hidden>,
    /// Another card claims the same id, session or gate.
    ambiguous: bool,
    #[serde(skip)]
    read: OnceLock<FeedCard>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Hidden {
    /// Its decision is in the Outbox.
    Pending,
    /// It returns if a feed of this time or later still has it.
    Until(i64),
    /// It returns only when it changes.
    ForGood,
}

impl Held {
    pub(super) fn card(&self) -> &FeedCard {
        self.read.get_or_init(|| FeedCard::from_wire(&self.json).unwrap_or_default())
    }

    fn bring_back(&mut self, fresh: Fresh<'_>) {
        self.hidden = None;
        self.ticket = fresh();
    }
}

impl Deck {
    /// Takes a full feed's cards, Glance and signature.
    pub(super) fn replace(
        &mut self,
        listed: &[&str],
        glance: Option<&str>,
        sig: Option<String>,
        server_ms: i64,
        fresh: Fresh<'_>,
    ) {
        let before = std::mem::take(self);
        let cards: Vec<_> = (listed.iter())
            .filter_map(|json| Some((*json, FeedCard::from_wire(json)?)))
            .filter(|(_, card)| !card.card_id.is_empty())
            .take(MAX_KEPT_CARDS)
            .collect();
        let mut claimed = HashMap::<_, u32>::new();
        for claim in cards.iter().flat_map(|(_, card)| claims(card)) {
            *claimed.entry(claim).or_default() += 1;
        }
        let mut places = HashMap::new();
        for (json, card) in &cards {
            if *places.entry(card.card_id.clone()).or_insert(self.cards.len()) < self.cards.len() {
                continue;
            }
            let same =
                before.find(&card.card_id).filter(|(_, old)| card::looks_the_same(old, card));
            let (ticket, hidden) = match same.map(|(at, _)| &before.cards[at]) {
                Some(old) => (old.ticket.clone(), old.hidden),
                None => (fresh(), None),
            };
            let ambiguous = claims(card).any(|claim| claimed[&claim] > 1);
            let (json, read) = ((*json).to_owned(), card.clone().into());
            self.cards.push(Held { json, ticket, hidden, ambiguous, read });
        }
        self.places = places.into();
        self.glance = glance.map(str::to_owned);
        self.sig = sig;
        self.pulled_at = server_ms;
        self.confirm(server_ms, fresh);
    }

    /// The daemon shows these very cards at `server_ms`.
    pub(super) fn confirm(&mut self, server_ms: i64, fresh: Fresh<'_>) {
        for held in &mut self.cards {
            if matches!(held.hidden, Some(Hidden::Until(until)) if until <= server_ms) {
                held.bring_back(fresh);
            }
        }
    }

    /// Follows the end of a decision on one of the cards.
    pub(super) fn settle(
        &mut self,
        entry: &Entry,
        status: &DecisionStatus,
        time: i64,
        fresh: Fresh<'_>,
    ) {
        let Some(ticket) = &entry.ticket else { return };
        let Some(held) = self.cards.iter_mut().find(|it| it.ticket == *ticket) else { return };
        match (status, &entry.action) {
            (DecisionStatus::Withdrawn, _) => held.bring_back(fresh),
            (_, OutboxAction::Dismiss) | (DecisionStatus::Applied, OutboxAction::CardChoice) => {
                held.hidden = Some(Hidden::ForGood);
            }
            // An agent may ask the same again, and no feed need fall between the two.
            (DecisionStatus::Applied, _) => {
                held.hidden = Some(Hidden::Until(time.saturating_add(CLEARS_WITHIN_MS)));
            }
            // The saved card may be an answered one, so only the daemon can bring it back.
            (DecisionStatus::Unconfirmed, _) => held.hidden = Some(Hidden::Until(i64::MIN)),
            _ => held.bring_back(fresh),
        }
    }

    /// The row that an answer is for, if every feed since has shown it the same, and answerable.
    pub(super) fn still_open(&self, entry: &Entry) -> Option<&Session> {
        let (at, card) = self.find_ticket(entry.ticket.as_ref()?)?;
        let held = &self.cards[at];
        card.session.as_ref().filter(|_| !held.ambiguous && card::prove(&held.json, card).is_ok())
    }

    pub(super) fn cards(&self) -> impl Iterator<Item = &FeedCard> {
        self.cards.iter().map(Held::card)
    }

    pub(super) fn sig(&self) -> Option<&str> {
        self.sig.as_deref()
    }

    /// Whether a `live` card has used half of its life. Only a full feed renews `expiresAt`.
    pub(super) fn needs_renewal(&self, time: Option<i64>) -> bool {
        (self.cards.iter())
            .filter(|held| held.hidden != Some(Hidden::ForGood))
            .filter_map(|held| self.deadline(held.card()))
            .any(|deadline| time.is_none_or(|time| time >= self.pulled_at.midpoint(deadline)))
    }

    pub(super) fn glance(&self) -> Option<Glance> {
        Glance::from_wire(self.glance.as_deref()?)
    }

    pub(super) fn deadline(&self, card: &FeedCard) -> Option<i64> {
        (card.action_class == ActionClass::Live)
            .then(|| card.expires_at.unwrap_or(self.pulled_at.saturating_add(UNSTATED_LIFE_MS)))
    }

    pub(super) fn held(&mut self, at: usize) -> &mut Held {
        &mut self.cards[at]
    }

    pub(super) fn find(&self, card_id: &str) -> Option<(usize, &FeedCard)> {
        let list = || self.cards().map(|card| card.card_id.clone()).zip(0..).collect();
        let at = *self.places.get_or_init(list).get(card_id)?;
        Some((at, self.cards[at].card()))
    }

    pub(super) fn find_ticket(&self, ticket: &str) -> Option<(usize, &FeedCard)> {
        let at = self.cards.iter().position(|held| held.ticket == ticket)?;
        Some((at, self.cards[at].card()))
    }

    /// How the card at `at` can be answered at the daemon's `time`.
    pub(super) fn ways(
        &self,
        at: usize,
        card: &FeedCard,
        settings: &Settings,
        time: Option<i64>,
    ) -> Result<Ways, CardBlock> {
        let ways = card::prove(&self.cards[at].json, card)?;
        match (self.deadline(card), time) {
            _ if self.cards[at].ambiguous => Err(CardBlock::Malformed),
            _ if !settings.offers(&Capability::OutboxPush) => Err(CardBlock::NotGranted),
            (Some(_), None) => Err(CardBlock::ClockUnknown),
            (Some(deadline), Some(time)) if time >= deadline => Err(CardBlock::Expired),
            _ => Ok(ways),
        }
    }

    /// The cards that are not hidden, in the daemon's order.
    pub(super) fn show(
        &self,
        settings: &Settings,
        time: Option<i64>,
        daemon: &str,
        seen_ms: i64,
    ) -> Vec<Card> {
        let show = |(at, held): (usize, &Held)| {
            let card = held.card();
            let ways = self.ways(at, card, settings, time);
            let proof = if let Ok(Ways::Session(proof)) = &ways { Some(proof) } else { None };
            Card {
                ticket: ways.is_ok().then(|| held.ticket.clone()),
                can_decide: proof.is_some_and(|proof| proof.gate.is_some()),
                can_select: proof.is_some_and(|proof| proof.question.is_some()),
                can_choose: matches!(ways, Ok(Ways::Choices)),
                can_prompt: settings.offers(&Capability::OutboxPush)
                    && self.prompt_target(card).is_ok(),
                fingerprint: ways.is_ok().then(|| card::fingerprint(daemon, card, seen_ms)),
                reason: ways.err(),
                expires_at: self.deadline(card),
                card_id: card.card_id.clone(),
                action_class: card.action_class.clone(),
                session: card.session.clone(),
                module: card.module.clone(),
            }
        };
        self.cards.iter().enumerate().filter(|(_, held)| held.hidden.is_none()).map(show).collect()
    }
}

/// The names by which an answer reaches a card. If two cards share one, it could reach either.
fn claims(card: &FeedCard) -> impl Iterator<Item = (usize, &String)> {
    let session = card.session.as_ref();
    let gate = session.and_then(|session| session.request_id.as_ref());
    let names = [Some(&card.card_id), session.map(|session| &session.id), gate];
    names.into_iter().enumerate().filter_map(|(kind, name)| Some((kind, name?)))
}
