//! What the buttons of a surface mean for a prompt.

use deckwire_protocol::{SessionState, open_enum};

use crate::control::answer::Answer;
use crate::roster::state::Prompt;
use crate::text::unicode;

open_enum! {
    /// A button that answers the prompt on screen.
    pub enum ScreenButton {
        /// Allows a gate, or chooses the one option that allows just this.
        Once = "once",
        /// Chooses the one option that also allows the like from now on.
        Always = "always",
        /// Denies a gate, or chooses the one option that refuses just this.
        Reject = "reject",
        /// Chooses the highlighted option.
        Highlighted = "highlighted",
    }
}

impl ScreenButton {
    /// What it would send. Options count only on a permission prompt, and only if one alone fits.
    pub(super) fn answer(&self, prompt: &Prompt, highlight: usize) -> Option<Answer> {
        let mut fitting = prompt.options.iter().filter(|option| self.fits(&option.label));
        let option = match self {
            Self::Once if prompt.can_decide => return Some(Answer::Allow),
            Self::Reject if prompt.can_decide => return Some(Answer::Deny),
            Self::Highlighted => prompt.options.get(highlight),
            _ if prompt.state != SessionState::AwaitingPermission => None,
            _ => fitting.next().filter(|_| fitting.next().is_none()),
        };
        option.filter(|_| prompt.can_select).map(|option| Answer::Select(option.index))
    }

    /// The wire says nothing of an option's meaning, so this goes by its English label.
    fn fits(&self, label: &str) -> bool {
        let label = unicode::lowercase(label.trim());
        let words: Vec<_> =
            label.split(|c| !unicode::is_alphanumeric(c)).filter(|word| !word.is_empty()).collect();
        let has = |wanted| words.contains(&wanted);
        let lasts = has("always") || has("session") || label.contains("ask again");
        match (self, &words[..]) {
            _ if !label.starts_with(unicode::is_alphabetic) => false,
            // Whole labels: one that says any more might grant more.
            (Self::Once, ["yes" | "allow" | "approve", rest @ ..]) => {
                matches!(rest, [] | ["once" | "proceed"] | ["allow", "once"])
            }
            (Self::Always, ["yes" | "allow" | "approve", ..]) => lasts,
            (Self::Always, ["always"] | ["always", "allow", ..]) => true,
            (Self::Reject, ["no" | "deny" | "reject", ..]) => !lasts,
            _ => false,
        }
    }
}
