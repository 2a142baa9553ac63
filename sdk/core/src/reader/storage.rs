//! What the rules need of a store, and a store that lives in memory.

use std::collections::{BTreeMap, VecDeque};

use super::{DecisionResult, Entry, KEPT_RESULTS, Memory, Queued};
use crate::error::Error;

/// A store, within one transaction. It keeps what it is given, and decides nothing.
pub trait Storage {
    /// A fault of the store, or a refusal. Either rolls the transaction back.
    type Error: From<Error>;

    /// All that is saved but for the decisions.
    fn memory(&mut self) -> &mut Memory;
    /// How many decisions wait.
    fn pending(&self) -> Result<u32, Self::Error>;
    /// Up to `most` waiting decisions, in order, from the id `first` on.
    fn waiting(&self, first: i64, most: u32) -> Result<Vec<Queued>, Self::Error>;
    /// Adds a decision, under an id that is higher than any before.
    fn enqueue(&mut self, entry: Entry) -> Result<Queued, Self::Error>;
    /// Saves a waiting decision's history.
    fn update(&mut self, queued: &Queued) -> Result<(), Self::Error>;
    /// Moves a decision to the results. Gives `false` if another process has ended it.
    fn end(&mut self, result: &DecisionResult) -> Result<bool, Self::Error>;
    /// The latest results, oldest first.
    fn results(&self, most: u32) -> Result<Vec<DecisionResult>, Self::Error>;
    /// Whether this is a copy of the store that was last sealed, as a restored backup is.
    fn is_copy(&self) -> Result<bool, Self::Error>;
    /// Makes this the original, and every earlier state of it a copy.
    fn seal(&mut self) -> Result<(), Self::Error>;
}

/// A store for simulations and tests. A clone stands for the same file.
#[derive(Clone, Debug, Default)]
pub struct MemoryStore {
    memory: Memory,
    outbox: BTreeMap<i64, Queued>,
    results: VecDeque<DecisionResult>,
    last_id: i64,
    is_copy: bool,
}

impl MemoryStore {
    /// A copy, to put in the store's place later.
    #[must_use]
    pub fn backup(&self) -> Self {
        Self { is_copy: true, ..self.clone() }
    }

    /// The decisions that have ended, oldest first.
    pub fn ended(&self) -> Vec<DecisionResult> {
        self.results.iter().cloned().collect()
    }
}

impl Storage for MemoryStore {
    type Error = Error;

    fn memory(&mut self) -> &mut Memory {
        &mut self.memory
    }

    fn pending(&self) -> Result<u32, Error> {
        Ok(self.outbox.len() as u32)
    }

    fn waiting(&self, first: i64, most: u32) -> Result<Vec<Queued>, Error> {
        Ok(self.outbox.range(first..).take(most as usize).map(|(_, it)| it.clone()).collect())
    }

    fn enqueue(&mut self, entry: Entry) -> Result<Queued, Error> {
        self.last_id += 1;
        let queued = Queued { id: self.last_id, attempts: 0, entry };
        self.outbox.insert(queued.id, queued.clone());
        Ok(queued)
    }

    fn update(&mut self, queued: &Queued) -> Result<(), Error> {
        self.outbox.entry(queued.id).and_modify(|saved| saved.clone_from(queued));
        Ok(())
    }

    fn end(&mut self, result: &DecisionResult) -> Result<bool, Error> {
        let was_waiting = self.outbox.remove(&result.id).is_some();
        self.results.extend(was_waiting.then(|| result.clone()));
        self.results.drain(..self.results.len().saturating_sub(KEPT_RESULTS as usize));
        Ok(was_waiting)
    }

    fn results(&self, most: u32) -> Result<Vec<DecisionResult>, Error> {
        let older = self.results.len().saturating_sub(most as usize);
        Ok(self.results.range(older..).cloned().collect())
    }

    fn is_copy(&self) -> Result<bool, Error> {
        Ok(self.is_copy)
    }

    fn seal(&mut self) -> Result<(), Error> {
        self.is_copy = false;
        Ok(())
    }
}
