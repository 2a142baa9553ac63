//! A machine with a scripted daemon and a clock that moves only when told.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use deckwire_core::{
    Action, Address, Answer, CallId, Config, DeckEvent, DeckState, Disconnect, ErrorCode, Identity,
    Machine, Now, Output, Reply, Retry, Ticket,
};
use deckwire_protocol::{Capability, Profile};
use serde_json::{Value, json};

pub(crate) struct Sim {
    pub(crate) machine: Machine,
    pub(crate) now: Now,
    pub(crate) address: Address,
    profile: Profile,
    replies: HashMap<CallId, Result<Reply, ErrorCode>>,
}

pub(crate) fn secs(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

pub(crate) fn row(id: &str, state: &str) -> Value {
    json!({ "id": id, "projectName": "shop", "alive": true, "state": state })
}

pub(crate) fn gate(id: &str, request_id: &str) -> Value {
    with(
        row(id, "awaiting_permission"),
        json!({ "question": "Allow Bash: make", "requestId": request_id }),
    )
}

/// A question whose wire indexes, 2 and 5, are not their positions.
pub(crate) fn question(id: &str, text: &str) -> Value {
    let options = json!([{ "index": 2, "label": "Postgres" }, { "index": 5, "label": "SQLite" }]);
    with(
        row(id, "awaiting_option"),
        json!({ "question": text, "options": options, "liveAnswerable": true }),
    )
}

pub(crate) fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

/// An offer of all that a profile has.
pub(crate) fn config(profile: Profile) -> Config {
    let identity = Identity::new("org.example.pad", "1.2.3").label("Pad");
    Config { identity, ..Config::new(profile, 7) }
}

impl Sim {
    /// A client that offers all that its profile has, and has not dialled.
    pub(crate) fn idle(profile: Profile) -> Self {
        Self::configured(config(profile))
    }

    pub(crate) fn offering(profile: Profile, offer: &[Capability], nonce: u64) -> Self {
        Self::configured(Config { capabilities: offer.to_vec(), nonce, ..config(profile) })
    }

    pub(crate) fn configured(config: Config) -> Self {
        Self {
            profile: config.profile.clone(),
            machine: Machine::new(config).unwrap(),
            now: Now { mono: Duration::ZERO, wall_ms: 1_790_000_000_000 },
            address: "127.0.0.1:41000?token=s3cret".parse().unwrap(),
            replies: HashMap::new(),
        }
    }

    pub(crate) fn opened(profile: Profile) -> Self {
        let mut sim = Self::idle(profile);
        sim.open();
        sim
    }

    /// Negotiated with everything granted, and an empty roster.
    pub(crate) fn live(profile: Profile) -> Self {
        let mut sim = Self::idle(profile);
        sim.connect();
        sim.roster([]);
        sim
    }

    pub(crate) fn controller() -> Self {
        Self::live(Profile::CompanionControl)
    }

    /// Opens a socket and gives the registration.
    pub(crate) fn open(&mut self) -> Value {
        assert!(self.machine.start_dial());
        self.machine.handle_open(self.now, &self.address);
        self.sent().remove(0)
    }

    pub(crate) fn connect(&mut self) {
        self.open();
        self.welcome(self.profile.capabilities());
    }

    pub(crate) fn welcome(&mut self, granted: &[Capability]) {
        self.receive(json!({
            "type": "surface_welcome", "protocol": 1, "profile": self.profile,
            "capabilities": granted, "serverVersion": "1.2.0",
        }));
    }

    pub(crate) fn receive(&mut self, frame: Value) {
        self.receive_text(&frame.to_string());
    }

    pub(crate) fn receive_text(&mut self, frame: &str) {
        self.machine.handle_text(self.now, frame);
    }

    pub(crate) fn roster<const N: usize>(&mut self, rows: [Value; N]) {
        self.receive(json!({ "type": "sessions_list", "sessions": rows.to_vec() }));
    }

    pub(crate) fn disconnect(&mut self, why: Disconnect) -> Retry {
        self.machine.handle_disconnect(self.now, why)
    }

    /// Moves both clocks, waking the machine only at the deadlines that it asks for.
    pub(crate) fn pass(&mut self, seconds: f64) {
        let end = self.now.mono + secs(seconds);
        while let Some(due) = self.machine.deadline().filter(|due| *due <= end) {
            self.skip(due.saturating_sub(self.now.mono));
            self.machine.handle_time(self.now);
        }
        self.skip(end - self.now.mono);
    }

    /// Moves both clocks without waking the machine.
    pub(crate) fn skip(&mut self, time: Duration) {
        self.now.mono += time;
        self.now.wall_ms += time.as_millis() as i64;
    }

    pub(crate) fn state(&self) -> Arc<DeckState> {
        self.machine.state().clone()
    }

    /// The ticket of the first prompt.
    pub(crate) fn ticket(&self) -> Ticket {
        self.state().prompts[0].ticket.unwrap()
    }

    pub(crate) fn call(&mut self, action: Action<'_>) -> Result<CallId, ErrorCode> {
        self.machine.call(self.now, action).map_err(|error| error.code().clone())
    }

    pub(crate) fn allow(&mut self, ticket: Ticket) -> Result<CallId, ErrorCode> {
        self.call(Action::Answer(ticket, Answer::Allow))
    }

    pub(crate) fn select(&mut self, ticket: Ticket, index: u32) -> Result<CallId, ErrorCode> {
        self.call(Action::Answer(ticket, Answer::Select(index)))
    }

    /// Writes all that the machine has to write.
    pub(crate) fn outputs(&mut self) -> Vec<Output> {
        let write =
            || self.machine.poll_output(self.now).inspect(|_| self.machine.handle_written());
        std::iter::from_fn(write).collect()
    }

    /// The text frames that reach a daemon which answers each ping at once.
    pub(crate) fn sent(&mut self) -> Vec<Value> {
        let mut frames = Vec::new();
        while let Some(output) = self.machine.poll_output(self.now) {
            self.machine.handle_written();
            match output {
                Output::Text(frame) => frames.push(serde_json::from_str(&frame).unwrap()),
                Output::Request(..) => unreachable!("this client has no HTTP"),
                Output::Ping(ping) => self.machine.handle_pong(self.now, ping),
            }
        }
        frames
    }

    /// Writes the one ping that is due, and gives its number.
    pub(crate) fn ping(&mut self) -> u64 {
        match self.outputs()[..] {
            [Output::Ping(ping)] => ping,
            ref other => panic!("{other:?} is not one ping"),
        }
    }

    /// Writes the one ping that is due, and answers it.
    pub(crate) fn round_trip(&mut self) {
        let ping = self.ping();
        self.machine.handle_pong(self.now, ping);
    }

    pub(crate) fn reply(&mut self, call: CallId) -> Option<Result<Reply, ErrorCode>> {
        while let Some((call, reply)) = self.machine.poll_reply() {
            let earlier = self.replies.insert(call, reply.map_err(|error| error.code().clone()));
            assert_eq!(earlier, None, "a call ended twice");
        }
        self.replies.get(&call).cloned()
    }

    pub(crate) fn events(&mut self) -> Vec<DeckEvent> {
        std::iter::from_fn(|| self.machine.poll_event()).collect()
    }
}
