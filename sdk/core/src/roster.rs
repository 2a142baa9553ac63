//! The roster: each `sessions_list` replaces it, row for row.
//!
//! Real daemons end a prompt only by leaving its fields out, so merging rows would keep a dead
//! gate alive.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Deref;
use std::sync::Arc;

use deckwire_protocol::Session;
use deckwire_protocol::json::FromWire;
use serde::Serialize;

use crate::PromptBlock;
use crate::proof::{self, Proof};

/// The sessions, as a slice. A row that did not change is the same `Arc` as in the state before.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(inline))]
#[serde(transparent)]
pub struct Roster(pub(crate) Arc<[Arc<Session>]>);

impl Deref for Roster {
    type Target = [Arc<Session>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<'a> IntoIterator for &'a Roster {
    type Item = &'a Arc<Session>;
    type IntoIter = std::slice::Iter<'a, Arc<Session>>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl PartialEq for Roster {
    fn eq(&self, other: &Self) -> bool {
        self.len() == other.len()
            && self.iter().zip(other).all(|(a, b)| Arc::ptr_eq(a, b) || a == b)
    }
}

/// A session with what it was read from.
#[derive(Debug)]
pub(crate) struct Row {
    json: Box<str>,
    pub(crate) session: Arc<Session>,
    /// Present if the session waits.
    pub(crate) proof: Option<Result<Proof, PromptBlock>>,
}

impl Row {
    fn read(json: &str) -> Option<Self> {
        let session = Session::from_wire(json).filter(|session| !session.id.is_empty())?;
        let proof = proof::is_waiting(&session).then(|| proof::prove(json, &session));
        Some(Self { json: json.into(), session: Arc::new(session), proof })
    }

    /// Another row claims this one's session or gate, so an answer could reach either.
    fn mark_ambiguous(&mut self) {
        if let Some(proof) = &mut self.proof {
            *proof = Err(PromptBlock::Malformed);
            // The same JSON must be judged again once the other row has gone.
            self.json = Box::default();
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Rows {
    rows: Vec<Row>,
    roster: Roster,
}

impl Rows {
    /// Takes the rows of a `sessions_list`. One without an id is left out.
    pub(crate) fn replace(&mut self, listed: &[&str]) {
        let mut before = std::mem::take(&mut self.rows).into_iter();
        let mut displaced = Vec::new();
        let mut rows = Vec::with_capacity(listed.len());
        for json in listed {
            // Most rows repeat byte for byte, and those are not parsed again.
            match before.next() {
                Some(row) if *row.json == **json => rows.push(row),
                other => {
                    displaced.extend(other);
                    rows.extend(Row::read(json));
                }
            }
        }
        displaced.extend(before);
        keep_identities(&mut rows, &displaced);
        self.rows = without_duplicates(rows);
        self.roster = Roster(self.rows.iter().map(|row| row.session.clone()).collect());
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter()
    }

    pub(crate) fn roster(&self) -> &Roster {
        &self.roster
    }

    pub(crate) fn session(&self, id: &str) -> Option<&Arc<Session>> {
        self.roster.iter().find(|session| session.id == id)
    }
}

/// Gives a row that only moved, or changed in a field that we do not read, its old `Arc` back.
fn keep_identities(rows: &mut [Row], displaced: &[Row]) {
    let by_id: HashMap<&str, &Arc<Session>> =
        displaced.iter().map(|row| (row.session.id.as_str(), &row.session)).collect();
    for row in rows {
        if let Some(&old) = by_id.get(row.session.id.as_str()).filter(|old| ***old == row.session) {
            row.session = old.clone();
        }
    }
}

fn without_duplicates(mut rows: Vec<Row>) -> Vec<Row> {
    let mut first_use = HashMap::with_capacity(rows.len());
    let (mut ambiguous, mut repeats) = (Vec::new(), Vec::new());
    for (at, row) in rows.iter().enumerate() {
        let gate = row.session.request_id.as_deref().map(|id| (true, id));
        for key @ (is_gate, _) in gate.into_iter().chain([(false, row.session.id.as_str())]) {
            match first_use.entry(key) {
                Entry::Vacant(unused) => drop(unused.insert(at)),
                Entry::Occupied(first) => {
                    ambiguous.extend([*first.get(), at]);
                    repeats.extend((!is_gate).then_some(at));
                }
            }
        }
    }
    for at in ambiguous {
        rows[at].mark_ambiguous();
    }
    if repeats.is_empty() {
        return rows;
    }
    let is_first = |(at, row)| repeats.binary_search(&at).is_err().then_some(row);
    rows.into_iter().enumerate().filter_map(is_first).collect()
}
