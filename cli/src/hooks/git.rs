//! Keeping a project's local settings, which get this machine's paths, out of its repository.
//!
//! A `.gitignore` beside them needs no git, and also holds in a repository that is made later.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use super::file::SettingsFile;
use super::programs;
use crate::exit::{Done, Exit, Failure};

const RULE: &str = "/settings.local.json";
/// Limit (the command line): Waiting for `git`, when hooks are installed.
const GIT_WITHIN: Duration = Duration::from_secs(10);

/// The whole of a `.gitignore` that was not there before.
const OURS: &str = "# Written by `deckwire hooks install`.\n/.gitignore\n/settings.local.json\n";

/// Gives `None` if git does not answer.
async fn git_agrees(question: &[&str], file: &Path) -> Option<bool> {
    let (Some(git), Some(folder), Some(name)) =
        (programs::find("git"), file.parent(), file.file_name())
    else {
        return Some(false);
    };
    let mut git = tokio::process::Command::new(git);
    git.current_dir(folder).args(question).arg("--").arg(name).stdin(Stdio::null());
    let ended = tokio::time::timeout(GIT_WITHIN, git.kill_on_drop(true).output()).await.ok()?;
    Some(ended.is_ok_and(|output| output.status.success()))
}

pub(super) async fn require_untracked(file: &Path) -> Done {
    let shown = file.display();
    let why = match git_agrees(&["ls-files", "--error-unmatch"], file).await {
        Some(false) => return Ok(()),
        Some(true) => format!(
            "Git tracks {shown}, and the hooks hold this machine's paths. Run `git rm --cached` on it"
        ),
        None => format!("Git did not say in time whether it tracks {shown}. Try again"),
    };
    let message = format!("{why}, or install with --user. --settings FILE edits it all the same.");
    Err(Failure::new(Exit::Failed, message))
}

pub(super) async fn ignore(file: &Path) -> Done {
    if git_agrees(&["check-ignore", "--no-index"], file).await == Some(true) {
        return Ok(());
    }
    let path = file.with_file_name(".gitignore");
    let add_rule = || {
        let rules = SettingsFile::read(&path)?;
        let end = if rules.text.contains("\r\n") { "\r\n" } else { "\n" };
        match rules.text.as_str() {
            "" if !path.exists() => rules.replace(OURS),
            text if text.lines().any(|line| line == RULE) => Ok(()),
            text if text.is_empty() || text.ends_with('\n') => {
                rules.replace(&format!("{text}{RULE}{end}"))
            }
            text => rules.replace(&format!("{text}{end}{RULE}{end}")),
        }
    };
    add_rule().map_err(|why| {
        let path = path.display();
        let message = format!("The hooks are installed. Add {RULE} to {path} yourself, as {why}");
        Failure::new(Exit::Failed, message)
    })
}

/// Removes a `.gitignore` that holds nothing but ours.
pub(super) fn stop_ignoring(file: &Path) {
    let path = file.with_file_name(".gitignore");
    if SettingsFile::read(&path).is_ok_and(|rules| rules.text == OURS) {
        let _ = std::fs::remove_file(path);
    }
}
