//! The recent timeline: appends, upserts and histories.

use std::sync::Arc;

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

/// A row as it stands. An amended one is another.
#[derive(Clone, Debug)]
pub(crate) struct Kept {
    /// No other row of this timeline has had it.
    pub(crate) serial: u64,
    /// Kept here, so that a pass over the rows reads none of them.
    pub(crate) is_tool_row: bool,
    pub(crate) entry: Arc<TimelineEntry>,
}

/// The rows that a grant lets a caller see. It is one plain loop, since a caller may read them all
/// at each event, and the WebAssembly's build inlines no chain of adapters.
pub(crate) struct Readable<'a> {
    pub(crate) rows: &'a [Kept],
    pub(crate) has_tool_rows: bool,
}

impl<'a> Iterator for Readable<'a> {
    type Item = &'a Kept;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a Kept> {
        loop {
            let [kept, rest @ ..] = self.rows else { return None };
            self.rows = rest;
            if self.has_tool_rows || !kept.is_tool_row {
                return Some(kept);
            }
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Timeline {
    rows: Vec<Kept>,
    last_serial: u64,
}

impl Timeline {
    /// Takes one row. Gives it as it now stands, and whether it amended an earlier one.
    pub(crate) fn add(&mut self, json: &str, upsert: bool) -> Option<(TimelineEntry, bool)> {
        let mut entry = read(json)?;
        let amended = upsert.then(|| self.amended_by(&entry)).flatten();
        let earlier = amended.or_else(|| upsert.then(|| self.repeated_by(&entry)).flatten());
        if let Some(at) = earlier {
            entry = Arc::unwrap_or_clone(self.rows.remove(at).entry);
            entry.overlay(json);
        }
        // A repeat comes as an upsert with a new time, so it moves to the end.
        let kept = self.keep(entry.clone());
        self.rows.insert(amended.unwrap_or(self.rows.len()), kept);
        if is_tool_row(&entry) {
            self.evict();
        } else if self.rows.len() > MAX_ROWS {
            self.rows.remove(0);
        }
        Some((entry, earlier.is_some()))
    }

    /// Replaces every row, or only those of one session. Until [`evict`](Self::evict) there may be
    /// too many, so that a query still gets rows which are older than all that stay.
    pub(crate) fn replace(&mut self, rows: &[&str], session_id: Option<&str>) {
        self.rows.retain(|kept| session_id.is_some_and(|id| !belongs_to(&kept.entry, id)));
        let newest = &rows[rows.len().saturating_sub(MAX_ROWS)..];
        for mut entry in newest.iter().filter_map(|json| read(json)) {
            if let Some(id) = session_id {
                entry.session_id.get_or_insert_with(|| bare_id(id).to_owned());
            }
            if session_id.is_none_or(|id| belongs_to(&entry, id)) {
                let kept = self.keep(entry);
                self.rows.push(kept);
            }
        }
        if session_id.is_some() {
            self.rows = sorted(std::mem::take(&mut self.rows), |kept| kept.entry.ts).collect();
        }
    }

    pub(crate) fn clear(&mut self) {
        self.rows.clear();
    }

    pub(crate) fn iter(&self) -> std::slice::Iter<'_, Kept> {
        self.rows.iter()
    }

    fn keep(&mut self, entry: TimelineEntry) -> Kept {
        self.last_serial += 1;
        Kept { serial: self.last_serial, is_tool_row: is_tool_row(&entry), entry: entry.into() }
    }

    /// Rows have no id, so this follows the Node daemon's own matching, newest row first.
    fn amended_by(&self, new: &TimelineEntry) -> Option<usize> {
        let find =
            |rule: &dyn Fn(&TimelineEntry) -> bool| self.iter().rposition(|it| rule(&it.entry));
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
        let entries = self.iter().map(|kept| &*kept.entry);
        let candidates = entries.enumerate().filter(|(_, old)| could_repeat(old, new));
        candidates.filter_map(rank).max().map(|(.., at)| at)
    }

    pub(crate) fn evict(&mut self) {
        let tool_rows = self.iter().filter(|kept| kept.is_tool_row).count();
        let mut excess = tool_rows.saturating_sub(MAX_TOOL_ROWS);
        self.rows.retain(|kept| {
            let evicted = excess > 0 && kept.is_tool_row;
            excess -= usize::from(evicted);
            !evicted
        });
        self.rows.drain(..self.rows.len().saturating_sub(MAX_ROWS));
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
