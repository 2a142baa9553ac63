//! What the operator can see of surfaces: who is connected, and what they sent.

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::ops::RangeBounds;

use deckwire_protocol::{Capability, Profile, json};
use serde::Serialize;
use serde_json::Value;

use super::Origin;
use super::visits::{Departure, Negotiation};
use crate::{Refusal, text};

const MAX_COMMANDS: usize = 2000;

/// A command is kept whole up to this size, which holds the longest prompt.
const MAX_COMMAND_BYTES: usize = 20 * 1024;
const MAX_COMMAND_VALUES: usize = 256;

/// For all commands together, by [`parsed_bytes`].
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

/// A [`Refusal`], as the operator reads it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Refused {
    /// [`Refusal::code`].
    pub code: &'static str,
    /// The reason in words.
    pub message: String,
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
