//! The three digests that the profile uses.

use deckwire_protocol::portable::pack::{FNV_BASIS, FNV_PRIME};
use md5::Md5;
use sha2::{Digest, Sha256};

pub(super) fn fnv1a(bytes: &[u8]) -> u32 {
    bytes.iter().fold(FNV_BASIS, |hash, &byte| (hash ^ u32::from(byte)).wrapping_mul(FNV_PRIME))
}

/// Eight hex digits: a Pocket reader keeps only 11 characters of a signature.
pub(super) fn short_signature(content: &str) -> String {
    format!("{:08x}", fnv1a(content.as_bytes()))
}

pub(super) fn md5_hex(bytes: &[u8]) -> String {
    hex(&Md5::digest(bytes))
}

pub(super) fn sha256_hex(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

pub(super) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
