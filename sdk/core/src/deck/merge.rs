//! Several daemons' states as one.

use std::sync::Arc;

use deckwire_protocol::Session;
use foldhash::HashMap;

use crate::error::{Error, ErrorCode};
use crate::link::Machine;
use crate::order::sorted;
use crate::roster::Roster;
use crate::roster::state::{DaemonLink, DeckState, LinkState, Mode, Prompt, PromptBlock};
use crate::roster::summaries::{self, Slot, Status, Views};
use crate::trust::pairing::{check_name, is_same_name};

/// Limit (a client's link): Daemons of one client.
const MAX_DAEMONS: usize = 16;

pub(super) fn qualified(daemon: &str, session_id: &str) -> String {
    format!("{daemon}/{session_id}")
}

#[derive(Debug)]
pub(super) struct Member {
    pub(super) name: String,
    pub(super) nonce: u64,
    pub(super) state: Arc<DeckState>,
    /// The state's rows as the view has them, in the same order.
    rows: Vec<Arc<Session>>,
    /// For each of its prompts' serials, the one in the view.
    serials: HashMap<i64, i64>,
}

impl Member {
    pub(super) fn take(&mut self, state: &Arc<DeckState>, last_serial: &mut i64) {
        let was_live = self.is_live();
        let old = std::mem::replace(&mut self.state, state.clone());
        // A row that did not change stays the same `Arc`, so that bindings need not send it again.
        let mut kept: HashMap<_, _> =
            old.sessions.iter().map(Arc::as_ptr).zip(std::mem::take(&mut self.rows)).collect();
        if was_live != self.is_live() {
            kept.clear();
        }
        let named = |row: &Arc<Session>| {
            kept.remove(&Arc::as_ptr(row)).unwrap_or_else(|| self.name_row(row))
        };
        self.rows = state.sessions.iter().map(named).collect();
        let numbered = |prompt: &Prompt| {
            let serial = self.serials.get(&prompt.serial).copied().unwrap_or_else(|| {
                *last_serial += 1;
                *last_serial
            });
            (prompt.serial, serial)
        };
        self.serials = state.prompts.iter().map(numbered).collect();
    }

    pub(super) fn name_row(&self, row: &Session) -> Arc<Session> {
        let mut row = row.clone();
        row.id = qualified(&self.name, &row.id);
        row.daemon = Some(self.name.clone());
        row.stale = (!self.is_live()).then_some(true);
        Arc::new(row)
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
    pub(super) last_serial: i64,
    views: Views,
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
                rows: Vec::new(),
                serials: HashMap::default(),
            });
        }
        Ok(Self { members, last_serial: 0, views: Views::default() })
    }

    pub(super) fn build(&mut self, slots_before: &[Slot]) -> DeckState {
        let members = &self.members;
        let sessions = Roster::new(members.iter().flat_map(|it| it.rows.iter().cloned()));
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
        self.views.arrange(&sessions, None, slots_before);
        let (agents, slots) =
            self.views.build(&sessions, &|at| Status::of(&sessions[at]), !live.is_empty());
        DeckState {
            link,
            reason: (!reasons.is_empty()).then(|| reasons.join(" ")),
            profile: first.profile.clone(),
            mode: [Mode::Negotiated, Mode::Legacy, Mode::Polled].into_iter().find(has_mode),
            capabilities,
            server_version: None,
            status: summaries::overall(&agents, !live.is_empty()),
            slots,
            sessions,
            prompts: prompts.map(|(_, prompt)| prompt).collect(),
            agents,
            usage: with_usage.usage.clone(),
            gauges: with_usage.gauges.clone(),
            display: with_display.display.clone(),
            brightness: with_display.brightness,
            skipped_frames: states().fold(0, |sum, it| it.skipped_frames.saturating_add(sum)),
            daemons: members.iter().map(Member::link).collect(),
        }
    }
}
