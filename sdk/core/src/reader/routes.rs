//! The addresses that one call tries: where a redirect led, then those that the caller gave.
//!
//! Following a redirect hands the token to another address, so few are followed.

use std::net::IpAddr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Reply;
use crate::error::{Error, ErrorCode};
use crate::trust::address::Address;

const MAX_REDIRECTS: u32 = 2;
/// The pauses before a daemon that is starting or handing over is asked again.
const RETRY_AFTER: [Duration; 2] = [Duration::from_millis(250), Duration::from_millis(500)];

/// The choice of address during one sync, download or fetch.
#[derive(Clone, Debug)]
pub struct Routes {
    daemon: Address,
    /// Where a redirect says that `daemon` is best reached.
    via: Option<Address>,
    is_remembered: bool,
    is_redirected: bool,
    /// Further addresses to try, last first.
    others: Vec<Address>,
    redirects: u32,
    retries: usize,
}

impl Routes {
    /// Starts with an address that has a token, and among those with the one that `saved` is for.
    pub fn new(mut addresses: Vec<Address>, saved: Option<&Route>) -> Result<Self, Error> {
        let preferred = |daemon: &Address| saved?.for_daemon(daemon);
        addresses.sort_by_key(|address| (address.token().is_none(), preferred(address).is_none()));
        addresses.reverse();
        let daemon = addresses.pop().ok_or_else(|| {
            Error::new(ErrorCode::InvalidAddress, "The reader has no address. Give one.")
        })?;
        let via = preferred(&daemon);
        Ok(Self {
            daemon,
            is_remembered: via.is_some(),
            via,
            is_redirected: false,
            others: addresses,
            redirects: 0,
            retries: 0,
        })
    }

    /// Where the next request goes.
    pub fn to(&self) -> &Address {
        self.via.as_ref().unwrap_or(&self.daemon)
    }

    /// What to save, so that the next call starts here.
    pub fn route(&self) -> Option<Route> {
        self.via.as_ref().map(|via| Route::new(&self.daemon, via))
    }

    /// Fails for a refusal, and for a redirect too, so that its caller decides anew what may be
    /// sent. [`recover`](Self::recover) then says to go on.
    pub fn check(&mut self, reply: Reply) -> Result<Reply, Error> {
        if reply.status != 307 {
            return reply.check().map(|()| reply);
        }
        let target = redirect_target(&reply)?;
        let message = format!(
            "{} keeps redirecting to {}, which does not serve this reader. Check that the daemon \
             can be reached there.",
            reply.from.http_url(""),
            target.http_url("")
        );
        self.redirects += 1;
        if self.redirects <= MAX_REDIRECTS {
            (self.via, self.is_redirected, self.is_remembered) = (Some(target), true, false);
        }
        Err(Error::new(ErrorCode::RedirectRefused, message))
    }

    /// Moves on after a failure. Gives the pause before the next try, if there is to be one.
    pub fn recover(&mut self, error: &Error) -> Option<Duration> {
        let goes_on = match error.code() {
            _ if std::mem::take(&mut self.is_redirected) => true,
            ErrorCode::Cancelled => false,
            ErrorCode::Unavailable if self.retries < RETRY_AFTER.len() => {
                self.retries += 1;
                return Some(RETRY_AFTER[self.retries - 1]);
            }
            // On another network a remembered address may be anybody's, and answer anything.
            _ if self.via.take().is_some() => {
                self.is_remembered = false;
                true
            }
            ErrorCode::Unreachable
            | ErrorCode::ConnectionLost
            | ErrorCode::Incompatible
            | ErrorCode::OtherDaemon => self.others.pop().map(|next| self.daemon = next).is_some(),
            _ => false,
        };
        goes_on.then_some(Duration::ZERO)
    }

    /// Gives a further request of the same call its own redirects and retries.
    pub fn renew(&mut self) {
        (self.redirects, self.retries) = (0, 0);
    }

    pub(super) fn daemon(&self) -> &Address {
        &self.daemon
    }

    pub(super) fn is_redirected(&self) -> bool {
        self.is_redirected
    }

    pub(super) fn is_remembered(&self) -> bool {
        self.is_remembered
    }
}

/// The address that a daemon asked to be reached at. It holds no token.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Route {
    daemon: String,
    via: String,
}

impl Route {
    /// Remembers that `daemon` answered at `via`.
    pub fn new(daemon: &Address, via: &Address) -> Self {
        Self { daemon: daemon.to_string(), via: via.to_string() }
    }

    /// Where to try `daemon` first, if this route is its own.
    pub fn for_daemon(&self, daemon: &Address) -> Option<Address> {
        vet(daemon, &self.via).filter(|_| self.daemon == daemon.to_string())
    }
}

/// Where a 307 leads, with the token. Only the host is taken from its `Location`.
pub fn redirect_target(reply: &Reply) -> Result<Address, Error> {
    let location = reply.header("location").filter(|url| url.starts_with("http://"));
    location.and_then(|url| vet(&reply.from, url)).ok_or_else(|| {
        let message = format!(
            "{} redirects to somewhere other than a private IP address on the same port, which \
             must not get the token. Give the daemon's own address.",
            reply.from.http_url("")
        );
        Error::new(ErrorCode::RedirectRefused, message)
    })
}

fn vet(from: &Address, url: &str) -> Option<Address> {
    let authority = url.split_once("://")?.1.split(['/', '?', '#']).next()?;
    let (host, port) = match authority.rsplit_once(':') {
        Some((host, port)) if !authority.ends_with(']') => (host, port.parse().ok()?),
        _ => (authority, 80),
    };
    // Link-local addresses are not among these: cloud hosts serve their credentials on one.
    let is_private = match host.trim_start_matches('[').trim_end_matches(']').parse().ok()? {
        IpAddr::V4(ip) => ip.is_private() || ip.is_loopback(),
        IpAddr::V6(ip) => ip.is_unique_local() || ip.is_loopback(),
    };
    let to: Address = format!("http://{host}:{port}").parse().ok()?;
    (is_private && port == from.port() && !from.is_secure()).then(|| to.with_token(from.token()))
}
