//! The bounded timeline.

use std::collections::VecDeque;

use deckwire_protocol::json::Overlay;
use deckwire_protocol::{TimelineEntry, TimelineKind};

use super::{World, timeline_id};

const CAPACITY: usize = 1000;

pub(super) fn is_tool_row(row: &TimelineEntry) -> bool {
    row.tool_event == Some(true)
}

/// Rows have no id on the wire. Here each has a number, which tells a row from its twin.
#[derive(Default)]
pub(super) struct Timeline {
    rows: VecDeque<(u64, TimelineEntry)>,
    last_number: u64,
}

impl Timeline {
    pub(super) fn rows(
        &self,
    ) -> impl DoubleEndedIterator<Item = &TimelineEntry> + ExactSizeIterator {
        self.rows.iter().map(|(_, row)| row)
    }

    pub(super) fn push(&mut self, row: TimelineEntry) {
        // A result whose request was evicted would be half a pair.
        let orphan = is_tool_row(&row)
            && row.kind == TimelineKind::ToolResolved
            && row.tool_use_id.is_some()
            && !self.rows().rev().any(|earlier| same_call(earlier, &row));
        if !orphan {
            self.last_number += 1;
            self.rows.push_back((self.last_number, row));
        }
        if self.rows.len() > CAPACITY {
            self.evict();
        }
    }

    /// Tool rows go first, a request with its result, so that they never displace a row that every
    /// client reads (spec §6).
    fn evict(&mut self) {
        let oldest = self.rows().position(is_tool_row).unwrap_or(0);
        if let Some((_, evicted)) = self.rows.remove(oldest).filter(|(_, row)| is_tool_row(row)) {
            self.rows.retain(|(_, row)| !same_call(row, &evicted));
        }
    }

    /// Amends the newest row that matches, by the rules that clients match upserts by.
    pub(super) fn upsert(&mut self, row: TimelineEntry) {
        let shared = |a: &Option<String>, b: &Option<String>| a.is_some() && a == b;
        let agree = |a: &Option<String>, b: &Option<String>| a.is_none() || b.is_none() || a == b;
        let newest = |amended: &dyn Fn(&TimelineEntry) -> bool| self.rows().rposition(amended);
        let ends_task = |row: &TimelineEntry| row.kind == TimelineKind::TaskEnd;
        let found =
            newest(&|old| ends_task(old) && ends_task(&row) && shared(&old.task_id, &row.task_id))
                .or_else(|| newest(&|old| shared(&old.subagent_id, &row.subagent_id)))
                .or_else(|| {
                    newest(&|old| {
                        old.kind == row.kind
                            && old.ts.abs_diff(row.ts) < 1000
                            && agree(&old.session_id, &row.session_id)
                            && agree(&old.run_id, &row.run_id)
                    })
                });
        match found {
            Some(position) => {
                let json = serde_json::to_string(&row).expect("rows have only string keys");
                self.rows[position].1.overlay(&json);
            }
            None => self.push(row),
        }
    }
}

fn same_call(a: &TimelineEntry, b: &TimelineEntry) -> bool {
    is_tool_row(a)
        && a.tool_use_id.is_some()
        && a.tool_use_id == b.tool_use_id
        && a.session_id == b.session_id
}

impl World {
    /// Visits every row but tool rows, with its number. `visit` must not call the world.
    pub(crate) fn each_turn_row(&self, mut visit: impl FnMut(u64, &TimelineEntry)) {
        self.read(|state| {
            let rows = state.timeline.rows.iter().filter(|(_, row)| !is_tool_row(row));
            rows.for_each(|(number, row)| visit(*number, row));
        });
    }

    /// Adds a saved row before any client connects, and gives its number.
    pub(crate) fn restore_row(&self, row: TimelineEntry) -> u64 {
        self.read(|state| {
            state.timeline.push(row);
            state.timeline.last_number
        })
    }

    pub(crate) fn forget_rows(&self, session_id: &str) {
        let id = Some(timeline_id(session_id));
        self.read(|state| {
            state.timeline.rows.retain(|(_, row)| row.session_id.as_deref() != id);
            state.broadcast.outdate_histories();
        });
    }
}
