//! One HTTP request and its reply. A driver carries them, and never sends a request twice.

use std::borrow::Cow;

use deckwire_protocol::json;
use deckwire_protocol::text::decode;

use crate::error::Error;
use crate::trust::address::Address;

/// A request, without its address and token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// The route, such as `/feed`.
    pub route: &'static str,
    /// The query.
    pub query: Vec<(&'static str, String)>,
    /// Its headers.
    pub headers: Vec<(&'static str, String)>,
    /// The JSON to post. Without it, the request is a GET.
    pub body: Option<String>,
    /// The longest reply to read, in bytes.
    pub max_reply_bytes: usize,
}

impl Request {
    pub(crate) fn new(route: &'static str, max_reply_bytes: usize) -> Self {
        Self { route, query: Vec::new(), headers: Vec::new(), body: None, max_reply_bytes }
    }

    pub(crate) fn with(mut self, name: &'static str, value: Option<impl ToString>) -> Self {
        self.query.extend(value.map(|value| (name, value.to_string())));
        self
    }
}

/// An exchange that gave no whole reply.
#[derive(Clone, Debug)]
pub struct Failure {
    /// What to tell the caller.
    pub error: Error,
    /// Whether a daemon may have acted on the request.
    pub may_have_arrived: bool,
}

/// A whole reply. It has no `Debug`, since a `Location` holds the token.
pub struct Reply {
    /// Who sent it.
    pub from: Address,
    /// Its status.
    pub status: u16,
    /// Its headers, with lowercase names.
    pub headers: Vec<(String, String)>,
    /// Its body.
    pub body: Vec<u8>,
}

impl Reply {
    /// The value of a header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(has, _)| has == name).map(|(_, value)| value.trim())
    }

    pub(crate) fn text(&self) -> Option<Cow<'_, str>> {
        // JavaScript has decoded it already, and `decode` would link in 110 KiB of tables.
        if cfg!(target_family = "wasm") {
            let text = std::str::from_utf8(&self.body).ok();
            return text.filter(|_| !json::is_crowded(&self.body)).map(Cow::Borrowed);
        }
        let decoded = decode(&self.body);
        (!decoded.is_damaged && !json::is_crowded(decoded.text.as_bytes())).then_some(decoded.text)
    }

    /// Whether the request was surely not acted on. A 500 or 503 can follow a delivery.
    pub fn is_turned_away(&self) -> bool {
        self.status == 307 || (400..500).contains(&self.status)
    }
}
