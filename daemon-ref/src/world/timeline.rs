//! The bounded timeline.

use std::collections::VecDeque;

use deckwire_protocol::{TimelineEntry, TimelineKind};

const CAPACITY: usize = 1000;

pub(super) fn is_tool_row(row: &TimelineEntry) -> bool {
    row.tool_event == Some(true)
}

#[derive(Default)]
pub(super) struct Timeline {
    rows: VecDeque<TimelineEntry>,
}

impl Timeline {
    pub(super) fn rows(&self) -> impl DoubleEndedIterator<Item = &TimelineEntry> {
        self.rows.iter()
    }

    pub(super) fn push(&mut self, row: TimelineEntry) {
        // A result whose request was evicted would be half a pair.
        let orphan = is_tool_row(&row)
            && row.kind == TimelineKind::ToolResolved
            && row.tool_use_id.is_some()
            && !self.rows.iter().rev().any(|earlier| same_call(earlier, &row));
        if !orphan {
            self.rows.push_back(row);
        }
        if self.rows.len() > CAPACITY {
            self.evict();
        }
    }

    /// Tool rows go first, a request with its result, so that they never displace a row that every
    /// client reads (spec §6).
    fn evict(&mut self) {
        let oldest = self.rows.iter().position(is_tool_row).unwrap_or(0);
        if let Some(evicted) = self.rows.remove(oldest).filter(is_tool_row) {
            self.rows.retain(|row| !same_call(row, &evicted));
        }
    }

    /// Replaces the newest row that `row` amends, by the rules that clients match upserts by.
    pub(super) fn upsert(&mut self, row: TimelineEntry) {
        let shared = |a: &Option<String>, b: &Option<String>| a.is_some() && a == b;
        let agree = |a: &Option<String>, b: &Option<String>| a.is_none() || b.is_none() || a == b;
        let newest = |amended: &dyn Fn(&TimelineEntry) -> bool| self.rows.iter().rposition(amended);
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
                deckwire_protocol::json::Overlay::overlay(&mut self.rows[position], &json);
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
