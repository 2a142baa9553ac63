//! Keeping a hook waiting while a surface may answer it.

use std::time::Duration;

use deckwire_protocol::Capability;
use deckwire_world::tasks::lock;
use deckwire_world::{Answer, Ask, Journal, Pending, Witness};
use futures_util::FutureExt;
use serde_json::Value;
use tokio::sync::{oneshot, watch};
use tokio::time::Instant;

use super::calls::CallKey;
use super::dialog::{Dialog, Reply, Subject};
use super::handover::Sent;
use super::origin::Terminal;
use super::session::ClaudeSession;
use super::{MAX_HOOK_WAIT, Settings, Shared};

/// How long a hold outlives the last surface that could answer it, which may be reconnecting.
const RECONNECT_GRACE: Duration = Duration::from_secs(3);

const OPEN_DIALOG_LASTS: Duration = Duration::from_secs(12 * 60 * 60);

/// Decides which hooks are held, and for how long.
pub(super) struct Patience {
    wait: Duration,
    holds_open_dialogs: bool,
    pub(super) terminal: Terminal,
    /// Of those that answer, the ones that a connected surface has.
    granted: Vec<Capability>,
}

pub(super) struct Terms {
    pub(super) limit: Duration,
    /// Set if Claude can ask nobody else meanwhile. The hold then lasts only while a surface that
    /// has this is connected.
    needs: Option<Capability>,
    /// Whether the terminal is sure to be asking when the hold runs out.
    pub(super) terminal_asks: bool,
}

impl Patience {
    pub(super) fn new(settings: &Settings, terminal: Terminal, journal: &Journal) -> Self {
        let mut granted = vec![Capability::PermissionDecide, Capability::PromptSelect];
        granted.retain(|capability| anyone_has(journal, capability));
        let Settings { wait, holds_open_dialogs, .. } = *settings;
        Self { wait, holds_open_dialogs, terminal, granted }
    }

    /// `None` if the hook is not to be held.
    pub(super) fn terms_for(&self, dialog: &Dialog, call: &CallKey) -> Option<Terms> {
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
        Some(Terms { limit, needs: Some(needs), terminal_asks: !is_early })
    }
}

/// A socket that made no offer is unrestricted.
fn anyone_has(journal: &Journal, capability: &Capability) -> bool {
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

impl Hold {
    pub(super) async fn wait(
        self,
        session: &Shared<ClaudeSession>,
        journal: watch::Receiver<Journal>,
    ) -> Option<(Value, Sent)> {
        let Self { serial, call, subject, terms, ask, mut overtaken } = self;
        let deadline = Instant::now() + terms.limit;
        // A daemon that was suspended may read a press before it sees that the time is up.
        let mut ask = ask.delivered_by(move |_| match Instant::now() < deadline {
            true => Ok(()),
            false => Err("Claude's hook no longer waits".to_owned()),
        });
        let witness = Some(ask.witnessed());
        let pending = lock(session).raise(serial, ask)?;
        let mut open = Open { session, serial: Some(serial), pending, witness };
        tokio::select! {
            biased;
            _ = &mut overtaken => return None,
            _ = open.pending.answer() => {}
            () = tokio::time::sleep_until(deadline) => {}
            () = deserted(journal, terms.needs.as_ref()) => {}
        }
        open.serial = None;
        // The row goes from the prompt to the terminal's wait, and shows nothing else in between.
        if open.pending.answer().now_or_never().is_none() {
            lock(session).release(serial);
        }
        let answer = open.pending.answer_within(Duration::ZERO).await;
        let mut session = lock(session);
        match subject.reply(&answer) {
            Ok(Some(Reply { body, effect })) => {
                let witness = open.witness.take();
                return Some((body, Sent::Ruling { call, effect, wait: Some(serial), witness }));
            }
            Ok(None) => {}
            Err(why) => session.report(&format!("An answer was not passed on: {why}")),
        }
        session.release(serial);
        None
    }
}

/// Ends the wait if the hook hangs up, or a later hook shows that the terminal has answered.
struct Open<'a> {
    session: &'a Shared<ClaudeSession>,
    /// The wait's, until it has been settled.
    serial: Option<u64>,
    pending: Pending,
    /// Until an answer is on its way to the hook.
    witness: Option<Witness>,
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        self.witness.take().into_iter().for_each(|witness| witness.tell(false));
        let Some(serial) = self.serial else { return };
        let mut session = lock(self.session);
        if let Some(Answer::Decided(_) | Answer::Chosen(_)) = self.pending.answer().now_or_never() {
            session.report("An answer was not passed on: Claude no longer waited for it");
        }
        session.end_wait(serial);
    }
}

async fn deserted(mut journal: watch::Receiver<Journal>, needed: Option<&Capability>) {
    let Some(capability) = needed else { return std::future::pending().await };
    loop {
        let _ = journal.wait_for(|journal| !anyone_has(journal, capability)).await;
        let back = async { journal.wait_for(|now| anyone_has(now, capability)).await.is_ok() };
        if tokio::time::timeout(RECONNECT_GRACE, back).await != Ok(true) {
            return;
        }
    }
}
