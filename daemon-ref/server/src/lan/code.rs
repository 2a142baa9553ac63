//! Trading a pairing code for a token: in the protocol's own form, or without sending the code.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{FromRequest, Request};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use deckwire_core::trust::sealed::{Agreement, Side};
use deckwire_protocol::Token;
use deckwire_protocol::json::{self, FromWire};
use deckwire_protocol::text::decode;
use deckwire_world::endpoint::{Access, Failure, Within, refusal};
use deckwire_world::tasks::lock;
use serde_json::{Value, json};

use super::Pairing;
use super::window::Window;
use crate::http::{self, Failures, Peer};
use crate::keys::is_same;
use crate::visitor::Visitor;

/// These need no token.
pub(super) fn routes(pairing: Arc<Pairing>) -> Router {
    let routes = Router::new()
        .route("/pair", post(async |it: Try| it.on_window(redeem)))
        .route("/pair/start", post(async |it: Try| it.on_window(start)))
        .route("/pair/finish", post(async |it: Try| it.on_window(finish)));
    http::for_any_page(routes.with_state(pairing))
}

/// One request of a device that wants to pair.
struct Try {
    pairing: Arc<Pairing>,
    access: Access,
    peer: Peer,
    body: String,
}

type Reply = Result<Value, Box<Response>>;

impl FromRequest<Arc<Pairing>> for Try {
    type Rejection = Response;

    async fn from_request(request: Request, pairing: &Arc<Pairing>) -> Result<Self, Response> {
        let (access, peer, visitor) = {
            let given = request.extensions();
            let all = || Some((*given.get()?, *given.get()?, given.get::<Visitor>()?.clone()));
            all().expect("the door adds them")
        };
        let Within(body) = Within::<4096>::from_request(request, &()).await?;
        let is_open = lock(&pairing.window).is_some();
        if is_open && !visitor.agents_above(&pairing.door.backend.world).await.is_empty() {
            return Err(http::inside_agent());
        }
        Ok(Self { pairing: pairing.clone(), access, peer, body: decode(&body).text.into_owned() })
    }
}

impl Try {
    fn on_window(&self, act: fn(&Self, &mut Window) -> Reply) -> Response {
        let mut open = lock(&self.pairing.window);
        let Some(window) = open.as_mut() else { return http::unauthorized() };
        window.closed_to(self.sender(), &self.pairing.door.backend.keys).unwrap_or_else(|| {
            act(self, window).map_or_else(|refusal| *refusal, |it| Json(it).into_response())
        })
    }

    fn sender(&self) -> IpAddr {
        Failures::peer(self.peer.remote.ip())
    }

    fn text(&self, name: &str) -> String {
        json::field(&self.body, name).and_then(String::from_wire).unwrap_or_default()
    }

    fn malformed(&self, window: &Window) -> Box<Response> {
        window.refusal(self.sender(), StatusCode::BAD_REQUEST, "malformed").into()
    }

    /// A token that cannot be stored is not given out, and the code stays open.
    fn grant(&self, window: &mut Window, name: &str) -> Result<Token, Box<Response>> {
        let keys = &self.pairing.door.backend.keys;
        let token = keys.devices(|devices| devices.welcome(&window.token, &window.terms, name));
        let token = token.map_err(|error| {
            tracing::warn!("cannot pair a device: {error}");
            let mend = "the daemon cannot store this device; see its log".to_owned();
            Failure(StatusCode::INTERNAL_SERVER_ERROR, mend).into_response()
        })?;
        window.redemptions -= 1;
        Ok(token)
    }
}

fn redeem(it: &Try, window: &mut Window) -> Reply {
    let sent: String = it.text("code").chars().filter(char::is_ascii_digit).collect();
    if it.access.is_exposed {
        Err(http::clear_text().into())
    } else if sent.len() != window.code.len() {
        Err(it.malformed(window))
    } else if is_same(&sent, &window.code) {
        let token = it.grant(window, &it.text("name"))?;
        Ok(json!({ "token": token.expose(), "port": it.pairing.door.port }))
    } else {
        Err(window.mismatch(it.sender()).into())
    }
}

/// The reply tells nothing of the code, so this costs no try.
fn start(it: &Try, window: &mut Window) -> Reply {
    if it.access.is_exposed && json::field(&it.body, "tls") != Some("true") {
        return Err(refusal(StatusCode::FORBIDDEN, "needs_tls", Access::CLEAR_TEXT_MEND).into());
    }
    let mut random = [0; 64];
    getrandom::fill(&mut random).expect("the operating system has a random source");
    let (agreement, share) = Agreement::start(Side::Daemon, &window.code, random);
    let key = agreement.finish(&it.text("share")).ok_or_else(|| it.malformed(window))?;
    window.keep_agreement(it.sender(), share.clone(), key);
    Ok(json!({ "share": share }))
}

fn finish(it: &Try, window: &mut Window) -> Reply {
    let key = window.take_agreement(&it.text("share")).ok_or_else(http::unauthorized)?;
    let name = key.open(Side::Device, &it.text("sealed"));
    let name = name.ok_or_else(|| window.mismatch(it.sender()))?;
    let (token, facts) = (it.grant(window, &name)?, it.pairing.door.facts(it.peer.local));
    let grant = json!({ "token": token.expose(), "proof": facts });
    Ok(json!({ "sealed": key.seal(Side::Daemon, &grant.to_string()) }))
}
