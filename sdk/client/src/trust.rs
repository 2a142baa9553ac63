//! Asking a daemon for its proof. Core judges the answer.

use std::time::Duration;

use deckwire_core::trust::proof::Challenge;
use deckwire_protocol::text::decode;
use tokio::time::timeout;

use crate::http::{self, Broken};
use crate::{Address, Error, ErrorCode, tls};

pub(crate) const ANSWER_WITHIN: Duration = Duration::from_secs(6);
pub(crate) const MAX_REPLY_BYTES: usize = 256 * 1024;

pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system has a random source");
    bytes
}

/// The status and the body that `/health` gives to a new challenge. No token is sent.
pub(crate) async fn ask(
    at: &Address,
    within: Duration,
) -> Result<(Challenge, u16, String), Broken> {
    let challenge = Challenge::new(random());
    let headers = challenge.headers(at.token()).into_iter();
    let request = headers.fold(http::request(at, "/health", None), |it, (k, v)| it.header(k, v));
    let reply = timeout(within, http::exchange(request, MAX_REPLY_BYTES, within)).await;
    let reply = reply.unwrap_or(Err(Broken::Silent))?;
    Ok((challenge, reply.status, decode(&reply.body).text.into_owned()))
}

pub(crate) async fn challenge(at: &Address) -> Result<(Challenge, String), Error> {
    match ask(at, ANSWER_WITHIN).await {
        Ok((_, status @ 500.., _)) => {
            let message = format!("The daemon at {at} is not ready (HTTP {status}). Try again.");
            Err(Error::new(ErrorCode::Unavailable, message))
        }
        Ok((challenge, _, reply)) => Ok((challenge, reply)),
        Err(broken) => Err(broken.at(at)),
    }
}

/// Where the token of `address` may go: there, or by TLS to the daemon that has proven itself.
pub async fn vouched(address: &Address) -> Result<Address, Error> {
    if !address.needs_proof() {
        return Ok(address.clone());
    }
    let (challenge, reply) = challenge(address).await?;
    challenge.judge(&reply, address, tls::IS_BUILT)
}

/// The same for any token, and by TLS wherever that can be had.
pub async fn vouched_and_pinned(address: &Address) -> Result<Address, Error> {
    let (challenge, reply) = challenge(address).await?;
    let route = challenge.judge(&reply, address, tls::IS_BUILT)?;
    let proof = address.token().and_then(|token| challenge.proof_in(&reply, token));
    let may_pin = tls::IS_BUILT && !route.is_secure();
    Ok(proof.and_then(|it| it.pinned(&route)).filter(|_| may_pin).unwrap_or(route))
}
