//! The summaries of a roster that surfaces draw: one status, one tile for each agent, fixed slots.

use std::mem::take;

use deckwire_protocol::json::Overlay;
use deckwire_protocol::{AgentType, DimMode, HostDisplay, Session, SessionState, open_enum};
use deckwire_scan::Fields;
use foldhash::{HashMap, HashMapExt};

use crate::control::proof::is_living;
use crate::order::sort_places;
use crate::roster::Roster;
use crate::roster::state::DeckState;

open_enum! {
    /// What a session or a group of them needs, from the least urgent to the most.
    pub enum Status {
        /// Nothing is known: the link is down, or the session is dead or in an unknown state.
        Offline = "offline",
        /// Nothing is happening.
        Idle = "idle",
        /// An agent is working.
        Working = "working",
        /// A diff waits to be read.
        Review = "review",
        /// A question waits for an answer.
        Input = "input",
        /// A tool waits for permission.
        Approval = "approval",
    }
}

/// The urgency above which a person is needed.
const WORKING: u8 = 2;
const URGENCIES: usize = 6;
/// Earlier states whose memory is kept. With two, a caller may hold one, to compare or by lagging.
pub(crate) const MAX_SPARES: usize = 2;

impl Status {
    /// All the fields that [`of`](Self::of) reads.
    pub(crate) const FIELDS: Fields = Fields::named(Session::KEYS, &["alive", "stale", "state"]);

    /// One session's status.
    pub fn of(session: &Session) -> Self {
        match session.state {
            _ if !is_living(session) || session.stale == Some(true) => Self::Offline,
            Some(SessionState::Idle) => Self::Idle,
            Some(SessionState::Processing) => Self::Working,
            Some(SessionState::AwaitingDiff) => Self::Review,
            Some(SessionState::AwaitingOption) => Self::Input,
            Some(SessionState::AwaitingPermission) => Self::Approval,
            _ => Self::Offline,
        }
    }

    /// Whether a person is needed.
    pub fn is_waiting(&self) -> bool {
        matches!(self, Self::Review | Self::Input | Self::Approval)
    }

    /// Its place among the known ones.
    fn urgency(&self) -> u8 {
        match self {
            Self::Idle => 1,
            Self::Working => WORKING,
            Self::Review => 3,
            Self::Input => 4,
            Self::Approval => 5,
            _ => 0,
        }
    }

    fn of_urgency(urgency: u8) -> Self {
        match urgency {
            1 => Self::Idle,
            WORKING => Self::Working,
            3 => Self::Review,
            4 => Self::Input,
            5 => Self::Approval,
            _ => Self::Offline,
        }
    }
}

open_enum! {
    /// An agent, whichever of its programs runs it.
    pub enum AgentFamily {
        Claude = "claude",
        Codex = "codex",
        Gemini = "gemini",
        Openclaw = "openclaw",
        Opencode = "opencode",
        Antigravity = "antigravity",
        Kiro = "kiro",
        Hermes = "hermes",
        /// Every agent that this version does not know.
        Other = "other",
    }
}

impl AgentFamily {
    /// A session's family. A `monitor` row is no agent and has none.
    pub fn of(session: &Session) -> Option<Self> {
        Some(match session.agent_type {
            Some(AgentType::Monitor) => return None,
            Some(AgentType::ClaudeCode) => Self::Claude,
            Some(AgentType::CodexCli | AgentType::CodexApp) => Self::Codex,
            Some(AgentType::GeminiCli) => Self::Gemini,
            Some(AgentType::Openclaw) => Self::Openclaw,
            Some(AgentType::Opencode) => Self::Opencode,
            Some(AgentType::Antigravity) => Self::Antigravity,
            Some(AgentType::KiroCli | AgentType::KiroIde) => Self::Kiro,
            Some(AgentType::Hermes) => Self::Hermes,
            _ => Self::Other,
        })
    }
}

records! {
    /// The sessions of one kind of agent.
    pub struct AgentSummary {
        /// The agent.
        pub agent: AgentFamily,
        /// The most urgent status among them, or `offline` unless the link is live.
        pub status: Status,
        /// The sessions, oldest first.
        pub session_ids: Vec<String>,
        /// The most urgent session; among equals, the oldest.
        pub active_session_id: String,
        /// How many are working.
        pub working: u32,
        /// How many wait for a person.
        pub waiting: u32,
    }

    /// One key or tile of a surface.
    pub struct Slot {
        /// The session in it, or none if it is free.
        pub session_id: Option<String>,
        /// That session's status, or `offline` if the slot is free or the link is not live.
        pub status: Status,
    }
}

/// Which rows each summary and slot stands for. That lasts for as long as the roster's lineup.
#[derive(Debug, Default)]
pub(crate) struct Views {
    /// Set for one of several daemons, which are summarized together. Only `arrangement` is kept.
    pub(crate) are_omitted: bool,
    lineup: Option<u64>,
    /// Counts the times that the rows were shared out.
    pub(crate) arrangement: u64,
    /// The places of the rows, oldest first. It is kept, since a sort of sorted places is one pass.
    by_age: Vec<usize>,
    /// Each agent's rows, and how many of them have each urgency.
    agent_rows: Vec<(AgentFamily, Vec<usize>, [u32; URGENCIES])>,
    slot_rows: Vec<Option<usize>>,
    /// Each row's agent and slot, by their places.
    homes: Vec<Option<(usize, usize)>>,
    /// That of each row's status.
    urgencies: Vec<u8>,
    /// Views that no caller holds any more, and their arrangement. Their memory is used again.
    spares: Vec<(Vec<AgentSummary>, Vec<Slot>, Option<u64>)>,
}

impl Views {
    pub(crate) fn emptied(self) -> Self {
        Self { are_omitted: self.are_omitted, arrangement: self.arrangement, ..Self::default() }
    }

    /// Takes back the views of a state that nobody holds.
    pub(crate) fn recycle(&mut self, state: &mut DeckState) {
        self.spares.truncate(MAX_SPARES - 1);
        let arrangement = state.sessions.arrangement();
        self.spares.push((take(&mut state.agents), take(&mut state.slots), arrangement));
    }

    /// Follows a roster. Each session stays in its slot, and new ones take the first gaps.
    pub(crate) fn arrange(&mut self, roster: &Roster, lineup: Option<u64>, before: &[Slot]) {
        if lineup.is_some() && lineup == self.lineup {
            return;
        }
        self.lineup = lineup;
        self.arrangement += 1;
        if self.are_omitted {
            return;
        }
        self.urgencies = vec![0; roster.len()];
        if self.by_age.len() != roster.len() {
            self.by_age = (0..roster.len()).collect();
        }
        let ages: Vec<_> = (roster.iter())
            .map(|row| (row.started_at.is_none(), row.started_at.as_deref(), row.id.as_str()))
            .collect();
        sort_places(&mut self.by_age, &|a, b| ages[a].cmp(&ages[b]));

        self.agent_rows =
            AgentFamily::KNOWN.iter().map(|it| (it.clone(), Vec::new(), [0; _])).collect();
        let mut unplaced = HashMap::with_capacity(roster.len());
        let mut is_unplaced = vec![false; roster.len()];
        for &at in &self.by_age {
            let agent = AgentFamily::of(&roster[at]);
            if let Some((_, rows, counts)) =
                self.agent_rows.iter_mut().find(|it| Some(&it.0) == agent.as_ref())
            {
                rows.push(at);
                counts[0] += 1;
                unplaced.insert(ages[at].2, at);
                is_unplaced[at] = true;
            }
        }
        self.agent_rows.retain(|(_, rows, _)| !rows.is_empty());

        let places = &mut self.slot_rows;
        *places =
            before.iter().map(|slot| unplaced.get(slot.session_id.as_deref()?).copied()).collect();
        places.iter().flatten().for_each(|&at| is_unplaced[at] = false);
        let mut newcomers = self.by_age.iter().copied().filter(|&at| is_unplaced[at]);
        for gap in places.iter_mut().filter(|place| place.is_none()) {
            *gap = newcomers.next();
        }
        places.extend(newcomers.map(Some));
        places.truncate(places.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        self.homes = vec![None; roster.len()];
        for (agent, (_, rows, _)) in self.agent_rows.iter().enumerate() {
            rows.iter().for_each(|&at| self.homes[at] = Some((agent, 0)));
        }
        for (slot, place) in places.iter().enumerate() {
            if let Some(home) = place.and_then(|at| self.homes[at].as_mut()) {
                home.1 = slot;
            }
        }
    }

    /// The summaries and slots of the roster that was arranged, given the status in each place.
    pub(crate) fn build(
        &mut self,
        roster: &Roster,
        status_at: &dyn Fn(usize) -> Status,
        live: bool,
    ) -> (Vec<AgentSummary>, Vec<Slot>) {
        if self.are_omitted {
            return Default::default();
        }
        (0..roster.len()).for_each(|at| self.rate(at, &status_at(at)));
        self.summarize(roster, live, None)
    }

    /// Notes the status in one place of the roster that was arranged.
    pub(crate) fn rate(&mut self, at: usize, status: &Status) {
        let (was, is) = (self.urgencies[at], status.urgency());
        if was != is
            && let Some((agent, _)) = self.homes[at]
        {
            self.urgencies[at] = is;
            let counts = &mut self.agent_rows[agent].2;
            counts[usize::from(was)] -= 1;
            counts[usize::from(is)] += 1;
        }
    }

    /// The summaries and slots, by the statuses that were noted. If the state that was recycled
    /// last was as live, `rated` may name all the places that were noted since.
    pub(crate) fn summarize(
        &mut self,
        roster: &Roster,
        live: bool,
        mut rated: Option<&[usize]>,
    ) -> (Vec<AgentSummary>, Vec<Slot>) {
        let (mut agents, mut slots, arrangement) = self.spares.pop().unwrap_or_default();
        if arrangement != Some(self.arrangement) {
            self.label(roster, &mut agents, &mut slots);
            rated = None;
        }
        let urgencies = &self.urgencies[..];
        for (summary, (_, rows, counts)) in agents.iter_mut().zip(&self.agent_rows) {
            let most = counts.iter().rposition(|&count| count > 0).unwrap_or(0) as u8;
            let active = rows.iter().find(|&&at| urgencies[at] == most).unwrap_or(&rows[0]);
            summary.working = counts[usize::from(WORKING)];
            summary.waiting = counts[usize::from(WORKING) + 1..].iter().sum();
            copy_id(&roster[*active], &mut summary.active_session_id);
            summary.status = Status::of_urgency(if live { most } else { 0 });
        }
        let rate = |(slot, place): (&mut Slot, &Option<usize>)| {
            let urgency = place.filter(|_| live).map_or(0, |at| urgencies[at]);
            if slot.status.urgency() != urgency {
                slot.status = Status::of_urgency(urgency);
            }
        };
        match rated {
            None => slots.iter_mut().zip(&self.slot_rows).for_each(rate),
            Some(places) => (places.iter().filter_map(|&at| self.homes[at]))
                .for_each(|(_, slot)| rate((&mut slots[slot], &self.slot_rows[slot]))),
        }
        (agents, slots)
    }

    /// Gives the summaries and the slots their sessions.
    fn label(&self, roster: &Roster, agents: &mut Vec<AgentSummary>, slots: &mut Vec<Slot>) {
        agents.resize_with(self.agent_rows.len(), || AgentSummary {
            agent: AgentFamily::Other,
            status: Status::Offline,
            session_ids: Vec::new(),
            active_session_id: String::new(),
            working: 0,
            waiting: 0,
        });
        for (summary, (agent, rows, _)) in agents.iter_mut().zip(&self.agent_rows) {
            summary.agent = agent.clone();
            summary.session_ids.resize_with(rows.len(), String::new);
            for (id, &at) in summary.session_ids.iter_mut().zip(rows) {
                copy_id(&roster[at], id);
            }
        }
        slots.resize_with(self.slot_rows.len(), || Slot {
            session_id: None,
            status: Status::Offline,
        });
        for (slot, place) in slots.iter_mut().zip(&self.slot_rows) {
            match *place {
                Some(at) => copy_id(&roster[at], slot.session_id.get_or_insert_default()),
                None => slot.session_id = None,
            }
        }
    }
}

/// A long id must not leave its memory behind in each place that it passes through.
fn copy_id(session: &Session, to: &mut String) {
    to.clone_from(&session.id);
    to.shrink_to(2 * session.id.len());
}

pub(crate) fn overall(agents: &[AgentSummary], live: bool) -> Status {
    let floor = if live { Status::Idle } else { Status::Offline };
    let statuses = agents.iter().map(|agent| &agent.status);
    statuses.chain([&floor]).max_by_key(|status| status.urgency()).unwrap_or(&floor).clone()
}

pub(crate) fn brightness(display: Option<&HostDisplay>) -> u32 {
    let Some(asleep) = display.filter(|display| display.display_on == Some(false)) else {
        return 100;
    };
    let dim = asleep.dim.clone().unwrap_or_default();
    match dim.mode {
        _ if dim.enabled == Some(false) => 100,
        None | Some(DimMode::Off) => 0,
        Some(DimMode::Min) => dim.level.unwrap_or(1).clamp(1, 100),
        Some(_) => 100,
    }
}
