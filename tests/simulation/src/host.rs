//! A daemon, with agents that ask look-alike questions and note all that they get.

use std::collections::VecDeque;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use deckwire_daemon::{Answer, Ask, Inbox, Input, Pending, Question, Unplugged};
use deckwire_protocol::{AgentType, ControlMode, Decision, PromptOption, Session, TurnState};
use fastrand::Rng;

use crate::claude::Claude;
use crate::oracle::{Effect, Notices, Oracle, Place, Sight, Told};

/// One is typed into, one comes back only some time after a restart, and one cannot be steered.
/// The last is [`Claude`]'s, which has a daemon to itself.
pub(crate) const SESSIONS: [&str; 4] =
    ["api", "observed:claude:web", "observed:hermes:ops", "observed:claude:real"];
pub(crate) const MANAGED: usize = 0;
pub(crate) const HOOKED: usize = 1;
pub(crate) const WATCHED: usize = 2;
pub(crate) const CLAUDE: usize = 3;

/// The first is a prefix of the second, and long enough to pass for a cut echo of it.
const QUESTIONS: [&str; 2] =
    ["Merge the release branch now?", "Merge the release branch now? It drops 3 commits."];
const GATES: [&str; 2] = ["Allow Read: notes.txt", "Allow Write: deploy.sh"];
const OPTIONS: [[&str; 2]; 2] = [["Squash", "Wait"], ["Force-push", "Wait"]];

/// Each flag is one way in which a prompt can differ from the last.
#[derive(Clone, Copy, Default)]
struct Wording {
    is_gate: bool,
    is_group: bool,
    has_other_text: bool,
    has_other_options: bool,
    has_detail: bool,
    has_own_id: bool,
}

/// How an imitation reaches the hooked session.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Hooked {
    Held,
    /// By keys, which land on whatever the terminal shows.
    Typed,
    /// Its row names a terminal, and keys never get there.
    OutOfReach,
    /// Today's AgentDeck holds Codex's gates, and none of Claude's.
    Codex,
}

struct Open {
    pending: Pending,
    /// The questions that are left, of a group.
    sights: VecDeque<Sight>,
}

#[derive(Default)]
struct Agent {
    inbox: Option<Inbox>,
    wording: Wording,
    open: VecDeque<Open>,
    shown: Option<Sight>,
    queued: VecDeque<String>,
    working_on: Option<String>,
}

pub(crate) struct Host<'a> {
    pub(crate) daemon: &'a mut Unplugged,
    pub(crate) port: u16,
    /// Counts its starts. What was sent to one run reaches no other.
    pub(crate) run: u32,
    index: usize,
    pub(crate) hooked: Hooked,
    has_ids: bool,
    agents: [Agent; CLAUDE],
    pub(crate) claude: Option<Claude>,
    asked: i64,
}

impl<'a> Host<'a> {
    pub(crate) fn new(daemon: &'a mut Unplugged, index: usize, port: u16, has_ids: bool) -> Self {
        let agents = Default::default();
        Self {
            daemon,
            port,
            run: 0,
            index,
            hooked: Hooked::Held,
            has_ids,
            agents,
            claude: None,
            asked: 0,
        }
    }

    pub(crate) fn open_session(&mut self, session: usize) {
        if self.agents[session].inbox.is_some() {
            return;
        }
        let mut row = Session::default();
        (row.id, row.project_name) = (SESSIONS[session].into(), "shop".into());
        row.cwd = Some(self.index.to_string());
        (row.control_mode, row.agent_type, row.tty) = match session {
            MANAGED => (Some(ControlMode::Managed), None, Some("pts/1".into())),
            HOOKED => (Some(ControlMode::Observed), Some(AgentType::ClaudeCode), None),
            _ => (Some(ControlMode::Observed), Some(AgentType::Hermes), None),
        };
        match self.hooked {
            _ if session != HOOKED => {}
            Hooked::Held => {}
            Hooked::Typed => row.tty = Some("pts/2".into()),
            Hooked::OutOfReach => {
                (row.tty, row.app_name) = (Some("?".into()), Some("xterm".into()))
            }
            Hooked::Codex => {
                (row.agent_type, row.controller_input) = (Some(AgentType::CodexCli), Some(true));
            }
        }
        let agent = &mut self.agents[session];
        let inbox = agent.inbox.insert(self.daemon.world().add_session(row).unwrap());
        self.daemon.report_turns(SESSIONS[session]);
        while let Some(Some(Input::Prompt(text))) = at_once(inbox.next()) {
            agent.queued.push_back(text);
        }
    }

    /// Every session comes back at once, but for the one that needs a hook.
    pub(crate) fn restart(&mut self, forgets_ledger: bool, oracle: &mut Oracle<'_>) {
        self.read_timeline(oracle);
        self.daemon.restart();
        self.claude.iter_mut().for_each(Claude::daemon_restarts);
        if forgets_ledger {
            self.daemon.forget_ledger();
        }
        self.run += 1;
        oracle.daemon_restarts(self.index);
        for session in 0..CLAUDE {
            let agent = &mut self.agents[session];
            let was_open = agent.inbox.is_some();
            *agent = Agent { wording: agent.wording, ..Agent::default() };
            oracle.agent_shows(Place { daemon: self.index, session }, None);
            if was_open && session != HOOKED {
                self.open_session(session);
            }
        }
    }

    /// Asks what the session last asked, or nearly.
    pub(crate) fn ask(&mut self, session: usize, rng: &mut Rng, oracle: &mut Oracle<'_>) {
        let wording = &mut self.agents[session].wording;
        match rng.u8(..9) {
            0 | 1 => wording.is_gate ^= true,
            2 => wording.is_group ^= true,
            3 => wording.has_other_text ^= true,
            4 => wording.has_other_options ^= true,
            5 => wording.has_detail ^= true,
            6 => wording.has_own_id ^= true,
            _ => {}
        }
        self.raise(session, rng.u8(..3) > 0, oracle);
    }

    /// The session whose questions this surface must be able to answer, if there is one.
    pub(crate) fn asker(&self, has_http: bool) -> Option<usize> {
        let agents = self.daemon.world().agents();
        match self.hooked {
            Hooked::Typed if has_http => Some(HOOKED),
            Hooked::Held if has_http && agents.is_current => Some(HOOKED),
            _ => (!self.is_1_0_15()).then_some(MANAGED),
        }
    }

    fn is_1_0_15(&self) -> bool {
        !self.has_ids && !self.daemon.world().agents().is_current
    }

    /// Leaves one prompt in all: a group of two questions from the `asker`, or else a gate.
    pub(crate) fn ask_alone(&mut self, asker: Option<usize>, oracle: &mut Oracle<'_>) {
        let session = asker.unwrap_or(MANAGED);
        let other = MANAGED + HOOKED - session;
        self.agents[other].open.clear();
        self.show(other, oracle);
        let wording = &mut self.agents[session].wording;
        (wording.is_gate, wording.is_group) = (asker.is_none(), true);
        self.raise(session, true, oracle);
    }

    fn raise(&mut self, session: usize, replaces: bool, oracle: &mut Oracle<'_>) {
        let mut it = self.agents[session].wording;
        // The real one lists no question of a managed session's.
        it.is_gate |= session == MANAGED && self.is_1_0_15();
        let texts = if it.is_gate { GATES } else { QUESTIONS };
        let labels = if it.is_gate { &[][..] } else { &OPTIONS[usize::from(it.has_other_options)] };
        let mut question = Question::new(texts[usize::from(it.has_other_text)], labels);
        question.detail = it.has_detail.then(|| "on the live site".to_owned());
        let id = format!("g-{}", if it.has_own_id { self.asked } else { -1 });
        let count = if it.is_group && !it.is_gate { 2 } else { 1 };
        let sights = (0..count).map(|position| {
            self.asked += 1;
            let looks = looks(
                it.is_gate.then_some(&*id),
                Some(&question.text),
                question.detail.as_deref(),
                &question.options,
                (count > 1).then_some(position),
            );
            Sight { looks, number: self.has_ids.then_some(self.asked) }
        });
        let sights = sights.collect();
        let ask = match (it.is_gate, &question.detail) {
            (true, Some(detail)) => Ask::gate(&question.text).request_id(&id).detail(detail),
            (true, None) => Ask::gate(&question.text).request_id(&id),
            (false, _) => Ask::group(vec![question; count as usize]),
        };
        let ask = if replaces { ask.replacing() } else { ask };
        // The daemon refuses a request id that is in use, and a session that has not returned.
        let Ok(pending) = self.daemon.world().ask(SESSIONS[session], ask) else { return };
        let open = &mut self.agents[session].open;
        open.retain(|_| !replaces);
        open.push_back(Open { pending, sights });
        self.show(session, oracle);
    }

    /// The prompt is answered in the agent's terminal, or times out.
    pub(crate) fn withdraw(&mut self, session: usize, oracle: &mut Oracle<'_>) {
        self.agents[session].open.pop_front();
        self.show(session, oracle);
    }

    /// Ends the running turn, well or badly, and begins or drops the next.
    pub(crate) fn work(&mut self, session: usize, rng: &mut Rng, oracle: &mut Oracle<'_>) {
        let (agent, id) = (&mut self.agents[session], SESSIONS[session]);
        if let Some(text) = agent.working_on.take() {
            let end = [TurnState::Completed, TurnState::Failed, TurnState::Stopped];
            let end = end[rng.usize(..4) % 3].clone();
            if end == TurnState::Completed {
                oracle.turn_ends_well(&text);
            }
            self.daemon.end_turn(id, end);
        }
        if let Some(text) = agent.queued.pop_front() {
            let runs = self.daemon.begin_turn(id, &text, rng.u8(..5) == 0);
            if runs && self.has_ids {
                oracle.agent_runs(&text, None);
            }
            agent.working_on = runs.then_some(text);
        }
    }

    /// Lets every agent run out of work, and reads what the daemon says of the prompts.
    pub(crate) fn wind_up(&mut self, rng: &mut Rng, oracle: &mut Oracle<'_>, cards: &mut Notices) {
        for session in 0..CLAUDE {
            while self.agents[session].working_on.is_some()
                || !self.agents[session].queued.is_empty()
            {
                self.work(session, rng, oracle);
            }
        }
        self.read_timeline(oracle);
        let feed = self.daemon.http("/feed", &[], "").1;
        cards.sure += feed.matches("was not delivered").count();
        cards.unsure += feed.matches("may not have been delivered").count();
    }

    fn read_timeline(&self, oracle: &mut Oracle<'_>) {
        for row in self.daemon.world().timeline() {
            oracle.daemon_tells(match row.raw.rsplit_once(": ") {
                Some((why, text)) if why.starts_with("Not sent") => Told::NotSent(text.to_owned()),
                None if row.raw.starts_with("task ") => Told::Began(row.raw),
                None if row.raw == "Stopped from a surface" => Told::StoppedFromASurface,
                _ => continue,
            });
        }
    }

    /// What the agents got from the last request.
    pub(crate) fn effects(
        &mut self,
        rng: &mut Rng,
        oracle: &mut Oracle<'_>,
    ) -> Vec<(Place, Effect)> {
        let mut effects = Vec::new();
        for (session, id) in SESSIONS.into_iter().enumerate().take(CLAUDE) {
            let (agent, place) = (&mut self.agents[session], Place { daemon: self.index, session });
            while let Some(open) = agent.open.front_mut() {
                let answers: Vec<_> = match at_once(open.pending.answer()) {
                    Some(Answer::Decided(Decision::Allow)) => vec!["allow".to_owned()],
                    Some(Answer::Decided(Decision::Deny)) => vec!["deny".to_owned()],
                    Some(Answer::Chosen(all)) => {
                        all.iter().map(|it| it.index.to_string()).collect()
                    }
                    Some(other) => panic!("no surface here can end a prompt as {other:?}"),
                    None => {
                        let position = || self.daemon.world().session(id)?.ask_group_index;
                        if open.sights.len() == 2 && position() == Some(1) {
                            let first = open.sights.pop_front().unwrap();
                            effects.push((place, Effect::Answer(first, None)));
                        }
                        break;
                    }
                };
                let unheard = answers[answers.len() - open.sights.len()..].iter().cloned();
                let answered = open.sights.drain(..).zip(unheard);
                effects
                    .extend(answered.map(|(sight, it)| (place, Effect::Answer(sight, Some(it)))));
                agent.open.pop_front();
            }
            let mut asks_back = false;
            while let Some(Some(Input::Prompt(text))) =
                agent.inbox.as_mut().and_then(|inbox| at_once(inbox.next()))
            {
                agent.queued.push_back(text.clone());
                // Only an answer ends a dialog during a request, so one that is still open met it.
                let met_dialog = session == MANAGED && (asks_back || !agent.open.is_empty());
                effects.push((place, Effect::Text { text, met_dialog }));
                // The real daemons type each text in its turn, whatever the one before brought up.
                asks_back |= !self.has_ids && rng.bool();
            }
            if asks_back {
                self.raise(session, false, oracle);
            }
            self.show(session, oracle);
        }
        effects
    }

    /// The prompt's number rides in a field that neither side compares.
    fn show(&mut self, session: usize, oracle: &mut Oracle<'_>) {
        let agent = &mut self.agents[session];
        let sight = agent.open.front().and_then(|open| open.sights.front());
        if sight != agent.shown.as_ref() {
            agent.shown = sight.cloned();
            if let Some(number) = sight.and_then(|sight| sight.number) {
                let mark = |row: &mut Session| row.total_tokens = Some(number);
                self.daemon.world().update_session(SESSIONS[session], mark).unwrap();
            }
            oracle.agent_shows(Place { daemon: self.index, session }, agent.shown.clone());
        }
    }
}

/// Whose row a surface shows.
pub(crate) fn place_of(row: &Session) -> Place {
    let session = SESSIONS.iter().position(|id| *id == row.id).unwrap();
    Place { daemon: row.cwd.as_ref().unwrap().parse().unwrap(), session }
}

/// What a person sees on a waiting row.
pub(crate) fn sight_of(row: &Session) -> Sight {
    let looks = looks(
        row.request_id.as_deref(),
        row.question.as_deref(),
        row.question_detail.as_deref(),
        row.options.as_deref().unwrap_or_default(),
        row.ask_group_index,
    );
    Sight { looks, number: row.total_tokens }
}

fn looks(
    request_id: Option<&str>,
    question: Option<&str>,
    detail: Option<&str>,
    options: &[PromptOption],
    position: Option<u32>,
) -> String {
    let labels = options.iter().map(|option| Some(option.label.as_str()));
    let position = position.map(|position| position.to_string());
    let parts = [request_id, question, detail, position.as_deref()].into_iter().chain(labels);
    parts.map(Option::unwrap_or_default).collect::<Vec<_>>().join("|")
}

pub(crate) fn at_once<T>(future: impl Future<Output = T>) -> Option<T> {
    match pin!(tokio::task::unconstrained(future)).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    }
}
