//! The newest of all the saved timeline rows: as many as the world keeps.

use std::collections::BTreeMap;

use deckwire_protocol::TimelineEntry;
use deckwire_protocol::json::{self, FromWire};
use deckwire_world::{MAX_TIMELINE_BYTES, MAX_TIMELINE_ROWS};
use serde_json::value::RawValue;

#[derive(Default)]
pub(super) struct Newest {
    /// By time, session and place in that session's file.
    rows: BTreeMap<(i64, usize, usize), Box<RawValue>>,
    bytes: usize,
}

impl Newest {
    pub(super) fn add(&mut self, session: usize, timeline: Vec<Box<RawValue>>) {
        for (place, row) in timeline.into_iter().enumerate() {
            self.bytes += row.get().len();
            self.rows.insert((time_of(row.get()).unwrap_or(0), session, place), row);
            while (self.rows.len() > MAX_TIMELINE_ROWS || self.bytes > MAX_TIMELINE_BYTES)
                && let Some((_, oldest)) = self.rows.pop_first()
            {
                self.bytes -= oldest.get().len();
            }
        }
    }

    /// Oldest first, each with its session and its place.
    pub(super) fn into_rows(self) -> impl Iterator<Item = (usize, usize, TimelineEntry)> {
        self.rows.into_iter().filter_map(|((_, session, place), row)| {
            Some((session, place, TimelineEntry::from_wire(row.get())?))
        })
    }
}

/// The daemon writes the time first, which spares a scan of the rest.
fn time_of(row: &str) -> Option<i64> {
    let first = row.strip_prefix(r#"{"ts":"#).and_then(|rest| rest.split_once(',')?.0.parse().ok());
    first.or_else(|| i64::from_wire(json::field(row, "ts")?))
}
