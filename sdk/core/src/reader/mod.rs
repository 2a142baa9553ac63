//! The rules of `portable-reader/v1` (spec §4, §6, §7).
//!
//! A reader's life is a series of short transactions. Its driver loads the [`Memory`] from the
//! store, hands it a press or a daemon's [`Reply`] together with a [`Reading`] of the clocks, and
//! saves what changed. Nothing is kept between transactions, so a process may die between any two.
//!
//! The serde forms of [`Deck`], [`Notes`], [`Entry`], [`DecisionResult`] and [`Lease`] are the
//! store's format: add optional fields only.

mod card;
mod clock;
mod cues;
mod deck;
mod download;
mod exchange;
mod frame;
mod lease;
mod manifest;
mod memory;
mod outbox;
mod press;
mod redirect;
mod settings;
mod verify;

pub use card::{Card, CardBlock};
pub use clock::Reading;
pub use cues::{CuePolicy, Cues, QuietHours};
pub use deck::Deck;
pub use download::{DownloadKind, DownloadProgress, Offers, Transfer};
pub use exchange::{Reply, Request};
pub use frame::{FrameRequest, GlanceFrame};
pub use lease::Lease;
pub use memory::{FeedChange, Memory, Notes, ReaderState, SyncReport, Telemetry};
pub use outbox::{Batch, DecisionResult, DecisionStatus, Entry, PendingDecision, Queued};
pub use press::Press;
pub use redirect::{Route, redirect_target};
pub use settings::{ReaderIdentity, Settings};
pub use verify::Verifier;

/// The most decisions that may wait in an Outbox.
pub const MAX_PENDING_DECISIONS: u32 = 10_000;

/// Gives text that was never given before, for tickets and nonces.
pub type Fresh<'a> = &'a mut dyn FnMut() -> String;
