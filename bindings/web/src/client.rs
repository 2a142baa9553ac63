//! A live client of one daemon or several, with the calls and subscriptions that wait on it.

use std::sync::Arc;
use std::time::Duration;

use deckwire_core::AddressBook;
use deckwire_core::trust::local::Wanted;

use crate::args::{Args, invalid};
use crate::calls::{Ending, Settings};
use crate::errand::Abilities;
use crate::link::{Link, Order};
use crate::mirror::Mirror;
use crate::*;

/// How long after a frozen page wakes its frames may still be old ones.
const CATCHING_UP: Duration = Duration::from_secs(1);
/// While there is a ticket, the timer runs this often, so that a much longer gap is a freeze.
const HEARTBEAT: Duration = Duration::from_secs(1);
const FROZEN_AFTER: Duration = Duration::from_secs(3);

/// What a call waits for.
pub(crate) enum Wait {
    /// A machine, by its place.
    Reply(usize, CallId),
    Live(Duration),
    /// A first connection, to answer this fingerprint on.
    Connection(Duration, String, Answer),
}

pub(crate) struct Client {
    pub(crate) links: Vec<Link>,
    pub(crate) view: View,
    pub(crate) screen: PromptScreen,
    pub(crate) now: Now,
    pub(crate) orders: Vec<Order>,
    waits: Vec<(u32, Wait)>,
    queues: Vec<(u32, Mailbox)>,
    mirror: Mirror,
    /// The state of which JavaScript was last told.
    rung: Arc<DeckState>,
    last_socket: u32,
    doubts_until: Duration,
}

impl Client {
    /// `text` is the class, a line break and the options.
    pub(crate) fn open(text: &str, seed: u32, can: Abilities, now: Now) -> Result<Self, Error> {
        let (class, options) = text.split_once('\n').unwrap_or_default();
        let Settings {
            urls,
            token,
            capabilities,
            daemon,
            identity,
            legacy_gates,
            daemons,
            prompt_events,
            device_id,
            data_dir,
        } = Settings::read(Args::parse(options)?)?;
        let (urls, daemons) = (urls.unwrap_or_default(), daemons.unwrap_or_default());
        let named: Option<Vec<_>> = daemons.iter().map(|entry| entry.split_once('=')).collect();
        let named = named.filter(|_| daemon.is_none() && device_id.is_none()).ok_or_else(|| {
            invalid("Saved pairings and `deviceId` need Deckwire's addon. Give `url`, or NAME=URL.")
        })?;
        if !named.is_empty() && (token.is_some() || !urls.is_empty()) {
            return Err(invalid(
                "With `daemons`, give no `url` or `token`. Write each as NAME=URL.",
            ));
        }
        let mut config = match class {
            "Sign" => Config {
                capabilities: Config::SIGN_OFFER.into(),
                ..Config::new(Profile::DisplayOnly, 0)
            },
            "Dashboard" => Config::new(Profile::DashboardLive, 0),
            _ => Config::new(Profile::CompanionControl, 0),
        };
        config.capabilities = capabilities.unwrap_or(config.capabilities);
        config.identity = identity.unwrap_or_default();
        config.legacy_gates = legacy_gates.unwrap_or_default();
        let own = named
            .iter()
            .map(|(_, url)| Vec::from_iter(Some(url.trim()).filter(|it| !it.is_empty())));
        let given = named.is_empty().then(|| urls.iter().map(String::as_str).collect());
        let ignores_environment = !named.is_empty();
        let wanted = Wanted { data_dir, ignores_environment, ..Wanted::default() };
        let mut links = Vec::new();
        for urls in own.chain(given) {
            if urls.is_empty() && !can.has_files() {
                return Err(invalid(
                    "A browser cannot find the local daemon. Give its `url`, with the token.",
                ));
            }
            let mut book = AddressBook::default();
            book.set_addresses(urls.into_iter().map(str::parse).collect::<Result<_, _>>()?)?;
            token.iter().filter(|it| !it.trim().is_empty()).for_each(|token| book.set_token(token));
            config.nonce = (u64::from(seed) << 32) + links.len() as u64;
            links.push(Link::new(Machine::new(config.clone())?, book, wanted.clone(), can));
        }
        let members: Vec<_> =
            named.iter().zip(&links).map(|(it, link)| (it.0, &link.machine)).collect();
        let mut view = if named.is_empty() {
            View::of_one(&links[0].machine)
        } else {
            View::of_several(&members)?
        };
        if prompt_events == Some(true) {
            view.announce_prompts();
        }
        Ok(Self {
            links,
            rung: view.state().clone(),
            view,
            screen: PromptScreen::default(),
            now,
            orders: Vec::new(),
            waits: Vec::new(),
            queues: Vec::new(),
            mirror: Mirror::default(),
            last_socket: 0,
            doubts_until: Duration::ZERO,
        })
    }

    /// `number` names a call, a subscription or a socket, or is a version of the state. News of a
    /// socket is answered as a poll is.
    pub(crate) fn step(
        &mut self,
        name: &str,
        number: u32,
        text: &str,
        now: Now,
    ) -> Result<String, Error> {
        if self.has_tickets() && now.mono > self.now.mono + FROZEN_AFTER {
            self.doubts_until = now.mono + CATCHING_UP;
        }
        self.now = now;
        match name {
            "poll" => return Ok(self.poll()),
            "state" => return Ok(self.state_patch(number)),
            "call" => match self.call(text)? {
                Ending::Done(json) => return Ok(json),
                Ending::Waits(wait) => self.waits.push((number, wait)),
            },
            "subscribe" => {
                let mut queue = Mailbox::default();
                self.view.news_so_far().into_iter().for_each(|event| queue.push(event));
                self.queues.push((number, queue));
            }
            "take" => {
                let queue = self.queues.iter_mut().find(|(id, _)| *id == number);
                return Ok(queue
                    .and_then(|(_, it)| it.pop())
                    .map(|it| to_json(&it))
                    .unwrap_or_default());
            }
            "stop" => {
                self.queues.retain(|(id, _)| *id != number);
                for (_, wait) in self.waits.extract_if(.., |(id, _)| *id == number) {
                    if let Wait::Reply(at, call) = wait {
                        self.links[at].machine.cancel(call);
                    }
                }
            }
            news => {
                if let Some(link) = self.links.iter_mut().find(|link| link.socket == number) {
                    link.handle(news, text, now, &mut self.orders);
                }
                return Ok(self.poll());
            }
        }
        Ok(String::new())
    }

    /// The state at this moment.
    pub(crate) fn state(&mut self) -> Arc<DeckState> {
        for (at, Link { machine, .. }) in self.links.iter_mut().enumerate() {
            machine.handle_time(self.now);
            let news = self.view.update(at, machine.state());
            let own = std::iter::from_fn(|| machine.poll_event());
            for event in news.into_iter().chain(own.map(|event| self.view.name_event(at, event))) {
                self.queues.iter_mut().for_each(|(_, queue)| queue.push(event.clone()));
            }
        }
        self.view.state().clone()
    }

    pub(crate) fn restart(&mut self, act: impl Fn(&mut Link)) {
        for link in &mut self.links {
            act(link);
            link.restart(&mut self.orders);
        }
    }

    /// A page that has just woken may have frames yet to read, so it starts over before it answers.
    pub(crate) fn doubt_after_a_freeze(&mut self) {
        if self.now.mono < std::mem::take(&mut self.doubts_until) {
            self.restart(|link| link.machine.redial(false));
        }
    }

    /// An action that is for every daemon waits for the first that takes it.
    pub(crate) fn start(&mut self, action: Action<'_>) -> Result<Wait, Error> {
        self.state();
        let (places, action) = self.view.route(action)?;
        let start = |at: usize| (at, self.links[at].machine.call(self.now, action.clone()));
        let mut started: Vec<_> = places.into_iter().map(start).collect();
        match started.swap_remove(started.iter().position(|it| it.1.is_ok()).unwrap_or(0)) {
            (at, Ok(call)) => Ok(Wait::Reply(at, call)),
            (at, Err(error)) => Err(self.view.name_error(at, error)),
        }
    }

    fn has_tickets(&self) -> bool {
        self.view.state().prompts.iter().any(|prompt| prompt.ticket.is_some())
    }

    fn state_patch(&mut self, have: u32) -> String {
        let state = self.state();
        self.mirror.advance(have, state).unwrap_or_default()
    }

    /// `[orders, whether there is news, whether it is closed, milliseconds until the next poll]`.
    fn poll(&mut self) -> String {
        let (now, state) = (self.now, self.state());
        let is_closed = self.links.iter().all(|link| link.machine.is_closed());
        for (id, wait) in std::mem::take(&mut self.waits) {
            let is_final = matches!(state.link, LinkState::Live | LinkState::Unauthorized);
            match wait {
                Wait::Live(_) if is_closed => {
                    self.end(id, Err(Error::new(ErrorCode::Closed, "The client was closed.")));
                }
                Wait::Live(due) if is_final || due <= now.mono => {
                    self.end(id, state.link_error().map_or(Ok(Reply::Sent), Err));
                }
                Wait::Connection(due, name, answer)
                    if state.is_ready_for(&name) || due <= now.mono =>
                {
                    match self.start(Action::AnswerNamed(&name, answer)) {
                        Ok(wait) => self.waits.push((id, wait)),
                        Err(refusal) => self.end(id, Err(refusal)),
                    }
                }
                _ => self.waits.push((id, wait)),
            }
        }
        for at in 0..self.links.len() {
            self.links[at].advance(now, &mut self.last_socket, &mut self.orders);
            while let Some((call, reply)) = self.links[at].machine.poll_reply() {
                let is_it = |(_, wait): &(u32, Wait)| matches!(wait, Wait::Reply(on, it) if (*on, *it) == (at, call));
                if let Some(place) = self.waits.iter().position(is_it) {
                    let (id, _) = self.waits.remove(place);
                    self.end(id, self.view.name_reply(at, reply));
                }
            }
        }
        let state = self.state();
        let has_news = !Arc::ptr_eq(&std::mem::replace(&mut self.rung, state.clone()), &state)
            || self.queues.iter().any(|(_, queue)| !queue.is_empty());
        let waits = self.waits.iter().filter_map(|(_, wait)| match wait {
            Wait::Live(due) | Wait::Connection(due, ..) => Some(*due),
            Wait::Reply(..) => None,
        });
        let heartbeat = self.has_tickets().then_some(now.mono + HEARTBEAT);
        let due = self.links.iter().filter_map(Link::deadline).chain(waits).chain(heartbeat).min();
        let delay_ms =
            due.map(|due| due.saturating_sub(now.mono).as_millis().min(60_000) as u32 + 1);
        to_json(&(std::mem::take(&mut self.orders), has_news, is_closed, delay_ms))
    }

    fn end(&mut self, id: u32, reply: Result<Reply, Error>) {
        let json = reply.map(|reply| match reply {
            Reply::Sent => "null".into(),
            Reply::Outcome(outcome) => to_json(&outcome),
            Reply::Session(row) => to_json(&row),
            Reply::Timeline(rows) => to_json(&rows),
            Reply::Review(verdict) => to_json(&verdict),
        });
        self.orders
            .push(json.map_or_else(|it| ("reject", id, error_json(&it)), |it| ("resolve", id, it)));
    }
}
