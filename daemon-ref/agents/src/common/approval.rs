//! The words that a person approves. Two requests that differ in effect never read the same, unless
//! the words say that a part is left out.

use deckwire_world::mask::line;
use serde_json::Value;

use super::change::Inputs;
use super::detail::{Detail, counted, shown, shown_inline, start_of};
use super::diff::Budget;

/// Limit (real agents): A command, path or question that stands in the `question`. A longer one
/// goes in the detail.
const MAX_SUBJECT_CHARS: usize = 120;
const MAX_LABEL_CHARS: usize = 200;
/// Limit (real agents): A plan. A longer one cannot be allowed from a surface.
const MAX_PLAN_CHARS: usize = 64_000;

#[derive(PartialEq, Eq)]
pub(crate) struct Approval {
    pub(crate) question: String,
    pub(crate) detail: Option<String>,
    /// False if it is too long even for the detail, and so cannot be approved from a surface.
    pub(crate) is_whole: bool,
}

impl Approval {
    /// For a question that the agent has worded itself. Each of `notes` is a name and a text that
    /// may be cut.
    pub(crate) fn worded(title: &str, body: &str, notes: &[(&str, &str)]) -> Self {
        let parts = [title, body].map(|part| part.trim_matches('\n'));
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.trim().is_empty()).collect();
        let (flat, whole, mut detail) = (parts.join(" "), parts.join("\n"), Detail::default());
        let question = match whole.split_once('\n') {
            _ if flat.is_empty() => "The agent asks, and does not say what".to_owned(),
            _ if fits_a_question(&flat) => shown(&flat),
            Some((first, rest)) if fits_a_question(first) => {
                detail.quote(rest);
                let more = counted(rest.split('\n').count(), "line");
                format!("(+{more} in the detail) {}", shown(first))
            }
            _ => {
                detail.quote(&whole);
                let (part, cut) = question_part(&whole);
                format!("({}) {part}", cut.unwrap_or_default())
            }
        };
        let mut budget = Budget::for_files(notes.len());
        for (name, text) in notes {
            if fits(text, MAX_LABEL_CHARS) {
                detail.input(name, &(*text).into());
            } else {
                detail.heading(name);
                budget.next(&mut detail).quote(text);
            }
        }
        match detail.excess() {
            Some(size) => Self::too_long("The agent asks in", size),
            None => Self::whole(question, detail),
        }
    }

    /// For a plan, which is `input`'s `plan`. An older Claude asks for permissions along with it.
    pub(crate) fn plan(plan: &str, input: &Value) -> Self {
        let (mut others, mut detail) = (Inputs::of(input), Detail::within(MAX_PLAN_CHARS));
        others.0.retain(|(name, _)| !matches!(*name, "plan" | "planFilePath"));
        for (name, value) in &others.0 {
            detail.input(name, value);
        }
        detail.prose(plan.trim_end());
        if let Some(size) = detail.excess() {
            return Self::too_long("The agent has a plan of", size);
        }
        let heading = plan.trim_start_matches(['#', ' ', '\r', '\n']).lines().next();
        let heading = line(heading.unwrap_or_default(), 80);
        let with = match others.0.len() {
            0 => String::new(),
            count => format!(", and the {} before it", counted(count, "input")),
        };
        Self::whole(format!("Approve the plan in the detail{with}: {heading}"), detail)
    }

    pub(super) fn whole(question: String, detail: Detail) -> Self {
        Self { detail: detail.finish(&question), question, is_whole: true }
    }

    pub(super) fn too_long(lead: &str, size: usize) -> Self {
        let question = format!("{lead} {size} characters, too many to show here");
        Self { question, detail: None, is_whole: false }
    }
}

fn fits(text: &str, max_chars: usize) -> bool {
    text.chars().nth(max_chars).is_none() && !text.contains('\n')
}

pub(super) fn fits_a_question(text: &str) -> bool {
    fits(text, MAX_SUBJECT_CHARS)
}

/// As much of `text` as goes in a question, and the notice that it needs if that is not all.
pub(super) fn question_part(text: &str) -> (String, Option<String>) {
    if fits_a_question(text) {
        return (shown(text), None);
    }
    let (part, notice) = cut(text.split('\n').next().unwrap_or_default(), text, MAX_SUBJECT_CHARS);
    (part, Some(notice))
}

/// The first characters of `start`, which is the start of `whole`. It is masked before it is cut.
fn cut(start: &str, whole: &str, max_chars: usize) -> (String, String) {
    let masked = shown_inline(start_of(start, max_chars + 1024).0);
    let part: String = masked.chars().take(max_chars).collect();
    let notice = format!("cut: {} of {} characters", part.chars().count(), whole.chars().count());
    (part + "…", notice)
}

/// An option's text on one line, if it fits whole.
pub(crate) fn whole_label(text: &str) -> Option<String> {
    text.chars().nth(MAX_LABEL_CHARS).is_none().then(|| shown_inline(text))
}

/// An option's text, on one line. A cut one starts by saying so.
pub(crate) fn option_label(text: &str) -> String {
    if text.trim().is_empty() {
        return "(empty)".to_owned();
    }
    whole_label(text).unwrap_or_else(|| {
        let (part, notice) = cut(text, text, MAX_LABEL_CHARS);
        format!("({notice}) {part}")
    })
}
