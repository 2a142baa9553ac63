//! `GET /health` on this machine, without a token.

use std::io::ErrorKind;
use std::time::Duration;

use deckwire_core::trust::proof::Challenge;
use deckwire_protocol::json::{self, FromWire};
use deckwire_protocol::local::{DAEMON_FULL, Health};

use crate::http::Broken;
use crate::{Address, trust};

/// A port where nothing listens refuses within 2 s, so only a listener is waited for this long.
pub(crate) const PROBE_WITHIN: Duration = Duration::from_secs(8);

/// What listens on a port.
pub(crate) enum Probe {
    Daemon(Box<Answer>),
    /// Something that gave no answer in time, or has no room. It may be a daemon that is very busy.
    Silent,
    Stranger,
    Nothing,
}

pub(crate) struct Answer {
    pub(crate) health: Health,
    challenge: Challenge,
    reply: String,
}

impl Answer {
    /// The address that was probed with this token, if the daemon there has proven that it knows it.
    pub(super) fn for_owner(&self, at: &Address, token: &str) -> Option<Address> {
        self.challenge.for_owner(&self.reply, at, token)
    }
}

pub(crate) async fn probe(at: &Address) -> Probe {
    match trust::ask(at, PROBE_WITHIN).await {
        Ok((_, 503, reply)) if is_full(&reply) => Probe::Silent,
        Ok((challenge, status, reply)) => match Health::from_wire(&reply) {
            Some(health) if status == 200 && health.mode == "daemon" => {
                Probe::Daemon(Box::new(Answer { health, challenge, reply }))
            }
            _ => Probe::Stranger,
        },
        Err(Broken::Silent | Broken::Unsent(ErrorKind::TimedOut)) => Probe::Silent,
        Err(Broken::HungUp | Broken::TooLong | Broken::Certificate) => Probe::Stranger,
        Err(Broken::Unsent(_)) => Probe::Nothing,
    }
}

fn is_full(reply: &str) -> bool {
    json::field(reply, "error").and_then(json::text).as_deref() == Some(DAEMON_FULL)
}
