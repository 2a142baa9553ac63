//! A build without the feature `portable`. It names that feature to a reader.

use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use axum::routing::any;
use deckwire_server::Backend;
use deckwire_server::imitation::Imitation;
use deckwire_world::Error;
use deckwire_world::endpoint::refusal;

use crate::config::Config;

pub(crate) struct Portable;

pub(crate) fn open(_: &Config, _: &Backend, _: &Imitation) -> Result<Arc<Portable>, Error> {
    Ok(Arc::new(Portable))
}

pub(crate) async fn send_hints(_: Arc<Portable>) {}

impl Portable {
    pub(crate) fn routes(self: Arc<Self>) -> Router {
        let mend = "this build serves no portable readers; build it with the feature `portable`";
        let not_built =
            any(async move || refusal(StatusCode::NOT_IMPLEMENTED, "portable_not_built", mend));
        Router::new().route("/feed", not_built.clone()).route("/outbox", not_built)
    }

    pub(crate) fn operator_routes(self: Arc<Self>) -> Router {
        Router::new()
    }

    pub(crate) fn reader_products(&self) -> Vec<String> {
        Vec::new()
    }

    pub(crate) fn erase_session(&self, _: &str) -> Result<(), Error> {
        Ok(())
    }

    pub(crate) fn close(&self) {}
}
