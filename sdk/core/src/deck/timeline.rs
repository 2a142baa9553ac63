//! A deck's timeline: its rows, what has changed in them, and the calls that fetch more.

use deckwire_protocol::{Capability, Profile, TimelineEntry, TimelineKind};
use serde::Serialize;

use super::Deck;
use super::calls::{CONNECT_WITHIN, Wait};
use crate::error::{Error, ErrorCode};
use crate::link::{Action, Reply};
use crate::order::sorted;
use crate::roster::timeline::{Kept, Readable, bare_id, belongs_to};
use crate::time::Now;

/// Which rows a copy of the timeline has, in its order. The default is an empty copy.
#[derive(Debug, Default)]
pub struct TimelineCopy(Vec<(usize, u64)>);

/// A part of the timeline, for one who has an earlier copy.
#[derive(Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum TimelinePart {
    /// The copy's rows from the first of these places, and up to the second.
    Kept(usize, usize),
    /// A row that the copy lacks.
    New(Box<TimelineEntry>),
}

/// A call for one session's history, or for the last reply in it.
#[derive(Debug)]
pub(super) struct Query {
    pub(super) at: usize,
    id: String,
    wants_reply: bool,
}

impl Deck {
    /// The recent timeline of all daemons, oldest first.
    pub fn timeline(&self) -> Vec<TimelineEntry> {
        let stretches = self.stretches().into_iter();
        stretches.flat_map(|(at, rows)| rows.map(move |kept| self.named(at, kept))).collect()
    }

    /// The rows of one session among those.
    pub fn session_timeline(&self, session_id: &str) -> Vec<TimelineEntry> {
        let Ok((at, id)) = self.find_history(session_id) else { return Vec::new() };
        self.rows_about(at, &id).map(|kept| self.named(at, kept)).collect()
    }

    /// Brings a copy of [`timeline`](Self::timeline) up to date, and gives the parts that it then
    /// has. It gives `None` if the copy is right as it is.
    pub fn timeline_since(&self, copy: &mut TimelineCopy) -> Option<Vec<TimelinePart>> {
        let old = &copy.0[..];
        let (mut parts, mut added, mut run) = (Vec::new(), Vec::new(), 0..0);
        for (at, stretch) in self.stretches() {
            for kept in stretch {
                if run.end < old.len() && old[run.end].0 == at && old[run.end].1 == kept.serial {
                    run.end += 1;
                    continue;
                }
                if !run.is_empty() {
                    parts.push(TimelinePart::Kept(run.start, run.end));
                }
                // Rows keep their order, so one that is not further on is new.
                run = match old[run.end..].iter().position(|it| *it == (at, kept.serial)) {
                    Some(skipped) => run.end + skipped..run.end + skipped + 1,
                    None => {
                        parts.push(TimelinePart::New(self.named(at, kept).into()));
                        added.push((at, kept.serial));
                        run.end..run.end
                    }
                };
            }
        }
        if parts.is_empty() && run == (0..old.len()) {
            return None;
        }
        if !run.is_empty() {
            parts.push(TimelinePart::Kept(run.start, run.end));
        }
        let (mut new, mut added) = (Vec::with_capacity(old.len() + added.len()), added.into_iter());
        for part in &parts {
            match *part {
                TimelinePart::Kept(from, to) => new.extend_from_slice(&old[from..to]),
                TimelinePart::New(_) => new.extend(added.next()),
            }
        }
        copy.0 = new;
        Some(parts)
    }

    /// All rows in their order, as stretches of one daemon's, each with that daemon's place.
    fn stretches(&self) -> Vec<(usize, Readable<'_>)> {
        if self.daemons() == 1 {
            return vec![(0, self.rows_of(0))];
        }
        let rows = (0..self.daemons()).flat_map(|at| self.rows_of(at).map(move |kept| (at, kept)));
        let alone = |kept| Readable { rows: std::slice::from_ref(kept), has_tool_rows: true };
        sorted(rows, |(_, kept)| kept.entry.ts).map(|(at, kept)| (at, alone(kept))).collect()
    }

    fn rows_of(&self, at: usize) -> Readable<'_> {
        match self.twins.get(at).and_then(|twin| twin.held()) {
            Some(held) => Readable { rows: held, has_tool_rows: true },
            None => self.members[self.source(at)].machine.readable_rows(),
        }
    }

    fn rows_about(&self, at: usize, id: &str) -> impl Iterator<Item = &Kept> {
        let is_about = self.members[at].machine.is_about(id);
        self.rows_of(at).filter(move |kept| is_about(&kept.entry))
    }

    fn named(&self, at: usize, kept: &Kept) -> TimelineEntry {
        let mut entry = (*kept.entry).clone();
        self.view.name_session(at, entry.session_id.as_mut());
        entry
    }

    /// The place of the member that has a daemon's timeline.
    fn source(&self, at: usize) -> usize {
        self.twins.len() + at
    }

    /// An ended session still has a history, so an id that fits no row stays as it is.
    fn find_history(&self, typed: &str) -> Result<(usize, String), Error> {
        let (at, id) = self.view.find_session(typed)?;
        let is_whole = self.rows_of(at).any(|kept| belongs_to(&kept.entry, id));
        match self.members[at].machine.find(id) {
            Ok(row) if !is_whole || bare_id(&row.id) == bare_id(id) => Ok((at, row.id.clone())),
            Err(error) if !is_whole && *error.code() == ErrorCode::AmbiguousSession => {
                Err(self.view.name_error(at, error))
            }
            _ => Ok((at, id.to_owned())),
        }
    }

    pub(super) fn start_query(
        &mut self,
        now: Now,
        typed: &str,
        wants_reply: bool,
    ) -> Result<Wait, Error> {
        if self.twins.is_empty() && self.state().profile == Profile::CompanionControl {
            let message = "This controller has no timeline. Make it with the option `timeline`.";
            return Err(Error::new(ErrorCode::NotGranted, message));
        }
        let (at, id) = self.find_history(typed)?;
        let query = Query { at, id, wants_reply };
        match self.awaits_twin(at) {
            true => Ok(Wait::Twin(now.mono + CONNECT_WITHIN, query)),
            false => self.send_query(now, query),
        }
    }

    /// Whether a daemon is connected, and its second connection may be about to be.
    pub(super) fn awaits_twin(&self, at: usize) -> bool {
        self.members[at].ready().is_some()
            && self
                .twins
                .get(at)
                .is_some_and(|twin| twin.held().is_some() || twin.opening.is_some())
    }

    pub(super) fn send_query(&mut self, now: Now, query: Query) -> Result<Wait, Error> {
        let (at, source) = (query.at, self.source(query.at));
        if let Some(twin) = self.twins.get(at) {
            let refusal = self.members[at].machine.require_link().err();
            if let Some(refusal) = refusal.or_else(|| twin.refusal(&self.members[source])) {
                return Err(self.view.name_error(at, refusal));
            }
        }
        let machine = &mut self.members[source].machine;
        let action = if query.wants_reply { Action::LastReply } else { Action::QueryTimeline };
        match machine.call(now, action(&query.id)) {
            Ok(own) => Ok(Wait::History(source, own, query)),
            // A legacy daemon sends its rows, and takes no query.
            Err(refusal)
                if query.wants_reply
                    && *refusal.code() == ErrorCode::ReadOnly
                    && machine.may_read(&Capability::TimelineRead) =>
            {
                Ok(Wait::Over(self.end_query(query, Vec::new())?))
            }
            Err(refusal) => Err(self.view.name_error(at, refusal)),
        }
    }

    pub(super) fn end_query(
        &self,
        Query { at, id, wants_reply }: Query,
        mut rows: Vec<TimelineEntry>,
    ) -> Result<Reply, Error> {
        let folded = self.rows_about(at, &id).filter(|kept| !belongs_to(&kept.entry, &id));
        let folded: Vec<_> = folded.map(|kept| (*kept.entry).clone()).collect();
        if !folded.is_empty() {
            rows.retain(|row| belongs_to(row, &id));
            rows = sorted(rows.into_iter().chain(folded), |row| row.ts).collect();
        }
        if !wants_reply {
            return Ok(Reply::Timeline(self.view.name_timeline(at, rows)));
        }
        // A daemon's history may be too short to hold the last reply that is at hand.
        let known: Vec<_> =
            self.rows_about(at, &id).map(|kept| &*kept.entry).chain(&rows).collect();
        if known.is_empty() {
            self.members[at].machine.find(&id).map_err(|error| self.view.name_error(at, error))?;
        }
        let whole = |row: &TimelineEntry| row.detail.clone().filter(|detail| !detail.is_empty());
        let last = known.into_iter().rfind(|row| is_reply(row));
        Ok(Reply::Text(last.map(|row| whole(row).unwrap_or_else(|| row.raw.clone()))))
    }
}

fn is_reply(row: &TimelineEntry) -> bool {
    row.kind == TimelineKind::ChatResponse && row.subagent_id.is_none()
}
