//! What stands behind every transport.

use deckwire_protocol::Token;
use deckwire_world::{Error, Journal, Origin, Refusal, World, zero_tokens};
use tokio::sync::watch;

use super::keys::Keyring;
use super::traffic::{Line, Passage, Traffic};
use super::visitor::Visitor;

#[derive(Clone)]
pub struct Backend {
    pub world: World,
    pub journal: watch::Sender<Journal>,
    pub(crate) traffic: Traffic,
    /// `None` where a real daemon is imitated.
    pub daemon_id: Option<String>,
    pub keys: Keyring,
}

impl Backend {
    pub fn new(world: World, daemon_id: Option<String>, keys: Keyring) -> Self {
        let (journal, traffic) = Default::default();
        Self { world, daemon_id, journal, traffic, keys }
    }

    /// Replaces the owner's token and revokes every device, which ends their sockets.
    pub fn rotate_token(&self) -> Result<Token, Error> {
        let rotated = self.keys.rotate();
        self.world.signal();
        rotated
    }

    /// Says whether there was such a device. Its sockets end.
    pub fn revoke(&self, name: &str) -> Result<bool, Error> {
        let revoked = self.keys.devices(|devices| devices.revoke(name));
        self.world.signal();
        revoked
    }

    /// What an imitation gives a caller where a real daemon gives its token: nothing that can do
    /// more than the caller already can.
    pub(crate) fn token_to_show(&self, to: &Visitor) -> Token {
        to.device_token.clone().unwrap_or_else(|| self.keys.imitation())
    }

    pub fn without_token(&self, text: &str) -> String {
        let secrets = self.keys.secrets_in(text);
        secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "[token]"))
    }

    /// Notes a command, from a socket or else from the Outbox, and why it had no effect.
    pub fn record(&self, by: &Origin, command: &str, refusal: Option<&Refusal>) {
        let command = self.without_token(command);
        if let Some(refusal) = refusal {
            self.world.note_refused(by, &command, refusal);
        }
        let at = self.world.now().ms;
        self.journal.send_modify(|journal| journal.record(at, by, command, refusal));
    }

    /// Shows what happened on a socket to those who watch the traffic, if any do.
    pub(crate) fn tap(&self, on: &Origin, passage: Passage<'_>) {
        self.traffic.add(|| {
            let (dir, is_frame, text) = match passage {
                Passage::Text(dir, frame) => (Some(dir), true, frame),
                Passage::Control(dir, kind) => (Some(dir), false, kind),
                Passage::Event(words) => (None, false, words),
            };
            let text = zero_tokens(text, &self.keys.secrets_in(text));
            let Origin { socket, name, .. } = on.clone();
            Line { at: self.world.now().ms, socket, name, dir, is_frame, text }
        });
    }
}
