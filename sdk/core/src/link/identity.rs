//! Who a client says it is.

use deckwire_protocol::limits::{MAX_ID_LEN, MAX_VERSION_LEN, is_identity_token};

use crate::error::{Error, ErrorCode};
use crate::text::display_text_within;

/// The name that a client registers under. The default is Deckwire's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub(crate) client_id: String,
    pub(crate) client_version: String,
    pub(crate) product_id: String,
    pub(crate) label: Option<String>,
}

impl Identity {
    /// An implementation's reverse-DNS id and release. The id is also the product's, by default.
    pub fn new(client_id: impl Into<String>, client_version: impl Into<String>) -> Self {
        let client_id = client_id.into();
        let product_id = client_id.clone();
        Self { client_id, client_version: client_version.into(), product_id, label: None }
    }

    /// Sets the product's id.
    #[must_use]
    pub fn product_id(mut self, product_id: impl Into<String>) -> Self {
        self.product_id = product_id.into();
        self
    }

    /// Sets the name that the daemon shows. It is cut to 96 cells.
    #[must_use]
    pub fn label(mut self, label: &str) -> Self {
        self.label = Some(display_text_within(label, 96));
        self
    }

    /// Refuses what a daemon would reject, since a rejected offer silently costs all control.
    pub(crate) fn validate(&self) -> Result<(), Error> {
        check_identity_value("client id", &self.client_id, MAX_ID_LEN)?;
        check_identity_value("client version", &self.client_version, MAX_VERSION_LEN)?;
        check_identity_value("product id", &self.product_id, MAX_ID_LEN)
    }
}

impl Default for Identity {
    fn default() -> Self {
        Self::new("dev.deckwire.sdk", env!("CARGO_PKG_VERSION"))
    }
}

pub(crate) fn check_identity_value(name: &str, value: &str, max_len: usize) -> Result<(), Error> {
    if is_identity_token(value, max_len) {
        return Ok(());
    }
    let message = format!(
        "Daemons reject the {name} \"{}\". Use 1 to {max_len} letters, digits, dots, dashes and \
         underscores, starting with a letter or digit.",
        display_text_within(value, 60)
    );
    Err(Error::new(ErrorCode::InvalidArgument, message))
}
