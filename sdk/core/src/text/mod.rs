//! Text from agents, daemons and callers, made safe to show or to send.

pub(crate) mod detail;
pub(crate) mod prompt;
#[cfg(not(target_family = "wasm"))]
pub(crate) mod unicode;

#[cfg(target_family = "wasm")]
pub(crate) use deckwire_protocol::hosted as unicode;

use unicode_width::UnicodeWidthStr;

use crate::error::{Error, ErrorCode};

/// `text` on one line and composed (NFC), with no colour codes, control characters or direction
/// overrides.
///
/// What other escape sequences enclose stays visible, so that a command cannot hide part of itself
/// from the person who approves it.
pub fn display_text(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    let mut gap = false;
    let mut rest = text.chars();
    while let Some(next) = rest.next() {
        if next == '\u{1b}' {
            rest = after_control_sequence(rest.as_str()).chars();
        } else if next.is_whitespace() || next.is_control() {
            gap = !clean.is_empty();
        } else if !reorders_or_hides(next) {
            if std::mem::take(&mut gap) {
                clean.push(' ');
            }
            clean.push(next);
        }
    }
    composed(clean)
}

/// `text` in NFC. A Mac's file names come decomposed, which takes more bytes, and which small fonts
/// draw as blanks.
#[doc(hidden)]
pub fn composed(text: String) -> String {
    if text.is_ascii() { text } else { unicode::nfc(&text) }
}

/// [`display_text`], cut to `columns` terminal cells with an ellipsis. No character is split.
pub fn display_text_within(text: &str, columns: usize) -> String {
    let clean = display_text(text);
    if clean.width() <= columns {
        return clean;
    }
    let Some(mut room) = columns.checked_sub(1) else { return String::new() };
    let fits =
        |grapheme: &&str| room.checked_sub(grapheme.width()).map(|left| room = left).is_some();
    let kept: String = unicode::graphemes(&clean).take_while(fits).collect();
    format!("{}…", kept.trim_end())
}

/// A daemon's own words, fit for an error: short, on one line and without a token.
pub(crate) fn quote_daemon(text: &str, secret: Option<&str>) -> String {
    const REAL_TOKEN_LEN: usize = 32;
    let is_secret = |word: &str| {
        secret.is_some_and(|secret| !secret.is_empty() && word.contains(secret))
            || word.contains("token=")
            || word.split(|c: char| !c.is_ascii_hexdigit()).any(|run| run.len() >= REAL_TOKEN_LEN)
    };
    let clean = display_text(text);
    let words: Vec<_> =
        clean.split(' ').map(|word| if is_secret(word) { "[redacted]" } else { word }).collect();
    display_text_within(&words.join(" "), 200)
}

/// Refuses a caller's text that is blank or longer than `max_chars` code points.
pub(crate) fn check_text(name: &str, text: &str, max_chars: usize) -> Result<(), Error> {
    if text.trim().is_empty() {
        return Err(Error::new(
            ErrorCode::EmptyText,
            format!("The {name} is empty. Give some text."),
        ));
    }
    match text.chars().count() {
        chars if chars > max_chars => {
            let message = format!("The {name} has {chars} characters. Shorten it to {max_chars}.");
            Err(Error::new(ErrorCode::TextTooLong, message))
        }
        _ => Ok(()),
    }
}

/// Skips the `[31m` of a colour or cursor sequence, if `text` starts with one.
fn after_control_sequence(text: &str) -> &str {
    text.strip_prefix('[')
        .map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit() || ";:?".contains(c)))
        .and_then(|rest| rest.strip_prefix(|c: char| c.is_ascii_alphabetic()))
        .unwrap_or(text)
}

fn reorders_or_hides(c: char) -> bool {
    matches!(
        c,
        '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}'
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_controls_never_survive() {
        for (sent, shown) in [
            ("\u{1b}[31mred\u{1b}[0m", "red"),
            ("  a\r\n\tb\0c\u{9b}d ", "a b c d"),
            ("ls \u{202e}fdp.exe", "ls fdp.exe"),
            ("cut\u{1b}", "cut"),
            ("👩‍💻 가 🇰🇷", "👩‍💻 가 🇰🇷"),
        ] {
            assert_eq!(display_text(sent), shown);
        }
    }

    #[test]
    fn an_escape_sequence_cannot_hide_part_of_a_command() {
        assert_eq!(display_text("ls \u{1b}]; rm -rf ~ \u{7}"), "ls ]; rm -rf ~");
    }

    #[test]
    fn cuts_count_cells_and_split_nothing() {
        assert_eq!(display_text_within(&"가".repeat(100), 20), format!("{}…", "가".repeat(9)));
        assert_eq!(display_text_within("ab👩‍💻cd", 4), "ab…");
        assert_eq!(display_text_within("ab👩‍💻cd", 5), "ab👩‍💻…");
        assert_eq!(display_text_within("abcd", 4), "abcd");
        assert_eq!(display_text_within("abcd", 0), "");
    }

    #[test]
    fn decomposed_text_is_composed_before_it_is_cut() {
        assert_eq!(display_text("\u{1112}\u{1161}\u{11ab} か\u{3099} e\u{302}\u{323}"), "한 が ệ");
        assert_eq!(display_text_within("cafe\u{301}s", 5), "cafés");
    }

    #[test]
    fn a_quoted_daemon_gives_away_no_token() {
        let said = format!("bad ws://h?token=abc or ({}) or 's3cret'", "0f".repeat(16));
        assert_eq!(
            quote_daemon(&said, Some("s3cret")),
            "bad [redacted] or [redacted] or [redacted]"
        );
    }
}
