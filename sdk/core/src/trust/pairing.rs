//! Saved pairings: their file's content, and how a saved daemon is told from any other.

use deckwire_protocol::json::{self, FromWire};
use deckwire_protocol::local::{Health, PORT_RANGE};
use serde::{Deserialize, Serialize};

use crate::error::{Error, ErrorCode};
use crate::text::unicode::is_alphanumeric;
use crate::trust::address::Address;
use crate::trust::proof::{Challenge, unknown_token};

const FORMAT: u32 = 1;
/// Limit (live clients): Saved pairings.
const MAX_PAIRINGS: usize = 256;
/// Limit (live clients): A saved pairing's name.
const MAX_NAME_CHARS: usize = 64;
const MAX_FACT_BYTES: usize = 1024;

records! {
    /// A saved pairing. It never holds the token.
    pub struct SavedDaemon {
        /// The name that it was saved under.
        pub name: String,
        /// Where the daemon was last found.
        pub url: String,
        /// Whether its token is saved with it.
        pub has_token: bool,
        /// Whether the daemon has shown an id, and so can be told from another at any address.
        pub is_identified: bool,
    }
}

/// The name without the space around it. No error quotes it, since it may be a pairing URL.
pub(crate) fn check_name(typed: &str) -> Result<&str, Error> {
    let name = typed.trim();
    let is_sound = name.starts_with(is_alphanumeric)
        && name.chars().count() <= MAX_NAME_CHARS
        && name.chars().all(|c| is_alphanumeric(c) || "._-".contains(c));
    is_sound.then_some(name).ok_or_else(|| {
        let message = "A daemon's name has 1 to 64 letters, digits, dots, dashes and underscores, \
                       and starts with a letter or digit. Use one such as \"studio\".";
        Error::new(ErrorCode::InvalidArgument, message)
    })
}

pub(crate) fn is_same_name(one: &str, other: &str) -> bool {
    crate::text::unicode::lowercase(one) == crate::text::unicode::lowercase(other)
}

/// One saved daemon. It has no `Debug`, since it holds the token.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pairing {
    name: String,
    url: String,
    token: Option<String>,
    daemon_id: Option<String>,
    /// The data folder of a daemon on this machine, whose `daemon.json` has its current port.
    data_dir: Option<String>,
}

/// A saved daemon that was found.
pub struct Recognised {
    /// Where to connect, or else why the token may not go there.
    pub address: Result<Address, Error>,
    /// The pairing, with what was learnt.
    pub pairing: Pairing,
    /// Whether the daemon has shown that it knows the token.
    pub knows_token: bool,
}

impl Pairing {
    /// A pairing with a daemon that has not been met yet.
    pub fn new(name: &str, address: &Address) -> Result<Self, Error> {
        Ok(Self {
            name: check_name(name)?.to_owned(),
            url: address.to_string(),
            token: address.token().map(str::to_owned),
            daemon_id: None,
            data_dir: None,
        })
    }

    /// Where it was last found, with the saved token.
    pub fn address(&self) -> Result<Address, Error> {
        Ok(self.url.parse::<Address>()?.with_token(self.token.as_deref()))
    }

    /// Its data folder, if it runs on this machine.
    pub fn data_dir(&self) -> Option<&str> {
        self.data_dir.as_deref()
    }

    /// The other ports that it may have fallen back to.
    pub fn other_ports(&self) -> Vec<Address> {
        let last = self.address().ok().filter(|last| PORT_RANGE.contains(&last.port()));
        let others = |last: Address| {
            let ports = PORT_RANGE.filter(|port| *port != last.port());
            ports.map(|port| last.clone().with_port(port)).collect()
        };
        last.map(others).unwrap_or_default()
    }

    /// What may be shown of it.
    pub fn listed(&self) -> SavedDaemon {
        SavedDaemon {
            name: self.name.clone(),
            url: self.url.clone(),
            has_token: self.token.is_some(),
            is_identified: self.daemon_id.is_some(),
        }
    }

    /// Judges the reply that `/health` gave to a challenge. `at` has the token that would be sent,
    /// and `can_pin` says whether this client can check a certificate.
    pub fn recognise(
        &self,
        at: &Address,
        challenge: &Challenge,
        reply: &str,
        can_pin: bool,
    ) -> Option<Recognised> {
        let is_last_place = at.to_string() == self.url;
        let found =
            |address| Some(Recognised { address, pairing: self.clone(), knows_token: false });
        let Some(health) = Health::from_wire(reply).filter(|it| it.mode == "daemon") else {
            // Its certificate has proven the host, and a proxy may pass no `/health`.
            return found(Ok(at.clone())).filter(|_| is_last_place && at.is_secure());
        };
        let said = |name| json::field(reply, name).and_then(String::from_wire);
        let learnt = |address: Address, knows_token| {
            let fact = |text: Option<String>| text.filter(|text| text.len() <= MAX_FACT_BYTES);
            let pairing = Self {
                url: address.to_string(),
                daemon_id: fact(health.daemon_id.clone()),
                data_dir: fact(said("dataDir")).filter(|_| at.is_loopback()),
                ..self.clone()
            };
            Some(Recognised { address: Ok(address), pairing, knows_token })
        };
        if let Some(proof) = at.token().and_then(|token| challenge.proof_in(reply, token)) {
            let route = proof.best_route(at, can_pin);
            return route.map_or_else(|error| found(Err(error)), |it| learnt(it, true));
        }
        // AgentDeck proves nothing, but shows its token to a caller on its own machine.
        let shown = said("pairingToken").filter(|_| at.token().is_some());
        let has_own_id = self.daemon_id.is_some() && self.daemon_id == health.daemon_id;
        let may_be_it = self.daemon_id.is_none() && is_last_place;
        if shown.is_some() && shown.as_deref() == at.token() {
            learnt(at.clone(), true)
        } else if at.token().is_none() && (has_own_id || may_be_it) {
            learnt(at.clone(), false)
        } else if (has_own_id || at.pin().is_some()) && is_last_place {
            // Its token was revoked, or another daemon copied its id. Neither gets the token.
            found(Err(unknown_token(at)))
        } else {
            found(Ok(at.clone()))
                .filter(|_| may_be_it && health.daemon_id.is_none() && shown.is_none())
        }
    }

    /// Why it was not found. `is_taken` says that something else answers where it last was.
    pub fn not_found(&self, is_taken: bool) -> Error {
        let Self { name, url, .. } = self;
        let (code, what) = match is_taken {
            true => (
                ErrorCode::OtherDaemon,
                "is another daemon, or has another token or certificate now",
            ),
            false => (ErrorCode::Unreachable, "does not answer"),
        };
        let message = format!(
            "The saved daemon \"{name}\" was not found: {url} {what}. No token was sent. Start \
             it, or pair again under that name."
        );
        Error::new(code, message)
    }
}

/// All that the file of pairings holds.
#[derive(Serialize, Deserialize)]
pub struct Pairings {
    format: u32,
    daemons: Vec<Pairing>,
}

impl Pairings {
    /// Reads a file's text. An empty one has no pairings. `file` names it in errors.
    pub fn read(text: &str, file: &str) -> Result<Self, Error> {
        if text.trim().is_empty() {
            return Ok(Self { format: FORMAT, daemons: Vec::new() });
        }
        if json::field(text, "format").and_then(u32::from_wire).is_some_and(|it| it > FORMAT) {
            let message = format!("A later version of Deckwire wrote {file}. Use that version.");
            return Err(Error::new(ErrorCode::StoreTooNew, message));
        }
        let damaged = |what: String| {
            let message = format!("{file} {what}. It was left as it is: mend it, or move it away.");
            Error::new(ErrorCode::StoreDamaged, message)
        };
        // The parser's own words may quote a token.
        let read: Self = serde_json::from_str(text).map_err(|error| {
            let fault = if error.is_data() { "a missing or wrong field" } else { "broken JSON" };
            damaged(format!("has {fault} at line {}, column {}", error.line(), error.column()))
        })?;
        let is_sound = |it: &Pairing| {
            check_name(&it.name).is_ok()
                && it.url.parse::<Address>().is_ok_and(|url| url.token().is_none())
        };
        match read.daemons.iter().position(|pairing| !is_sound(pairing)) {
            Some(at) => Err(damaged(format!("has a wrong name or url in its entry {}", at + 1))),
            None => Ok(read),
        }
    }

    /// The file's text, which holds the tokens.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("pairings have only text keys") + "\n"
    }

    /// Each pairing, oldest first.
    pub fn listed(&self) -> Vec<SavedDaemon> {
        self.daemons.iter().map(Pairing::listed).collect()
    }

    /// The pairing of this name, in any case.
    pub fn get(&self, name: &str) -> Result<&Pairing, Error> {
        self.place_of(name).map(|at| &self.daemons[at])
    }

    /// Adds a pairing. It takes the place of one with its name only if both are of one daemon.
    pub fn add(&mut self, new: Pairing) -> Result<(), Error> {
        let refused = |message| Err(Error::new(ErrorCode::InvalidArgument, message));
        let is_full = self.daemons.len() >= MAX_PAIRINGS;
        let Some(old) = self.daemons.iter_mut().find(|it| is_same_name(&it.name, &new.name)) else {
            if is_full {
                return refused(format!("{MAX_PAIRINGS} daemons are saved. Remove one first."));
            }
            self.daemons.push(new);
            return Ok(());
        };
        match old.daemon_id.as_ref().zip(new.daemon_id.as_ref()) {
            Some((old_id, new_id)) if old_id == new_id => {}
            None if old.url == new.url => {}
            _ => {
                return refused(format!(
                    "The name \"{}\" is taken by the daemon that was last at {}. Choose another \
                     name, or remove that pairing first.",
                    old.name, old.url
                ));
            }
        }
        let (token, daemon_id) = (old.token.take(), old.daemon_id.take());
        *old =
            Pairing { token: new.token.or(token), daemon_id: new.daemon_id.or(daemon_id), ..new };
        Ok(())
    }

    /// Keeps what was learnt of a daemon, unless its pairing has changed meanwhile.
    pub fn learn(&mut self, before: &Pairing, after: &Pairing) {
        self.daemons.iter_mut().filter(|it| *it == before).for_each(|it| it.clone_from(after));
    }

    /// Forgets a pairing.
    pub fn remove(&mut self, name: &str) -> Result<(), Error> {
        self.place_of(name).map(|at| drop(self.daemons.remove(at)))
    }

    fn place_of(&self, name: &str) -> Result<usize, Error> {
        let name = check_name(name)?;
        self.daemons.iter().position(|it| is_same_name(&it.name, name)).ok_or_else(|| {
            let names: Vec<_> = self.daemons.iter().map(|it| it.name.as_str()).collect();
            let mend = match &names[..] {
                [] => "None is saved yet: add one with `deckwire daemons add`.".to_owned(),
                _ => format!("The saved ones are: {}.", names.join(", ")),
            };
            let name = crate::text::quote_daemon(name, None);
            Error::new(
                ErrorCode::UnknownDaemon,
                format!("No daemon is saved as \"{name}\". {mend}"),
            )
        })
    }
}
