//! Calls to the reference daemon's operator routes.

use std::time::Duration;

use deckwire::{Address, Session};
use deckwire_protocol::Token;
use deckwire_protocol::json::FromWire;
use deckwire_protocol::local::{Health, REFERENCE_DAEMON};
use deckwire_protocol::text::decode;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Client, Method, RequestBuilder, StatusCode};
use serde_json::Value;

use crate::exit::{Done, Exit, Failure};
use crate::target::Target;

const REPLY_WITHIN: Duration = Duration::from_secs(15);
const MAX_REPLY_BYTES: usize = 16 << 20;

pub(crate) struct Operator {
    address: Address,
    client: Client,
}

/// A session's route, whatever characters its id has.
pub(crate) fn session_route(id: &str, rest: &str) -> String {
    format!("/operator/sessions/{}{rest}", utf8_percent_encode(id, NON_ALPHANUMERIC))
}

impl Operator {
    pub(crate) fn at(address: Address) -> Done<Self> {
        if address.is_secure() {
            let message = "The operator's commands work only on the daemon's own machine. Give its ws:// address.";
            return Err(Failure::new(Exit::Usage, message));
        }
        let client =
            Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).build();
        Ok(Self { address, client: client.map_err(std::io::Error::other)? })
    }

    /// The daemon that the flags name, once it has shown itself to be the reference daemon.
    pub(crate) async fn connect(target: &Target) -> Done<Self> {
        Self::connect_or(target, "Start one with `deckwire serve`.").await
    }

    /// The same, with what to do if it is another daemon.
    pub(crate) async fn connect_or(target: &Target, mend: &str) -> Done<Self> {
        let operator = Self::at(deckwire::as_tester_of(target.address().await?).await)?;
        if operator.health().await?.implementation.as_deref() != Some(REFERENCE_DAEMON) {
            let message = format!(
                "The daemon at {} is not Deckwire's, and only Deckwire's has this command. {mend}",
                operator.address
            );
            return Err(Failure::new(Exit::Unreachable, message));
        }
        Ok(operator)
    }

    pub(crate) async fn health(&self) -> Done<Health> {
        let request = self.client.get(self.address.http_url("/health")).timeout(REPLY_WITHIN);
        let (_, body) = self.exchange(request).await?;
        let health =
            serde_json::from_str::<Health>(&body).ok().filter(|health| health.mode == "daemon");
        health.ok_or_else(|| {
            let message = format!(
                "What answers at {} is no daemon. Check the address and port.",
                self.address
            );
            Failure::new(Exit::Unreachable, message)
        })
    }

    /// The id of the session that `typed` names, among the running and the stopped ones.
    pub(crate) async fn session_id(&self, typed: &str) -> Done<String> {
        let reply = self.call(Method::GET, "/operator/sessions", &Value::Null).await?;
        let rows =
            |key: &str| Vec::<Session>::from_wire(&reply[key].to_string()).unwrap_or_default();
        let mut stopped = rows("stopped");
        stopped.iter_mut().for_each(|row| row.alive = Some(false));
        crate::naming::session_id(rows("sessions").iter().chain(&stopped), typed)
    }

    pub(crate) async fn call(&self, method: Method, route: &str, body: &Value) -> Done<Value> {
        self.call_within(Some(REPLY_WITHIN), method, route, body).await
    }

    /// Calls a route that replies only after `wait`, or whenever it likes if that is `None`.
    pub(crate) async fn call_and_wait(
        &self,
        wait: Option<Duration>,
        route: &str,
        body: &Value,
    ) -> Done<Value> {
        let limit = wait.map(|wait| wait.saturating_add(REPLY_WITHIN));
        self.call_within(limit, Method::POST, route, body).await
    }

    async fn call_within(
        &self,
        limit: Option<Duration>,
        method: Method,
        route: &str,
        body: &Value,
    ) -> Done<Value> {
        let mut request = self.client.request(method, self.address.http_url(route));
        if !body.is_null() {
            request = request.json(body);
        }
        if let Some(token) = self.address.token() {
            // A header cannot hold all that a mistyped token may.
            request = request.bearer_auth(token.replace(|c| !matches!(c, ' '..='~'), "?"));
        }
        if let Some(limit) = limit {
            request = request.timeout(limit);
        }
        let (status, reply) = self.exchange(request).await?;
        let reply: Value = serde_json::from_str(&reply).unwrap_or_default();
        let words = reply["message"].as_str().or(reply["error"].as_str());
        let said = || words.map_or_else(|| status.to_string(), str::to_owned);
        Err(match status.as_u16() {
            200..300 => return Ok(reply),
            401 => Failure::new(
                Exit::Unauthorized,
                self.address.token().and_then(|token| Token::new(token).doubt()).unwrap_or_else(|| {
                    "Only the daemon's owner may do this. Give the --data-dir that it runs from, or its auth-token as --token.".into()
                }),
            ),
            403 => Failure::new(Exit::Unauthorized, said()),
            400 | 413 => Failure::new(Exit::Usage, said()),
            404 | 409 | 422 => Failure::new(Exit::Refused, said()),
            _ => Failure::new(Exit::Failed, said()),
        })
    }

    async fn exchange(&self, request: RequestBuilder) -> Done<(StatusCode, String)> {
        let unreachable = |error: reqwest::Error| {
            let what = match (error.is_connect(), error.is_timeout()) {
                (true, _) => {
                    "cannot be reached. Check the address, or start one with `deckwire up`"
                }
                (_, true) => "did not reply in time",
                _ => "closed the connection before it replied",
            };
            Failure::new(Exit::Unreachable, format!("The daemon at {} {what}.", self.address))
        };
        let mut response = request.send().await.map_err(unreachable)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(Failure::new(Exit::Unreachable, "The daemon's reply is over 16 MiB."));
            }
        }
        Ok((response.status(), decode(&body).text.into_owned()))
    }
}
