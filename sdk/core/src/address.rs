//! Pairing URLs, and addresses as people type them.

use std::fmt;
use std::net::Ipv6Addr;
use std::str::FromStr;

use deckwire_protocol::Token;
use deckwire_protocol::local::DEFAULT_PORT;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::{Error, ErrorCode};

const MAX_ADDRESS_BYTES: usize = 2048;
const TLS_PORT: u16 = 443;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Where a daemon is, and the token if a pairing URL carried one.
///
/// It parses from a pairing URL, `ws://…`, `wss://…`, `http://…`, `https://…`, `host`, `host:port`
/// or a bare IPv6 address. `Display` and `Debug` leave the token out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    secure: bool,
    host: String,
    port: u16,
    path: String,
    token: Option<Token>,
}

impl Address {
    /// A daemon on this machine.
    pub fn loopback(port: u16) -> Self {
        Self { secure: false, host: "127.0.0.1".into(), port, path: String::new(), token: None }
    }

    /// The name or IP address, without brackets. An IPv6 address keeps its `%zone`.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// The port.
    pub fn port(&self) -> u16 {
        self.port
    }

    /// Whether it is reached over TLS.
    pub fn is_secure(&self) -> bool {
        self.secure
    }

    /// The token, to store in a keychain.
    pub fn token(&self) -> Option<&str> {
        self.token.as_ref().map(Token::expose)
    }

    /// The same daemon with another token, or with none.
    #[must_use]
    pub fn with_token(mut self, token: Option<&str>) -> Self {
        self.token = token.map(Token::new).filter(|token| !token.expose().is_empty());
        self
    }

    /// Whether both name one daemon, whatever their tokens.
    pub fn is_same_daemon(&self, other: &Self) -> bool {
        (self.secure, &self.host, self.port, &self.path)
            == (other.secure, &other.host, other.port, &other.path)
    }

    /// The URL of a WebSocket upgrade. It holds the token: never log it.
    #[doc(hidden)]
    pub fn socket_url(&self) -> String {
        let scheme = if self.secure { "wss" } else { "ws" };
        let path = if self.path.is_empty() { "/" } else { &self.path };
        let query =
            self.token().map(|token| format!("?token={}", utf8_percent_encode(token, RESERVED)));
        format!("{scheme}://{}{path}{}", self.authority(), query.unwrap_or_default())
    }

    /// The URL of an HTTP route such as `/feed`, without the token.
    #[doc(hidden)]
    pub fn http_url(&self, route: &str) -> String {
        let scheme = if self.secure { "https" } else { "http" };
        format!("{scheme}://{}{}{route}", self.authority(), self.path)
    }

    /// Host and port as a `Host` header has them. A zone means nothing to the peer.
    fn authority(&self) -> String {
        let host = self.host.split('%').next().unwrap_or_default();
        format!("{}:{}", bracketed(host), self.port)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scheme = if self.secure { "wss" } else { "ws" };
        let host = bracketed(&self.host).replace('%', "%25");
        write!(f, "{scheme}://{host}:{}{}", self.port, self.path)
    }
}

impl FromStr for Address {
    type Err = Error;

    // No error quotes the input: a mistyped pairing URL still holds its token.
    fn from_str(typed: &str) -> Result<Self, Error> {
        check_length(typed)?;
        let typed = typed.trim_matches(|c: char| c.is_whitespace() || "\u{feff}\"'<>".contains(c));
        let typed = typed.split('#').next().unwrap_or_default();
        let (location, query) = typed.split_once('?').unwrap_or((typed, ""));
        let (scheme, rest) = location.split_once("://").unwrap_or(("ws", location));
        let secure = match scheme.to_ascii_lowercase().as_str() {
            "ws" | "http" => false,
            "wss" | "https" => true,
            _ => return Err(invalid("its scheme is not ws, wss, http or https")),
        };
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        if !path.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-._~%:@+,".contains(&byte)) {
            return Err(invalid("its path has a character that needs percent-encoding"));
        }
        let (host, port) = split_authority(authority)?;
        let port = match port {
            None if secure => TLS_PORT,
            None => DEFAULT_PORT,
            Some(digits) => (digits.parse().ok().filter(|port| *port != 0))
                .ok_or_else(|| invalid("its port is not a number from 1 to 65535"))?,
        };
        // Other parameters are dropped: some make real daemons shrink the stream for firmware.
        let token = (query.split('&').find_map(|pair| pair.strip_prefix("token=")))
            .map(|token| percent_decode_str(token).decode_utf8_lossy());
        let path = path.trim_end_matches('/').to_owned();
        let address = Self { secure, host, port, path, token: None };
        // Apps store this form, which has gained a scheme and a port, and must read it back.
        check_length(&address.to_string())?;
        Ok(address.with_token(token.as_deref()))
    }
}

fn check_length(address: &str) -> Result<(), Error> {
    if address.len() > MAX_ADDRESS_BYTES {
        return Err(invalid("it is longer than 2,048 bytes"));
    }
    Ok(())
}

fn split_authority(authority: &str) -> Result<(String, Option<&str>), Error> {
    if authority.contains('@') {
        return Err(invalid("it has a user name, but a token goes in ?token="));
    }
    if let Some(rest) = authority.strip_prefix('[') {
        let (host, after) = rest.split_once(']').ok_or_else(|| invalid("its [ has no ]"))?;
        let port = match after.strip_prefix(':') {
            None if !after.is_empty() => return Err(invalid("only :port may follow its ]")),
            port => port,
        };
        // A URL spells the zone's % as %25, but people often leave it bare.
        let host = if host.ends_with("%25") { host.into() } else { host.replacen("%25", "%", 1) };
        return Ok((ipv6_host(&host)?, port));
    }
    if authority.matches(':').count() > 1 {
        return Ok((ipv6_host(authority)?, None));
    }
    let (host, port) = authority.split_once(':').map_or((authority, None), |(h, p)| (h, Some(p)));
    if !is_name(host) {
        return Err(invalid(
            "its host is empty, or has more than letters, digits, dots and dashes",
        ));
    }
    Ok((host.to_ascii_lowercase(), port))
}

fn ipv6_host(host: &str) -> Result<String, Error> {
    let (ip, zone) = host.split_once('%').map_or((host, None), |(ip, zone)| (ip, Some(zone)));
    let ip: Ipv6Addr =
        ip.parse().map_err(|_| invalid("its host is no IPv6 address; write one as [::1]:9120"))?;
    match zone {
        None => Ok(ip.to_string()),
        Some(zone) if is_name(zone) => Ok(format!("{ip}%{zone}")),
        Some(_) => Err(invalid("its zone is no interface name; write one as [fe80::1%en0]:9120")),
    }
}

fn is_name(text: &str) -> bool {
    !text.is_empty()
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
}

fn bracketed(host: &str) -> String {
    if host.contains(':') { format!("[{host}]") } else { host.to_owned() }
}

fn invalid(cause: &str) -> Error {
    Error::new(
        ErrorCode::InvalidAddress,
        format!("The address cannot be used: {cause}. Give a pairing URL, a host or host:port."),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(typed: &str) -> Address {
        typed.parse().unwrap()
    }

    #[test]
    fn addresses_parse_as_people_type_them() {
        for (typed, meant) in [
            ("studio.local", "ws://studio.local:9120"),
            (" \u{feff}\"Studio.LOCAL:9121\"\r\n", "ws://studio.local:9121"),
            ("HTTP://192.0.2.7:9120/", "ws://192.0.2.7:9120"),
            ("ws://192.0.2.7:9120?token=abc", "ws://192.0.2.7:9120"),
            ("https://deck.example.org/tunnel/#top", "wss://deck.example.org:443/tunnel"),
            ("::1", "ws://[::1]:9120"),
            ("[::1]", "ws://[::1]:9120"),
            ("[0:0:0:0:0:0:0:1]:80", "ws://[::1]:80"),
            ("fe80::1", "ws://[fe80::1]:9120"),
            ("fe80::1%en0", "ws://[fe80::1%25en0]:9120"),
            ("ws://[fe80::1%en0]:1", "ws://[fe80::1%25en0]:1"),
            ("fe80::1%25", "ws://[fe80::1%2525]:9120"),
        ] {
            let address = parse(typed);
            assert_eq!(address.to_string(), meant);
            assert!(parse(meant).is_same_daemon(&address), "{meant}");
        }
        assert_eq!(parse("fe80::1%en0").host(), "fe80::1%en0");
        assert_eq!(parse("fe80::1%en0").socket_url(), "ws://[fe80::1]:9120/");
    }

    #[test]
    fn the_longest_address_reads_back() {
        let typed =
            |shown_bytes: usize| format!("h/{}", "a".repeat(shown_bytes - "ws://h:9120/".len()));
        let longest = parse(&typed(MAX_ADDRESS_BYTES));
        assert_eq!(parse(&longest.to_string()), longest);
        assert!(typed(MAX_ADDRESS_BYTES + 1).parse::<Address>().is_err());
    }

    #[test]
    fn only_the_token_is_kept_from_the_query() {
        let address = parse("ws://h:1?clientType=esp32&token=a%26b&esp32=1");
        assert_eq!(address.token(), Some("a&b"));
        assert_eq!(address.socket_url(), "ws://h:1/?token=a%26b");
        assert_eq!(parse("h?token=").token(), None);
    }

    #[test]
    fn no_rendering_or_error_holds_the_token() {
        let address = parse("h?token=s3cret");
        assert!(!format!("{address} {address:?} {}", address.http_url("/feed")).contains("s3cret"));
        for bad in [
            "",
            "ftp://h?token=s3cret",
            "h:9120&token=s3cret",
            "h:0",
            "h:70000",
            "h/token=s3cret",
            "me:s3cret@h",
            "[::1",
            "[::1]x",
            "1:2:s3cret",
            "fe80::1%",
            "a b",
            "h/a\r\nb",
        ] {
            let error = bad.parse::<Address>().unwrap_err();
            assert_eq!(error.code(), &ErrorCode::InvalidAddress, "{bad}");
            assert!(!error.message().contains("s3cret"));
        }
    }
}
