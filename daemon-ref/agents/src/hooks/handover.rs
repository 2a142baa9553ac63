//! A reply counts only once the hook has taken it.
//!
//! A hook may give up or die at any time. So the daemon only offers a reply. The hook claims it,
//! gives it to Claude, and then confirms. An offer that is dropped certainly had no effect, and a
//! handover that is dropped may have had one.

use std::time::Duration;

use deckwire_world::Journal;
use deckwire_world::tasks::lock;
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::Instant;

use super::dialog::Effect;
use super::hold::Sent;
use super::patience::Offered;
use super::session::ClaudeSession;
use super::{Shared, reply};

/// A hook waits a second longer for the reply to its claim, so a claim that is honoured is heard.
/// Limit (Claude Code): A hook's claim of a reply.
pub(crate) const CLAIM_WITHIN: Duration = Duration::from_secs(3);

pub struct Offer {
    session: Shared<ClaudeSession>,
    journal: watch::Receiver<Journal>,
    /// How many turns had ended when it was made.
    turn: u64,
    made_at: Instant,
    /// Until it is claimed.
    offered: Option<Offered>,
}

impl Offer {
    pub(super) fn new(
        session: Shared<ClaudeSession>,
        journal: watch::Receiver<Journal>,
        turn: u64,
        offered: Offered,
    ) -> Self {
        Self { session, journal, turn, made_at: Instant::now(), offered: Some(offered) }
    }

    /// The longest that a claim waits for a person.
    pub(crate) fn wait(&self) -> Duration {
        match &self.offered {
            Some(Offered::Answer(hold)) => hold.terms.limit,
            _ => Duration::ZERO,
        }
    }

    /// `None` is no opinion. Dropping the future, as when the hook hangs up, ends its prompt.
    pub async fn claim(mut self) -> Option<Handover> {
        let (body, sent) = match self.offered.take_if(|_| self.made_at.elapsed() < CLAIM_WITHIN)? {
            Offered::Prompt => {
                let prompt = lock(&self.session).hand_prompt(self.turn)?;
                (reply::go_on_with(&prompt), Sent::Prompt)
            }
            Offered::Stop(call, body) => {
                (body, Sent::Ruling { call, effect: Effect::Stopped, wait: None, witness: None })
            }
            Offered::Answer(hold) => hold.wait(&self.session, self.journal.clone()).await?,
        };
        Some(Handover { body, session: self.session.clone(), turn: self.turn, sent: Some(sent) })
    }
}

impl Drop for Offer {
    fn drop(&mut self) {
        match self.offered.take() {
            Some(Offered::Prompt) => lock(&self.session).prompt_unclaimed(self.turn),
            Some(Offered::Answer(hold)) => lock(&self.session).release(hold.serial),
            // The interrupt still stands, for the next call.
            Some(Offered::Stop(..)) | None => {}
        }
    }
}

/// A reply on its way to Claude.
pub struct Handover {
    pub body: Value,
    session: Shared<ClaudeSession>,
    turn: u64,
    /// Until it is confirmed.
    sent: Option<Sent>,
}

impl Handover {
    /// The hook has given it to Claude.
    pub fn confirm(mut self) {
        match self.sent.take() {
            Some(Sent::Prompt) => lock(&self.session).prompt_taken(self.turn),
            Some(Sent::Ruling { call, effect, wait, witness }) => {
                lock(&self.session).ruling_taken(self.turn, &call, effect, wait);
                witness.into_iter().for_each(|witness| witness.tell(true));
            }
            None => {}
        }
    }
}

impl Drop for Handover {
    fn drop(&mut self) {
        match self.sent.take() {
            Some(Sent::Prompt) => lock(&self.session).prompt_unconfirmed(self.turn),
            Some(Sent::Ruling { wait: Some(serial), .. }) => {
                let mut session = lock(&self.session);
                session.report("An answer may not have reached Claude, whose hook went silent");
                session.release(serial);
            }
            Some(Sent::Ruling { .. }) | None => {}
        }
    }
}
