//! `deckwire hooks install` and `deckwire hooks uninstall`, for Claude Code.

use std::path::Path;

use clap::Args;
use deckwire::display_text;
use serde_json::json;

use super::file::SettingsFile;
use super::scope::{self, Scope, overridden_by};
use super::settings::{self, Entries, StatusLine};
use super::shell::Forwarder;
use super::version::{OLDEST, Version};
use super::{git, programs, remote};
use crate::exit::{Done, Exit, Failure};
use crate::print;
use crate::target::Target;

#[derive(Args)]
#[group(skip)]
pub(crate) struct Install {
    #[command(flatten)]
    scope: Scope,
    /// The oldest Claude Code that reads the file [default: that of `claude --version`]
    #[arg(long, value_name = "VERSION")]
    claude_version: Option<Version>,
    /// Leave the status line alone, and do without tokens, cost and limits
    #[arg(long)]
    no_status_line: bool,
    /// Send the hooks to the daemon that --url names, from a container or another machine
    #[arg(long)]
    remote: bool,
}

impl Install {
    /// A flag that was given, and that means nothing for another agent.
    pub(super) fn claude_flag(&self) -> Option<&'static str> {
        let given = [
            ("--claude-version", self.claude_version.is_some()),
            ("--no-status-line", self.no_status_line),
            ("--remote", self.remote),
        ];
        let own = given.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag));
        self.scope.claude_flag().or(own)
    }

    pub(super) async fn run(self, target: &Target) -> Done {
        let is_named = self.scope.names_a_file();
        let path = self.scope.path()?;
        if !is_named && scope::is_local(&path) {
            git::require_untracked(&path).await?;
        }
        let version = match self.claude_version {
            None => Version::installed().await,
            given => given,
        };
        if let Some(version) = version.filter(|version| *version < OLDEST) {
            let message = format!(
                "Claude Code {version} would skip a settings file with these hooks. Update it to {OLDEST} or later. `deckwire hooks uninstall` removes any that are there."
            );
            return Err(Failure::new(Exit::Failed, message));
        }
        let data_dir = std::path::absolute(target.own_data_dir()?)?;
        if self.remote {
            remote::save(&data_dir, target).await?;
        }
        let forwarder = Forwarder::new(programs::dialect(), &data_dir, self.remote)?;
        let status_line = match self.no_status_line {
            true => None,
            false => Some(StatusLine {
                alone: forwarder.status_line(&overridden_by(&path))?,
                file: forwarder.dialect.quoted(&path)?,
            }),
        };
        let entries =
            Entries { forwarder, events: version.unwrap_or(OLDEST).events(), status_line };
        let changed = edit(&path, Some(&entries))?;
        if scope::is_local(&path) {
            git::ignore(&path).await?;
        }
        if version.is_none() {
            print::note(&format!(
                "`claude --version` did not answer, so only the hooks that {OLDEST} knows are installed. For MCP forms, failures and Escape too, give --claude-version."
            ));
        }
        if target.is_named() && !self.remote {
            print::note("The hooks go to this machine's daemon. For the URL's, add --remote.");
        }
        let next = if self.remote { "Start" } else { "Run `deckwire up`, and start" };
        report(&path, changed, target, |file| match changed {
            true => format!("Added the hooks to {file}.\n{next} Claude Code anew."),
            false => format!("The hooks are in {file} already."),
        })
    }
}

pub(super) fn uninstall(scope: Scope, target: &Target) -> Done {
    let path = scope.path()?;
    let changed = edit(&path, None)?;
    if scope::is_local(&path) {
        git::stop_ignoring(&path);
    }
    report(&path, changed, target, |file| match changed {
        true => format!("Removed the hooks from {file}."),
        false => format!("{file} has none of Deckwire's hooks."),
    })
}

/// Says whether the file changed.
fn edit(path: &Path, entries: Option<&Entries>) -> Done<bool> {
    let edit = || {
        let file = SettingsFile::read(path)?;
        let edited = settings::rewrite(&file.text, entries)?;
        edited.map_or(Ok(false), |text| file.replace(&text).map(|()| true))
    };
    edit().map_err(|why| {
        Failure::new(Exit::Failed, format!("{} is left as it was: {why}", path.display()))
    })
}

/// Prints the outcome, for any agent. `words` gets the name of the file.
pub(super) fn report(
    path: &Path,
    changed: bool,
    target: &Target,
    words: impl Fn(&str) -> String,
) -> Done {
    let file = path.to_string_lossy();
    if target.json {
        return print::json(&json!({ "file": file, "changed": changed }));
    }
    print::line(&words(&display_text(&file)))
}
