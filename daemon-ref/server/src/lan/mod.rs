//! How other machines find the daemon and get a token.

mod advertise;
mod code;
mod window;

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::State;
use axum::routing::{get, post};
use deckwire_protocol::Token;
use deckwire_protocol::typed::{PLAIN_CODE_DIGITS, SEALED_CODE_DIGITS};
use deckwire_world::endpoint::{Body, Reply, ok};
use deckwire_world::tasks::lock;
use qrcode::{Color, QrCode};
use serde::Deserialize;
use serde_json::{Value, json};

pub use advertise::Advertisement;

use super::http::Door;
use super::keys::{Role, Terms};
use window::{Strength, Window};

struct Pairing {
    door: Door,
    bind: IpAddr,
    window: Mutex<Option<Window>>,
}

pub fn routes(door: &Door, bind: IpAddr) -> Router {
    let pairing = Arc::new(Pairing { door: door.clone(), bind, window: Mutex::default() });
    let for_operator = Router::new()
        .route("/pair/open", post(open))
        .route("/operator/pairing", get(latest))
        .with_state(pairing.clone());
    code::routes(pairing).merge(door.for_operator(for_operator))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Offer {
    ttl_ms: Option<u32>,
    redemptions: Option<u32>,
    name: Option<String>,
    role: Option<Role>,
}

/// Gives out a pairing URL, and a new code, which ends the one before.
async fn open(State(pairing): State<Arc<Pairing>>, Body(offer): Body<Offer>) -> Reply {
    let (ttl_ms, redemptions) = (offer.ttl_ms.unwrap_or(120_000), offer.redemptions.unwrap_or(1));
    if !(1..=600_000).contains(&ttl_ms) || !(1..=16).contains(&redemptions) {
        let mend = "a code lasts for up to 600 seconds, and pairs 1 to 16 devices";
        return Err(mend.to_owned().into());
    }
    let terms = Terms { name: offer.name, role: offer.role.unwrap_or_default() };
    let token = pairing.door.backend.keys.devices(|devices| devices.invite(&terms))?;
    let mut reply = pairing.links(Some(&token));
    let window = Window::new(pairing.strength(), (terms, token), ttl_ms, redemptions);
    reply["code"] = json!(window.code);
    (reply["expiresAt"], reply["redemptions"]) = (window.expires_at.into(), redemptions.into());
    *lock(&pairing.window) = Some(window);
    ok(reply)
}

/// The URLs have the latest token until a device has used it.
async fn latest(State(pairing): State<Arc<Pairing>>) -> Reply {
    let (window, keys) = (lock(&pairing.window), &pairing.door.backend.keys);
    let is_unused = |token: &&Token| keys.devices(|it| it.is_used(token)) == Some(false);
    let mut reply = pairing.links(window.as_ref().map(|it| &it.token).filter(is_unused));
    reply["code"] = json!(window.as_ref().map(|window| window.describe(keys)));
    ok(reply)
}

impl Pairing {
    /// Whether other machines are served, and only by TLS.
    fn is_sealed(&self) -> bool {
        !self.bind.is_loopback() && !self.door.takes_clear_text
    }

    /// Eight digits allow a hundred times the guesses for the same risk.
    fn strength(&self) -> Strength {
        match (self.is_sealed(), self.bind.is_loopback()) {
            (true, _) => Strength { digits: SEALED_CODE_DIGITS, guessers: 100 },
            (_, true) => Strength { digits: PLAIN_CODE_DIGITS, guessers: 1 },
            _ => Strength { digits: PLAIN_CODE_DIGITS, guessers: 4 },
        }
    }

    /// The pairing URLs, best first, and the first as a QR code: a string of 0 and 1 for each row.
    fn links(&self, token: Option<&Token>) -> Value {
        let (bind, mut addresses) = (self.bind, lan_addresses(self.bind));
        let on_lan = !addresses.is_empty();
        if !on_lan {
            addresses.push(if bind.is_loopback() { bind } else { Ipv4Addr::LOCALHOST.into() });
        }
        let pin = self.door.pin.as_ref().filter(|_| self.is_sealed());
        let scheme = if pin.is_some() { "wss" } else { "ws" };
        let query =
            [pin.map(|it| format!("pin={it}")), token.map(|it| format!("token={}", it.expose()))];
        let query = query.into_iter().flatten().collect::<Vec<_>>().join("&");
        let url = |&ip| {
            let url = format!("{scheme}://{}?{query}", SocketAddr::new(ip, self.door.port));
            url.trim_end_matches('?').to_owned()
        };
        let urls: Vec<_> = addresses.iter().map(url).collect();
        let code = QrCode::new(&urls[0]).expect("a pairing URL fits in a QR code");
        let digits =
            |row: &[Color]| row.iter().map(|module| module.select('1', '0')).collect::<String>();
        let rows: Vec<_> = code.to_colors().chunks(code.width()).map(digits).collect();
        json!({ "lan": on_lan, "urls": urls, "qr": rows })
    }
}

/// The addresses at which other machines can reach a daemon that listens on `bind`.
fn lan_addresses(bind: IpAddr) -> Vec<IpAddr> {
    if !bind.is_unspecified() {
        return Vec::from_iter(Some(bind).filter(|bind| !bind.is_loopback()));
    }
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default();
    let usable = interfaces
        .iter()
        .filter(|interface| !interface.is_loopback() && !interface.is_link_local());
    let mut addresses: Vec<_> =
        usable.map(if_addrs::Interface::ip).filter(|ip| ip.is_ipv4() || bind.is_ipv6()).collect();
    addresses.sort_by_key(IpAddr::is_ipv6);
    addresses
}
