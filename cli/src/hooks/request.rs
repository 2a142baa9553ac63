//! The request that carries a hook to a daemon.

use deckwire::Address;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::RequestBuilder;

pub(super) fn request(daemon: &Address, event: &str) -> RequestBuilder {
    let route = format!("/hooks/{}", utf8_percent_encode(event, NON_ALPHANUMERIC));
    let request = deckwire::http_request(daemon, &route, Some(String::new()));
    daemon.token().into_iter().fold(request, RequestBuilder::bearer_auth)
}
