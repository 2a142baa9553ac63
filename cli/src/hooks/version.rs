//! Which hook events a Claude Code accepts. Before 2.1.101, one event that it does not know makes
//! it skip the whole settings file, deny rules included. Later ones warn at each start.

use std::fmt;
use std::process::Stdio;
use std::str::FromStr;
use std::time::Duration;

use deckwire_daemon::HOOK_EVENTS;
use deckwire_protocol::text::decode;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version([u32; 3]);

/// The first with `PermissionRequest`, without which there is no gate.
pub(super) const OLDEST: Version = Version([2, 0, 45]);

/// The oldest whose `claude doctor` was seen to print its findings and end.
pub(super) const WITH_DOCTOR: Version = Version([2, 1, 358]);

const ANSWER_WITHIN: Duration = Duration::from_secs(20);

/// The oldest Claude Code that was seen to know `event`.
fn first_with(event: &str) -> Option<Version> {
    match event {
        "SessionStart" | "UserPromptSubmit" | "PreToolUse" | "PermissionRequest"
        | "PostToolUse" | "Notification" | "Stop" | "SubagentStop" | "SessionEnd" => Some(OLDEST),
        "PostToolUseFailure" | "StopFailure" | "Elicitation" | "ElicitationResult" => {
            Some(Version([2, 1, 78]))
        }
        "Interrupt" => Some(Version([2, 1, 358])),
        _ => None,
    }
}

impl Version {
    /// That of the `claude` on the PATH.
    pub(super) async fn installed() -> Option<Self> {
        let mut claude = tokio::process::Command::new(super::programs::find("claude")?);
        claude.arg("--version").stdin(Stdio::null()).kill_on_drop(true);
        let output = tokio::time::timeout(ANSWER_WITHIN, claude.output()).await.ok()?.ok()?;
        // A version manager's shim may print its own version first.
        let text = decode(&output.stdout).text;
        text.lines().find(|line| line.contains("(Claude Code)"))?.parse().ok()
    }

    /// The events that the daemon acts on, and that this version is known to accept.
    pub(super) fn events(self) -> Vec<&'static str> {
        let is_known = |event: &&str| first_with(event).is_some_and(|first| first <= self);
        HOOK_EVENTS.iter().copied().filter(is_known).collect()
    }
}

impl FromStr for Version {
    type Err = &'static str;

    /// Also takes what `claude --version` prints, such as `2.1.87 (Claude Code)`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.trim().trim_start_matches('v').split([' ', '-']).next();
        let parts: Option<Vec<u32>> =
            number.unwrap_or_default().split('.').map(|part| part.parse().ok()).collect();
        let parts = parts.and_then(|parts| parts.try_into().ok());
        parts.map(Self).ok_or("give a version such as 2.1.87, as `claude --version` prints it")
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.0;
        write!(f, "{major}.{minor}.{patch}")
    }
}
