//! How a client and the reference daemon come to trust each other.

pub(crate) mod address;
pub(crate) mod address_book;
pub mod code;
mod device;
pub mod host;
pub mod local;
pub(crate) mod pairing;
pub mod proof;
pub mod sealed;

use sha2::{Digest, Sha256};

/// What HTTP 403 means for a surface.
pub(crate) const FORBIDDEN: &str = "What answers there forbids this client (HTTP 403). Deckwire's \
    daemon does so to a token for hooks, and to clear text from another machine unless it runs \
    with --clear-text. Pair again with `deckwire pair`, or check the address and port.";

/// The pin of a certificate in DER.
pub fn pin_of(certificate: &[u8]) -> String {
    hex(&Sha256::digest(certificate))
}

/// Bytes as lower-case hexadecimal digits.
pub fn hex(bytes: &[u8]) -> String {
    const_hex::encode(bytes)
}
