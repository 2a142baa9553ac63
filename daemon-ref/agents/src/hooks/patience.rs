//! Which hooks are offered a reply, and how long one may wait for a surface.

use std::time::Duration;

use deckwire_protocol::Capability;
use deckwire_world::{Ask, Journal};
use serde_json::Value;
use tokio::sync::oneshot;

use super::calls::CallKey;
use super::dialog::{Dialog, Subject};
use super::origin::Terminal;
use super::{MAX_HOOK_WAIT, Settings};

/// Limit (Claude Code): A hook's wait beside Claude's own dialog.
const OPEN_DIALOG_LASTS: Duration = Duration::from_secs(12 * 60 * 60);

/// Decides which hooks are held, and for how long.
pub(super) struct Patience {
    wait: Duration,
    holds_open_dialogs: bool,
    pub(super) terminal: Terminal,
    /// Of those that answer, the ones that a connected surface has.
    granted: Vec<Capability>,
    is_agentdeck: bool,
}

pub(super) struct Terms {
    pub(super) limit: Duration,
    /// Set if Claude can ask nobody else meanwhile. The hold then lasts only while a surface that
    /// has this is connected.
    pub(super) needs: Option<Capability>,
    /// Whether the terminal is sure to be asking when the hold runs out.
    pub(super) terminal_asks: bool,
}

impl Patience {
    pub(super) fn new(settings: &Settings, terminal: Terminal, journal: &Journal) -> Self {
        let has_any_socket = settings.is_agentdeck && !journal.surfaces.is_empty();
        let mut granted = vec![Capability::PermissionDecide, Capability::PromptSelect];
        granted.retain(|capability| has_any_socket || anyone_has(journal, capability));
        let Settings { wait, holds_open_dialogs, is_agentdeck, .. } = *settings;
        Self { wait, holds_open_dialogs, terminal, granted, is_agentdeck }
    }

    /// `None` if the hook is not to be held.
    pub(super) fn terms_for(&self, dialog: &Dialog, call: &CallKey) -> Option<Terms> {
        if self.is_agentdeck && dialog.capability() == Capability::PermissionDecide {
            return None;
        }
        let limit = self.wait.saturating_mul(dialog.question_count).min(MAX_HOOK_WAIT);
        let is_early = matches!(dialog.subject, Subject::Questions { is_early: true, .. });
        let is_beside_dialog = call.subagent.is_none()
            && self.terminal != Terminal::None
            && !is_early
            && !matches!(dialog.subject, Subject::Form(_));
        if is_beside_dialog {
            let is_watched = self.terminal == Terminal::Watched;
            let limit =
                if is_watched && self.holds_open_dialogs { OPEN_DIALOG_LASTS } else { limit };
            return Some(Terms { limit, needs: None, terminal_asks: is_watched });
        }
        let needs = Some(dialog.capability()).filter(|needed| self.granted.contains(needed))?;
        let needs = Some(needs).filter(|_| !self.is_agentdeck);
        Some(Terms { limit, needs, terminal_asks: !is_early })
    }
}

/// A socket that made no offer is unrestricted.
pub(super) fn anyone_has(journal: &Journal, capability: &Capability) -> bool {
    let mut surfaces = journal.surfaces.values().filter(|surface| !surface.only_views);
    surfaces.any(|surface| surface.profile.is_none() || surface.capabilities.contains(capability))
}

/// A prompt that surfaces get once its hook has shown that it still waits.
pub(super) struct Hold {
    /// The wait's.
    pub(super) serial: u64,
    pub(super) call: CallKey,
    pub(super) subject: Subject,
    pub(super) terms: Terms,
    pub(super) ask: Ask,
    pub(super) overtaken: oneshot::Receiver<()>,
}

pub(super) enum Offered {
    /// The next queued prompt.
    Prompt,
    /// This reply, which stops the call and whoever made it.
    Stop(CallKey, Value),
    /// Whatever a surface answers.
    Answer(Box<Hold>),
}
