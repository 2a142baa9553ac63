//! The file in which AgentDeck hands out a device token.

use std::fs::File;
use std::io::Read;

use deckwire_protocol::text::decode;

use crate::{Address, Error, ErrorCode};

/// Limit (live clients): AgentDeck's device file.
const MAX_FILE_BYTES: u64 = 64 * 1024;

/// An address as [`Address`] parses it, or that of a device file whose path ends in `.json`.
pub fn read_address(typed: &str) -> Result<Address, Error> {
    let path = typed.trim();
    if !path.ends_with(".json") || path.contains("://") || path.contains('?') {
        return typed.parse();
    }
    let unusable = |cause: &str| {
        let message = format!("The device's file {path} cannot be used: {cause}.");
        Error::new(ErrorCode::InvalidAddress, message)
    };
    let mut bytes = Vec::new();
    (File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)))
        .map_err(|error| unusable(&error.to_string()))?;
    match decode(&bytes).text.trim() {
        _ if bytes.len() as u64 > MAX_FILE_BYTES => Err(unusable("it is longer than 64 KiB")),
        file if file.starts_with('{') => file.parse(),
        _ => Err(unusable("it holds no JSON object")),
    }
}
