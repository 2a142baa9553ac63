//! One of core's requests, sent to one address.

use std::time::Duration;

use deckwire_core::http::{Failure, Reply, Request};
use deckwire_protocol::Token;
use deckwire_protocol::local::DEVICE_HEADER;
use tokio::time::timeout;

use crate::http::{self, Broken, Response};
use crate::{Address, Error, ErrorCode, trust};

/// Limit (portable readers): A request: silence.
const SILENCE_AT_MOST: Duration = Duration::from_secs(20);
/// Limit (portable readers): A request: in all.
const EXCHANGE_WITHIN: Duration = Duration::from_secs(120);

pub(crate) async fn send(
    to: &Address,
    request: &Request,
    device_id: Option<&Token>,
) -> Result<Reply, Failure> {
    let vouched = trust::vouched(to).await;
    let vouched = vouched.map_err(|error| Failure { error, may_have_arrived: false })?;
    let mut response = exchange(&vouched, request, device_id).await?;
    let is_refused = response.status == 401 || request.route == "/health";
    if is_refused && let Some(with_token) = trust::as_tester(to, &response.headers).await {
        response = exchange(&with_token, request, device_id).await?;
    }
    let headers = (response.headers.iter())
        .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.into())))
        .collect();
    Ok(Reply { from: to.clone(), status: response.status, headers, body: response.body })
}

async fn exchange(
    to: &Address,
    request: &Request,
    device_id: Option<&Token>,
) -> Result<Response, Failure> {
    let device = device_id.map(|id| (DEVICE_HEADER, id.expose().to_owned()));
    let builder = http::request(to, request.route, request.body.clone()).query(&request.query);
    // The Node daemon takes its token only from the query, and the devices' port refuses a query.
    let builder = match to.token() {
        Some(token) if to.has_device_token() => builder.bearer_auth(token),
        token => builder.query(&[("token", token)]),
    };
    let builder = (request.headers.iter().chain(&device))
        .fold(builder, |builder, (name, value)| builder.header(*name, value));
    let exchange = http::exchange(builder, request.max_reply_bytes, SILENCE_AT_MOST);
    let response = timeout(EXCHANGE_WITHIN, exchange).await.unwrap_or(Err(Broken::Silent));
    response.map_err(|broken| explain(broken, to, request))
}

fn explain(broken: Broken, to: &Address, request: &Request) -> Failure {
    let url = to.http_url("");
    let (lost, mend) = match request.body {
        Some(_) => (ErrorCode::ConnectionLost, "The decisions may have arrived; sync again"),
        None => (ErrorCode::Unreachable, "Try again"),
    };
    let (code, message) = match broken {
        Broken::Unsent(_) | Broken::Certificate => {
            return Failure { error: broken.at(to), may_have_arrived: false };
        }
        Broken::Silent => (lost, format!("{url} gave no reply in time. {mend}.")),
        Broken::HungUp => (lost, format!("{url} gave no reply, or broke it off. {mend}.")),
        Broken::TooLong => (
            ErrorCode::Incompatible,
            format!("The reply from {url} is longer than a daemon's. Check the address."),
        ),
    };
    Failure { error: Error::new(code, message), may_have_arrived: true }
}
