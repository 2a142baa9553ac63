//! Every rule of a Deckwire client, as state machines with no I/O, no clock and no runtime.
//!
//! Applications use the `deckwire` crate, which drives these machines over real sockets and
//! re-exports the records. This crate's other items are shared with the bindings and may change.

/// Gives the records that callers see, in every language, the same derives and JSON names.
macro_rules! records {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, ::serde::Serialize)]
        #[cfg_attr(feature = "schema", derive(::schemars::JsonSchema))]
        #[cfg_attr(feature = "uniffi", derive(::uniffi::Record))]
        #[serde(rename_all = "camelCase")]
        #[non_exhaustive]
        $item
    )*};
}

mod address;
mod address_book;
mod answer;
mod control;
mod detail;
mod error;
#[cfg(feature = "uniffi")]
mod ffi;
mod fingerprint;
mod handshake;
mod identity;
mod liveness;
mod machine;
mod mailbox;
mod order;
mod outgoing;
mod pairing;
mod prompt_text;
mod proof;
#[cfg(feature = "reader")]
pub mod reader;
mod receipts;
mod roster;
mod screen;
mod state;
mod steering;
#[cfg(not(target_family = "wasm"))]
mod tables;
mod text;
mod ticket;
mod time;
mod timeline;
pub mod trust;
mod turn;
mod usage;
mod view;
mod views;
mod waits;

#[cfg(target_family = "wasm")]
use deckwire_protocol::hosted as tables;

pub use address::Address;
pub use address_book::AddressBook;
pub use answer::{Answer, Outcome};
pub use detail::{Detail, DetailLine, LineKind, detail_lines};
pub use error::{Error, ErrorCode, ErrorKind};
pub use identity::Identity;
pub use machine::{Action, Config, Disconnect, Machine, Output, Reply, Retry};
pub use mailbox::{DeckEvent, Mailbox};
pub use outgoing::CallId;
pub use pairing::{Pairing, Pairings, Recognised, SavedDaemon};
pub use prompt_text::{is_possibly_cut, prompt_lines, prompt_text, prompt_text_within, wrap_text};
pub use roster::{Origin, Roster};
pub use screen::{PromptScreen, ScreenButton, ShownPrompt};
pub use state::{DaemonLink, DeckState, LinkState, Mode, Prompt, PromptBlock};
pub use text::{composed, display_text, display_text_within};
pub use ticket::Ticket;
pub use time::Now;
pub use usage::{GaugeWindow, QuotaProvider, UsageGauge};
pub use view::{MAX_DAEMONS, View};
pub use views::{AgentFamily, AgentSummary, Slot, Status};

#[cfg(feature = "uniffi")]
uniffi::setup_scaffolding!();
