//! Lists a reader that is refused, beside the sockets that are.

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::{Extension, Router};
use deckwire_world::text;
use serde_json::Value;

use crate::Backend;
use crate::http::Peer;

const READERS_ROUTES: [&str; 6] =
    ["/feed", "/outbox", "/glance-frame", "/esp32/fw", "/learning/pack", "/fonts/pack"];
const MAX_REASON_CHARS: usize = 400;

pub fn listing_refusals(routes: Router, backend: Backend) -> Router {
    routes.layer(middleware::from_fn_with_state(backend, list_refusal))
}

async fn list_refusal(
    State(backend): State<Backend>,
    Extension(peer): Extension<Peer>,
    request: Request,
    next: Next,
) -> Response {
    let route = READERS_ROUTES.into_iter().find(|&route| route == request.uri().path());
    let response = next.run(request).await;
    let status = response.status();
    // A reader is told 404 whenever there is nothing to download.
    let is_refused = status.is_client_error() && status != StatusCode::NOT_FOUND;
    let Some(route) = route.filter(|_| is_refused) else { return response };

    let (head, body) = response.into_parts();
    // The daemon wrote it, and it is in memory already.
    let body = to_bytes(body, usize::MAX).await.unwrap_or_default();
    let said: Value = serde_json::from_slice(&body).unwrap_or_default();
    let reason = said["message"].as_str().or(said["error"].as_str()).or(status.canonical_reason());
    let mut reason = backend.without_token(reason.unwrap_or_default());
    text::shorten(&mut reason, MAX_REASON_CHARS);
    let why = format!("a reader got {} at {route}: {reason}", status.as_u16());
    let at = backend.world.now().ms;
    backend.journal.send_modify(|journal| journal.turn_away(peer.remote, at, &why));
    Response::from_parts(head, Body::from(body))
}
