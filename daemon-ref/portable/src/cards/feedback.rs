//! What readers answered, and how that weighs on later cards.

use std::collections::HashMap;

use deckwire_world::clock::{DAY_MS, LocalTime};
use rusqlite::{Connection, OptionalExtension, params};

use super::draft::Draft;
use crate::digest::fnv1a;

/// Limit (serving readers): Cards that can still be answered. It is about a year of them.
const MAX_REMEMBERED_CARDS: u32 = 4096;
const MAX_WEIGHT: i64 = 9;
const POINTS_PER_WEIGHT: i64 = 15;
const PREFERENCE_POINTS: i64 = 30;
/// A weight loses one step in this time, and a preference is asked for again.
const MEMORY_MS: i64 = 7 * DAY_MS;

/// The choice that every card takes without listing it. It only hides the card.
const LATER: &str = "later";

pub(super) const PREFERENCE: &str = "preference";
const WORK_TOPICS: [&str; 4] = ["attention", "progress", "resume", "usage"];

pub(super) struct Feedback {
    weights: HashMap<String, i64>,
    pub(super) preference: Option<String>,
}

impl Feedback {
    pub(super) fn load(db: &Connection, now: i64) -> rusqlite::Result<Self> {
        let mut rows = db.prepare_cached("SELECT topic, weight, at FROM feedback")?;
        let weights = rows.query_map([], |row| {
            let (weight, at): (i64, i64) = (row.get(1)?, row.get(2)?);
            let faded = ((now - at) / MEMORY_MS).clamp(0, weight.abs());
            Ok((row.get(0)?, weight - faded * weight.signum()))
        })?;
        let weights = weights.collect::<rusqlite::Result<_>>()?;
        let select = "SELECT choice FROM preference WHERE at > ?1";
        let preference = db.query_row(select, [now - MEMORY_MS], |row| row.get(0)).optional()?;
        Ok(Self { weights, preference })
    }

    /// What feedback adds to the score of a topic.
    pub(super) fn points(&self, topic: &str, now: &LocalTime) -> i64 {
        let is_preferred = match self.preference.as_deref() {
            Some("work") => WORK_TOPICS.contains(&topic),
            Some("day") => !WORK_TOPICS.contains(&topic),
            Some("surprise") => {
                fnv1a(format!("{}{topic}", now.today()).as_bytes()).is_multiple_of(3)
            }
            _ => false,
        };
        self.weight(topic) * POINTS_PER_WEIGHT + if is_preferred { PREFERENCE_POINTS } else { 0 }
    }

    fn weight(&self, topic: &str) -> i64 {
        self.weights.get(topic).copied().unwrap_or(0)
    }
}

pub(super) fn is_answered(db: &Connection, card_id: &str) -> rusqlite::Result<bool> {
    db.prepare_cached("SELECT 1 FROM cards WHERE card_id = ?1 AND answer NOTNULL")?
        .exists([card_id])
}

/// Notes the cards that a reader is about to get. A card that is known already costs no write.
pub(crate) fn remember(db: &Connection, drafts: &[Draft]) -> rusqlite::Result<()> {
    for draft in drafts {
        let ids: Vec<&str> = draft.choices.iter().map(|choice| choice.id.as_str()).collect();
        let choices = serde_json::to_string(&ids).expect("strings always serialize");
        let mut known =
            db.prepare_cached("SELECT 1 FROM cards WHERE card_id = ?1 AND choices = ?2")?;
        if !known.exists([&draft.id, &choices])? {
            let insert =
                "INSERT OR REPLACE INTO cards (card_id, topic, choices) VALUES (?1, ?2, ?3)";
            db.execute(insert, params![draft.id, draft.topic, choices])?;
            let prune = "DELETE FROM cards WHERE seq <= (SELECT max(seq) FROM cards) - ?1";
            db.execute(prune, [MAX_REMEMBERED_CARDS])?;
        }
    }
    Ok(())
}

#[derive(Debug, PartialEq)]
pub(crate) enum Answered {
    Now,
    Before,
    UnknownCard,
    UnknownChoice,
}

/// Records a choice. The caller's transaction makes it one step with the ledger's entry.
pub(crate) fn answer(
    db: &Connection,
    card_id: &str,
    choice: &str,
    now: i64,
) -> rusqlite::Result<Answered> {
    let select = "SELECT topic, answer NOTNULL, choices FROM cards WHERE card_id = ?1";
    let card = db.query_row(select, [card_id], |row| <(String, bool, String)>::try_from(row));
    let is_among = |choices: &str| {
        serde_json::from_str::<Vec<String>>(choices)
            .is_ok_and(|ids| ids.iter().any(|id| id == choice))
    };
    let topic = match card.optional()? {
        None => return Ok(Answered::UnknownCard),
        Some((.., choices)) if choice != LATER && !is_among(&choices) => {
            return Ok(Answered::UnknownChoice);
        }
        Some((_, true, _)) => return Ok(Answered::Before),
        Some((topic, ..)) => topic,
    };
    db.execute("UPDATE cards SET answer = ?2 WHERE card_id = ?1", [card_id, choice])?;

    let step = match choice {
        "useful" => 1,
        "more" => 2,
        "less" => -3,
        _ => 0,
    };
    if topic == PREFERENCE && choice != LATER {
        db.execute("INSERT OR REPLACE INTO preference VALUES (1, ?1, ?2)", params![choice, now])?;
    } else if step != 0 {
        let weight =
            (Feedback::load(db, now)?.weight(&topic) + step).clamp(-MAX_WEIGHT, MAX_WEIGHT);
        db.execute(
            "INSERT OR REPLACE INTO feedback VALUES (?1, ?2, ?3)",
            params![topic, weight, now],
        )?;
    }
    Ok(Answered::Now)
}
