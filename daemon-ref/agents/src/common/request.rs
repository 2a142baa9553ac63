//! A tool call that asks for permission, in words. Every kind of agent's calls come through here.

use std::collections::HashSet;
use std::path::Path;

use deckwire_world::narrator::MAX_NAME_CHARS;
use serde_json::Value;

use super::approval::{Approval, fits_a_question, question_part};
use super::change::{Change, Inputs, OnDisk, Verb};
use super::detail::{Detail, counted, is_name, shown, word};
use super::diff::Budget;

const MAX_FOLDER_CHARS: usize = 60;

const COMMANDS: [&str; 2] = ["command", "cmd"];

/// The inputs that say what a tool acts on, the most telling first.
const SUBJECTS: [&str; 10] = [
    "command",
    "cmd",
    "file_path",
    "filePath",
    "filepath",
    "notebook_path",
    "path",
    "url",
    "query",
    "pattern",
];

/// The inputs that name the folder where a command runs.
const FOLDERS: [&str; 3] = ["workdir", "cwd", "dir_path"];

/// The inputs that do not change what the subject means, so the question need not point to them.
const ASIDES: [&str; 3] = ["description", "timeout", "run_in_background"];

/// The value of the input that says what a tool acts on.
pub(crate) fn subject_of(input: &Value) -> Option<String> {
    SUBJECTS.into_iter().find_map(|name| input.get(name)).map(as_text)
}

fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// All that an agent says of a call. What it does not say is empty.
#[derive(Default)]
pub(crate) struct Request<'a> {
    pub(crate) tool: &'a str,
    /// ACP's kind of call, such as `delete`.
    pub(crate) kind: &'a str,
    /// It may be all that the agent says of a command.
    pub(crate) title: &'a str,
    pub(crate) text: &'a str,
    pub(crate) input: &'a Value,
    /// The changes that the agent describes beside the input.
    pub(crate) changes: Vec<Change<'a>>,
    /// The file that the input changes.
    pub(crate) file: Option<OnDisk>,
    pub(crate) locations: &'a [String],
    /// Where the call runs, and the session's own folder.
    pub(crate) folder: &'a str,
    pub(crate) home: &'a str,
}

/// The parts of `Allow TOOL in FOLDER (NOTICES): SUBJECT`. Notices come before the subject, since
/// small screens cut a question's end.
#[derive(Default)]
struct Headline {
    tool: String,
    folder: Option<String>,
    notices: Vec<String>,
    subject: String,
}

impl Headline {
    fn set_subject(&mut self, subject: &str) {
        let (part, cut) = question_part(subject);
        self.subject = part;
        self.notices.extend(cut);
    }

    fn question(self) -> String {
        let mut question = format!("Allow {}", self.tool);
        if let Some(folder) = self.folder {
            question += &format!(" in {folder}");
        }
        if !self.notices.is_empty() {
            question += &format!(" ({})", self.notices.join("; "));
        }
        if !self.subject.is_empty() {
            question += &format!(": {}", self.subject);
        }
        question
    }
}

impl Request<'_> {
    pub(crate) fn approval(mut self) -> Approval {
        let (mut head, mut detail) = (Headline::default(), Detail::default());
        let mut inputs = Inputs::of(self.input);
        let mut changes = Change::gather(&mut inputs, std::mem::take(&mut self.changes));
        if let ([only], Some(file)) = (changes.as_mut_slice(), self.file.take()) {
            only.set_against(file);
        }
        // An editor's `command` is a word, such as `create`.
        let command = inputs.text(&COMMANDS).map(|(_, command)| command).filter(|command| {
            !command.is_empty()
                && (changes.is_empty() || self.kind == "execute" || command.contains(' '))
        });
        let folder = command.and_then(|_| {
            inputs.take(&COMMANDS);
            inputs.take(&FOLDERS)
        });
        let paths = distinct(changes.iter().map(|change| &*change.path));
        let mut locations = distinct(self.locations.iter().map(String::as_str));
        let named: HashSet<_> = paths.iter().collect();
        locations.retain(|place| !named.contains(place));

        self.name(command.is_some(), &changes, &mut head, &mut detail);
        let mut unshown = inputs.0.iter().filter(|(name, _)| !ASIDES.contains(name)).count();
        let subject = SUBJECTS.into_iter().find_map(|name| inputs.get(name)).map(as_text);
        let mut title = self.title;
        if let Some(command) = command {
            unshown += paths.len();
            head.subject = if fits_a_question(command) { shown(command) } else { String::new() };
            title = if repeats(title, command) { "" } else { title };
        } else if !paths.is_empty() {
            unshown += locations.len();
            head.set_subject(&list(&paths));
            title = if paths.iter().any(|path| title.ends_with(path)) { "" } else { title };
        } else if !title.is_empty() {
            unshown -= usize::from(subject.is_some_and(|it| title.ends_with(&format!(" {it}"))));
            unshown += locations.iter().filter(|place| !title.contains(**place)).count();
            head.set_subject(title);
            title = if fits_a_question(title) { "" } else { title };
        } else if let Some(subject) = subject {
            locations.retain(|place| *place != subject);
            unshown = unshown - 1 + locations.len();
            head.set_subject(&subject);
        } else if !locations.is_empty() {
            head.set_subject(&list(&locations));
        } else if unshown > 0 {
            unshown = 0;
            head.set_subject(&self.input.to_string());
        }

        for (lead, words) in [("Its title", title), ("It says", self.text)] {
            if !words.is_empty() {
                detail.words(lead, words);
            }
        }
        inputs.0.sort_by_key(|(name, _)| *name != "description");
        for (name, value) in &inputs.0 {
            detail.input(name, value);
        }
        for place in locations {
            detail.state("Touches", place);
        }
        self.place(folder, command.is_some(), &mut head, &mut detail);
        if let Some(command) = command.filter(|command| !fits_a_question(command)) {
            head.notices.push(match command.split('\n').count() {
                1 => format!("a command of {} characters", command.chars().count()),
                lines => format!("a command of {lines} lines"),
            });
            detail.command(command);
        }
        let mut budget = Budget::for_files(changes.len());
        for change in &changes {
            change.show(&mut detail, &mut budget);
        }

        if let Some(size) = detail.excess() {
            return Approval::too_long(&format!("{} wants to run", head.tool), size);
        }
        if unshown > 0 {
            head.notices.push(format!("+{unshown} in the detail"));
        }
        if budget.left_out > 0 {
            head.notices.push(format!("{} left out", counted(budget.left_out, "line")));
        }
        Approval::whole(head.question(), detail)
    }

    /// Names the tool, and what it does where that is not plain from the rest.
    fn name(&self, runs: bool, changes: &[Change<'_>], head: &mut Headline, detail: &mut Detail) {
        head.tool = match (self.tool, self.kind) {
            (tool, _) if is_name(tool) && tool.chars().count() <= MAX_NAME_CHARS => shown(tool),
            (_, "execute") => "command".to_owned(),
            (_, "") if runs => "command".to_owned(),
            (_, "") if !changes.is_empty() => "edit".to_owned(),
            (_, "") => "tool".to_owned(),
            (_, kind) => kind.to_owned(),
        };
        if !self.tool.is_empty() && head.tool != self.tool {
            detail.state("Tool named", self.tool);
        }
        let is_plain = self.kind == "execute" && runs || self.kind == "edit" && !changes.is_empty();
        let verbs = changes.iter().map(|change| match change.verb {
            Verb::Delete => "delete",
            Verb::MoveTo(_) => "move",
            _ => "",
        });
        let mut kinds = distinct(verbs.chain((!is_plain).then_some(self.kind)));
        kinds.retain(|kind| !kind.is_empty() && !kind.eq_ignore_ascii_case(&head.tool));
        head.notices.extend(kinds.into_iter().map(str::to_owned));
    }

    /// Says where the call runs. The question says so only if that is not the session's own folder.
    fn place(&self, given: Option<&str>, runs: bool, head: &mut Headline, detail: &mut Detail) {
        let folder = match given {
            Some(given) => Path::new(self.folder).join(given),
            None => self.folder.into(),
        };
        let inside = folder.strip_prefix(self.home).unwrap_or(&folder).to_string_lossy();
        if !inside.is_empty() || runs && !folder.as_os_str().is_empty() {
            detail.state("In", &folder.to_string_lossy());
        }
        if inside.is_empty() || !runs {
            return;
        }
        let is_plain = |letter: char| letter.is_alphanumeric() || r"/\._-~".contains(letter);
        if inside.chars().count() <= MAX_FOLDER_CHARS && inside.chars().all(is_plain) {
            head.folder = Some(shown(&inside));
        } else {
            head.notices.push("in another folder".to_owned());
        }
    }
}

/// Whether a title only says the command again, perhaps in backticks or cut short.
fn repeats(title: &str, command: &str) -> bool {
    let start = title.trim_matches(['`', '…', '.', ' ']);
    command.trim_start().starts_with(start) || title.contains(command.trim())
}

fn distinct<'a>(all: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = HashSet::new();
    all.filter(|one| seen.insert(*one)).collect()
}

fn list(paths: &[&str]) -> String {
    match paths {
        [only] => (*only).to_owned(),
        _ => paths.iter().map(|path| word(path)).collect::<Vec<_>>().join(", "),
    }
}
