//! The arguments of a client's constructor.

use deckwire::{Capability, Identity, Options};

#[derive(uniffi::Record)]
pub(crate) struct NativeIdentity {
    client_id: String,
    client_version: String,
    product_id: Option<String>,
    label: Option<String>,
}

#[derive(uniffi::Record)]
pub(crate) struct NativeOptions {
    urls: Vec<String>,
    token: Option<String>,
    device_id: Option<String>,
    identity: Option<NativeIdentity>,
    capabilities: Option<Vec<Capability>>,
    data_dir: Option<String>,
}

/// Applies a builder's method if its argument was given.
pub(crate) fn with<B, T>(builder: B, given: Option<T>, set: impl FnOnce(B, T) -> B) -> B {
    match given {
        Some(value) => set(builder, value),
        None => builder,
    }
}

impl From<NativeIdentity> for Identity {
    fn from(given: NativeIdentity) -> Self {
        let identity = Self::new(given.client_id, given.client_version);
        let identity = with(identity, given.product_id, Self::product_id);
        with(identity, given.label.as_deref(), Self::label)
    }
}

impl From<NativeOptions> for Options {
    fn from(given: NativeOptions) -> Self {
        let options = Self::new().urls(given.urls);
        let options = with(options, given.token.as_deref(), Self::token);
        let options = with(options, given.device_id.as_deref(), Self::device_id);
        let options = with(options, given.identity.map(Identity::from), Self::identity);
        let options = with(options, given.capabilities, Self::capabilities);
        with(options, given.data_dir, Self::data_dir)
    }
}
