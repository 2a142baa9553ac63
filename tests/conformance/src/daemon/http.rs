//! HTTP requests to the daemon under test, as a portable reader makes them.

use std::error::Error;

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::stage::{CLIENT_ID, CLIENT_VERSION, Stage};
use crate::case::{Check, ensure, fail, skip};
use crate::json;
use crate::profile::{IDENTITY_HEADERS, Profile, Tuple};

const MAX_BODY_BYTES: usize = 8 << 20;

#[derive(Clone)]
pub(super) struct Request {
    path: String,
    query: Vec<(&'static str, String)>,
    headers: Vec<(&'static str, String)>,
    body: Option<Value>,
    /// Replaces the user's token, or leaves it out.
    token: Option<Option<String>>,
}

impl Request {
    pub(super) fn get(path: &str) -> Self {
        Self { path: path.into(), query: Vec::new(), headers: Vec::new(), body: None, token: None }
    }

    pub(super) fn post(path: &str, body: Value) -> Self {
        Self { body: Some(body), ..Self::get(path) }
    }

    /// Adds the eight identity headers.
    pub(super) fn by(mut self, tuple: &Tuple, capabilities: &[&str]) -> Self {
        let Tuple { product, board, channel } = tuple;
        let values = [
            "1",
            Profile::Reader.id(),
            CLIENT_ID,
            CLIENT_VERSION,
            product,
            &capabilities.join(","),
            board,
            channel,
        ];
        self.headers.extend(IDENTITY_HEADERS.into_iter().zip(values.map(String::from)));
        if let Some(body) = &mut self.body {
            body["board"] = board.as_str().into();
        }
        self
    }

    pub(super) fn query(mut self, name: &'static str, value: impl ToString) -> Self {
        self.query.push((name, value.to_string()));
        self
    }

    pub(super) fn header(self, name: &'static str, value: &str) -> Self {
        let mut request = self.without(name);
        request.headers.push((name, value.into()));
        request
    }

    pub(super) fn without(mut self, name: &str) -> Self {
        self.headers.retain(|(other, _)| *other != name);
        self
    }

    pub(super) fn token(self, token: Option<&str>) -> Self {
        Self { token: Some(token.map(String::from)), ..self }
    }

    pub(super) fn path(&self) -> &str {
        &self.path
    }
}

pub(super) struct Reply {
    pub(super) status: u16,
    pub(super) headers: HeaderMap,
    pub(super) bytes: Vec<u8>,
    /// The body, or null if it is not JSON.
    pub(super) json: Value,
}

impl Reply {
    pub(super) fn is_refusal(&self) -> bool {
        (400..500).contains(&self.status)
    }

    pub(super) fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }
}

/// The innermost cause, which says what happened and quotes no URL.
fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

impl Stage {
    /// The identity under which the runner reads.
    pub(super) fn tuple(&self) -> Check<Tuple> {
        match self.target.known().tuples.first() {
            _ if self.is_legacy() => {
                skip!("the daemon is legacy: it does not read identity headers")
            }
            Some(tuple) => Ok(tuple.clone()),
            None => skip!(
                "the daemon accepts no product that the runner knows; name one with --manifest"
            ),
        }
    }

    /// Adds the runner's identity if the daemon takes one.
    pub(super) fn as_reader(&self, request: Request, capabilities: &[&str]) -> Request {
        match self.tuple() {
            Ok(tuple) => request.by(&tuple, capabilities),
            Err(_) => request,
        }
    }

    pub(super) async fn http(&self, request: Request) -> Check<Reply> {
        let token = request.token.as_ref().unwrap_or(&self.target.token);
        let mut url = self.target.url("http", &request.path, token.as_deref())?;
        for (name, value) in &request.query {
            url.query_pairs_mut().append_pair(name, value);
        }
        let (shown, mut outgoing) = match &request.body {
            Some(body) => (format!("POST {url} {body}"), self.target.http.post(url).json(body)),
            None => (format!("GET {url}"), self.target.http.get(url)),
        };
        let values: Vec<_> = request.headers.iter().map(|(_, value)| value).collect();
        self.trace.note("runner", format!("{shown:.4000} {values:?}"));
        for (name, value) in &request.headers {
            outgoing = outgoing.header(*name, value);
        }
        let exchange = async {
            let mut response = outgoing.send().await?;
            let mut bytes = Vec::new();
            while bytes.len() <= MAX_BODY_BYTES
                && let Some(chunk) = response.chunk().await?
            {
                bytes.extend(chunk);
            }
            Ok::<_, reqwest::Error>((response, bytes))
        };
        let (response, bytes) = match exchange.await {
            Ok(exchanged) => exchanged,
            Err(error) => fail!(
                "no answer from {}{}: {}",
                self.target.address,
                request.path,
                root_cause(&error.without_url())
            ),
        };
        let (status, text) =
            (response.status().as_u16(), std::str::from_utf8(&bytes).unwrap_or("(binary)"));
        self.trace.note("daemon", format!("HTTP {status} {text}"));
        ensure!(bytes.len() <= MAX_BODY_BYTES, "the answer to {} is over 8 MiB", request.path);
        if status == 307 {
            skip!("the daemon redirects readers to another of its addresses; test it there");
        }
        Ok(Reply {
            status,
            headers: response.headers().clone(),
            json: json::from_wire(text),
            bytes,
        })
    }
}
