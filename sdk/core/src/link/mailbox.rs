//! Ordered events, and the bounded queue that holds them for a reader.

use std::collections::VecDeque;

use deckwire_protocol::{ReviewResult, ReviewStatus, TimelineEntry};
use serde::Serialize;

use crate::roster::state::Prompt;

/// Limit (live clients): Events that wait for one subscriber. The oldest are dropped and counted.
const MAX_EVENTS: usize = 256;

/// Something that happened once. Everything else is in the state.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "uniffi", derive(uniffi::Enum))]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[non_exhaustive]
// Nearly every event is a timeline row, so boxing it would save nothing.
#[allow(clippy::large_enum_variant)]
pub enum DeckEvent {
    /// A timeline row was added or amended.
    #[non_exhaustive]
    TimelineRow {
        /// The row as it now stands.
        entry: TimelineEntry,
        /// Whether it replaces a row that came earlier.
        amended: bool,
    },
    /// A history replaced the timeline. Read the timeline again.
    #[non_exhaustive]
    TimelineReplaced {
        /// The session whose rows were replaced, or none if all were.
        session_id: Option<String>,
    },
    /// A review started or failed.
    #[non_exhaustive]
    ReviewStatus {
        /// The news.
        review: ReviewStatus,
    },
    /// A review finished.
    #[non_exhaustive]
    ReviewResult {
        /// The verdict.
        review: ReviewResult,
    },
    /// The reader fell behind, and older events were dropped here.
    #[non_exhaustive]
    Dropped {
        /// How many.
        count: u32,
    },
    /// A prompt opened, or was open at the subscription. It needs the option `promptEvents`.
    #[non_exhaustive]
    PromptOpened {
        /// The prompt as it then stood.
        prompt: Prompt,
    },
    /// A prompt that had opened is no longer listed. It needs the option `promptEvents`.
    #[non_exhaustive]
    PromptEnded {
        /// The prompt as it last stood.
        prompt: Prompt,
    },
}

/// Holds the newest 256 events, and says how many older ones it dropped.
#[derive(Debug, Default)]
pub struct Mailbox {
    events: VecDeque<DeckEvent>,
    dropped: u32,
}

impl Mailbox {
    /// Adds an event. It never blocks or fails.
    pub fn push(&mut self, event: DeckEvent) {
        if self.events.len() == MAX_EVENTS {
            let lost = match self.events.pop_front() {
                Some(DeckEvent::Dropped { count }) => count,
                _ => 1,
            };
            self.dropped = self.dropped.saturating_add(lost);
        }
        self.events.push_back(event);
    }

    /// The oldest event, after a [`DeckEvent::Dropped`] if any before it were lost.
    pub fn pop(&mut self) -> Option<DeckEvent> {
        match std::mem::take(&mut self.dropped) {
            0 => self.events.pop_front(),
            count => Some(DeckEvent::Dropped { count }),
        }
    }

    /// Whether [`Mailbox::pop`] would give nothing.
    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }
}
