//! The page, its style and its scripts.

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY};
use axum::response::{Html, IntoResponse};
use axum::routing::get;
use deckwire_world::text;

macro_rules! files {
    ($($name:literal),+) => {
        &[$((concat!("/console/", $name), include_str!(concat!("page/", $name)))),+]
    };
}

const FILES: &[(&str, &str)] = files!(
    "style.css",
    "main.js",
    "api.js",
    "commands.js",
    "devices.js",
    "dom.js",
    "host.js",
    "key.js",
    "link.js",
    "pairing.js",
    "prompts.js",
    "raise.js",
    "readers.js",
    "roster.js",
    "sessions.js",
    "surfaces.js",
    "text.js",
    "traffic.js",
    "traffic-log.js"
);

/// The policy lets only this very script, with its imports, and style run, whatever text reaches
/// the page.
async fn page() -> impl IntoResponse {
    let nonce = text::random_hex(16);
    let page = include_str!("page/index.html").replace("{nonce}", &nonce);
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data:; \
         connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
    );
    let fixed = [(CACHE_CONTROL, "no-store"), (REFERRER_POLICY, "same-origin")];
    ([(CONTENT_SECURITY_POLICY, policy)], fixed, Html(page))
}

/// These are the same on every daemon.
pub(super) fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let pages = Router::new().route("/", get(page)).route("/console", get(page));
    FILES.iter().fold(pages, |routes, &(path, body)| {
        let kind = if path.ends_with(".css") { "text/css" } else { "text/javascript" };
        routes.route(
            path,
            get(async move || ([(CONTENT_TYPE, kind), (CACHE_CONTROL, "no-store")], body)),
        )
    })
}
