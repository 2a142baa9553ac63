//! Pairing by the code that a daemon's owner reads out. Core says what to send.

use std::time::Duration;

use deckwire_core::trust::code::{Redemption, Step};
use deckwire_protocol::text::decode;
use tokio::time::timeout;

use crate::http::{self, Broken};
use crate::{Address, Error, options, tls, trust};

const REPLY_WITHIN: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: usize = 64 * 1024;

/// Trades a pairing code for a token, and gives the address with that token and the daemon's pin.
///
/// `code` may be in groups, or in any script's digits. One of eight digits is never sent.
/// `device_name` is for the owner to see. A code allows only a few wrong tries, so this never retries.
pub async fn pair(address: &Address, code: &str, device_name: &str) -> Result<Address, Error> {
    options::usable([Ok(address.clone())].into_iter())?;
    let mut next = Redemption::new(address, code, device_name, tls::IS_BUILT, trust::random())?;
    loop {
        let request = http::request(&next.to, next.route, Some(next.body.clone()));
        let reply = timeout(REPLY_WITHIN, http::exchange(request, MAX_REPLY_BYTES, REPLY_WITHIN));
        let (status, body) = match reply.await.unwrap_or(Err(Broken::Silent)) {
            Ok(reply) => (reply.status, reply.body),
            Err(Broken::Certificate) if next.pass_unknown_certificate() => continue,
            Err(Broken::HungUp | Broken::TooLong) => Default::default(),
            Err(broken) => return Err(broken.at(&next.to)),
        };
        next = match next.take(status, &decode(&body).text)? {
            Step::Post(next) => next,
            Step::Paired(address) => return Ok(address),
        };
    }
}
