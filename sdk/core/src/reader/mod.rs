//! The rules of `portable-reader/v1` (spec §4, §6, §7).
//!
//! A reader's life is a series of short [`Transaction`]s on its [`Storage`], each with a
//! [`Reading`] of the clocks. A [`Syncer`] takes one for each step. A process may die between any
//! two.
//!
//! The serde forms of [`Deck`], [`Notes`], [`Entry`], [`DecisionResult`], [`Route`] and [`Lease`]
//! are the store's format: add optional fields only.

mod card;
mod clock;
mod cues;
mod daemon;
mod deck;
mod download;
mod exchange;
mod frame;
mod judge;
mod lease;
mod manifest;
mod memory;
mod outbox;
mod press;
mod routes;
mod settings;
mod storage;
mod sync;
mod transaction;
mod verify;

pub use card::{Card, CardBlock};
pub use clock::Reading;
pub use cues::{CuePolicy, Cues, QuietHours};
pub use deck::Deck;
pub use download::{DownloadKind, DownloadProgress, Offers, Transfer};
pub use exchange::{Failure, Reply, Request};
pub use frame::{FrameRequest, GlanceFrame};
pub use lease::Lease;
pub use memory::{FeedChange, Memory, Notes, ReaderState, SyncReport, Telemetry};
pub use outbox::{Batch, DecisionResult, DecisionStatus, Entry, PendingDecision, Queued};
pub use press::Press;
pub use routes::{Route, Routes, redirect_target};
pub use settings::{ReaderIdentity, Settings};
pub use storage::{MemoryStore, Storage};
pub use sync::{Step, Syncer};
pub use transaction::Transaction;
pub use verify::Verifier;

/// Limit (portable readers): Decisions that wait in an Outbox.
pub const MAX_PENDING_DECISIONS: u32 = 10_000;

/// Limit (portable readers): Results that a store keeps.
pub const KEPT_RESULTS: u32 = 10_000;

/// Gives text that was never given before, for tickets and nonces.
pub type Fresh<'a> = &'a mut dyn FnMut() -> String;
