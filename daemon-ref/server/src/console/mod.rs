//! The console: one page, and a stream of everything that it shows.

mod entry;
mod files;
mod refusals;
mod shown;
mod updates;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Extension, Router};
use deckwire_protocol::Session;
use deckwire_world::endpoint::{Params, Reply, ok};
use deckwire_world::tasks::Tasks;
use serde::Deserialize;
use serde_json::json;

pub use entry::entry_routes;
pub use refusals::listing_refusals;

use super::visitor::Visitor;
use super::{Backend, live};
use crate::imitation::Like;
use updates::Updates;

/// How many commands the page gets at a time.
const COMMANDS_AT_ONCE: u64 = 50;

pub struct Console {
    pub backend: Backend,
    pub tasks: Tasks,
    pub like: Option<Like>,
    pub is_replaying: bool,
    /// Lists the saved sessions that are off the roster.
    pub stopped: Box<dyn Fn() -> Vec<Session> + Send + Sync>,
}

type Shared = State<Arc<Console>>;

impl Console {
    pub fn routes(self) -> Router {
        Router::new()
            .route("/operator/console", post(entry::link))
            .route(live::CONSOLE_EVENTS, get(events))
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
    request: Request,
) -> Response {
    let tasks = console.tasks.clone();
    let mut updates = Updates::new(console, visitor, wanted.traffic);
    live::accept(request, &tasks, |mut socket| async move {
        loop {
            let update = tokio::select! {
                update = updates.next() => update,
                // A page says nothing but goodbye.
                _ = socket.receive() => None,
            };
            let Some(update) = update else { break };
            if socket.send(&update.to_string()).await.is_err() {
                return;
            }
        }
        socket.close(None).await;
    })
}

#[derive(Deserialize)]
struct Older {
    before: u64,
}

async fn older_commands(State(console): Shared, Params(Older { before }): Params<Older>) -> Reply {
    let seqs = before.saturating_sub(COMMANDS_AT_ONCE)..before;
    ok(json!({ "commands": console.backend.journal.borrow().commands_in(seqs) }))
}
