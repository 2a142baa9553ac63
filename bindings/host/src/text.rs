//! The table's functions: the SDK's own, with optional arguments where the languages have them.

pub use deckwire::*;

/// [`deckwire::prompt_text`], or [`prompt_text_within`].
pub fn prompt_text(text: &str, columns: Option<u32>) -> String {
    match columns {
        Some(cells) => prompt_text_within(text, cells as usize),
        None => deckwire::prompt_text(text),
    }
}

/// [`deckwire::prompt_lines`], with or without a limit.
pub fn prompt_lines(text: &str, columns: usize, max_lines: Option<u32>) -> Vec<String> {
    deckwire::prompt_lines(text, columns, limit(max_lines))
}

/// [`deckwire::wrap_text`], with or without a limit.
pub fn wrap_text(ready: &str, columns: usize, max_lines: Option<u32>) -> Vec<String> {
    deckwire::wrap_text(ready, columns, limit(max_lines))
}

/// [`deckwire::detail_lines`], with or without a limit.
pub fn detail_lines(detail: &str, max_lines: Option<u32>) -> Vec<DetailLine> {
    deckwire::detail_lines(detail, limit(max_lines))
}

fn limit(max_lines: Option<u32>) -> usize {
    max_lines.map_or(usize::MAX, |most| most as usize)
}

/// [`deckwire::display_text`], or [`display_text_within`].
pub fn display_text(text: &str, columns: Option<u32>) -> String {
    match columns {
        Some(cells) => display_text_within(text, cells as usize),
        None => deckwire::display_text(text),
    }
}
