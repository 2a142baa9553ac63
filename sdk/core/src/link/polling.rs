//! A connection that has no socket. AgentDeck holds an agent's question while any socket is open.
//!
//! One request is under way at a time. A poll that fails ends the connection, so the next dial asks
//! again which daemon has the port.

use std::time::Duration;

use deckwire_protocol::json::FromWire;
use deckwire_protocol::local::Health;
use deckwire_protocol::{Capability, Profile};

use super::connection::Phase;
use super::sources::{Figure, News, Source};
use super::{Config, Disconnect, Machine, Output, Retry};
use crate::deck::dial::Dial;
use crate::error::{Error, ErrorCode};
use crate::http::{Failure, Reply, Request};
use crate::roster::state::LinkState;
use crate::time::Now;
use crate::trust::address::Address;

/// The Node daemon logs each pull, and rebuilds its roster for it.
/// Limit (a client's link): From one poll's reply to the next poll.
const POLL_AFTER: Duration = Duration::from_secs(3);
/// Limit (a client's link): Between polls of the Node daemon's display, or the Swift daemon's usage.
const FIGURE_AFTER: Duration = Duration::from_secs(30);
const MAX_HEALTH_BYTES: usize = 256 * 1024;
const ROSTER: u64 = 0;
const FIGURE: u64 = 1;

const READ_ONLY: &str = "A device token is read-only. To answer or steer, give the daemon's \
                         pairing URL.";
const NO_ROUTE: &str = "This sign uses a socket, since the daemon has no route that it can poll. \
                        AgentDeck makes agents wait while a socket is open.";

/// What a client remembers of polling, from one connection to the next.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Habit {
    /// What last gave it a state.
    pub(super) source: Option<Source>,
    /// Whether the next connection must be a socket.
    pub(super) lacks_route: bool,
}

#[derive(Debug)]
pub(super) struct Poller {
    source: Source,
    signature: Option<String>,
    /// When the next poll is due, or `None` while one is wanted or under way.
    due: Option<Duration>,
    figure_due: Duration,
    /// The number of the request that the driver has yet to take.
    wanted: Option<u64>,
}

impl Poller {
    pub(super) fn deadline(&self) -> Option<Duration> {
        self.due
    }

    pub(super) fn has_output(&self) -> bool {
        self.wanted.is_some()
    }

    /// A device that has slept does not wait for its turn.
    pub(super) fn handle_time(&mut self, now: Duration, is_in_doubt: bool) {
        if self.due.take_if(|due| *due <= now || is_in_doubt).is_some() {
            self.wanted = Some(ROSTER);
        }
    }

    pub(super) fn refusal(&self, capability: &Capability) -> Error {
        if self.source == Source::Snapshot {
            return Error::new(ErrorCode::ReadOnly, READ_ONLY);
        }
        let message = format!(
            "This needs the capability {capability}, which polling does not give. Use the option \
             keepSocket."
        );
        Error::new(ErrorCode::NotGranted, message)
    }
}

impl Config {
    fn wants_to_poll(&self) -> bool {
        self.polls && self.profile == Profile::DisplayOnly
    }
}

impl Dial {
    /// Whether it may poll, and so wants the daemon's address for HTTP.
    pub fn may_poll(&self) -> bool {
        self.habit.is_some()
    }

    /// What to ask an address, without its token, before [`source_at`](Self::source_at).
    pub fn probe(&self, address: &Address) -> Option<Request> {
        (self.may_poll() && !address.has_device_token())
            .then(|| Request::new("/health", MAX_HEALTH_BYTES))
    }

    /// What to report in [`Input::Polls`](crate::Input::Polls), or `None` to open a socket.
    pub fn source_at(
        &self,
        address: &Address,
        probed: Option<Result<Reply, Failure>>,
    ) -> Result<Option<Source>, Disconnect> {
        // Junk from a daemon that was polled before is no reason to make its agents wait.
        let last = self.habit.and_then(|it| it.source).filter(|it| *it != Source::Snapshot);
        let reply = match probed {
            None => return Ok(address.has_device_token().then_some(Source::Snapshot)),
            Some(Err(it)) if is_absence(&it) || (last.is_none() && !it.may_have_arrived) => {
                return Err(Disconnect::Failed(it.error));
            }
            Some(Err(_)) => return Ok(last),
            Some(Ok(reply)) => reply,
        };
        let health = body(&reply).and_then(|body| Health::from_wire(&body));
        match health.filter(|health| health.mode == "daemon") {
            Some(ours) if ours.daemon_id.is_some() => Ok(None),
            Some(swift) if swift.is_swift == Some(true) => Ok(Some(Source::Status)),
            Some(_) => Ok(Some(Source::Feed)),
            // A proxy says this of a daemon that serves only sockets.
            None if reply.status == 502 => Ok(last),
            None if last.is_none() && is_busy(&reply) => Err(Disconnect::Http(reply.status)),
            None => Ok(last),
        }
    }
}

impl Machine {
    /// What the next dial goes by, if it may poll.
    pub(crate) fn habit(&self) -> Option<Habit> {
        Some(self.habit).filter(|habit| self.config.wants_to_poll() && !habit.lacks_route)
    }

    /// The dial found this to poll, and opened no socket.
    pub(crate) fn handle_polls(&mut self, now: Now, address: &Address, source: Source) {
        // A rejection is for the next socket.
        let rejection = self.rejection.take();
        self.handle_open(now, address);
        self.rejection = rejection;
        if let Some(open) = self.connection_mut() {
            let (figure_due, wanted) = (now.mono, Some(ROSTER));
            open.poller = Some(Poller { source, signature: None, due: None, figure_due, wanted });
        }
    }

    pub(crate) fn is_polling(&self) -> bool {
        // The WebAssembly's driver never polls, and this keeps the code out of it.
        !cfg!(target_family = "wasm") && self.connection().is_some_and(|open| open.poller.is_some())
    }

    pub(super) fn poll_request(&mut self, now: Now) -> Option<Output> {
        // The only command that polling permits asks for usage, which the next poll brings.
        while let Some(open) = self.connection_mut()
            && let Some((call, _)) = open.outgoing.pop(now.mono)
        {
            open.writing = call;
            open.poller.as_mut()?.figure_due = now.mono;
            self.handle_written();
        }
        let Phase::Open(open) = &mut self.phase else { return None };
        let poller = open.poller.as_mut()?;
        let number = poller.wanted.take()?;
        let request = match number {
            ROSTER => poller.source.request(poller.signature.as_deref()),
            _ => poller.source.figure_request(&self.config.capabilities)?,
        };
        Some(Output::Request(number, request))
    }

    /// The request with this number has ended.
    pub(crate) fn handle_poll(&mut self, now: Now, number: u64, result: Result<Reply, Failure>) {
        self.advance(now);
        if let Some(source) = self.connection().and_then(|open| Some(open.poller.as_ref()?.source))
        {
            match result {
                _ if number == FIGURE => {
                    let body = result.as_ref().ok().and_then(body).unwrap_or_default();
                    self.take_figure(source.read_figure(&body));
                }
                Ok(reply) => match body(&reply).and_then(|body| source.read(&body)) {
                    Some(news) => drop(self.take_news(now, news)),
                    None => self.refuse_reply(now, source, &reply),
                },
                Err(failure) => {
                    let is_stale = !is_absence(&failure);
                    self.stop_polling(now, Disconnect::Failed(failure.error), is_stale);
                }
            }
        }
        self.plan_poll(now.mono);
        self.publish();
    }

    /// What a live link has to say of how it watches.
    pub(super) fn manner(&self) -> Option<&'static str> {
        let open = self.connection()?;
        if open.poller.is_some() {
            return (self.config.profile == Profile::CompanionControl).then_some(READ_ONLY);
        }
        (self.config.wants_to_poll() && open.handshake.daemon_id().is_none()).then_some(NO_ROUTE)
    }

    fn plan_poll(&mut self, now: Duration) {
        let Phase::Open(open) = &mut self.phase else { return };
        let Some(poller) = &mut open.poller else { return };
        let has_figure = || poller.source.figure_request(&self.config.capabilities).is_some();
        if poller.figure_due <= now && has_figure() {
            (poller.figure_due, poller.wanted) = (now + FIGURE_AFTER, Some(FIGURE));
        } else {
            poller.due = Some(now + POLL_AFTER);
        }
    }

    fn take_news(&mut self, now: Now, news: News) -> Option<()> {
        let Phase::Open(open) = &mut self.phase else { return None };
        let poller = open.poller.as_mut()?;
        let mut reading = match news {
            News::Whole(reading) => reading,
            // Node also says `unchanged` of any feed, while firmware waits for this address.
            News::Unchanged(signature) => {
                poller.signature.as_ref().filter(|known| **known == signature)?;
                open.liveness.handle_activity(now);
                if !std::mem::replace(&mut open.roster_trusted, true) {
                    self.judge_waits();
                    self.dirty = true;
                }
                return Some(());
            }
        };
        (self.habit.source, poller.signature) = (Some(poller.source), reading.signature);
        reading.grant.retain(|it| self.config.capabilities.contains(it));
        open.handshake.handle_poll(reading.grant);
        // These may be from another daemon, which had the port before.
        if !open.is_ready() {
            (self.mirror.usage, self.mirror.display) = (None, None);
        }
        reading.figures.into_iter().for_each(|figure| self.take_figure(figure));
        let roster = format!(r#"{{"type":"sessions_list","sessions":{}}}"#, reading.sessions);
        self.handle_text(now, &roster);
        Some(())
    }

    fn take_figure(&mut self, figure: Figure) {
        match figure {
            Figure::Usage(usage) => self.mirror.usage = usage.map(|usage| *usage),
            Figure::Display(display) => self.mirror.display = display,
        }
        self.dirty = true;
    }

    fn refuse_reply(&mut self, now: Now, source: Source, reply: &Reply) {
        let why = match reply.status {
            _ if is_busy(reply) => Disconnect::Http(reply.status),
            401 if source == Source::Snapshot => Disconnect::Failed(Error::new(
                ErrorCode::Unauthorized,
                "The daemon refused this device token, which may have been revoked. \
                 `agentdeck device-security pair` makes another.",
            )),
            // With no token, a device that the operator approved may still open a socket.
            401 if self.secret.is_some() => Disconnect::Http(401),
            400.. if source != Source::Snapshot => {
                let (link, reason) = self.down.clone();
                self.go_down(Phase::Abandoned(Retry::After(Duration::ZERO)), link, reason);
                self.habit = Habit { source: None, lacks_route: true };
                return;
            }
            status => Disconnect::Incompatible(format!(
                "The reply to a poll of {} cannot be read (HTTP {status}). Check the address and \
                 port.",
                source.request(None).route
            )),
        };
        self.stop_polling(now, why, true);
    }

    fn stop_polling(&mut self, now: Now, why: Disconnect, is_stale: bool) {
        self.phase = Phase::Abandoned(self.handle_disconnect(now, why));
        // There is no source before the first state, nor after a refused token.
        if is_stale && self.habit.source.is_some() {
            self.down.0 = LinkState::Stale;
        }
        self.dirty = true;
    }
}

fn body(reply: &Reply) -> Option<std::borrow::Cow<'_, str>> {
    reply.text().filter(|_| reply.status == 200)
}

fn is_busy(reply: &Reply) -> bool {
    matches!(reply.status, 408 | 429 | 500 | 502..)
}

/// Whether nothing listens there.
fn is_absence(failure: &Failure) -> bool {
    !failure.may_have_arrived && *failure.error.code() == ErrorCode::Unreachable
}
