//! What the operator can see of surfaces: who is connected, what they sent, and why they left.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::ops::RangeBounds;

use deckwire_protocol::{Capability, Profile, json};
use serde::Serialize;
use serde_json::Value;

use super::digest;
use super::press::{Origin, Refusal, Refused};
use crate::text;

const MAX_DEPARTURES: usize = 20;

/// Longer than a client stays read-only before it offers again.
const REJECTION_MATTERS_MS: i64 = 90_000;

/// Limit (the daemon's tools): Commands remembered. The oldest go.
const MAX_COMMANDS: usize = 2000;

/// Limit (the daemon's tools): A command that is remembered whole. It holds the longest message.
const MAX_COMMAND_BYTES: usize = 20 * 1024;
const MAX_COMMAND_VALUES: usize = 256;

/// Limit (the daemon's tools): Commands remembered, in size once parsed.
const MAX_PARSED_BYTES: usize = 16 << 20;

/// About what a command takes while the operator reads it.
fn parsed_bytes(command: &str) -> usize {
    2 * command.len() + 256 * json::count_values(command.as_bytes())
}

/// A connected WebSocket client.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Surface {
    /// Counts up from 1.
    pub id: u64,
    /// Where it connects from.
    pub address: SocketAddr,
    /// Its label, or else its client id or type, once it has registered.
    pub name: Option<String>,
    /// The paired device whose token it showed, or `owner`.
    pub device: Option<String>,
    #[serde(skip)]
    #[doc(hidden)]
    pub only_views: bool,
    /// The profile that it negotiated, if it did.
    pub profile: Option<Profile>,
    /// Its grant.
    pub capabilities: Vec<Capability>,
    #[serde(flatten)]
    #[doc(hidden)]
    pub negotiation: Negotiation,
}

/// Something that a surface sent.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CommandRecord {
    /// Counts up from 1.
    pub seq: u64,
    /// When it came, in epoch milliseconds.
    pub at: i64,
    /// `websocket` or `outbox`.
    pub via: &'static str,
    /// The [`Surface::id`] of the socket that sent it.
    pub surface: Option<u64>,
    /// The name that its sender had then.
    surface_name: Option<String>,
    /// The paired device whose token its sender showed, or `owner`.
    pub device: Option<String>,
    /// The command. Junk and oversized commands are kept as a shortened string.
    pub command: Value,
    /// Why it had no effect, if it had none.
    pub refused: Option<Refused>,
}

impl CommandRecord {
    /// The command's `type`, or that of the action inside a `session_command`.
    pub fn kind(&self) -> &str {
        self.command["command"]["type"].as_str().or(self.command["type"].as_str()).unwrap_or("")
    }
}

/// What became of a socket's offer.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum OfferState {
    #[default]
    None,
    Ignored,
    /// Accepted, but the welcome is held back.
    Delayed,
    Welcomed,
    Rejected,
}

#[derive(Clone, Debug, Serialize)]
struct Rejection {
    at: i64,
    message: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Negotiation {
    pub offer: OfferState,
    /// Of this socket's offer, or of one that the same client seems to have made just before.
    rejection: Option<Rejection>,
    /// Stands for the host and all that a registration says when it makes no offer.
    #[serde(skip)]
    client: u64,
}

/// A socket that has ended, or that was never let in.
#[derive(Serialize)]
pub struct Departure {
    at: i64,
    id: Option<u64>,
    address: SocketAddr,
    name: Option<String>,
    device: Option<String>,
    why: String,
    #[serde(skip)]
    negotiation: Negotiation,
}

#[derive(Default)]
pub struct Journal {
    pub surfaces: BTreeMap<u64, Surface>,
    /// The latest, newest first.
    pub departures: VecDeque<Departure>,
    surfaces_seen: u64,
    /// Each command stays text until someone asks, as parsed JSON can be many times larger.
    commands: VecDeque<(CommandRecord, String)>,
    parsed_bytes: usize,
}

impl Journal {
    pub fn connect(&mut self, address: SocketAddr) -> u64 {
        self.surfaces_seen += 1;
        let id = self.surfaces_seen;
        let surface = Surface {
            id,
            address,
            name: None,
            device: None,
            only_views: false,
            profile: None,
            capabilities: Vec::new(),
            negotiation: Negotiation::default(),
        };
        self.surfaces.insert(id, surface);
        id
    }

    /// `calling_card` is what the client says of itself outside its offer.
    pub fn note_registration(&mut self, id: u64, at: i64, calling_card: &str) {
        let Some(surface) = self.surfaces.get(&id) else { return };
        let client = digest(&format!("{} {calling_card}", surface.address.ip()));
        // A rejected socket lingers, so it may not have departed yet.
        let earlier = (self.surfaces.values().map(|it| &it.negotiation))
            .chain(self.departures.iter().map(|it| &it.negotiation));
        let rejection = (earlier.filter(|it| it.client == client))
            .filter_map(|it| it.rejection.as_ref())
            .filter(|rejection| at - rejection.at < REJECTION_MATTERS_MS)
            .max_by_key(|rejection| rejection.at)
            .cloned();
        if let Some(surface) = self.surfaces.get_mut(&id) {
            (surface.negotiation.client, surface.negotiation.rejection) = (client, rejection);
        }
    }

    pub fn note_rejection(&mut self, id: u64, at: i64, message: String) {
        if let Some(surface) = self.surfaces.get_mut(&id) {
            surface.negotiation.offer = OfferState::Rejected;
            surface.negotiation.rejection = Some(Rejection { at, message });
        }
    }

    pub fn disconnect(&mut self, id: u64, at: i64, why: &'static str) {
        if let Some(gone) = self.surfaces.remove(&id) {
            let (address, name, negotiation) = (gone.address, gone.name, gone.negotiation);
            let (id, device, why) = (Some(id), gone.device, why.to_owned());
            self.depart(Departure { at, id, address, name, device, why, negotiation });
        }
    }

    /// A host that keeps trying takes one place in the list.
    pub fn turn_away(&mut self, address: SocketAddr, at: i64, why: &str) {
        self.departures
            .retain(|it| (it.id, it.address.ip(), &*it.why) != (None, address.ip(), why));
        let (id, name, device, negotiation) = Default::default();
        self.depart(Departure { at, id, address, name, device, why: why.to_owned(), negotiation });
    }

    fn depart(&mut self, departure: Departure) {
        self.departures.truncate(MAX_DEPARTURES - 1);
        self.departures.push_front(departure);
    }

    pub fn note_device(&mut self, id: u64, origin: &Origin) {
        if let Some(surface) = self.surfaces.get_mut(&id) {
            (surface.device, surface.only_views) = (origin.device.clone(), origin.only_views);
        }
    }

    pub fn record(&mut self, at: i64, by: &Origin, mut command: String, refusal: Option<&Refusal>) {
        if command.len() > MAX_COMMAND_BYTES
            || json::count_values(command.as_bytes()) > MAX_COMMAND_VALUES
            || json::fields(&command, |_, _| {}).is_none()
        {
            text::shorten(&mut command, 200);
        }
        let refused = refusal.map(|why| Refused { code: why.code(), message: why.to_string() });
        let seq = self.last_seq() + 1;
        self.parsed_bytes += parsed_bytes(&command);
        while (self.commands.len() == MAX_COMMANDS || self.parsed_bytes > MAX_PARSED_BYTES)
            && let Some((_, oldest)) = self.commands.pop_front()
        {
            self.parsed_bytes -= parsed_bytes(&oldest);
        }
        let (surface, surface_name, device) = (by.socket, by.name.clone(), by.device.clone());
        let via = if surface.is_some() { "websocket" } else { "outbox" };
        let record = CommandRecord {
            seq,
            at,
            via,
            surface,
            surface_name,
            device,
            command: Value::Null,
            refused,
        };
        self.commands.push_back((record, command));
    }

    pub fn last_seq(&self) -> u64 {
        self.commands.back().map_or(0, |(record, _)| record.seq)
    }

    pub fn commands_after(&self, seq: u64) -> Vec<CommandRecord> {
        self.commands_in(seq.saturating_add(1)..)
    }

    pub fn commands_in(&self, seqs: impl RangeBounds<u64>) -> Vec<CommandRecord> {
        let parsed = |(record, text): &(CommandRecord, String)| CommandRecord {
            command: serde_json::from_str(&json::repair_surrogates(text))
                .unwrap_or_else(|_| text.as_str().into()),
            ..record.clone()
        };
        self.commands.iter().filter(|(record, _)| seqs.contains(&record.seq)).map(parsed).collect()
    }
}
