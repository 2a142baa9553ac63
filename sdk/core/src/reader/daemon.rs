//! Which daemon answers, and whether it is the one that a store belongs to.

use deckwire_protocol::json::{self, FromWire};
use deckwire_protocol::local::Health;
use deckwire_protocol::portable::header;
use deckwire_protocol::{PROTOCOL_VERSION, SurfaceError};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Reply, Request, Settings};
use crate::control::fingerprint;
use crate::error::{Error, ErrorCode};
use crate::trust::address::Address;

const MAX_HEALTH_BYTES: usize = 1024 * 1024;
const MAX_ID_BYTES: usize = 128;

/// What `/health` tells of a daemon. It holds no token.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Daemon {
    /// The reference daemon's own id. One that has it checks `promptId`, keeps text from dialogs,
    /// and commits its ledger with each effect.
    pub(super) id: Option<String>,
    /// A digest of the pairing token that it named, or else of the one that it was sent.
    key: Option<String>,
    /// Whether it named itself, by an id or a token.
    is_named: bool,
    address: String,
    /// What stands for it in a fingerprint.
    pub(super) name: String,
    /// Its process id, which shows a restart.
    pub(super) run: Option<u32>,
    /// AgentDeck's Node daemon turns to a managed session, and a moment later hands the command to
    /// whichever session it has turned to by then.
    pub(super) relays_by_focus: bool,
}

impl Daemon {
    pub(super) fn request(settings: &Settings) -> Request {
        settings.request("/health", MAX_HEALTH_BYTES)
    }

    /// One that has no `/health`, as behind a proxy that passes only a reader's routes.
    pub(super) fn nameless(address: &Address) -> Self {
        Self {
            id: None,
            key: address.token().map(key_of),
            is_named: false,
            address: address.to_string(),
            name: fingerprint::daemon_name(None, address),
            run: None,
            relays_by_focus: false,
        }
    }

    pub(super) fn read(address: &Address, reply: &Reply) -> Result<Self, Error> {
        let body = reply.text().unwrap_or_default();
        let health = Health::from_wire(&body).ok_or_else(|| reply.not_a_daemon())?;
        if health.auth_required == Some(true) {
            return Err(Error::new(ErrorCode::Unauthorized, super::exchange::PAIR_AGAIN));
        }
        let id = health.daemon_id.filter(|id| (1..=MAX_ID_BYTES).contains(&id.len()));
        let token = json::field(&body, "pairingToken").and_then(json::text);
        let key = token.filter(|token| !token.is_empty()).map(|token| key_of(&token));
        let nameless = Self::nameless(address);
        Ok(Self {
            is_named: id.is_some() || key.is_some(),
            name: fingerprint::daemon_name(id.as_deref(), address),
            id,
            key: key.or(nameless.key),
            run: health.pid,
            relays_by_focus: json::field(&body, "sameSocketControl") == Some("true"),
            ..nameless
        })
    }

    /// Whether `found` is this daemon, at whatever address. In doubt it is not.
    pub(super) fn is(&self, found: &Self) -> bool {
        let has_same_key = self.key.is_some() && self.key == found.key;
        match (&self.id, &found.id) {
            (Some(ours), Some(theirs)) => ours == theirs,
            (Some(_), None) => false,
            // A daemon on this machine takes any token, so one that was sent proves little: only
            // that a reference daemon from before ids has been updated.
            (None, Some(_)) => !self.is_named && has_same_key,
            (None, None) if found.is_named => has_same_key,
            (None, None) => !self.is_named && (has_same_key || self.address == found.address),
        }
    }

    /// The error for a store that belongs to this daemon, and found another.
    pub(super) fn is_not_at(&self, found: &Address) -> Error {
        let message = format!(
            "The daemon at {} is not this store's, which was last at {}. The decisions wait for \
             that one. If it is the same daemon with a new token, or they should go to this one, \
             rebind the store (`deckwire reader rebind`). Otherwise withdraw them, or use another \
             store.",
            found.http_url(""),
            self.address.replacen("ws", "http", 1),
        );
        Error::new(ErrorCode::OtherDaemon, message)
    }
}

/// No field tells of a ledger. It came with the checks of identity, so a daemon that refuses half
/// an identity has one.
pub(super) fn ledger_probe() -> Request {
    let headers = vec![(header::PROTOCOL, PROTOCOL_VERSION.to_string())];
    Request { headers, ..Request::feed() }
}

pub(super) fn shows_ledger(reply: &Reply) -> bool {
    let said = reply.text().and_then(|body| SurfaceError::from_wire(&body));
    reply.status == 400 && said.is_some_and(|said| said.error == "surface_identity_incomplete")
}

/// Enough of a digest to tell daemons apart.
fn key_of(token: &str) -> String {
    let digest = Sha256::new().chain_update("deckwire store owner\0").chain_update(token);
    digest.finalize()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
}
