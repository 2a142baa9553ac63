//! AgentDeck's device tokens. They only read, on a TLS port of their own.

use deckwire_protocol::json::{self, FromWire};

use crate::error::{Error, ErrorCode};
use crate::trust::address::Address;

const TOKEN_MARK: &str = "addev1.";

impl Address {
    /// Whether its token is one of AgentDeck's device tokens.
    #[doc(hidden)]
    pub fn has_device_token(&self) -> bool {
        self.token().is_some_and(|token| token.starts_with(TOKEN_MARK))
    }

    /// Refuses a device token that would travel in clear text.
    pub(super) fn guard_device_token(&self) -> Result<(), Error> {
        if self.has_device_token() && !self.is_secure() {
            let message = format!(
                "A device token goes only by TLS, so {self} was not sent it. Give the device's \
                 whole file as the address."
            );
            return Err(Error::new(ErrorCode::InvalidAddress, message));
        }
        Ok(())
    }

    /// Reads what `agentdeck device-security pair` writes. The pin names one certificate, so the
    /// file's authority and host name add nothing.
    pub(super) fn from_device_file(file: &str) -> Result<Self, Error> {
        let flaw = |part: &str| {
            let message = format!(
                "The device's file has no usable {part}. Give it whole, as `agentdeck \
                 device-security pair` wrote it."
            );
            Error::new(ErrorCode::InvalidAddress, message)
        };
        let text = |object, name| json::field(object, name).and_then(String::from_wire);
        json::fields(file, |_, _| {}).ok_or_else(|| flaw("JSON"))?;
        json::field(file, "version").filter(|it| *it == "1").ok_or_else(|| flaw("`version`"))?;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-_:%".contains(c);
        let host = text(file, "host").filter(|host| host.chars().all(is_plain));
        let host: Self = host.and_then(|it| it.parse().ok()).ok_or_else(|| flaw("`host`"))?;
        let port = json::field(file, "port").and_then(|port| port.parse().ok());
        let place = host.with_port(port.filter(|port| *port != 0).ok_or_else(|| flaw("`port`"))?);
        let pin = json::field(file, "trust").and_then(|trust| text(trust, "sha256"));
        let pinned =
            pin.and_then(|pin| place.pinned(&pin)).ok_or_else(|| flaw("`trust.sha256`"))?;
        let address = pinned.with_token(text(file, "token").as_deref());
        Some(address).filter(Self::has_device_token).ok_or_else(|| flaw("`token`"))
    }
}
