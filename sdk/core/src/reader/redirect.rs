//! Which redirects may be followed. Following one hands the token to another address.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use super::Reply;
use crate::{Address, Error, ErrorCode};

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
