//! `deckwire hooks`, and the flags of `deckwire serve` that concern real agents.

mod file;
mod forward;
mod settings;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Subcommand};
use deckwire::display_text;
use deckwire_daemon::{Config, MAX_HOOK_WAIT};
use serde_json::json;

use crate::exit::{Done, Exit, Failure};
use crate::print;
use crate::target::{Target, seconds};
use file::SettingsFile;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Add Deckwire's hooks to Claude Code's settings
    Install(Scope),
    /// Remove them, and nothing else
    Uninstall(Scope),
    /// Pass one hook from standard input to the daemon; the installed hooks run this
    Forward {
        /// The hook's event, such as PreToolUse
        event: String,
    },
}

#[derive(Args)]
#[group(multiple = false)]
pub(crate) struct Scope {
    /// Edit DIR/.claude/settings.local.json [default: this folder]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Edit your own settings.json, which all projects use
    #[arg(long)]
    user: bool,
    /// Edit this file
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Real agents")]
pub(crate) struct AgentFlags {
    /// Show the Claude Code sessions that `deckwire hooks install` connects
    #[arg(long)]
    hooks: bool,
    /// How long a hook waits for a surface to answer [default: 25]
    #[arg(long, value_name = "SECS", requires = "hooks", value_parser = hook_wait)]
    hook_wait: Option<Duration>,
    /// The shell command that reviews a session, and prints its verdict as JSON
    #[arg(long, value_name = "COMMAND")]
    review_command: Option<String>,
}

fn hook_wait(text: &str) -> Result<Duration, String> {
    let wait = Some(seconds(text)?).filter(|wait| !wait.is_zero() && *wait <= MAX_HOOK_WAIT);
    wait.ok_or_else(|| format!("give more than 0 and at most {}", MAX_HOOK_WAIT.as_secs()))
}

impl AgentFlags {
    pub(crate) fn apply(self, config: &mut Config) {
        (config.hooks, config.review_command) = (self.hooks, self.review_command);
        config.hook_wait = self.hook_wait.unwrap_or(config.hook_wait);
    }
}

impl Command {
    pub(crate) async fn run(self, target: &Target) -> Done {
        let (scope, forwarder) = match self {
            Self::Install(scope) => (scope, Some(forwarder(target)?)),
            Self::Uninstall(scope) => (scope, None),
            Self::Forward { event } => {
                forward::forward(&event, target).await;
                return Ok(());
            }
        };
        let path = std::path::absolute(scope.path()?)?;
        let changed = edit(&path, forwarder.as_deref()).map_err(|why| {
            Failure::new(Exit::Failed, format!("{} is left as it was: {why}", path.display()))
        })?;
        let file = path.to_string_lossy();
        if target.json {
            return print::json(&json!({ "file": file, "changed": changed }));
        }
        let file = display_text(&file);
        print::line(&match (forwarder.is_some(), changed) {
            (true, true) => format!(
                "Added the hooks to {file}.\nRun `deckwire serve --hooks`, and start Claude Code anew."
            ),
            (true, false) => format!("The hooks are in {file} already."),
            (false, true) => format!("Removed the hooks from {file}."),
            (false, false) => format!("{file} has none of Deckwire's hooks."),
        })
    }
}

/// Installs hooks that run `forwarder`, or removes ours. Says whether the file changed.
fn edit(path: &Path, forwarder: Option<&str>) -> Result<bool, String> {
    let file = SettingsFile::read(path)?;
    let edited = settings::rewrite(&file.text, forwarder)?;
    edited.map_or(Ok(false), |text| file.replace(&text).map(|()| true))
}

/// The shell words that run this program for this data folder, from anywhere.
fn forwarder(target: &Target) -> Done<String> {
    let quoted = |path: PathBuf| {
        let word = path.to_str().and_then(|path| Some(shlex::try_quote(path).ok()?.into_owned()));
        word.ok_or_else(|| {
            let message = format!("{} is not valid Unicode. Move or rename it.", path.display());
            Failure::new(Exit::Failed, message)
        })
    };
    let folder = quoted(std::path::absolute(target.own_data_dir()?)?)?;
    Ok(format!("{} --data-dir {folder} hooks forward", quoted(std::env::current_exe()?)?))
}

impl Scope {
    fn path(self) -> Done<PathBuf> {
        if let Some(file) = self.settings {
            return Ok(file);
        }
        if self.user {
            let named = std::env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty());
            let folder =
                named.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".claude")));
            let missing = || Failure::new(Exit::Usage, "There is no home folder. Give --settings.");
            return Ok(folder.ok_or_else(missing)?.join("settings.json"));
        }
        let project = self.project.unwrap_or_else(|| ".".into());
        if !project.is_dir() {
            let message = format!("{} is not a folder. Check --project.", project.display());
            return Err(Failure::new(Exit::Usage, message));
        }
        Ok(project.join(".claude").join("settings.local.json"))
    }
}
