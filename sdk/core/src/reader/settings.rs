//! Who a reader says it is, and what it asks for (spec §4).

use std::time::Duration;

use deckwire_protocol::limits::MAX_VERSION_LEN;
use deckwire_protocol::portable::{MAX_CHANNEL_LEN, header};
use deckwire_protocol::{Capability, PROTOCOL_VERSION, Profile};

use super::Request;
use crate::error::{Error, ErrorCode};
use crate::link::identity::{Identity, check_identity_value};
use crate::text::display_text_within;

records! {
    /// A product's full identity, sent as all eight headers.
    ///
    /// AgentDeck's daemons refuse products that they do not know. Firmware and packs need one.
    #[derive(Eq, serde::Deserialize)]
    pub struct ReaderIdentity {
        /// The implementation, in reverse-DNS form.
        pub client_id: String,
        /// Its release. Reporting a staged image's version tells the daemon that it is installed.
        pub client_version: String,
        /// The product.
        pub product_id: String,
        /// The hardware.
        pub board: String,
        /// The product's release stream.
        pub update_channel: String,
        /// The capabilities to offer. Without a list, all of the profile's are offered.
        pub capabilities: Option<Vec<Capability>>,
    }
}

impl ReaderIdentity {
    /// An identity that offers every capability of the profile.
    pub fn new(
        client_id: &str,
        client_version: &str,
        product_id: &str,
        board: &str,
        update_channel: &str,
    ) -> Self {
        Self {
            client_id: client_id.into(),
            client_version: client_version.into(),
            product_id: product_id.into(),
            board: board.into(),
            update_channel: update_channel.into(),
            capabilities: None,
        }
    }

    pub(super) fn validate(&self) -> Result<(), Error> {
        self.live().validate()?;
        check_identity_value("board", &self.board, MAX_VERSION_LEN)?;
        check_identity_value("update channel", &self.update_channel, MAX_CHANNEL_LEN)
    }

    fn live(&self) -> Identity {
        Identity::new(&self.client_id, &self.client_version).product_id(&self.product_id)
    }
}

/// A reader's options, checked.
#[derive(Clone, Debug)]
pub struct Settings {
    pub(super) identity: Option<ReaderIdentity>,
    capabilities: Vec<Capability>,
    pub(super) pocket_surface: bool,
    pub(super) prompt_lifetime_ms: Option<i64>,
}

impl Settings {
    /// Checks the options. `capabilities` take the place of the identity's own.
    pub fn new(
        identity: Option<ReaderIdentity>,
        capabilities: Option<Vec<Capability>>,
        pocket_surface: bool,
        prompt_lifetime: Option<Duration>,
    ) -> Result<Self, Error> {
        identity.as_ref().map(ReaderIdentity::validate).transpose()?;
        let known = Profile::PortableReader.capabilities();
        let wanted = capabilities.or_else(|| identity.as_ref()?.capabilities.clone());
        let wanted = wanted.as_deref().unwrap_or(known);
        if let Some(foreign) = wanted.iter().find(|capability| !known.contains(capability)) {
            let name = display_text_within(foreign.as_str(), 64);
            return Err(invalid(format!("A reader has no capability \"{name}\". Leave it out.")));
        }
        if !wanted.contains(&Capability::FeedPull) {
            return Err(invalid("A reader needs the capability feed.pull. Add it."));
        }
        if prompt_lifetime.is_some_and(|lifetime| lifetime.is_zero()) {
            return Err(invalid("A prompt with no lifetime could never be sent. Give it longer."));
        }
        Ok(Self {
            identity,
            capabilities: known.iter().filter(|known| wanted.contains(known)).cloned().collect(),
            pocket_surface,
            prompt_lifetime_ms: prompt_lifetime
                .map(|lifetime| lifetime.as_millis().try_into().unwrap_or(i64::MAX)),
        })
    }

    /// All eight identity headers, or none.
    pub fn headers(&self) -> Vec<(&'static str, String)> {
        let Some(identity) = &self.identity else { return Vec::new() };
        let capabilities: Vec<_> = self.capabilities.iter().map(Capability::as_str).collect();
        vec![
            (header::PROTOCOL, PROTOCOL_VERSION.to_string()),
            (header::PROFILE, Profile::PortableReader.to_string()),
            (header::CLIENT_ID, identity.client_id.clone()),
            (header::CLIENT_VERSION, identity.client_version.clone()),
            (header::PRODUCT_ID, identity.product_id.clone()),
            (header::CAPABILITIES, capabilities.join(",")),
            (header::BOARD, identity.board.clone()),
            (header::UPDATE_CHANNEL, identity.update_channel.clone()),
        ]
    }

    pub(super) fn request(&self, route: &'static str, max_reply_bytes: usize) -> Request {
        Request { headers: self.headers(), ..Request::new(route, max_reply_bytes) }
    }

    /// Whether it asks for the form of the feed that has sessions.
    pub(super) fn is_plain(&self) -> bool {
        self.identity.is_none() && !self.pocket_surface
    }

    /// The name to register under on the Inbox socket, if the reader has an identity.
    pub fn socket_identity(&self) -> Option<Identity> {
        self.identity.as_ref().map(ReaderIdentity::live)
    }

    pub(super) fn offers(&self, capability: &Capability) -> bool {
        self.capabilities.contains(capability)
    }

    /// Refuses a call that needs a capability which this reader does not offer.
    pub fn require(&self, capability: &Capability) -> Result<(), Error> {
        if self.offers(capability) {
            return Ok(());
        }
        let message = format!("This reader does not offer {capability}. Add that capability.");
        Err(Error::new(ErrorCode::NotGranted, message))
    }
}

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::InvalidArgument, message)
}
