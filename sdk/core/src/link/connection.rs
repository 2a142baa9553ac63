//! A connection's life, from the dial to the choice of when to dial again.

use std::time::Duration;

use deckwire_protocol::limits::MAX_MESSAGE_BYTES;
use deckwire_protocol::{CLOSE_OFFER_REJECTED, CLOSE_UNAUTHORIZED, Capability, Command, Token};

use super::requests::Gates;
use super::sequence::Sequence;
use super::{Machine, Output};
use crate::control::fingerprint;
use crate::control::route::Route;
use crate::control::steering::Unlisted;
use crate::error::{Error, ErrorCode};
use crate::link::handshake::Handshake;
use crate::link::liveness::{Liveness, Verdict};
use crate::link::mailbox::Mailbox;
use crate::link::outgoing::{CallId, Outgoing};
use crate::link::polling::{Habit, Poller};
use crate::roster::state::LinkState;
use crate::time::Now;
use crate::trust::address::Address;

/// Real daemons repeat the roster every 10 s, so one that was missed at the start is in time.
/// Limit (a client's link): From the upgrade to a live link.
const READY_WITHIN: Duration = Duration::from_secs(15);
/// How long a new link waits to learn whether a question that is already open can be answered.
const GATES_KNOWN_WITHIN: Duration = Duration::from_secs(3);
/// A daemon that accepts and then drops at once must not be redialled at full speed.
/// Limit (a client's link): Retrying starts over after a link has been live this long.
const HEALTHY_AFTER: Duration = Duration::from_secs(5);
/// Limit (a client's link): Retrying after a refused token. A new token is tried at once.
const UNAUTHORIZED_RETRY: Duration = Duration::from_secs(30);
/// How long a client stays read-only after a rejection. Each new offer interrupts the link for a
/// moment, so the wait doubles while they fail.
/// Limit (a client's link): Offering again after a rejection, at first.
pub(super) const FIRST_REOFFER: Duration = Duration::from_secs(15);
/// Limit (a client's link): Offering again after a rejection, at most.
const LONGEST_REOFFER: Duration = Duration::from_secs(60);

/// Why a dial failed or a socket ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Disconnect {
    /// Nothing answered, or the socket broke. The text is a sentence without a token.
    Unreachable(String),
    /// What answered is no daemon. The text is a sentence without a token.
    Incompatible(String),
    /// The daemon was not found, or did not prove itself.
    Failed(Error),
    /// The upgrade was answered with this HTTP status.
    Http(u16),
    /// A server answers, but refuses the upgrade with a status that a browser does not show.
    Hidden,
    /// The daemon closed the socket, with this code if it gave one.
    Closed(Option<u16>),
    /// The daemon sent a message over the limit.
    Oversized,
    /// The machine gave the connection up by itself.
    Abandoned,
}

impl Disconnect {
    /// An open socket failed.
    pub fn broken() -> Self {
        Self::Unreachable("The connection broke.".into())
    }
}

/// When to dial again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    /// After exactly this long.
    After(Duration),
    /// After the next of a growing series of delays.
    Backoff {
        /// Whether the series starts again, because the connection was healthy.
        reset: bool,
    },
}

#[derive(Debug)]
pub(super) enum Phase {
    Idle,
    Dialing,
    Open(Box<Connection>),
    /// The machine ended the connection, and the driver has yet to hear of it.
    Abandoned(Retry),
    Suspended,
    Closed,
}

#[derive(Debug)]
pub(super) struct Connection {
    pub(super) handshake: Handshake,
    pub(super) liveness: Liveness,
    /// Takes the place of the socket.
    pub(super) poller: Option<Poller>,
    pub(super) outgoing: Outgoing,
    /// The call whose frame the driver is writing.
    pub(super) writing: Option<CallId>,
    /// Events wait here until the mode is settled and the grant can be applied to them.
    pub(super) events: Mailbox,
    pub(super) received: Received,
    /// Whether a roster has come since the link was last in doubt.
    pub(super) roster_trusted: bool,
    pub(super) sequence: Sequence,
    pub(super) unlisted: Unlisted,
    pub(super) gates: Gates,
    /// Whether the daemon has refused this client its Outbox.
    pub(super) lacks_outbox: bool,
    address: Address,
    registration: Option<String>,
    opened_at: Duration,
    ready_at: Option<Duration>,
}

/// What has come on this connection, as opposed to an earlier one.
#[derive(Debug, Default)]
pub(super) struct Received {
    pub(super) any_text: bool,
    pub(super) roster: bool,
    pub(super) usage: bool,
    pub(super) display: bool,
}

impl Connection {
    pub(super) fn deadline(&self) -> Duration {
        let is_probing = self.received.roster && self.gates.is_awaited();
        let within = if is_probing { GATES_KNOWN_WITHIN } else { READY_WITHIN };
        let ready_by = self.ready_at.is_none().then(|| self.opened_at + within);
        ready_by
            .into_iter()
            .chain(self.handshake.deadline())
            .chain(self.outgoing.deadline())
            .chain(self.sequence.deadline())
            .chain(self.poller.as_ref().and_then(Poller::deadline))
            .fold(self.liveness.deadline(), Duration::min)
    }

    pub(super) fn has_output(&self) -> bool {
        if let Some(poller) = &self.poller {
            return poller.has_output() || self.outgoing.has_output();
        }
        self.registration.is_some()
            || self.gates == Gates::ToAsk
            || self.sequence.wants_whole
            || self.liveness.wants_ping()
            || self.outgoing.has_output()
    }

    pub(super) fn poll_output(&mut self, now: Duration) -> Option<Output> {
        if let Some(registration) = self.registration.take() {
            return Some(Output::Text(registration));
        }
        if let Some(probe) = self.gates.poll_output() {
            return Some(probe);
        }
        if std::mem::take(&mut self.sequence.wants_whole) {
            return Some(Output::Text(Command::QuerySessions.to_json()));
        }
        if self.liveness.take_ping() {
            return Some(self.outgoing.ping());
        }
        let (call, output) = self.outgoing.pop(now)?;
        self.writing = call;
        Some(output)
    }

    pub(super) fn is_ready(&self) -> bool {
        self.ready_at.is_some()
    }
}

impl Machine {
    /// Asks whether to dial. It gives `false` while suspended or closed.
    pub fn start_dial(&mut self) -> bool {
        let may = matches!(self.phase, Phase::Idle | Phase::Dialing | Phase::Abandoned(_));
        if may {
            self.phase = Phase::Dialing;
        }
        may
    }

    /// The upgrade succeeded at this address. A dial that was called off meanwhile is ignored.
    pub fn handle_open(&mut self, now: Now, address: &Address) {
        if !matches!(self.phase, Phase::Dialing) {
            return;
        }
        self.secret = address.token().map(Token::new);
        let handshake = Handshake::start(now.mono, self.rejection.take());
        self.phase = Phase::Open(Box::new(Connection {
            registration: Some(handshake.registration(&self.config).to_json()),
            handshake,
            liveness: Liveness::heard_at(now),
            poller: None,
            outgoing: Outgoing::default(),
            writing: None,
            events: Mailbox::default(),
            received: Received::default(),
            roster_trusted: false,
            sequence: Sequence::default(),
            unlisted: Unlisted::default(),
            gates: Gates::Unknown(now.mono),
            lacks_outbox: false,
            address: address.clone().with_token(None),
            opened_at: now.mono,
            ready_at: None,
        }));
    }

    /// The dial failed or the socket ended.
    pub fn handle_disconnect(&mut self, now: Now, why: Disconnect) -> Retry {
        match self.phase {
            Phase::Dialing | Phase::Open(_) => {}
            Phase::Abandoned(retry) => return retry,
            Phase::Idle | Phase::Suspended | Phase::Closed => return Retry::After(Duration::ZERO),
        }
        if why == Disconnect::Closed(Some(CLOSE_OFFER_REJECTED))
            && let Some(connection) = self.connection_mut()
        {
            connection.handshake.handle_rejection("it closed the socket with code 1008");
        }
        let (link, reason) = describe(why);
        let rejected =
            self.connection().and_then(|open| open.handshake.rejected_offer()).map(str::to_owned);
        let retry = if link == LinkState::Unauthorized {
            self.go_down(Phase::Idle, link, Some(reason));
            self.forget_daemon();
            Retry::After(UNAUTHORIZED_RETRY)
        } else if rejected.is_some() {
            // Real daemons close on a rejected offer, so read-only needs a connection without one.
            self.rejection = rejected;
            let (link, reason) = self.down.clone();
            self.go_down(Phase::Idle, link, reason);
            Retry::After(Duration::ZERO)
        } else {
            let retry = self.backoff(now);
            self.go_down(Phase::Idle, link, Some(reason));
            retry
        };
        self.publish();
        retry
    }

    /// Whether the driver should keep its socket.
    pub fn is_connected(&self) -> bool {
        self.connection().is_some()
    }

    /// Whether the client was closed for good.
    pub fn is_closed(&self) -> bool {
        matches!(self.phase, Phase::Closed)
    }

    /// Drops the connection and all tickets, and dials no more until resumed.
    pub fn suspend(&mut self) {
        if !self.is_closed() {
            let reason = "The client is suspended. Resume it to connect again.";
            self.go_down(Phase::Suspended, LinkState::Suspended, Some(reason.into()));
            self.publish();
        }
    }

    /// Ends a suspension and starts afresh.
    pub fn resume(&mut self) {
        if matches!(self.phase, Phase::Suspended) {
            self.phase = Phase::Idle;
        }
        self.redial(false);
    }

    /// Starts afresh, unless suspended. If it may reach `another_daemon`, the last one's rows go.
    pub fn redial(&mut self, another_daemon: bool) {
        if !matches!(self.phase, Phase::Suspended | Phase::Closed) {
            self.go_down(Phase::Idle, LinkState::Connecting, None);
        }
        self.rejection = None;
        if another_daemon {
            self.forget_daemon();
        }
        self.publish();
    }

    /// Ends the client, and every call with it.
    pub fn close(&mut self) {
        self.go_down(Phase::Closed, LinkState::Offline, Some("The client was closed.".into()));
        self.end_waits_for_close();
        self.publish();
    }

    pub(super) fn advance_link(&mut self, now: Now) {
        let Some(connection) = self.connection_mut() else { return };
        connection.handshake.handle_time(now.mono);
        let verdict = connection.liveness.handle_time(now);
        if let Some(poller) = &mut connection.poller {
            poller.handle_time(now.mono, verdict == Verdict::InDoubt);
        }
        if verdict != Verdict::Sound {
            connection.sequence.wants_whole |= connection.takes_partial_rosters();
            self.distrust_roster();
        }
        self.settle(now);
        if self.reoffer_due().is_some_and(|due| due <= now.mono) {
            self.reoffer_after = LONGEST_REOFFER.min(self.reoffer_after * 2);
            let at_once = Phase::Abandoned(Retry::After(Duration::ZERO));
            return self.go_down(at_once, LinkState::Connecting, None);
        }

        let Some(connection) = self.connection() else { return };
        let overdue = !connection.is_ready() && connection.opened_at + READY_WITHIN <= now.mono;
        let (link, reason) = match (overdue, connection.handshake.mode()) {
            (true, None) if connection.received.any_text => (
                LinkState::Incompatible,
                "What answers there sent no Surface message. Check the address and port.",
            ),
            (true, _) => {
                (LinkState::Offline, "The daemon accepted the connection but sent no roster.")
            }
            _ if verdict == Verdict::Dead => (LinkState::Offline, "The daemon stopped answering."),
            _ if connection.sequence.deadline().is_some_and(|due| due <= now.mono) => {
                (LinkState::Offline, "A roster was lost, and the daemon sent no whole one.")
            }
            _ => return,
        };
        self.go_down(Phase::Abandoned(self.backoff(now)), link, Some(reason.into()));
    }

    /// When to give up a connection that is read-only because its offer was rejected.
    pub(super) fn reoffer_due(&self) -> Option<Duration> {
        let rejected = self.connection().filter(|open| open.handshake.rejection().is_some())?;
        Some(rejected.ready_at? + self.reoffer_after)
    }

    /// Ends the connection. Skipping a roster would leave its predecessor's tickets valid.
    pub(super) fn refuse_message(&mut self, now: Now, limit: &str) {
        let retry = self.backoff(now);
        self.go_down(Phase::Abandoned(retry), LinkState::Offline, Some(over_limit(limit)));
    }

    /// Applies the mode once it is known, and notes when the connection becomes ready.
    pub(super) fn settle(&mut self, now: Now) {
        let Phase::Open(connection) = &mut self.phase else { return };
        let Some(readable) = connection.handshake.readable(&self.config) else { return };
        let ready = connection.received.roster || !readable.contains(&Capability::SessionsRead);
        if self.mirror.readable != readable {
            self.mirror.readable = readable;
            self.dirty = true;
        }
        let is_early = connection.gates.is_awaited()
            && now.mono < connection.opened_at + GATES_KNOWN_WITHIN
            && self.control.needs(Route::SocketWithoutGates);
        if ready && !is_early && !connection.is_ready() {
            connection.ready_at = Some(now.mono);
            if connection.handshake.rejection().is_none() {
                self.reoffer_after = FIRST_REOFFER;
            }
            self.down = (LinkState::Connecting, None);
            self.name_daemon();
            self.judge_waits();
        }
    }

    /// Until a connection is ready, its welcome may still give the daemon another name.
    pub(super) fn name_daemon(&mut self) {
        let name = (self.connection().filter(|open| open.is_ready()))
            .map(|open| fingerprint::daemon_name(open.handshake.daemon_id(), &open.address));
        self.dirty |= self.control.set_daemon(name.as_deref());
    }

    fn backoff(&self, now: Now) -> Retry {
        let ready_at = self.connection().and_then(|connection| connection.ready_at);
        Retry::Backoff { reset: ready_at.is_some_and(|at| at + HEALTHY_AFTER <= now.mono) }
    }

    pub(super) fn go_down(&mut self, phase: Phase, link: LinkState, reason: Option<String>) {
        self.revoke();
        self.end_calls_for_disconnect();
        self.phase = phase;
        self.habit.lacks_route = false;
        self.down = (link, reason);
    }

    pub(crate) fn forget_daemon(&mut self) {
        self.habit = Habit::default();
        self.forgotten = self.forgotten.wrapping_add(1);
        self.departures.start_over();
        // Callers still hold states and rows of the old daemon, so no count may start again.
        let old = std::mem::take(&mut self.mirror);
        (self.mirror.views, self.mirror.timeline) = (old.views.emptied(), old.timeline);
        self.mirror.timeline.clear();
        self.control.handle_roster(&self.mirror.rows, self.now);
        self.dirty = true;
    }
}

fn describe(why: Disconnect) -> (LinkState, String) {
    match why {
        Disconnect::Http(401) | Disconnect::Closed(Some(CLOSE_UNAUTHORIZED)) => (
            LinkState::Unauthorized,
            "The daemon refused this client. Pair again, or give its current token. On Deckwire's \
             daemon, `deckwire pair` gives one."
                .into(),
        ),
        Disconnect::Http(403) => (LinkState::Incompatible, crate::trust::FORBIDDEN.into()),
        Disconnect::Failed(error) => {
            let link = match error.code() {
                ErrorCode::Unauthorized => LinkState::Unauthorized,
                ErrorCode::Unreachable | ErrorCode::Unavailable => LinkState::Offline,
                _ => LinkState::Incompatible,
            };
            (link, error.to_string())
        }
        Disconnect::Hidden => (
            LinkState::Unauthorized,
            "A server answers there but refuses the socket, and a browser does not say why. Most \
             likely the token is missing or wrong: pair again. From another machine, Deckwire's \
             daemon also needs --clear-text."
                .into(),
        ),
        Disconnect::Http(status @ (429 | 500..)) => {
            (LinkState::Offline, format!("The daemon is not ready (HTTP {status})."))
        }
        Disconnect::Http(status) => (
            LinkState::Incompatible,
            format!("What answers there is no daemon (HTTP {status}). Check the address and port."),
        ),
        Disconnect::Incompatible(reason) => (LinkState::Incompatible, reason),
        Disconnect::Unreachable(reason) => (LinkState::Offline, reason),
        Disconnect::Oversized => {
            (LinkState::Offline, over_limit(&format!("{} MiB", MAX_MESSAGE_BYTES >> 20)))
        }
        Disconnect::Closed(_) | Disconnect::Abandoned => {
            (LinkState::Offline, "The daemon closed the connection.".into())
        }
    }
}

fn over_limit(limit: &str) -> String {
    format!("The daemon sent a message over the limit of {limit}.")
}
