//! What a reader does without a daemon: showing, recording, withdrawing and expiring.

use super::{
    DecisionResult, DecisionStatus, Fresh, PendingDecision, Press, Queued, ReaderState, Reading,
    Settings, Storage,
};
use crate::error::{Error, ErrorCode};

const RESULTS_IN_STATE: u32 = 100;

/// One moment of a reader's life. Its driver saves all that is done here, or nothing.
pub struct Transaction<'a, S> {
    pub(super) store: &'a mut S,
    pub(super) settings: &'a Settings,
    pub(super) now: Reading,
    pub(super) fresh: Fresh<'a>,
}

impl<'a, S: Storage> Transaction<'a, S> {
    /// Opens one at the moment `now`.
    pub fn new(store: &'a mut S, settings: &'a Settings, now: Reading, fresh: Fresh<'a>) -> Self {
        Self { store, settings, now, fresh }
    }

    /// What to show now. It writes nothing.
    pub fn state(&mut self) -> Result<ReaderState, S::Error> {
        let mut waiting = self.all_waiting()?;
        if self.store.is_copy()? {
            waiting.iter_mut().for_each(Queued::doubt);
        }
        let mut state = self.store.memory().state(self.settings, &self.now);
        state.outbox = waiting.into_iter().map(|queued| queued.pending(self.settings)).collect();
        state.results = self.store.results(RESULTS_IN_STATE)?;
        Ok(state)
    }

    /// Records a press on the card that `named` names: see [`Memory::press`](super::Memory::press).
    pub fn record(&mut self, named: &str, press: &Press) -> Result<PendingDecision, S::Error> {
        self.notice_copy()?;
        let (pending, memory) = (self.store.pending()?, self.store.memory());
        let entry = memory.press(self.settings, named, press, pending, &self.now, self.fresh)?;
        Ok(self.store.enqueue(entry)?.pending(self.settings))
    }

    /// Ends a decision at the caller's wish.
    pub fn withdraw(&mut self, id: i64) -> Result<DecisionResult, S::Error> {
        self.notice_copy()?;
        let queued = self.queued(id)?.ok_or_else(|| {
            let message = format!("No decision {id} waits. Look for it among the results.");
            Error::new(ErrorCode::UnknownDecision, message)
        })?;
        self.end_here(&queued, DecisionStatus::Withdrawn, "It was withdrawn.")
    }

    /// Gives the store, with its unsent decisions, to the daemon that the next sync finds.
    pub fn rebind(&mut self) -> Result<(), S::Error> {
        self.notice_copy()?;
        // No ledger of the next daemon's knows what the last one did.
        for queued in self.all_waiting()?.iter().filter(|queued| queued.attempts > 0) {
            let why = "The store was given to another daemon.";
            self.end_here(queued, DecisionStatus::Unconfirmed, why)?;
        }
        let notes = &mut self.store.memory().notes;
        (notes.owner, notes.rest) = (None, None);
        Ok(())
    }

    /// Ends the decisions that have grown too old to send.
    pub(super) fn expire(&mut self) -> Result<Vec<DecisionResult>, S::Error> {
        self.notice_copy()?;
        let mut ended = Vec::new();
        for queued in self.all_waiting()? {
            if let Some(why) = self.store.memory().overdue(self.settings, &queued, &self.now) {
                ended.push(self.end_here(&queued, DecisionStatus::Expired, why)?);
            }
        }
        Ok(ended)
    }

    pub(super) fn queued(&self, id: i64) -> Result<Option<Queued>, S::Error> {
        Ok(self.store.waiting(id, 1)?.pop().filter(|queued| queued.id == id))
    }

    /// Ends a decision with no word from the daemon: as `unsent`, unless it may have been delivered.
    pub(super) fn end_here(
        &mut self,
        queued: &Queued,
        unsent: DecisionStatus,
        why: &str,
    ) -> Result<DecisionResult, S::Error> {
        let (status, fate) = match (queued.attempts, queued.entry.history.refusals) {
            (0, 0) => (unsent, "It was not sent."),
            (0, _) => (unsent, "It was not delivered."),
            _ => (DecisionStatus::Unconfirmed, "It may have been delivered."),
        };
        let reason = Some(format!("{why} {fate}"));
        let result = self.store.memory().end(queued, status, reason, &self.now, self.fresh);
        self.store.end(&result)?;
        Ok(result)
    }

    /// The original of a copy may have sent any decision that waits in it.
    fn notice_copy(&mut self) -> Result<(), S::Error> {
        if !self.store.is_copy()? {
            return Ok(());
        }
        for mut queued in self.all_waiting()? {
            queued.doubt();
            self.store.update(&queued)?;
        }
        self.store.seal()
    }

    fn all_waiting(&self) -> Result<Vec<Queued>, S::Error> {
        self.store.waiting(0, u32::MAX)
    }
}
