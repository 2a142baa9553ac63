//! The console: one page, and a stream of everything that it shows.

mod entry;
mod files;
mod shown;
mod updates;

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use axum::routing::{get, post};
use axum::{Extension, Router};
use deckwire_protocol::Session;
use futures_util::stream;
use serde::Deserialize;
use serde_json::json;

pub(crate) use entry::entry_routes;

use super::Backend;
use super::visitor::Visitor;
use crate::Like;
use crate::endpoint::{Params, Reply, ok};
use updates::Updates;

/// How many commands the page gets at a time.
const COMMANDS_AT_ONCE: u64 = 50;

pub(crate) struct Console {
    pub(crate) backend: Backend,
    pub(crate) like: Option<Like>,
    pub(crate) is_replaying: bool,
    /// Lists the saved sessions that are off the roster.
    pub(crate) stopped: Box<dyn Fn() -> Vec<Session> + Send + Sync>,
}

type Shared = State<Arc<Console>>;

impl Console {
    pub(crate) fn routes(self) -> Router {
        Router::new()
            .route("/operator/console", post(entry::link))
            .route("/operator/events", get(events))
            .route("/operator/events/commands", get(older_commands))
            .with_state(Arc::new(self))
    }
}

#[derive(Deserialize)]
struct Wanted {
    #[serde(default)]
    traffic: bool,
}

async fn events(
    State(console): Shared,
    Extension(visitor): Extension<Visitor>,
    Params(wanted): Params<Wanted>,
) -> impl IntoResponse {
    let updates = Updates::new(console, visitor, wanted.traffic);
    Sse::new(stream::unfold(updates, |mut updates| async move {
        let update = updates.next().await?.to_string();
        let event = Event::default().retry(Duration::from_secs(1)).data(update);
        Some((Ok::<_, Infallible>(event), updates))
    }))
}

#[derive(Deserialize)]
struct Older {
    before: u64,
}

async fn older_commands(State(console): Shared, Params(Older { before }): Params<Older>) -> Reply {
    let seqs = before.saturating_sub(COMMANDS_AT_ONCE)..before;
    ok(json!({ "commands": console.backend.journal.borrow().commands_in(seqs) }))
}
