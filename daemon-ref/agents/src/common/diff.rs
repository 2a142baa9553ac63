//! Changes to text as unified diffs, within one budget of lines and time.

use std::time::{Duration, Instant};

use deckwire_world::mask::{holds_private_key, mask_key_lines};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline, group_diff_ops};

use super::detail::{BAR, Detail, counted, shown, start_of};

const CONTEXT_LINES: usize = 3;
/// Limit (real agents): A diff: lines, for all files together. The prompt says how many are left
/// out.
const MAX_LINES: usize = 400;
/// Limit (real agents): A diff: its length, for all files together.
const MAX_CHARS: usize = 32_000;
/// Limit (real agents): A diff: one line.
const MAX_LINE_CHARS: usize = 4000;
/// Limit (real agents): A diff: lines of a text that is compared. A longer one is only named.
const MAX_COMPARED_LINES: usize = 500_000;
/// Limit (real agents): A diff: the search for the shortest. After it a longer one is shown, which
/// is as true.
const SEARCH_FOR: Duration = Duration::from_millis(200);

/// Shares the budget among a prompt's files, so that a long one cannot crowd out the rest.
pub(super) struct Budget {
    lines: usize,
    chars: usize,
    files: usize,
    deadline: Instant,
    /// How many lines were left out, wholly or in part.
    pub(super) left_out: usize,
}

impl Budget {
    pub(super) fn for_files(files: usize) -> Self {
        let deadline = Instant::now() + SEARCH_FOR;
        Self { lines: MAX_LINES, chars: MAX_CHARS, files, deadline, left_out: 0 }
    }

    /// The next file's share.
    pub(super) fn next<'a>(&'a mut self, detail: &'a mut Detail) -> Sheet<'a> {
        let files = self.files.max(1);
        self.files = files - 1;
        let (lines_kept, chars_kept) =
            (self.lines - self.lines / files, self.chars - self.chars / files);
        Sheet { budget: self, detail, lines_kept, chars_kept, head: None, has_key: false, more: 0 }
    }
}

/// The lines of one file.
pub(super) struct Sheet<'a> {
    budget: &'a mut Budget,
    detail: &'a mut Detail,
    /// What the budget keeps for later files.
    lines_kept: usize,
    chars_kept: usize,
    /// The `@@` line that the next line needs before it.
    head: Option<String>,
    has_key: bool,
    /// How many lines did not fit.
    more: usize,
}

impl Sheet<'_> {
    /// Unless `is_file`, the texts are a part of a file, at a place that is not known.
    pub(super) fn compare(mut self, old: &str, new: &str, is_file: bool) {
        self.has_key = holds_private_key(old) || holds_private_key(new);
        let [before, after] = [old, new].map(|text| {
            text.split_inclusive('\n').take(MAX_COMPARED_LINES + 1).collect::<Vec<_>>()
        });
        if before.len().max(after.len()) > MAX_COMPARED_LINES {
            self.more = old.lines().count() + new.lines().count();
            return self.finish();
        }
        let mut ended = before.iter().chain(&after).filter(|line| line.ends_with('\n')).peekable();
        let is_crlf = ended.peek().is_some() && ended.all(|line| line.ends_with("\r\n"));
        if is_crlf {
            self.detail.push("Lines end in CRLF".to_owned());
        }
        let ends_in_a_line = !is_file && !old.ends_with('\n') && !new.ends_with('\n');
        let counting = match (is_file, ends_in_a_line) {
            (true, _) => "",
            (false, true) => " of the replaced text",
            (false, false) => " of the replaced lines",
        };

        let deadline = Some(self.budget.deadline);
        let steps = capture_diff_slices_deadline(Algorithm::Myers, &before, &after, deadline);
        let mut unchanged = before.len();
        for hunk in group_diff_ops(steps, CONTEXT_LINES) {
            let Some(first) = hunk.first() else { continue };
            let old_count = hunk.iter().map(|step| step.old_range().len()).sum();
            let new_count = hunk.iter().map(|step| step.new_range().len()).sum();
            let span = |start, count: usize| format!("{},{count}", start + count.min(1));
            let from = span(first.old_range().start, old_count);
            let to = span(first.new_range().start, new_count);
            self.head = Some(format!("@@ -{from} +{to} @@{counting}"));
            unchanged -= old_count;
            for (tag, old_lines, new_lines) in hunk.iter().map(similar::DiffOp::as_tag_tuple) {
                let (sign, added) =
                    if tag == DiffTag::Equal { (" ", 0..0) } else { ("-", new_lines) };
                let lines = before[old_lines].iter().map(|line| (sign, line));
                for (sign, line) in lines.chain(after[added].iter().map(|line| ("+", line))) {
                    let bare = line.strip_suffix(if is_crlf { "\r\n" } else { "\n" });
                    let is_whole = self.line(sign, bare.unwrap_or(line));
                    if is_whole && bare.is_none() && !ends_in_a_line {
                        let of = if is_file { "file" } else { "the text" };
                        self.detail.push(format!(r"\ No newline at end of {of}"));
                    }
                }
            }
        }
        if old == new && !old.is_empty() {
            self.detail.push("Nothing changes".to_owned());
        }
        // They say where in the file the change is, which the numbers do not.
        if !is_file && unchanged > 0 {
            self.detail.push(format!("… {} left out", counted(unchanged, "unchanged line")));
        }
        self.finish();
    }

    /// A diff that the agent made.
    pub(super) fn patch(mut self, patch: &str) {
        self.has_key = holds_private_key(patch);
        self.head = Some("@@ the agent's patch @@".to_owned());
        for line in patch.split_terminator('\n') {
            match line.split_at_checked(1) {
                Some((sign @ ("+" | "-" | " "), rest)) => self.line(sign, rest),
                _ => self.line(r"\ ", line),
            };
        }
        self.finish();
    }

    /// Text that is no change to a file.
    pub(super) fn quote(mut self, text: &str) {
        self.has_key = holds_private_key(text);
        for line in text.split('\n') {
            self.line(BAR, line);
        }
        self.finish();
    }

    /// Whether all of the line is shown.
    fn line(&mut self, sign: &str, line: &str) -> bool {
        let Budget { lines, chars, left_out, .. } = self.budget;
        if *lines <= self.lines_kept || *chars <= self.chars_kept {
            self.more += 1;
            return false;
        }
        let (start, rest) = start_of(line, MAX_LINE_CHARS);
        (*lines, *chars) = (*lines - 1, chars.saturating_sub(start.chars().count()));
        if let Some(head) = self.head.take() {
            self.detail.push(head);
        }
        let start = if self.has_key { mask_key_lines(&shown(start)) } else { shown(start) };
        self.detail.push(format!("{sign}{start}"));
        if rest > 0 {
            *left_out += 1;
            let rest = counted(rest, "more character");
            self.detail.push(format!("… {rest} of that line left out"));
            self.head = (sign != BAR).then(|| "@@ continued @@".to_owned());
        }
        rest == 0
    }

    fn finish(self) {
        if self.more > 0 {
            self.budget.left_out += self.more;
            self.detail.push(format!("… {} left out", counted(self.more, "more line")));
        }
    }
}
