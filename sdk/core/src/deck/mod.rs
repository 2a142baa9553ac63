//! The whole live client, of one daemon or of several, without its I/O.

mod calls;
pub(crate) mod dial;
mod member;
pub(crate) mod merge;
mod named_rows;
mod news;
pub(crate) mod screen;
pub(crate) mod timeline;
mod twin;
pub(crate) mod view;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use deckwire_protocol::Profile;

use self::calls::Wait;
use self::dial::{ConnectionId, Daemons, Dial, Input};
use self::member::Member;
use self::twin::Twin;
use self::view::View;
use crate::control::screen::PromptScreen;
use crate::error::{Error, ErrorCode};
use crate::link::mailbox::{DeckEvent, Mailbox};
use crate::link::outgoing::CallId;
use crate::link::{Config, Machine, Output, Reply};
use crate::roster::state::DeckState;
use crate::time::Now;
use crate::trust::address::Address;

/// A live client. It opens no socket and reads no clock: a driver does.
///
/// The driver gives it news with [`handle`](Self::handle), and the caller's calls with
/// [`call`](Self::call) and the like. After each, the driver:
///
/// 1. drops each connection that the deck no longer [`wants`](Self::wants),
/// 2. starts each dial from [`poll_dial`](Self::poll_dial),
/// 3. writes what [`poll_output`](Self::poll_output) gives,
/// 4. passes on the [`state`](Self::state), then the events, then the replies,
/// 5. sets its timer to call [`handle_time`](Self::handle_time) by [`deadline`](Self::deadline).
#[derive(Debug)]
pub struct Deck {
    /// One for each daemon, in the view's order, and then one for each twin.
    members: Vec<Member>,
    /// One for each daemon of a controller that has the timeline, or else none.
    twins: Vec<Twin>,
    view: View,
    screen: PromptScreen,
    waits: Vec<(CallId, Wait)>,
    replies: VecDeque<(CallId, Result<Reply, Error>)>,
    subscribers: Vec<(u32, Mailbox)>,
    last_call: u64,
    last_connection: u32,
}

impl Deck {
    /// A client whose first dials are due.
    pub fn new(config: &Config, daemons: Daemons) -> Result<Self, Error> {
        let (names, books) = match daemons {
            Daemons::One(book) => (None, vec![book]),
            Daemons::Several(named) => {
                let (names, books): (Vec<_>, _) = named.into_iter().unzip();
                (Some(names), books)
            }
        };
        let mut members = Vec::new();
        for book in books {
            let nonce = config.nonce.wrapping_add(members.len() as u64);
            let mut machine = Machine::new(Config { nonce, ..config.clone() })?;
            if names.is_some() {
                machine.omit_summaries();
            }
            members.push(Member::new(machine, book));
        }
        let machines = members.iter().map(|member| &member.machine);
        let mut view = match &names {
            None => View::of_one(&members[0].machine),
            Some(names) => {
                View::of_several(&Vec::from_iter(names.iter().map(String::as_str).zip(machines)))?
            }
        };
        if config.prompt_events {
            view.announce_prompts();
        }
        let mut twins = Vec::new();
        if config.timeline && config.profile == Profile::CompanionControl {
            for _ in 0..members.len() {
                let nonce = config.nonce.wrapping_add(members.len() as u64);
                let (twin, member) = Twin::new(Config { nonce, ..config.clone() })?;
                twins.push(twin);
                members.push(member);
            }
        }
        Ok(Self {
            members,
            twins,
            view,
            screen: PromptScreen::default(),
            waits: Vec::new(),
            replies: VecDeque::new(),
            subscribers: Vec::new(),
            last_call: 0,
            last_connection: 0,
        })
    }

    /// Takes news of a connection. That of one which is no longer wanted is ignored.
    pub fn handle(&mut self, now: Now, connection: ConnectionId, input: Input<'_>) {
        if let Some(at) = self.place_of(connection) {
            self.members[at].handle(now, input);
            self.settle_daemon_of(at, now);
        }
    }

    /// Lets time pass. A device that has just woken needs this before it reads the state.
    pub fn handle_time(&mut self, now: Now) {
        self.members.iter_mut().for_each(|member| member.machine.handle_time(now));
        self.settle(now);
    }

    /// When [`handle_time`](Self::handle_time) or [`poll_dial`](Self::poll_dial) is next due.
    pub fn deadline(&self) -> Option<Duration> {
        let waits = self.waits.iter().filter_map(|(_, wait)| wait.deadline());
        let twins = self.twins.iter().filter_map(|twin| twin.opening);
        self.members.iter().filter_map(Member::deadline).chain(waits).chain(twins).min()
    }

    /// The next connection to open. It ends with [`Input::Ended`], whether or not it opens.
    pub fn poll_dial(&mut self, now: Now) -> Option<Dial> {
        let id = ConnectionId(self.last_connection.wrapping_add(1));
        let daemons = self.daemons();
        let mut members = self.members.iter_mut().enumerate();
        let dial = members.find_map(|(at, member)| member.poll_dial(now, at % daemons, id))?;
        self.last_connection = id.0;
        Some(dial)
    }

    /// Whether the driver should go on with this dial, or keep its socket.
    pub fn wants(&self, connection: ConnectionId) -> bool {
        self.place_of(connection).is_some()
    }

    /// The next thing to write. Ask only when the socket can take it: until then, a command that
    /// has lost its grounds is still withdrawn.
    pub fn poll_output(&mut self, now: Now, connection: ConnectionId) -> Option<Output> {
        let at = self.place_of(connection)?;
        let output = self.members[at].machine.poll_output(now);
        self.settle_daemon_of(at, now);
        output
    }

    /// Whether [`poll_output`](Self::poll_output) may have something.
    pub fn has_output(&self, connection: ConnectionId) -> bool {
        self.place_of(connection).is_some_and(|at| self.members[at].machine.has_output())
    }

    /// The current state. It is the same `Arc` for as long as nothing in it changes.
    pub fn state(&self) -> &Arc<DeckState> {
        self.view.state()
    }

    /// Why a message to this session would be refused now, if it would.
    pub fn why_no_message(&self, session_id: &str) -> Option<String> {
        let check = || {
            let (at, typed) = self.view.find_session(session_id)?;
            let machine = &self.members[at].machine;
            let id = machine.find(typed).map_or(typed, |session| &session.id);
            machine.taker_of_text(id).map(drop).map_err(|error| self.view.name_error(at, error))
        };
        check().err().map(|refusal: Error| refusal.message().to_owned())
    }

    /// See [`Machine::feed_hints`].
    pub fn feed_hints(&self) -> u64 {
        self.members[0].machine.feed_hints()
    }

    /// Keeps events from now on, under a number of the driver's choice.
    pub fn subscribe(&mut self, subscriber: u32) {
        let mut mailbox = Mailbox::default();
        self.view.news_so_far().into_iter().for_each(|event| mailbox.push(event));
        self.subscribers.push((subscriber, mailbox));
    }

    /// Drops a subscriber's events, and keeps no more.
    pub fn unsubscribe(&mut self, subscriber: u32) {
        self.subscribers.retain(|(it, _)| *it != subscriber);
    }

    /// A subscriber's next event.
    pub fn poll_event(&mut self, subscriber: u32) -> Option<DeckEvent> {
        self.subscribers.iter_mut().find(|(it, _)| *it == subscriber)?.1.pop()
    }

    /// The subscribers for which an event waits.
    pub fn with_events(&self) -> impl Iterator<Item = u32> {
        self.subscribers.iter().filter(|(_, mailbox)| !mailbox.is_empty()).map(|(it, _)| *it)
    }

    /// Drops the connections and all tickets, and dials no more until resumed.
    pub fn suspend(&mut self, now: Now) {
        self.restart(now, &Machine::suspend);
    }

    /// Dials again at once, suspended or not.
    pub fn resume(&mut self, now: Now) {
        self.restart(now, &Machine::resume);
    }

    /// Dials again at once, unless suspended.
    pub fn network_changed(&mut self, now: Now) {
        self.restart(now, &|machine| machine.redial(false));
    }

    /// Ends the client, and every call with it.
    pub fn close(&mut self, now: Now) {
        self.members.iter_mut().for_each(|member| member.restart(&Machine::close));
        self.settle(now);
    }

    /// Whether it was closed.
    pub fn is_closed(&self) -> bool {
        self.members[0].machine.is_closed()
    }

    /// Replaces the token and dials again. Several daemons ignore it, since a token belongs to one.
    pub fn set_token(&mut self, now: Now, token: &str) {
        if !self.view.is_merged() {
            self.members[0].book.set_token(token);
            self.network_changed(now);
        }
    }

    /// Replaces the addresses. The connection stays if its address and token are still among them.
    pub fn set_addresses(&mut self, now: Now, addresses: Vec<Address>) -> Result<(), Error> {
        if self.view.is_merged() {
            let message = "A client of several daemons keeps its addresses. Make a new one.";
            return Err(Error::new(ErrorCode::InvalidArgument, message));
        }
        self.members[0].set_addresses(addresses)?;
        self.settle(now);
        Ok(())
    }

    fn daemons(&self) -> usize {
        self.members.len() - self.twins.len()
    }

    fn place_of(&self, connection: ConnectionId) -> Option<usize> {
        self.members.iter().position(|member| member.connection() == Some(connection))
    }

    fn restart(&mut self, now: Now, how: &dyn Fn(&mut Machine)) {
        let daemons = self.daemons();
        self.members[..daemons].iter_mut().for_each(|member| member.restart(how));
        self.settle(now);
    }

    /// Takes in all that the machines have produced. Every method that moves one ends with it.
    fn settle(&mut self, now: Now) {
        self.settle_each(0, 1, now);
    }

    /// The same, when only this member has moved. Its twin follows it.
    fn settle_daemon_of(&mut self, place: usize, now: Now) {
        self.settle_each(place % self.daemons(), self.daemons(), now);
    }

    fn settle_each(&mut self, first: usize, step: usize, now: Now) {
        let daemons = self.daemons();
        for place in (first..self.members.len()).step_by(step) {
            let at = place % daemons;
            let (before, rest) = self.members.split_at_mut(place);
            let member = &mut rest[0];
            member.notice_abandonment(now);
            let mut twin = self.twins.get_mut(at).filter(|_| place != at);
            let news = match &mut twin {
                None => self.view.update(at, member.machine.state()),
                Some(twin) => {
                    twin.follow(now, &before[at], member);
                    Vec::new()
                }
            };
            let own = std::iter::from_fn(|| match &mut twin {
                None => member.machine.poll_event(),
                Some(twin) => twin.poll_event(member),
            });
            for event in news.into_iter().chain(own.map(|event| self.view.name_event(at, event))) {
                self.subscribers.iter_mut().for_each(|(_, mailbox)| mailbox.push(event.clone()));
            }
            while let Some((call, reply)) = self.members[place].machine.poll_reply() {
                self.take_reply(place, call, reply);
            }
        }
        if self.end_waits_for_links(now) {
            self.settle(now);
        }
    }
}
