//! The tickets that `show` last printed.
//!
//! A session's card keeps its id from one question to the next, and a timer may sync between a
//! person's `show` and their `choose`. So an id stands for the card as it was printed.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use deckwire::reader::{Card, CardBlock};
use deckwire::{Error, ErrorCode};
use deckwire_files::Draft;

const FILE: &str = "shown.json";
/// Twice a feed, which the ids come from.
const MAX_BYTES: u64 = 8 << 20;

/// By card id. A card that asked something but could not be answered has no ticket.
type Shown = BTreeMap<String, Option<String>>;

/// A read-only store can still be shown; nothing can be recorded in it either.
pub(super) fn note(store: &Path, cards: &[Card]) {
    let asking = cards.iter().filter(|card| card.reason != Some(CardBlock::Info));
    let shown: Shown = asking.map(|card| (card.card_id.clone(), card.ticket.clone())).collect();
    let file = store.join(FILE);
    let write = || Draft::beside(&file)?.fill(serde_json::to_vec(&shown)?)?.finish(&file);
    if read(store) != shown
        && let Err(error) = write()
    {
        tracing::warn!(%error, "cannot note which cards were shown; answer them by ticket");
    }
}

/// How the last `show` printed a card, if it did.
pub(super) fn noted(store: &Path, card_id: &str) -> Option<Option<String>> {
    read(store).remove(card_id)
}

/// The ticket that `named` stands for. The reader judges whether it still holds.
pub(super) fn ticket(store: &Path, cards: &[Card], named: &str) -> Result<String, Error> {
    let current = cards.iter().find(|card| card.card_id == named);
    let as_shown = noted(store, named);
    match (as_shown, current) {
        (Some(Some(ticket)), _) => Ok(ticket),
        (_, Some(Card { reason: Some(block), .. })) => Err(block.refusal()),
        (None, Some(Card { ticket: Some(ticket), .. })) => Ok(ticket.clone()),
        (Some(None), Some(_)) => {
            let message = "The card has changed since it was shown. Run `reader show` again.";
            Err(Error::new(ErrorCode::Expired, message))
        }
        _ if cards.iter().any(|card| card.ticket.as_deref() == Some(named)) => Ok(named.to_owned()),
        _ => {
            let message = "No card on show has that id or ticket: it may have changed, or been \
                           answered. Run `reader show`.";
            Err(Error::new(ErrorCode::UnknownCard, message))
        }
    }
}

fn read(store: &Path) -> Shown {
    let file = File::open(store.join(FILE)).map(|file| BufReader::new(file.take(MAX_BYTES)));
    file.ok().and_then(|file| serde_json::from_reader(file).ok()).unwrap_or_default()
}
