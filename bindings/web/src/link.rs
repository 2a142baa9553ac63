//! One daemon's machine, and the orders that keep a socket open for it.

use std::time::Duration;

use deckwire_core::AddressBook;
use deckwire_core::trust::host::vouched;
use deckwire_core::trust::local::{Wanted, as_tester, locate, may_be_owners};
use deckwire_protocol::limits::MAX_MESSAGE_BYTES;

use crate::errand::{Abilities, Errand, Turn, broken};
use crate::{Address, Disconnect, Machine, Now, Output, Retry};

/// What JavaScript is to do, the socket's number, and a text.
pub(crate) type Order = (&'static str, u32, String);

enum Wire {
    WaitsUntil(Duration),
    /// For where to dial, and with which token. Each of its requests has its own deadline.
    Looks(Errand<Result<Address, Disconnect>>),
    Dials(Address, Duration),
    Open,
}

pub(crate) struct Link {
    pub(crate) machine: Machine,
    pub(crate) book: AddressBook,
    /// The latest socket's number. News of an earlier one is ignored.
    pub(crate) socket: u32,
    wire: Wire,
    failures: u32,
    wanted: Wanted,
    can: Abilities,
}

impl Link {
    pub(crate) fn new(machine: Machine, book: AddressBook, wanted: Wanted, can: Abilities) -> Self {
        let wire = Wire::WaitsUntil(Duration::ZERO);
        Self { machine, book, socket: 0, wire, failures: 0, wanted, can }
    }

    /// Gives up the socket or the delay, after the machine was told to start over.
    pub(crate) fn restart(&mut self, orders: &mut Vec<Order>) {
        orders.push(("close", std::mem::take(&mut self.socket), String::new()));
        self.wire = Wire::WaitsUntil(Duration::ZERO);
    }

    pub(crate) fn deadline(&self) -> Option<Duration> {
        let own = match self.wire {
            Wire::WaitsUntil(due) | Wire::Dials(_, due) => Some(due),
            Wire::Looks(_) | Wire::Open => None,
        };
        own.filter(|due| *due < Duration::MAX).into_iter().chain(self.machine.deadline()).min()
    }

    pub(crate) fn advance(&mut self, now: Now, last_socket: &mut u32, orders: &mut Vec<Order>) {
        self.machine.handle_time(now);
        match self.wire {
            Wire::Open if !self.machine.is_connected() => {
                self.end(now, Disconnect::Abandoned, orders)
            }
            Wire::Dials(_, due) if due <= now.mono => self.handle("failed", "silent", now, orders),
            Wire::WaitsUntil(due) if due <= now.mono => {
                self.wire = Wire::WaitsUntil(Duration::MAX);
                if self.machine.start_dial() {
                    *last_socket += 1;
                    self.socket = *last_socket;
                    self.wire = Wire::Looks(self.way_to_daemon());
                    self.look(None, now, orders);
                }
            }
            _ => {}
        }
        while let Some(output) = self.machine.poll_output(now) {
            orders.push(match output {
                Output::Text(frame) => ("send", self.socket, frame),
                Output::Ping(number) => ("ping", self.socket, number.to_string()),
            });
            self.machine.handle_written();
        }
    }

    /// Takes news of the socket.
    pub(crate) fn handle(&mut self, news: &str, text: &str, now: Now, orders: &mut Vec<Order>) {
        let why = match (news, &self.wire) {
            ("text", _) if text.len() > MAX_MESSAGE_BYTES => Disconnect::Oversized,
            ("text", _) => return self.machine.handle_text(now, text),
            ("binary", _) => return self.machine.handle_binary(now),
            ("pong", _) => return self.machine.handle_pong(now, text.parse().unwrap_or(0)),
            ("unsent", _) => {
                return self.machine.handle_unsent_ping(now, text.parse().unwrap_or(0));
            }
            ("opened", Wire::Dials(address, _)) => {
                self.machine.handle_open(now, address);
                self.wire = Wire::Open;
                return;
            }
            ("answer", _) => return self.look(Some(text), now, orders),
            ("status", _) => text.parse().map_or(Disconnect::Hidden, Disconnect::Http),
            ("oversized", _) => Disconnect::Oversized,
            ("closed", _) => Disconnect::Closed(text.parse().ok()),
            (_, Wire::Dials(address, _)) => Disconnect::Failed(broken(text).at(address)),
            _ => Disconnect::Unreachable("The connection broke.".into()),
        };
        match &self.wire {
            Wire::Dials(refused, _)
                if matches!(why, Disconnect::Http(401) | Disconnect::Hidden)
                    && self.can.has_files()
                    && may_be_owners(refused) =>
            {
                let refused = refused.clone();
                let second_try = async move |host| as_tester(&host, &refused).await.ok_or(why);
                orders.push(("close", self.socket, String::new()));
                self.wire = Wire::Looks(Errand::new(self.can, second_try));
                self.look(None, now, orders);
            }
            _ => self.end(now, why, orders),
        }
    }

    fn way_to_daemon(&self) -> Errand<Result<Address, Disconnect>> {
        let addresses = self.book.candidates();
        let turn = self.failures as usize % addresses.len().max(1);
        let has_token = addresses.iter().any(|address| address.token().is_some());
        let wanted = Wanted {
            address: addresses.into_iter().nth(turn),
            token: self.book.local_token().map(str::to_owned),
            data_dir: self.wanted.data_dir.clone(),
            ignores_environment: self.wanted.ignores_environment || has_token,
        };
        Errand::new(self.can, async move |host| {
            let address = locate(&host, wanted).await.map_err(Disconnect::Failed)?;
            vouched(&host, address).await.map_err(Disconnect::Failed)
        })
    }

    fn look(&mut self, answer: Option<&str>, now: Now, orders: &mut Vec<Order>) {
        let Wire::Looks(errand) = &mut self.wire else { return };
        match errand.turn(answer) {
            Turn::Asks(question) => orders.push(("ask", self.socket, question)),
            Turn::Ends(Ok(address)) => {
                let pin = address.pin().unwrap_or_default();
                orders.push(("dial", self.socket, format!("{} {pin}", address.socket_url())));
                self.wire = Wire::Dials(address, now.mono + Retry::DIAL_WITHIN);
            }
            Turn::Ends(Err(why)) => self.end(now, why, orders),
        }
    }

    fn end(&mut self, now: Now, why: Disconnect, orders: &mut Vec<Order>) {
        self.restart(orders);
        let delay = match self.machine.handle_disconnect(now, why) {
            Retry::After(delay) => delay,
            Retry::Backoff { reset } => {
                self.failures = if reset { 0 } else { self.failures.saturating_add(1) };
                let grown = Retry::FIRST_DELAY * (1 << self.failures.saturating_sub(1).min(8));
                // Clients start at different times, so their clocks' last digits differ.
                const WIDTH: u32 = (Retry::JITTER * 200.0) as u32;
                let percent = 100 - WIDTH / 2 + now.mono.subsec_millis() % WIDTH;
                grown.min(Retry::LONGEST_DELAY) / 100 * percent
            }
        };
        self.wire = Wire::WaitsUntil(now.mono + delay);
    }
}
