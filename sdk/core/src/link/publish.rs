//! What the caller may see: the state, the timeline and the events, each cut to the grant.

use std::sync::Arc;

use deckwire_protocol::{Capability, TimelineEntry};

use super::{Machine, Mirror};
use crate::control::Authority;
use crate::control::command::Extras;
use crate::link::mailbox::DeckEvent;
use crate::roster::state::{DeckState, LinkState, Mode, PromptBlock};
use crate::roster::timeline::Readable;
use crate::roster::{Roster, summaries, timeline, usage};

impl Machine {
    /// The current state. It is the same `Arc` for as long as nothing in it changes.
    pub fn state(&self) -> &Arc<DeckState> {
        &self.state
    }

    /// How often the Inbox has said that the feed may have changed. A welcome that grants it counts
    /// too, since hints before it were missed.
    pub fn feed_hints(&self) -> u64 {
        self.feed_hints
    }

    /// The recent timeline, oldest first.
    pub fn timeline(&self) -> Vec<TimelineEntry> {
        self.readable_rows().map(|kept| (*kept.entry).clone()).collect()
    }

    /// The rows of one session, and of the sessions that share its roster row.
    pub fn session_timeline(&self, session_id: &str) -> Vec<TimelineEntry> {
        let is_about = self.is_about(session_id);
        let entries = self.readable_rows().map(|kept| &*kept.entry);
        entries.filter(|entry| is_about(entry)).cloned().collect()
    }

    /// Tells whether a timeline row is a session's, or that of one which shares its roster row.
    pub(crate) fn is_about(&self, session_id: &str) -> impl Fn(&TimelineEntry) -> bool {
        let folded = self.state.session(session_id).and_then(|row| row.folded_session_ids.as_ref());
        move |entry| {
            let mut ids = folded.into_iter().flatten().map(String::as_str).chain([session_id]);
            ids.any(|id| timeline::belongs_to(entry, id))
        }
    }

    /// The next event for the caller.
    pub fn poll_event(&mut self) -> Option<DeckEvent> {
        loop {
            let event = self.connection_mut().filter(|open| open.is_ready())?.events.pop()?;
            let readable = match &event {
                DeckEvent::TimelineRow { entry, .. } => {
                    self.may_read_row(timeline::is_tool_row(entry))
                }
                DeckEvent::TimelineReplaced { .. } => self.may_read(&Capability::TimelineRead),
                DeckEvent::ReviewStatus { .. } | DeckEvent::ReviewResult { .. } => {
                    self.may_read(&Capability::ReviewRun)
                }
                _ => true,
            };
            if readable {
                return Some(event);
            }
        }
    }

    pub(crate) fn may_read(&self, capability: &Capability) -> bool {
        self.mirror.readable.contains(capability)
    }

    pub(super) fn link(&self) -> LinkState {
        match self.connection().filter(|connection| connection.is_ready()) {
            Some(connection) if connection.liveness.is_stale() => LinkState::Stale,
            Some(connection) if connection.sequence.has_gap() => LinkState::Stale,
            Some(_) => LinkState::Live,
            None => self.down.0.clone(),
        }
    }

    /// Builds the state again if anything may have changed it.
    pub(super) fn publish(&mut self) {
        if !std::mem::take(&mut self.dirty) && self.link() == self.state.link {
            return;
        }
        let state = self.build_state();
        if state != *self.state {
            self.retired = Some(std::mem::replace(&mut self.state, Arc::new(state)));
        }
    }

    /// Leaves `agents` and `slots` empty from now on, and `status` without meaning.
    pub(crate) fn omit_summaries(&mut self) {
        self.mirror.views.are_omitted = true;
    }

    /// Lets go of the state before this one. What no caller holds of it can then be used again.
    pub(super) fn recycle(&mut self) {
        if let Some(mut state) = self.retired.take().and_then(Arc::into_inner) {
            self.mirror.views.recycle(&mut state);
        }
    }

    fn build_state(&mut self) -> DeckState {
        let link = self.link();
        let live = link == LinkState::Live;
        let (sessions, prompts) = if self.may_read(&Capability::SessionsRead) {
            (self.mirror.rows.roster().clone(), self.control.show(&self.authority()))
        } else {
            (Roster::default(), Vec::new())
        };
        let usage = self.mirror.usage.clone().filter(|_| self.may_read(&Capability::UsageRead));
        let display =
            self.mirror.display.clone().filter(|_| self.may_read(&Capability::DisplayStateRead));
        let Mirror { rows, views, .. } = &mut self.mirror;
        views.arrange(&sessions, (!sessions.is_empty()).then_some(rows.lineup), &self.state.slots);
        let (agents, slots) = views.build(&sessions, &|at| rows.status(at), live);
        let sessions = sessions.arranged(views.arrangement);
        let handshake =
            self.connection().filter(|open| open.is_ready()).map(|open| &open.handshake);
        let has_gap = self.connection().is_some_and(|open| open.sequence.has_gap());
        // How the rows travel is no caller's concern.
        let grant = handshake.map_or(&[][..], |handshake| handshake.grant()).iter();
        let capabilities =
            grant.filter(|it| **it != Capability::SessionsChanges).cloned().collect();
        DeckState {
            reason: match handshake {
                None => self.down.1.clone(),
                Some(_) if has_gap => {
                    Some("A roster was lost, and a whole one is on its way.".into())
                }
                Some(_) if !live => Some("The daemon has gone quiet.".into()),
                Some(handshake) => handshake.rejection().or(self.manner()).map(str::to_owned),
            },
            link,
            profile: self.config.profile.clone(),
            mode: handshake.and_then(|handshake| handshake.mode()),
            capabilities,
            server_version: handshake
                .and_then(|handshake| handshake.server_version())
                .map(str::to_owned),
            status: summaries::overall(&agents, live),
            slots,
            sessions,
            prompts,
            agents,
            gauges: usage
                .as_ref()
                .map(|usage| usage::gauges(usage, live, self.now.wall_ms))
                .unwrap_or_default(),
            usage,
            brightness: summaries::brightness(display.as_ref()),
            display,
            skipped_frames: self.skipped_frames,
            daemons: Vec::new(),
        }
    }

    fn authority(&self) -> Authority {
        let open = self.connection().filter(|_| self.link() == LinkState::Live);
        let permits = open.map_or(&[][..], |open| open.handshake.permits(&self.config));
        let is_legacy = open.is_some_and(|open| open.handshake.mode() != Some(Mode::Negotiated));
        Authority {
            may_decide: permits.contains(&Capability::PermissionDecide),
            may_select: permits.contains(&Capability::PromptSelect),
            extras: Extras::among(permits),
            ungranted: if is_legacy { PromptBlock::ReadOnly } else { PromptBlock::NotGranted },
            block: match open {
                None => Some(PromptBlock::NotLive),
                Some(_) if is_legacy && (permits.is_empty() || self.is_polling()) => {
                    Some(PromptBlock::ReadOnly)
                }
                Some(open) if !open.roster_trusted => Some(PromptBlock::Unverified),
                Some(_) => None,
            },
            closures: self.closures(),
        }
    }

    pub(crate) fn readable_rows(&self) -> Readable<'_> {
        let rows =
            if self.may_read_row(false) { self.mirror.timeline.iter().as_slice() } else { &[] };
        Readable { rows, has_tool_rows: self.may_read_row(true) }
    }

    fn may_read_row(&self, is_tool_row: bool) -> bool {
        self.may_read(&Capability::TimelineRead)
            && (!is_tool_row || self.may_read(&Capability::TimelineToolEventsRead))
    }
}
