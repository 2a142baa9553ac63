//! The owner's token, for an address that names the owner's own daemon.

use std::path::Path;

use deckwire_protocol::local::FOLDER_HEADER;
use percent_encoding::percent_decode;
use reqwest::header::HeaderMap;

use crate::trust::{ANSWER_WITHIN, MAX_REPLY_BYTES};
use crate::{Address, http, local};

/// `address` with the owner's token, if it has none and leads to the daemon of that data folder.
/// Without a folder, the default one is meant.
pub async fn as_owner(address: Address, data_dir: Option<&Path>) -> Address {
    let folder = data_dir.map(Path::to_owned).or_else(local::default_data_dir);
    let is_local = address.token().is_none() && address.is_loopback() && !address.is_secure();
    match folder.filter(|_| is_local) {
        Some(folder) => local::with_owners_token(&address, &folder).await.unwrap_or(address),
        None => address,
    }
}

/// The same after a refusal, by which a test's daemon names its folder.
pub(crate) async fn as_tester(refused: &Address, headers: &HeaderMap) -> Option<Address> {
    let named = percent_decode(headers.get(FOLDER_HEADER)?.as_bytes()).decode_utf8().ok()?;
    // Windows would sign in to a share on another machine.
    if refused.token().is_some() || named.chars().take(2).all(std::path::is_separator) {
        return None;
    }
    let address = as_owner(refused.clone(), Some(Path::new(&*named))).await;
    address.token().is_some().then_some(address)
}

/// `address` with the owner's token, if it has none and leads to a test's daemon.
pub async fn as_tester_of(address: Address) -> Address {
    if address.token().is_some() || !address.is_loopback() {
        return address;
    }
    let asked =
        http::exchange(http::request(&address, "/health", None), MAX_REPLY_BYTES, ANSWER_WITHIN);
    let Ok(reply) = asked.await else { return address };
    as_tester(&address, &reply.headers).await.unwrap_or(address)
}
