//! Bounded text from a hook's JSON.

use deckwire_world::mask::line;
use deckwire_world::narrator::MAX_NAME_CHARS;
use serde_json::Value;

pub(super) fn short(value: &Value, max_bytes: usize) -> Option<String> {
    value.as_str().filter(|text| (1..=max_bytes).contains(&text.len())).map(str::to_owned)
}

pub(super) fn label(value: &Value) -> Option<String> {
    short(value, 1024).map(|text| line(&text, MAX_NAME_CHARS))
}
