//! Deckwire's reference daemon for the AgentDeck Surface Protocol v1.
//!
//! There is one [`World`] of sessions, prompts, usage and timeline rows. *Sources* feed it: a
//! [`Scenario`], the operator's routes, or your own code. *Transports* serve it to surfaces and
//! bring their [`Action`]s back. A [`Daemon`] ties them to a port and a data folder.
//!
//! ```no_run
//! use deckwire_daemon::{Ask, Config, Daemon, NewSession};
//!
//! # async fn example() -> Result<(), deckwire_daemon::Error> {
//! let daemon = Daemon::start(Config::new("scratch")).await?;
//! println!("connect to {}", daemon.url());
//! let session = daemon.create_session(NewSession::new("shop"))?;
//! let answer = daemon.world().ask(&session, Ask::gate("Allow Bash: make"))?.answer().await;
//! println!("{answer:?}");
//! daemon.shutdown().await;
//! # Ok(())
//! # }
//! ```

mod clock;
mod config;
mod daemon;
mod endpoint;
mod error;
mod folder;
mod imitation;
mod patch;
mod room;
mod sources;
mod tasks;
mod testing;
mod text;
mod transports;
mod unplugged;
mod world;

pub use config::Config;
pub use daemon::Daemon;
pub use error::Error;
pub use imitation::Like;
pub use sources::scenario::Scenario;
pub use testing::TestDaemon;
pub use transports::keys::Role;
pub use transports::portable::{OutboxEffect, PortableConfig, WeatherLocation, outbox_effects};
pub use world::{
    Action, Answer, Ask, Choice, CommandRecord, Fault, Inbox, Input, NewSession, Pending, Question,
    Recording, Refusal, Refused, Surface, World,
};

/// The protocol's records, as this crate's calls take and give them.
pub mod protocol {
    pub use deckwire_protocol::portable::OutboxAction;
    pub use deckwire_protocol::{
        AgentType, AntigravityStatus, ApprovalStatus, Capability, CheckCounts, ControlMode,
        Coordination, Credits, Decision, Dim, DimMode, HostDisplay, LunaReserve, OptionKind,
        Profile, PromptOption, PromptType, RateLimits, RateWindow, ReviewPhase, Risk, ScopedLimit,
        Session, SessionState, Subagents, TimelineEntry, TimelineKind, Token, Turn, TurnState,
        Usage, UsageSubscription, WaitingOn,
    };
}

// For the `deckwire` command, the fuzzer and the simulation alone. These may change.
#[doc(hidden)]
pub use {
    sources::hooks::{HOOK_EVENTS, MAX_HOOK_BYTES, MAX_HOOK_WAIT, hook_with_file},
    sources::replay::{RecordError, Recorder},
    transports::live::inflow::{Inflow, Violation},
    transports::portable::{UpdateTarget, check_packs},
    unplugged::{HookOffer, HookReply, Speaker, Unplugged, overhear},
    world::AGENT_VARIABLE,
};
