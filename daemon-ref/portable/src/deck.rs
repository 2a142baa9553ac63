//! The cards and the Glance of one view, and their signature.

use deckwire_protocol::Session;
use deckwire_protocol::portable::{ActionClass, FeedCard, Glance, MAX_CARDS};
use deckwire_server::imitation::FeedParts;
use deckwire_world::clock::{LocalTime, MINUTE_MS};
use rusqlite::Connection;

use super::activity::Phase;
use super::cards::{self, Draft, Sources};
use super::digest::{sha256_hex, short_signature};

/// Limit (serving readers): Cards in a Pocket reader's feed, or one with headers.
const POCKET_CARDS: usize = 3;
const WRAPUP_BYTES: usize = 64;
/// Limit (serving readers): A card's life, for a gate.
const GATE_LIFE_MS: i64 = MINUTE_MS;
/// Limit (serving readers): A card's life, for a question.
const QUESTION_LIFE_MS: i64 = 10 * MINUTE_MS;

pub(super) struct Deck {
    pub(super) cards: Vec<FeedCard>,
    pub(super) glance: Option<Glance>,
    pub(super) signature: String,
    /// The module cards among `cards`.
    pub(super) drafts: Vec<Draft>,
}

impl Deck {
    pub(super) fn build(
        db: &Connection,
        view: &FeedParts,
        from: &Sources<'_>,
    ) -> rusqlite::Result<Self> {
        let mut drafts = cards::choose(db, from)?;
        drafts.extend(cards::thread(from.activity).filter(|_| view.thread));
        drafts.truncate(if view.three_cards { POCKET_CARDS } else { MAX_CARDS });

        // Waiting sessions come first, so a long roster costs only idle ones their cards.
        let room = if view.session_cards { MAX_CARDS - drafts.len() } else { 0 };
        let sessions =
            from.activity.sessions.iter().take(room).map(|row| session_card(row, from.now));
        let cards: Vec<FeedCard> = sessions.chain(drafts.iter().map(Draft::card)).collect();

        let mut glance = Glance::default();
        glance.weather = from.weather.map(|weather| super::view::project(view, weather.clone()));
        if view.usage_and_wrapup {
            glance.usage = Some(from.activity.quotas(from.now)).filter(|rows| !rows.is_empty());
            glance.wrapup = Some(from.activity.wrapup(WRAPUP_BYTES)).filter(|it| !it.is_empty());
        }
        let glance = Some(glance).filter(|glance| view.glance && *glance != Glance::default());
        let signature = sign(cards.clone(), glance.as_ref(), view);
        Ok(Self { cards, glance, signature, drafts })
    }
}

fn session_card(session: &Session, now: &LocalTime) -> FeedCard {
    let life = match (Phase::of(session), &session.request_id) {
        (Phase::Waiting, Some(_)) => Some(GATE_LIFE_MS),
        (Phase::Waiting, None) => Some(QUESTION_LIFE_MS),
        _ => None,
    };
    let mut card = FeedCard::default();
    card.card_id = format!("session:{}", session.id);
    card.action_class = if life.is_some() { ActionClass::Live } else { ActionClass::Info };
    card.expires_at = life.map(|life| now.ms + life);
    card.session = Some(session.clone());
    card
}

/// Leaves out what moves with the clock alone.
fn sign(mut cards: Vec<FeedCard>, glance: Option<&Glance>, view: &FeedParts) -> String {
    for card in &mut cards {
        card.expires_at = None;
        if let Some(session) = &mut card.session {
            session.elapsed_sec = None;
        }
    }
    let content = serde_json::to_string(&(cards, glance)).expect("cards have only string keys");
    if view.long_signature {
        sha256_hex(content.as_bytes())[..16].to_owned()
    } else {
        short_signature(&content)
    }
}
