//! The SDK's free functions.

use deckwire::{Address, Session, Status};

use crate::call::Failure;

#[derive(uniffi::Record)]
struct NativeAddress {
    url: String,
    host: String,
    port: u16,
    token: Option<String>,
}

#[uniffi::export]
fn native_address(text: &str) -> Result<NativeAddress, Failure> {
    let address: Address = text.parse()?;
    Ok(NativeAddress {
        url: address.to_string(),
        host: address.host().into(),
        port: address.port(),
        token: address.token().map(Into::into),
    })
}

#[uniffi::export]
fn native_display_text(text: &str, max_cells: Option<u32>) -> String {
    match max_cells {
        Some(cells) => deckwire::display_text_within(text, cells as usize),
        None => deckwire::display_text(text),
    }
}

#[uniffi::export]
fn native_status(session: &Session) -> Status {
    Status::of(session)
}
