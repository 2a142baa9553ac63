//! The recent timeline: appends, upserts and histories.

use deckwire_protocol::json::{FromWire, Overlay};
pub(crate) use deckwire_protocol::limits::MAX_ROW_BYTES;
use deckwire_protocol::{TimelineEntry, TimelineKind};
use foldhash::HashSet;

use crate::order::sorted;

/// Limit (live clients): Timeline rows. The oldest go.
const MAX_ROWS: usize = 500;
/// Tool rows come in bursts, and must not push every turn out.
/// Limit (live clients): Timeline rows about tools.
const MAX_TOOL_ROWS: usize = 200;
const SAME_ROW_WITHIN_MS: u64 = 1000;
const REPEAT_WITHIN_MS: u64 = 60 * 60 * 1000;

#[derive(Debug, Default)]
pub(crate) struct Timeline(Vec<TimelineEntry>);

impl Timeline {
    /// Takes one row. Gives it as it now stands, and whether it amended an earlier one.
    pub(crate) fn add(&mut self, json: &str, upsert: bool) -> Option<(TimelineEntry, bool)> {
        let mut entry = read(json)?;
        if upsert && let Some(at) = self.amended_by(&entry) {
            self.0[at].overlay(json);
            return Some((self.0[at].clone(), true));
        }
        // A repeat comes as an upsert with a new time, so it moves to the end.
        let repeated = upsert.then(|| self.repeated_by(&entry)).flatten();
        if let Some(at) = repeated {
            entry = self.0.remove(at);
            entry.overlay(json);
        }
        self.0.push(entry.clone());
        self.evict();
        Some((entry, repeated.is_some()))
    }

    /// Replaces every row, or only those of one session.
    pub(crate) fn replace(&mut self, rows: &[&str], session_id: Option<&str>) {
        let newest = &rows[rows.len().saturating_sub(MAX_ROWS)..];
        let entries = newest.iter().filter_map(|json| read(json));
        match session_id {
            None => self.0 = entries.collect(),
            Some(id) => {
                self.0.retain(|entry| !belongs_to(entry, id));
                let owned = entries.map(|mut entry| {
                    entry.session_id.get_or_insert_with(|| bare_id(id).to_owned());
                    entry
                });
                self.0.extend(owned.filter(|entry| belongs_to(entry, id)));
                self.0 = sorted(std::mem::take(&mut self.0), |entry| entry.ts).collect();
            }
        }
        self.evict();
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &TimelineEntry> {
        self.0.iter()
    }

    /// Rows have no id, so this follows the Node daemon's own matching, newest row first.
    fn amended_by(&self, new: &TimelineEntry) -> Option<usize> {
        let find = |rule: &dyn Fn(&TimelineEntry) -> bool| self.0.iter().rposition(rule);
        let ends_task = new.kind == TimelineKind::TaskEnd && new.task_id.is_some();
        find(&|old| ends_task && old.kind == new.kind && old.task_id == new.task_id)
            .or_else(|| {
                find(&|old| new.subagent_id.is_some() && old.subagent_id == new.subagent_id)
            })
            .or_else(|| {
                find(&|old| old.ts.abs_diff(new.ts) < SAME_ROW_WITHIN_MS && is_kin(old, new))
            })
    }

    /// The daemon folds a row into an earlier one in similar words, and sends only the new words.
    /// So this takes the likest of the rows that could be meant, and the newest among equals.
    fn repeated_by(&self, new: &TimelineEntry) -> Option<usize> {
        let new_words = words(&new.raw);
        let rank = |(at, old): (usize, &TimelineEntry)| {
            let old_words = words(&old.raw);
            let shared = old_words.intersection(&new_words).count();
            let is_alike = 2 * shared >= old_words.len().min(new_words.len()).max(1);
            let is_same = old.raw == new.raw;
            let is_next = old.repeat_count.unwrap_or(1).checked_add(1) == new.repeat_count;
            (is_same || is_alike).then_some((is_same, is_next, shared, at))
        };
        let candidates = self.0.iter().enumerate().filter(|(_, old)| could_repeat(old, new));
        candidates.filter_map(rank).max().map(|(.., at)| at)
    }

    fn evict(&mut self) {
        let mut excess =
            self.iter().filter(|entry| is_tool_row(entry)).count().saturating_sub(MAX_TOOL_ROWS);
        self.0.retain(|entry| {
            let evicted = excess > 0 && is_tool_row(entry);
            excess -= usize::from(evicted);
            !evicted
        });
        self.0.drain(..self.0.len().saturating_sub(MAX_ROWS));
    }
}

pub(crate) fn is_tool_row(entry: &TimelineEntry) -> bool {
    entry.tool_event == Some(true)
}

pub(crate) fn belongs_to(entry: &TimelineEntry, session_id: &str) -> bool {
    entry.session_id.as_deref().is_some_and(|id| bare_id(id) == bare_id(session_id))
}

/// A session's id as the timeline spells it: the roster's, without `observed:<agent>:`.
pub(crate) fn bare_id(id: &str) -> &str {
    id.strip_prefix("observed:").and_then(|rest| rest.split_once(':')).map_or(id, |(_, bare)| bare)
}

fn read(json: &str) -> Option<TimelineEntry> {
    let entry = (json.len() <= MAX_ROW_BYTES).then(|| TimelineEntry::from_wire(json))??;
    (!entry.kind.as_str().is_empty()).then_some(entry)
}

fn is_kin(old: &TimelineEntry, new: &TimelineEntry) -> bool {
    let conflict = |a: &Option<String>, b: &Option<String>| a.is_some() && b.is_some() && a != b;
    old.kind == new.kind
        && !conflict(&old.session_id, &new.session_id)
        && !conflict(&old.run_id, &new.run_id)
}

fn could_repeat(old: &TimelineEntry, new: &TimelineEntry) -> bool {
    new.repeat_count.unwrap_or(1) > old.repeat_count.unwrap_or(1)
        && old.ts.abs_diff(new.ts) <= REPEAT_WITHIN_MS
        && is_kin(old, new)
}

fn words(text: &str) -> HashSet<String> {
    const MAX_WORDS: usize = 64;
    let words = text.split(|c: char| c.is_whitespace() || c.is_ascii_punctuation());
    words.filter(|word| !word.is_empty()).take(MAX_WORDS).map(str::to_ascii_lowercase).collect()
}
