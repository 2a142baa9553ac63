//! The portable reader: cards and a Glance that open offline, and an Outbox on disk.
//!
//! ```no_run
//! use deckwire::reader::{Reader, ReaderOptions};
//!
//! # async fn run() -> Result<(), deckwire::Error> {
//! let reader = Reader::open("reader-store", ReaderOptions::new()).await?;
//! reader.sync().await?;
//! for card in reader.state().await?.cards {
//!     if let Some(ticket) = card.ticket.filter(|_| card.can_choose) {
//!         reader.choose(&ticket, "later").await?; // on disk; the next sync sends it
//!     }
//! }
//! # Ok(())
//! # }
//! ```

mod device;
mod download;
mod handle;
mod inbox;
mod lease;
mod options;
mod pause;
mod routes;
mod seal;
mod store;
mod sync;
mod tables;

pub use deckwire_core::reader::{
    Card, CardBlock, CuePolicy, Cues, DecisionResult, DecisionStatus, DownloadKind,
    DownloadProgress, FeedChange, FrameRequest, GlanceFrame, MAX_PENDING_DECISIONS, Offers,
    PendingDecision, QuietHours, ReaderIdentity, ReaderState, SyncReport, Telemetry,
};
pub use deckwire_protocol::portable::{
    ActionClass, CardChoice, ChoiceIntent, CueKind, CueSeverity, FirmwareAdvert, Glance,
    GlanceEvent, GlanceUsage, ModuleCard, ModuleKind, OutboxAction, PackAdvert, Rain, Weather,
    WeatherCue, WeatherDay, WeatherSource,
};

pub use self::download::Download;
pub use self::handle::Reader;
pub use self::inbox::Inbox;
pub use self::options::ReaderOptions;
