//! A daemon proves that it knows a token before it is sent that token.
//!
//! The proof covers the address at which the daemon was reached, and its certificate. So a stranger
//! who passes the challenge on gets a proof for another address, and the client turns to TLS.

use std::net::SocketAddr;

use deckwire_protocol::Token;
use deckwire_protocol::json::{self, FromWire};
use deckwire_protocol::local::{CHALLENGE_HEADER, HINT_HEADER, Health, REFERENCE_DAEMON};
use hmac::{Hmac, KeyInit, Mac};
use serde::Serialize;
use sha2::Sha256;

use super::hex;
use crate::error::{Error, ErrorCode};
use crate::trust::address::Address;

/// The HMAC-SHA-256 of parts that hold no NUL, in hexadecimal digits.
pub fn tag(key: &str, parts: &[&str]) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(key.as_bytes()).expect("a key may have any length");
    hex(&mac.chain_update(parts.join("\0")).finalize().into_bytes())
}

/// What a daemon stores of a token. The token cannot be had from it.
pub fn verifier(token: &str) -> String {
    tag(token, &["verifier"])
}

/// Tells the daemon which of its tokens a challenge is about, and tells nobody else.
pub fn hint(verifier: &str, challenge: &str) -> String {
    tag(verifier, &["hint", challenge])
}

/// The `proof` in the reply that `/health` gives to a challenge.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Proof {
    /// The daemon's own end of the connection that brought the challenge.
    pub at: String,
    /// The SHA-256 of its certificate.
    pub pin: Option<String>,
    /// Whether it takes clear text from other machines.
    pub takes_clear_text: bool,
    /// What vouches for the other fields.
    pub mac: String,
}

impl Proof {
    /// Read by hand, since a derived reader would add 6 KiB to the gzipped WebAssembly.
    pub(super) fn within(object: &str) -> Option<Self> {
        let proof = json::field(object, "proof")?;
        let text = |name| json::field(proof, name).and_then(json::text).map(String::from);
        let takes_clear_text = json::field(proof, "takesClearText")? == "true";
        Some(Self { at: text("at")?, pin: text("pin"), takes_clear_text, mac: text("mac")? })
    }

    /// The `mac` that its other fields call for.
    pub fn due_mac(&self, verifier: &str, challenge: &str) -> String {
        let (pin, form) = (self.pin.as_deref(), if self.takes_clear_text { "any" } else { "tls" });
        tag(verifier, &["proof", challenge, &self.at, pin.unwrap_or_default(), form])
    }

    /// The daemon's loopback address, if that is the one that was dialled.
    pub fn direct(&self, dialled: &Address) -> Option<Address> {
        let at: SocketAddr = self.at.parse().ok()?;
        let host = at.ip().to_string();
        let is_same =
            at.port() == dialled.port() && [&*host, "localhost"].contains(&dialled.host());
        // `localhost` has two addresses, and a stranger may listen on the other.
        (is_same && at.ip().is_loopback()).then(|| dialled.clone().with_host(host))
    }

    /// The daemon by TLS, if it has a certificate.
    pub fn pinned(&self, dialled: &Address) -> Option<Address> {
        dialled.clone().pinned(self.pin.as_deref()?)
    }

    /// The safest way to the daemon. `can_pin` says whether this client can check a certificate.
    pub fn best_route(&self, dialled: &Address, can_pin: bool) -> Result<Address, Error> {
        if dialled.is_secure() {
            return Ok(dialled.clone());
        }
        (self.direct(dialled).or_else(|| self.pinned(dialled).filter(|_| can_pin)))
            .or_else(|| self.takes_clear_text.then(|| dialled.clone()))
            .ok_or_else(|| needs_tls(dialled))
    }
}

pub(super) fn needs_tls(at: &Address) -> Error {
    let message = format!(
        "The daemon at {at} takes other machines and tunnels only by TLS with its own certificate, \
         which a browser or a build without the feature `tls` cannot check. No token was sent. \
         Start the daemon with --allow-lan --clear-text, or put it behind trusted https."
    );
    Error::new(ErrorCode::Incompatible, message)
}

/// One request to `/health` for a proof.
pub struct Challenge(String);

impl Challenge {
    /// `random` must come from the system's secure source.
    pub fn new(random: [u8; 16]) -> Self {
        Self(hex(&random))
    }

    /// The request's headers. With no token they ask for the owner's proof.
    pub fn headers(&self, token: Option<&str>) -> Vec<(&'static str, String)> {
        let hint = token.map(|token| (HINT_HEADER, hint(&verifier(token), &self.0)));
        [(CHALLENGE_HEADER, self.0.clone())].into_iter().chain(hint).collect()
    }

    /// The proof in a reply, if it is a true one for this token.
    pub fn proof_in(&self, reply: &str, token: &str) -> Option<Proof> {
        let proof = Proof::within(reply)?;
        (proof.mac == proof.due_mac(&verifier(token), &self.0)).then_some(proof)
    }

    /// `dialled` with the owner's token, if that very listener has proven that it knows it.
    pub fn for_owner(&self, reply: &str, dialled: &Address, token: &str) -> Option<Address> {
        let token = Token::new(token);
        let direct = self.proof_in(reply, token.expose())?.direct(dialled)?;
        Some(direct.with_token(Some(token.expose())))
    }

    /// Where the token of an address that [needs a proof](Address::needs_proof) may go.
    pub fn judge(&self, reply: &str, dialled: &Address, can_pin: bool) -> Result<Address, Error> {
        if let Some(proof) = dialled.token().and_then(|token| self.proof_in(reply, token)) {
            return proof.best_route(dialled, can_pin);
        }
        let kind = Health::from_wire(reply).and_then(|health| health.implementation);
        if kind.as_deref() == Some(REFERENCE_DAEMON) {
            return Err(unknown_token(dialled));
        }
        let message = format!(
            "What answers at {dialled} is not the daemon that gave out this token, and was not \
             sent it. Check the address and port."
        );
        Err(Error::new(ErrorCode::OtherDaemon, message))
    }
}

pub(crate) fn unknown_token(at: &Address) -> Error {
    let message = format!(
        "The daemon at {at} does not know this token, and was not sent it. It was revoked or \
         mistyped, or is another daemon's. Pair again with `deckwire pair`."
    );
    Error::new(ErrorCode::Unauthorized, message)
}
