//! Reading the files that an operator supplies.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};

const MAX_JSON_BYTES: usize = 1024 * 1024;
const QUOTED_BYTES: usize = 80;

/// Reads an ordinary file of at most `max_bytes`.
pub(super) fn read_bounded(path: &Path, max_bytes: usize) -> io::Result<Vec<u8>> {
    // Checked before opening: opening a pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not an ordinary file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(max_bytes as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > max_bytes {
        return Err(io::Error::other(format!("it is larger than {} MiB", max_bytes >> 20)));
    }
    Ok(bytes)
}

/// Reads JSON as editors save it.
pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, String> {
    let bytes = read_bounded(path, MAX_JSON_BYTES).map_err(|error| error.to_string())?;
    let text = deckwire_world::text::undamaged(&bytes)
        .map_err(|line| format!("line {line} is not UTF-8 text; save the file as UTF-8"))?;
    deckwire_world::text::check_crowding(&text)?;
    serde_json::from_str(&text).map_err(|error| {
        let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        let kind = if error.is_data() { "" } else { "it is not plain JSON: " };
        match super::text::line(line, QUOTED_BYTES).as_str() {
            "" => format!("{kind}{error}"),
            line => format!("{kind}{error}, in `{line}`"),
        }
    })
}

/// Reads a whole number, which some programs write as `2.0`.
pub(super) fn whole<'de, D: Deserializer<'de>>(from: D) -> Result<u32, D::Error> {
    let number = serde_json::Value::deserialize(from)?.as_f64();
    let whole = number.filter(|&number| f64::from(number as u32) == number);
    whole.map(|number| number as u32).ok_or_else(|| D::Error::custom("expected a whole number"))
}
