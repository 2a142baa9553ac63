//! Misbehaviour on demand, for testing surfaces.

use std::fmt;
use std::str::FromStr;

use serde_json::{Value, json};
use tokio::sync::watch;

use super::World;
use crate::{Error, text};

macro_rules! faults {
    ($($case:ident = $name:literal: $effect:literal => $advice:literal,)+) => {
        /// One way in which the daemon can be told to misbehave.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Fault {
            $(#[doc = $effect] $case,)+
        }

        impl Fault {
            /// Every fault.
            pub const ALL: &'static [Self] = &[$(Self::$case),+];

            /// The name that `--fault`, scenarios and the operator's routes use.
            pub fn name(self) -> &'static str {
                match self { $(Self::$case => $name,)+ }
            }

            /// What it does, in one sentence.
            pub fn effect(self) -> &'static str {
                match self { $(Self::$case => $effect,)+ }
            }

            /// What a good surface does about it.
            pub fn advice(self) -> &'static str {
                match self { $(Self::$case => $advice,)+ }
            }
        }
    };
}

faults! {
    NoWelcome = "no-welcome": "Offers are ignored."
        => "Stop waiting after a moment, show the sessions, and send no command.",
    LateWelcome = "late-welcome": "The welcome comes 3 seconds after the offer."
        => "Stay read-only until the welcome, then take up its grant on the same socket.",
    RejectOffer = "reject-offer": "Every offer is rejected and its socket closed."
        => "Connect without an offer, stay read-only, say why, and offer again later.",
    Silence = "silence": "Sockets stay open, but nothing is sent or read, not even pings."
        => "Notice the quiet, mark what it shows as stale, take no press, and connect again.",
    DropSocket = "drop-socket": "Each socket is cut, with no close frame, once it is 3 seconds old."
        => "Connect again, with growing delays, and negotiate afresh each time.",
    DropOnCommand = "drop-on-command": "A control command is recorded but not applied, and its socket is cut."
        => "Say that the outcome is unknown, and never send the command again by itself.",
    FailDelivery = "fail-delivery": "Valid commands never reach the agent, so prompts stay open."
        => "Report no success, and let the person press again once the prompt has stayed.",
    DropOutboxReply = "drop-outbox-reply": "An Outbox push is applied, and its connection cut before the reply."
        => "Keep each decision, and push it again unchanged until a reply settles it.",
    OddFields = "odd-fields": "Frames have fractional, mistyped and unknown fields, with junk between them."
        => "Skip what it cannot read, keep the rest of the roster, and stay connected.",
    HalfEmoji = "half-emoji": "Every question ends in the first half of an emoji."
        => "Show the question, and echo it back exactly as it came.",
    Refuse401 = "refuse-401": "Every surface is refused with HTTP 401, whatever its token."
        => "Drop the rows that it had, ask to be paired again, and retry only slowly.",
    Refuse4001 = "refuse-4001": "Every socket is upgraded and then closed with code 4001."
        => "Take it for a refused token and not a lost link, and retry only slowly.",
    StallHandshake = "stall-handshake": "A WebSocket handshake gets no reply."
        => "Give up after a deadline, show that it is offline, and try again.",
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Fault {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|fault| fault.name() == name).ok_or_else(|| {
            let known: Vec<_> = Self::ALL.iter().map(|fault| fault.name()).collect();
            Error::Invalid(format!("{name:?} is not a fault; {}", text::suggest(name, &known)))
        })
    }
}

/// The faults that are on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Faults(u32);

impl Faults {
    pub fn has(self, fault: Fault) -> bool {
        self.0 & (1 << fault as u32) != 0
    }

    /// Every fault, as the operator reads it.
    pub fn listed(self) -> Vec<Value> {
        let describe = |&it: &Fault| {
            let (name, effect, advice) = (it.name(), it.effect(), it.advice());
            json!({ "name": name, "effect": effect, "advice": advice, "on": self.has(it) })
        };
        Fault::ALL.iter().map(describe).collect()
    }

    fn set(&mut self, fault: Fault, on: bool) {
        self.0 = self.0 & !(1 << fault as u32) | u32::from(on) << fault as u32;
    }
}

/// What the operator or a scenario can switch while sockets are open.
#[derive(Clone, Copy, Default)]
pub struct Switches {
    pub faults: Faults,
    /// Counts the orders to cut every socket.
    pub cuts: u64,
}

impl World {
    #[doc(hidden)]
    pub fn switches(&self) -> watch::Receiver<Switches> {
        self.0.switches.subscribe()
    }

    #[doc(hidden)]
    pub fn faults(&self) -> Faults {
        self.0.switches.borrow().faults
    }

    #[doc(hidden)]
    pub fn set_fault(&self, fault: Fault, on: bool) {
        self.0.switches.send_modify(|switches| switches.faults.set(fault, on));
        self.signal();
    }

    #[doc(hidden)]
    pub fn drop_sockets(&self) {
        self.0.switches.send_modify(|switches| switches.cuts += 1);
    }
}
