//! Several daemons' states as one.

use std::sync::Arc;

use deckwire_protocol::Session;
use deckwire_scan::Fields;
use foldhash::HashMap;

use super::named_rows::{Edits, NamedRows, name_row, qualified};
use crate::error::{Error, ErrorCode};
use crate::link::Machine;
use crate::order::sorted;
use crate::roster::state::{DaemonLink, DeckState, LinkState, Mode, Prompt, PromptBlock};
use crate::roster::summaries::{self, MAX_SPARES, Slot, Status, Views};
use crate::roster::{Roster, RosterChange};
use crate::trust::pairing::{check_name, is_same_name};

/// Limit (a client's link): Daemons of one client.
const MAX_DAEMONS: usize = 16;

#[derive(Debug)]
pub(super) struct Member {
    pub(super) name: String,
    pub(super) nonce: u64,
    pub(super) state: Arc<DeckState>,
    named: NamedRows,
    /// For each of its prompts' serials, the one in the view.
    serials: HashMap<i64, i64>,
}

impl Member {
    /// Gives the state before.
    fn take(&mut self, state: &Arc<DeckState>, last_serial: &mut i64) -> Arc<DeckState> {
        let numbered = |prompt: &Prompt| {
            let serial = self.serials.get(&prompt.serial).copied().unwrap_or_else(|| {
                *last_serial += 1;
                *last_serial
            });
            (prompt.serial, serial)
        };
        self.serials = state.prompts.iter().map(numbered).collect();
        std::mem::replace(&mut self.state, state.clone())
    }

    pub(super) fn name_row(&self, row: &Session) -> Arc<Session> {
        name_row(&self.name, &self.state, row)
    }

    fn is_live(&self) -> bool {
        self.state.link == LinkState::Live
    }

    /// Each with its rank: what can be answered, then what cannot, then a silent daemon's.
    fn prompts(&self) -> impl Iterator<Item = (u8, Prompt)> {
        self.state.prompts.iter().map(|prompt| {
            let rank = match prompt.reason {
                _ if !self.is_live() => 2,
                None | Some(PromptBlock::AlreadyAnswered | PromptBlock::Unverified) => 0,
                Some(_) => 1,
            };
            let named = Prompt {
                serial: self.serials[&prompt.serial],
                session_id: qualified(&self.name, &prompt.session_id),
                daemon: Some(self.name.clone()),
                ..prompt.clone()
            };
            (rank, named)
        })
    }

    fn link(&self) -> DaemonLink {
        let DeckState { link, reason, mode, capabilities, .. } = &*self.state;
        DaemonLink {
            name: self.name.clone(),
            link: link.clone(),
            reason: reason.clone(),
            mode: mode.clone(),
            capabilities: capabilities.clone(),
        }
    }
}

#[derive(Debug)]
pub(super) struct Merged {
    pub(super) members: Vec<Member>,
    last_serial: i64,
    views: Views,
    /// The states before the view's, oldest first. Each is used again once no caller holds it.
    retired: Vec<Arc<DeckState>>,
    /// Whether the last change was only in the rows and their summaries.
    was_only_rows: bool,
}

/// A retired state that has been given the view's rows.
struct Spare {
    state: DeckState,
    /// If nothing else is behind in it: the places whose status is.
    rated: Option<Vec<usize>>,
}

impl Merged {
    pub(super) fn new(named: &[(&str, &Machine)]) -> Result<Self, Error> {
        let invalid = |message: String| Err(Error::new(ErrorCode::InvalidArgument, message));
        if !(1..=MAX_DAEMONS).contains(&named.len()) {
            return invalid(format!("Name from 1 to {MAX_DAEMONS} daemons."));
        }
        let mut members: Vec<Member> = Vec::new();
        for (name, machine) in named {
            let name = check_name(name)?;
            if members.iter().any(|member| is_same_name(&member.name, name)) {
                return invalid(format!("The daemon \"{name}\" is named twice. Name it once."));
            }
            members.push(Member {
                name: name.to_owned(),
                nonce: machine.nonce(),
                state: machine.state().clone(),
                named: NamedRows::default(),
                serials: HashMap::default(),
            });
        }
        let (views, retired) = Default::default();
        Ok(Self { members, last_serial: 0, views, retired, was_only_rows: false })
    }

    /// Takes one member's state, and replaces the view's if that changes it. While no session comes,
    /// goes or moves, no other member's row is read.
    pub(super) fn update(&mut self, at: usize, own: &Arc<DeckState>, view: &mut Arc<DeckState>) {
        // First, since that lets go of the rows which the member can use again.
        let mut spare = self.renew_retired(&view.sessions);
        let first: usize = self.members[..at].iter().map(|it| it.named.len()).sum();
        let member = &mut self.members[at];
        let (old, end) = (member.take(own, &mut self.last_serial), first + member.named.len());
        let is_only_rows = is_alike_but_for_rows(&old, own);
        let (state, is_edited) = if member.named.can_amend(&old, own) {
            let mut sessions = match &mut spare {
                Some(spare) => std::mem::take(&mut spare.state.sessions),
                None => view.sessions.clone(),
            };
            let rows = &mut sessions.rows_mut()[first..end];
            let mut edits = member.named.amend(rows, &member.name, &old.sessions, own);
            // Its own rows are still in the cache. A silent daemon's stay offline.
            for at in of_status(&edits).filter(|_| own.link == LinkState::Live) {
                self.views.rate(first + at, &Status::of(&own.sessions[at]));
            }
            edits.iter_mut().for_each(|(place, _)| *place += first);
            let is_edited = edits.iter().any(|(_, changed)| *changed != 0);
            let (rest, rated) = match spare.filter(|_| is_only_rows) {
                Some(Spare { state, rated: Some(mut rated) }) => {
                    rated.extend(of_status(&edits));
                    (state, Some(rated))
                }
                _ => (self.without_rows(), None),
            };
            let sessions = sessions.after(&view.sessions, RosterChange::Edits(edits));
            (self.with_rows(sessions, rest, rated.as_deref()), is_edited)
        } else {
            let rows = &view.sessions;
            let named = member.named.replace(&rows[first..end], &member.name, &old, own);
            let all = rows[..first].iter().chain(&named).chain(&rows[end..]).cloned();
            (self.rearrange(Roster::new(all), &view.slots), false)
        };
        if is_edited || state != **view {
            self.retired.push(std::mem::replace(view, Arc::new(state)));
            self.retired.drain(..self.retired.len().saturating_sub(MAX_SPARES));
            self.was_only_rows = is_only_rows;
        }
    }

    /// Lets go of the retired states that no caller holds, but for the newest of them.
    fn renew_retired(&mut self, current: &Roster) -> Option<Spare> {
        let mut newest = None;
        for unheld in self.retired.extract_if(.., |it| Arc::strong_count(it) == 1) {
            newest = Arc::into_inner(unheld);
            newest.iter_mut().for_each(|state| self.views.recycle(state));
        }
        let mut state = newest.filter(|it| it.sessions.len() == current.len())?;
        let change = current.change_since(&state.sessions);
        let rows = state.sessions.rows_mut();
        let mut catch_up = |at: usize| {
            if !Arc::ptr_eq(&rows[at], &current[at]) {
                rows[at] = current[at].clone();
            }
        };
        let Some(RosterChange::Edits(edits)) = change else {
            (0..current.len()).for_each(catch_up);
            return Some(Spare { state, rated: None });
        };
        edits.iter().for_each(|&(at, _)| catch_up(at));
        Some(Spare { state, rated: self.was_only_rows.then(|| of_status(edits).collect()) })
    }

    pub(super) fn rearrange(&mut self, sessions: Roster, slots_before: &[Slot]) -> DeckState {
        self.views.arrange(&sessions, None, slots_before);
        sessions.iter().enumerate().for_each(|(at, row)| self.views.rate(at, &Status::of(row)));
        self.with_rows(sessions, self.without_rows(), None)
    }

    fn with_rows(
        &mut self,
        sessions: Roster,
        rest: DeckState,
        rated: Option<&[usize]>,
    ) -> DeckState {
        let is_live = rest.link == LinkState::Live;
        let (agents, slots) = self.views.summarize(&sessions, is_live, rated);
        let status = summaries::overall(&agents, is_live);
        DeckState {
            sessions: sessions.arranged(self.views.arrangement),
            status,
            agents,
            slots,
            ..rest
        }
    }

    fn without_rows(&self) -> DeckState {
        let members = &self.members;
        let prompts = members.iter().flat_map(Member::prompts);
        let prompts = sorted(prompts, |(rank, prompt)| (*rank, prompt.serial));
        let (live, silent): (Vec<_>, Vec<_>) = members.iter().partition(|it| it.is_live());
        let states = || live.iter().chain(&silent).map(|member| &*member.state);
        let first = &members[0].state;
        let link = match () {
            () if !live.is_empty() => LinkState::Live,
            () if states().any(|it| it.link == LinkState::Connecting) => LinkState::Connecting,
            () if states().all(|it| it.link == first.link) => first.link.clone(),
            () => LinkState::Offline,
        };
        let reason = |it: &Member| Some(format!("{}: {}", it.name, it.state.reason.as_ref()?));
        let reasons: Vec<_> = members.iter().filter_map(reason).collect();
        let mut capabilities = [first.profile.capabilities(), first.profile.additions()].concat();
        capabilities.retain(|wanted| states().any(|state| state.has(wanted)));
        let has_mode = |mode: &Mode| states().any(|state| state.mode.as_ref() == Some(mode));
        let with_usage = states().find(|state| state.usage.is_some()).unwrap_or(&**first);
        let with_display = states().find(|state| state.display.is_some()).unwrap_or(&**first);
        DeckState {
            link,
            reason: (!reasons.is_empty()).then(|| reasons.join(" ")),
            profile: first.profile.clone(),
            mode: [Mode::Negotiated, Mode::Legacy, Mode::Polled].into_iter().find(has_mode),
            capabilities,
            server_version: None,
            status: Status::Offline,
            slots: Vec::new(),
            sessions: Roster::default(),
            prompts: prompts.map(|(_, prompt)| prompt).collect(),
            agents: Vec::new(),
            usage: with_usage.usage.clone(),
            gauges: with_usage.gauges.clone(),
            display: with_display.display.clone(),
            brightness: with_display.brightness,
            skipped_frames: states().fold(0, |sum, it| it.skipped_frames.saturating_add(sum)),
            daemons: members.iter().map(Member::link).collect(),
        }
    }
}

/// The places whose edits may have changed their status.
fn of_status(edits: &Edits) -> impl Iterator<Item = usize> {
    edits.iter().filter(|(_, changed)| Fields(*changed).meets(Status::FIELDS)).map(|it| it.0)
}

/// Whether all that [`Merged::without_rows`] reads of a member is the same.
fn is_alike_but_for_rows(old: &DeckState, new: &DeckState) -> bool {
    // With no `..`, a new field must be placed here.
    let DeckState {
        sessions: _,
        status: _,
        agents: _,
        slots: _,
        server_version: _,
        daemons: _,
        link,
        reason,
        profile,
        mode,
        capabilities,
        prompts,
        usage,
        gauges,
        display,
        brightness,
        skipped_frames,
    } = old;
    (link, reason, profile, mode) == (&new.link, &new.reason, &new.profile, &new.mode)
        && (capabilities, prompts, usage) == (&new.capabilities, &new.prompts, &new.usage)
        && (gauges, display, brightness) == (&new.gauges, &new.display, &new.brightness)
        && *skipped_frames == new.skipped_frames
}
