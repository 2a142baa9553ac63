//! Pairing by the six-digit code that a daemon's operator reads out.

use std::time::Duration;

use deckwire_protocol::json::{self, FromWire};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::{Address, Error, ErrorCode, dial, local, options};

const PAIR_WITHIN: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: u64 = 64 * 1024;
const MAX_NAME_CHARS: usize = 64;

/// Trades a pairing code for the daemon's token, and gives the address with that token.
///
/// Spaces and dashes in `code` are ignored. `device_name` is for the operator to see. A code
/// allows only a few wrong tries, so this never retries.
pub async fn pair(address: &Address, code: &str, device_name: &str) -> Result<Address, Error> {
    options::usable([Ok(address.clone())].into_iter())?;
    let digits: String =
        code.chars().filter(|letter| !letter.is_whitespace() && *letter != '-').collect();
    if digits.len() != 6 || !digits.bytes().all(|digit| digit.is_ascii_digit()) {
        return Err(Error::new(ErrorCode::InvalidArgument, "A pairing code is six digits."));
    }
    let name: String = device_name.chars().take(MAX_NAME_CHARS).collect();
    let body = serde_json::json!({ "code": digits, "name": name }).to_string();
    let reply = tokio::time::timeout(PAIR_WITHIN, post(address, &body)).await;
    let reply =
        reply.unwrap_or_else(|_| Err(std::io::ErrorKind::TimedOut.into())).map_err(|cause| {
            let message = format!(
                "Cannot reach {address}: {cause}. Check the address, and that the daemon runs."
            );
            Error::new(ErrorCode::Unreachable, message)
        })?;

    let (status, body) = reply.unwrap_or_default();
    let text = |name| {
        json::field(&body, name).and_then(String::from_wire).filter(|text| !text.trim().is_empty())
    };
    let tries = json::field(&body, "attemptsRemaining").and_then(u32::from_wire);
    let closed = |why| {
        Error::new(ErrorCode::PairingClosed, format!("{why} Get a new code from the daemon."))
    };
    Err(match (status, text("token"), tries) {
        (200, Some(token), _) => return Ok(address.clone().with_token(Some(&token))),
        (401, _, Some(0)) => closed("That code is wrong, and it was the last try."),
        (401, _, Some(tries)) => Error::new(
            ErrorCode::PairingWrongCode,
            format!("That code is wrong. Tries left: {tries}."),
        ),
        (401, ..) if text("error").as_deref() == Some("mismatch") => {
            Error::new(ErrorCode::PairingWrongCode, "That code is wrong.")
        }
        (401, ..) => closed("The daemon is not waiting for a code."),
        (410, ..) => closed("The code has expired."),
        (429, ..) => closed("There were too many wrong tries."),
        _ => Error::new(
            ErrorCode::Incompatible,
            format!("What answers at {address} does not pair by code. Use its pairing URL."),
        ),
    })
}

/// The status and JSON body, or `None` if the peer sent something else.
async fn post(address: &Address, body: &str) -> std::io::Result<Option<(u16, String)>> {
    let url = address.http_url("/pair");
    let rest = url.split_once("://").map_or("", |(_, rest)| rest);
    let (host, path) = rest.split_at(rest.find('/').unwrap_or(0));
    // HTTP/1.0, so that the reply is not chunked.
    let request = format!(
        "POST {path} HTTP/1.0\r\nHost: {host}\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    let mut stream = dial::connect(address).await?;
    stream.write_all(request.as_bytes()).await?;
    stream.flush().await?;
    let (mut stream, mut reply) = (stream.take(MAX_REPLY_BYTES), Vec::new());
    while stream.read_buf(&mut reply).await? > 0 {
        if let Some((status, body)) = local::health::json_reply(&reply) {
            return Ok(Some((status, body.to_owned())));
        }
    }
    Ok(None)
}
