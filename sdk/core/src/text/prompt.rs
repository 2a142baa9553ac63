//! A prompt's text, as a person must see it before answering.
//!
//! Nothing is dropped or merged. Whatever a screen would hide, collapse or obey becomes a visible
//! mark, and a character that could pass for a mark is itself marked, so different texts stay
//! different, unless Unicode holds them to be one text: the result is composed (NFC).
//! It has no control character and no space that HTML or SVG would collapse.

use std::fmt::Write as _;

use unicode_width::UnicodeWidthStr;

use crate::text::{composed, unicode};

const BREAK: char = '↵';
const WRAP: char = '↪';
const SPACE: char = '␣';
const TAB: char = '⇥';
const OPEN: char = '‹';
const CUT: char = '…';

/// A longer run is counted, so that padding cannot push the rest of a command out of sight.
const MAX_MARKED_SPACES: usize = 16;
/// More accents than any script puts on one letter would be drawn over the neighbouring lines.
const MAX_COMBINING: usize = 6;
/// Where AgentDeck cuts a question without a mark, in UTF-16 code units.
const AGENTDECK_CUT: usize = 120;

/// England, Scotland and Wales: the only emoji that are spelled with invisible tags.
const TAG_FLAGS: [&str; 3] = [
    "🏴\u{e0067}\u{e0062}\u{e0065}\u{e006e}\u{e0067}\u{e007f}",
    "🏴\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
    "🏴\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}",
];

/// A question, its detail or an option's label on one line, with nothing hidden.
///
/// A line break is `↵` and a tab `⇥`. A space is `␣` unless it stands alone between two words.
/// Escapes and invisible or direction characters are spelled out, as `‹ESC›` or `‹U+202E›`. A mark
/// that is itself in the text is bracketed, as `‹↵›`. So apply this once, to the text as it came.
/// The reference daemon writes `↵` into a real agent's question, for surfaces that lack this rule,
/// so there it shows as `‹↵›`, and the detail has the true lines.
///
/// Right-to-left letters, emoji sequences and the joiners that a script needs stay as they are. The
/// result is composed (NFC), so send back an id as it came, and not as it is shown.
pub fn prompt_text(text: &str) -> String {
    marked_after(String::with_capacity(text.len()), text)
}

/// Adds [`prompt_text`] to a line's sign and indentation.
pub(super) fn marked_after(mut shown: String, text: &str) -> String {
    // The character before, if it was shown as itself, and how many accents it carries.
    let (mut kept, mut accents) = (None, 0);
    let mut rest = text;
    while let Some(next) = rest.chars().next() {
        if next.is_ascii_graphic() {
            let (word, after) =
                rest.split_at(rest.bytes().take_while(u8::is_ascii_graphic).count());
            shown.push_str(word);
            (kept, accents, rest) = (word.chars().next_back(), 0, after);
            continue;
        }
        if next == ' ' {
            let after = rest.trim_start_matches(' ');
            let before = &text[..text.len() - rest.len()];
            push_spaces(&mut shown, rest.len() - after.len(), before, after);
            (kept, rest) = (None, after);
            continue;
        }
        if let Some(flag) = TAG_FLAGS.iter().find(|flag| rest.starts_with(**flag)) {
            shown.push_str(flag);
            (kept, rest) = (None, &rest[flag.len()..]);
            continue;
        }
        rest = &rest[next.len_utf8()..];
        accents = if is_combining(next) { accents + 1 } else { 0 };
        let is_kept = accents <= MAX_COMBINING && shows_itself(kept, next, rest.chars().next());
        kept = is_kept.then_some(next);
        match next {
            _ if is_kept => shown.push(next),
            '\n' => shown.push(BREAK),
            '\t' => shown.push(TAB),
            '\r' => shown.push_str("‹CR›"),
            '\u{1b}' => shown.push_str("‹ESC›"),
            BREAK | WRAP | SPACE | TAB => shown.extend([OPEN, next, '›']),
            _ => drop(write!(shown, "‹U+{:04X}›", u32::from(next))),
        }
    }
    // Only now, or `<` and a stroke would become `≮`.
    composed(shown)
}

/// [`prompt_text`] within `columns` terminal cells. A cut ends in `…` and splits no character.
pub fn prompt_text_within(text: &str, columns: usize) -> String {
    let shown = prompt_text(text);
    if fitting(&shown, columns).len() == shown.len() { shown } else { cut(&shown, columns) }
}

/// [`prompt_text`] on at most `max_lines` lines of `columns` terminal cells.
///
/// A line that the text ends has `↵` at its end. One that only continues a wrapped line has `↪` at
/// its start, and keeps the space that it was wrapped at. If text is left over, the last line ends
/// in `…`. Give `usize::MAX` for no limit.
pub fn prompt_lines(text: &str, columns: usize, max_lines: usize) -> Vec<String> {
    wrap(&mut paragraphs(&prompt_text(text)), columns, max_lines)
}

/// Wraps text that is ready to draw, such as a headline or a line of a detail, as [`prompt_lines`]
/// does. It marks nothing, so it is not for text as it came.
pub fn wrap_text(ready: &str, columns: usize, max_lines: usize) -> Vec<String> {
    wrap(&mut ready.split('\n'), columns, max_lines)
}

fn wrap(
    paragraphs: &mut dyn Iterator<Item = &str>,
    columns: usize,
    max_lines: usize,
) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for mut rest in paragraphs {
        let mut line = String::new();
        while !rest.is_empty() || line.is_empty() {
            if lines.len() == max_lines {
                if let Some(last) = lines.last_mut() {
                    *last = cut(last, columns);
                }
                return lines;
            }
            let room = columns.saturating_sub(line.width());
            let most = fitting(rest, room);
            if most.is_empty() && !rest.is_empty() {
                lines.push(cut(&line, columns));
                return lines;
            }
            let is_last = most.len() == rest.len() || lines.len() + 1 == max_lines;
            let taken = if is_last { most } else { whole_words(most, &rest[most.len()..]) };
            lines.push(std::mem::replace(&mut line, WRAP.into()) + taken);
            rest = &rest[taken.len()..];
        }
    }
    lines
}

/// Whether AgentDeck may have cut this question without a mark: it has exactly the length at which
/// that daemon cuts, and no detail holds the rest.
pub fn is_possibly_cut(question: &str, detail: Option<&str>) -> bool {
    detail.is_none_or(|detail| detail.trim().is_empty())
        && question.encode_utf16().take(AGENTDECK_CUT + 1).count() == AGENTDECK_CUT
}

fn push_spaces(shown: &mut String, count: usize, before: &str, after: &str) {
    let is_word = |neighbour: Option<char>| neighbour.is_some_and(|c| !c.is_whitespace());
    if count == 1 && is_word(before.chars().next_back()) && is_word(after.chars().next()) {
        shown.push(' ');
    } else if count <= MAX_MARKED_SPACES {
        shown.extend(std::iter::repeat_n(SPACE, count));
    } else {
        shown.push_str(&format!("‹{SPACE}×{count}›"));
    }
}

/// Whether `c`, which is no printable ASCII, is plain to see between its neighbours. `before` is
/// `None` after a space or a mark.
fn shows_itself(before: Option<char>, c: char, after: Option<char>) -> bool {
    match c {
        // With its selector, this arrow is an emoji and looks nothing like the mark.
        WRAP => after == Some('\u{fe0f}'),
        BREAK | SPACE | TAB | OPEN => false,
        // Composing turns these into `;`, a backtick and `K`, which they are not to a shell.
        '\u{37e}' | '\u{1fef}' | '\u{212a}' => false,
        '\u{200c}' | '\u{200d}' => before.is_some_and(|before| joins(before, c, after)),
        '\u{fe0e}' | '\u{fe0f}' => before.is_some_and(|base| match base {
            '0'..='9' | '#' | '*' => after == Some('\u{20e3}'),
            _ => has_emoji_form(base),
        }),
        '\u{180b}'..='\u{180f}' => before.is_some_and(|c| ('\u{1820}'..='\u{18aa}').contains(&c)),
        // Letters, marks and symbols by category, which are drawn as nothing all the same.
        '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{2800}' | '\u{3164}' => {
            false
        }
        '\u{fe00}'..='\u{fe0d}' | '\u{ffa0}' | '\u{fffc}' | '\u{1d159}' | '\u{e0000}'.. => false,
        // On a quote or a `#`, an accent is lost to the eye but not to a shell.
        _ if is_combining(c) => before.is_some_and(|base| !base.is_ascii_punctuation()),
        _ => !unicode::is_other_or_separator(c),
    }
}

/// Whether a joiner does its proper work: in an emoji sequence, or in a script that shapes by it.
fn joins(before: char, joiner: char, after: Option<char>) -> bool {
    let shapes = |c: char| {
        matches!(c, '\u{600}'..='\u{dff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{18af}')
            && (unicode::is_alphabetic(c) || is_combining(c))
    };
    if shapes(before) {
        // Indic words can end in a virama and a joiner.
        return is_combining(before) || after.is_some_and(shapes);
    }
    joiner == '\u{200d}'
        && (before == '\u{fe0f}' || has_emoji_form(before))
        && after.is_some_and(has_emoji_form)
}

fn has_emoji_form(c: char) -> bool {
    // The width tables know which narrow characters the emoji selector widens.
    let is_wide_letter = unicode::is_other_letter(c);
    !c.is_ascii() && !is_wide_letter && format!("{c}\u{fe0f}").width() == 2
}

fn is_combining(c: char) -> bool {
    !c.is_ascii() && unicode::is_mark_without_width(c)
}

/// The text's own lines, each with its `↵`.
fn paragraphs(shown: &str) -> impl Iterator<Item = &str> {
    let mut before = ' ';
    shown.split_inclusive(move |c| std::mem::replace(&mut before, c) != OPEN && c == BREAK)
}

/// The longest start of `text` within `columns`.
fn fitting(text: &str, columns: usize) -> &str {
    let mut width = 0;
    let fitting = unicode::graphemes(text).take_while(|grapheme| {
        width += grapheme.width();
        width <= columns
    });
    &text[..fitting.map(str::len).sum()]
}

/// `line` up to its last space, unless that wastes most of it. It never ends in a space, which
/// nobody could see there.
fn whole_words<'a>(line: &'a str, rest: &str) -> &'a str {
    match line.rfind(' ').filter(|&at| !line[..at].ends_with(' ')) {
        Some(at) if !rest.starts_with(' ') && at > 0 && 2 * (at + 1) >= line.len() => &line[..at],
        _ => line,
    }
}

fn cut(shown: &str, columns: usize) -> String {
    let Some(room) = columns.checked_sub(1) else { return String::new() };
    format!("{}{CUT}", fitting(shown, room))
}
