//! A prompt's detail as lines that are ready to draw, and whether they hold the whole call.

use std::ops::Deref;
use std::sync::Arc;

use deckwire_protocol::{Session, open_enum};

use crate::text::display_text_within;
use crate::text::prompt::{is_possibly_cut, marked_after, prompt_text};

/// Limit (live clients): Lines of a prompt's detail.
const MAX_LINES: usize = 10_000;
/// Deeper indentation is counted like any run of spaces, so that it pushes nothing out of sight.
const MAX_INDENT: usize = 32;
pub(crate) const NAME_COLUMNS: usize = 40;
/// Limit (live clients): A prompt's brief. A notification is trusted to show this much uncut.
const BRIEF_CHARS: usize = 160;
/// Limit (live clients): A prompt's brief, in lines.
const BRIEF_LINES: usize = 5;

open_enum! {
    /// What a line of a prompt's detail is.
    pub enum LineKind {
        /// Anything else, such as a description, a file's name or a note of what is left out.
        Text = "text",
        /// A line of a command. The first starts with `$`, and the others with `>`.
        Command = "command",
        /// A line that an edit adds. It starts with `+`.
        Added = "added",
        /// A line that an edit removes. It starts with `-`.
        Removed = "removed",
        /// A line that an edit leaves as it is. It starts with a space.
        Context = "context",
    }
}

records! {
    /// One line of a prompt's detail.
    pub struct DetailLine {
        /// What it is, to choose a colour by.
        pub kind: LineKind,
        /// The line, with its sign and its indentation, and marks for all that would be hidden.
        /// Draw it as it is, in a font of fixed width and with its spaces kept.
        pub text: String,
    }
}

/// The lines of a prompt's detail. All the states that have the prompt share them.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[serde(transparent)]
pub struct Detail(pub(crate) Arc<Vec<DetailLine>>);

impl Deref for Detail {
    type Target = [DetailLine];

    fn deref(&self) -> &[DetailLine] {
        &self.0
    }
}

impl<'a> IntoIterator for &'a Detail {
    type Item = &'a DetailLine;
    type IntoIter = std::slice::Iter<'a, DetailLine>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl PartialEq for Detail {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

/// A `questionDetail` as it came, as the lines that a [`Prompt`](crate::Prompt) has in `detail`.
///
/// A command's line starts with `$ `, or with `> ` after another such line. A line that starts
/// with `@@` opens a hunk, whose lines start with `+`, `-` or a space; any other ends it, unless it
/// starts with `\`. A text line that starts with `… ` and says `left out` means that the call is
/// not whole. If there are more than `max_lines`, the last one says how many are left out.
pub fn detail_lines(detail: &str, max_lines: usize) -> Vec<DetailLine> {
    let mut lines: Vec<DetailLine> = Vec::new();
    let mut sent = detail.split('\n').filter(|_| !detail.is_empty()).peekable();
    let mut is_in_hunk = false;
    while let Some(line) = sent.next() {
        if lines.len() + 1 >= max_lines && sent.peek().is_some() {
            let count = sent.map(lines_in).fold(lines_in(line), usize::saturating_add);
            let text = format!("… {count} more lines left out");
            lines.push(DetailLine { kind: LineKind::Text, text });
            break;
        }
        let is_in_command = lines.last().is_some_and(|last| last.kind == LineKind::Command);
        let (kind, sign) = match line.as_bytes() {
            [b'+', ..] if is_in_hunk => (LineKind::Added, 1),
            [b'-', ..] if is_in_hunk => (LineKind::Removed, 1),
            [b' ', ..] if is_in_hunk => (LineKind::Context, 1),
            [b'$', b' ', ..] => (LineKind::Command, 2),
            [b'>', b' ', ..] if is_in_command => (LineKind::Command, 2),
            _ => (LineKind::Text, 0),
        };
        is_in_hunk =
            line.starts_with("@@") || is_in_hunk && line.starts_with(['+', '-', ' ', '\\']);
        lines.push(DetailLine { kind, text: indented(&line[..sign], &line[sign..]) });
    }
    lines
}

/// A sign and [`prompt_text`], but the spaces before a line's first word stay spaces.
fn indented(sign: &str, line: &str) -> String {
    let words = line.trim_start_matches([' ', '\t']);
    let (indent, words) = match &line[..line.len() - words.len()] {
        indent if words.is_empty() || indent.len() > MAX_INDENT => ("", line),
        indent => (indent, words),
    };
    let mut start = String::with_capacity(sign.len() + line.len());
    start.push_str(sign);
    indent.bytes().for_each(|it| start.push(if it == b'\t' { '⇥' } else { ' ' }));
    marked_after(start, words)
}

fn tells_of_a_gap(line: &str) -> bool {
    line.starts_with("… ") && line.contains("left out")
}

/// How many of the call's lines this one stands for.
fn lines_in(line: &str) -> usize {
    let counted = line.strip_prefix("… ").and_then(|rest| rest.split_once(" more line"));
    counted.and_then(|(count, _)| count.parse().ok()).unwrap_or(1)
}

/// What a person reads of a waiting row. It is made once for a prompt, however often the row ticks.
#[derive(Debug)]
pub(crate) struct Wording {
    pub(crate) asker: String,
    pub(crate) headline: String,
    pub(crate) possibly_cut: bool,
    pub(crate) detail: Detail,
    pub(crate) is_whole: bool,
    pub(crate) brief: Option<String>,
}

impl Wording {
    pub(crate) fn of(row: &Session) -> Self {
        let question = row.question.as_deref().unwrap_or_default();
        let possibly_cut = is_possibly_cut(question, row.question_detail.as_deref());
        let headline = prompt_text(question) + if possibly_cut { "… (possibly cut)" } else { "" };
        let detail = detail_lines(row.question_detail.as_deref().unwrap_or_default(), MAX_LINES);
        let is_whole = !question.trim().is_empty()
            && !possibly_cut
            && !detail.iter().any(|line| tells_of_a_gap(&line.text));
        let brief = (is_whole && detail.len() < BRIEF_LINES)
            .then(|| detail.iter().fold(headline.clone(), |all, line| all + "\n" + &line.text))
            .filter(|brief| brief.chars().count() <= BRIEF_CHARS);
        let detail = Detail(Arc::new(detail));
        Self { asker: asker(row), headline, possibly_cut, detail, is_whole, brief }
    }

    /// For a row whose prompt is as it was. A session may get its title at any time.
    pub(crate) fn follow(self, old: &Session, new: &Session) -> Self {
        if names(old) == names(new) { self } else { Self { asker: asker(new), ..self } }
    }
}

fn names(row: &Session) -> [&str; 3] {
    let title = row.display_name.as_deref().filter(|title| *title != row.project_name);
    let agent = row.agent_type.as_ref().map(|agent| agent.as_str());
    [&row.project_name, agent.unwrap_or_default(), title.unwrap_or_default()]
}

fn asker(row: &Session) -> String {
    let mut names = names(row).map(|name| display_text_within(name, NAME_COLUMNS)).to_vec();
    names.retain(|name| !name.is_empty());
    names.join(" · ")
}
