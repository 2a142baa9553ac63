//! One row, which follows its session from roster to roster.

use std::ops::Range;
use std::sync::Arc;

use deckwire_protocol::Session;
use deckwire_protocol::json::Overlay;
use deckwire_scan::{Fields, Layout, Span};

use super::Origin;
use crate::control::proof::{self, Proof};
use crate::roster::state::PromptBlock;
use crate::roster::summaries::Status;

const JUDGED: Fields = Fields::named(Session::KEYS, &proof::KEYS);

/// A session with what it was read from.
#[derive(Debug, Default)]
pub(crate) struct Row {
    /// Where its JSON is in the latest list.
    pub(super) text: Range<usize>,
    pub(super) layout: Layout,
    pub(crate) session: Arc<Session>,
    pub(super) origin: Option<Origin>,
    pub(crate) status: Status,
    /// Present if the session waits.
    pub(crate) proof: Option<Box<Result<Proof, PromptBlock>>>,
    /// The session before this one, and the fields in which they differ. Once no caller holds it,
    /// it becomes the next one, which spares a copy of every other field.
    spare: Option<(Arc<Session>, Fields)>,
}

impl Row {
    /// Becomes the row of another session.
    pub(super) fn renew(&mut self, json: &str, spans: &[Span]) {
        let (mut next, mut behind) = self.take_spare();
        let own = Arc::make_mut(&mut next);
        let mut of_either = self.layout.fields();
        of_either.add(self.layout.set(spans));
        behind.add(of_either);
        self.layout.read(json, behind, &mut |place, json, is_repeat| {
            Session::FIELDS[place](own).read(json, is_repeat)
        });
        self.spare = Some((std::mem::replace(&mut self.session, next), of_either));
        self.judge(json);
    }

    /// Follows its JSON from `old` to `json`, by an `edit` of its layout that gives the fields it
    /// touched. So does this.
    pub(super) fn amend(
        &mut self,
        old: &str,
        json: &str,
        edit: impl FnOnce(&mut Layout) -> Fields,
    ) -> Fields {
        let (mut next, behind) = self.take_spare();
        let own = Arc::make_mut(&mut next);
        let mut take =
            |place: usize, json: &str, is_repeat| Session::FIELDS[place](own).read(json, is_repeat);
        self.layout.read(old, behind, &mut take);
        let edited = edit(&mut self.layout);
        let changed = self.layout.read(json, edited, &mut take);
        let is_same =
            changed == Fields::default() || (self.layout.is_doubtful && *own == *self.session);
        if !is_same {
            std::mem::swap(&mut self.session, &mut next);
            self.origin.iter_mut().for_each(|origin| origin.changed = changed.0);
        }
        self.spare = Some((next, changed));
        if edited.meets(JUDGED) {
            self.judge(json);
        }
        edited
    }

    /// Where anybody else holds the spare, it gives the session itself, which must then be copied.
    fn take_spare(&mut self) -> (Arc<Session>, Fields) {
        let unheld = self.spare.take().filter(|(spare, _)| Arc::strong_count(spare) == 1);
        unheld.unwrap_or_else(|| (self.session.clone(), Fields::default()))
    }

    fn judge(&mut self, json: &str) {
        let session = &self.session;
        self.status = Status::of(session);
        self.proof = proof::is_waiting(session).then(|| proof::prove(json, session).into());
    }

    /// Another row claims this one's session or gate, so an answer could reach either.
    pub(super) fn mark_ambiguous(&mut self) {
        if let Some(proof) = &mut self.proof {
            **proof = Err(PromptBlock::Malformed);
            // The same JSON must be judged again once the other row has gone.
            self.layout.is_doubtful = true;
        }
    }
}
