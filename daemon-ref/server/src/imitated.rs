//! The routes of the real daemons that a sign polls, and their port for device tokens.

use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, CONNECTION, ORIGIN};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use deckwire_world::endpoint::{Body, Reply, done, ok};
use deckwire_world::tasks::{Tasks, lock};
use deckwire_world::{Error, Snapshot, World, text};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::http::{self, Certificate, Door, Peer};
use crate::keys::is_same;

pub(crate) const DEVICE_TOKEN: &str = "addev1.";
const SCOPES: [&str; 3] = ["sessions.read", "usage.read", "display-state.read"];
const MAX_TOKENS: usize = 64;
const MAX_ROWS: usize = 64;
const MAX_STRING_BYTES: usize = 256;
const MAX_SNAPSHOT_BYTES: usize = 32 * 1024;

fn event(world: &World, which: Snapshot) -> Value {
    let frame = world.snapshot(which, &mut world.cursor(), &|_| true);
    frame.and_then(|frame| serde_json::from_str(&frame).ok()).unwrap_or_default()
}

impl Door {
    /// What an imitation serves to surfaces, beside the specification's routes.
    pub fn polled_routes(&self) -> Router {
        let reply = |build: fn(&World) -> Value| {
            get(move |State(world): State<World>| async move { Json(build(&world)) })
        };
        let routes = if self.imitation.is_strict {
            Router::new()
        } else if self.imitation.says_it_is_swift {
            let status = |world: &World| json!({ "status": "ok", "sessions": world.sessions() });
            let usage = |world: &World| {
                let mut usage = event(world, Snapshot::Usage);
                usage.as_object_mut().map(|fields| fields.remove("type"));
                json!({ "status": "ok", "usage": usage, "fetchedAt": 0 })
            };
            Router::new().route("/status", reply(status)).route("/usage", reply(usage))
        } else {
            Router::new()
                .route("/status", reply(|_| json!({ "status": "ok", "state": "idle" })))
                .route("/display-state", reply(|world| event(world, Snapshot::Display)))
        };
        routes.with_state(self.backend.world.clone())
    }
}

/// A second port, with TLS only, which opens when the first token is made. Clones share it.
#[derive(Clone)]
pub struct DevicePort {
    world: World,
    tasks: Tasks,
    bind: IpAddr,
    certificate: Option<Certificate>,
    issued: Arc<Mutex<Issued>>,
}

#[derive(Default)]
struct Issued {
    port: Option<u16>,
    /// Each token, and its scopes.
    tokens: Vec<(String, Vec<String>)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wanted {
    scopes: Option<Vec<String>>,
}

impl DevicePort {
    pub fn new(world: World, tasks: Tasks, bind: IpAddr, certificate: Option<Certificate>) -> Self {
        Self { world, tasks, bind, certificate, issued: Arc::default() }
    }

    pub fn operator_routes(&self) -> Router {
        async fn issue(State(port): State<DevicePort>, Body(wanted): Body<Wanted>) -> Reply {
            ok(port.issue(wanted.scopes)?)
        }
        async fn revoke(State(port): State<DevicePort>) -> Reply {
            port.revoke_all();
            done()
        }
        Router::new()
            .route("/operator/device-tokens", post(issue).delete(revoke))
            .with_state(self.clone())
    }

    /// Makes a token, and gives the file that AgentDeck would write for its device.
    pub fn issue(&self, scopes: Option<Vec<String>>) -> Result<Value, Error> {
        let invalid = |mend: &str| Err(Error::Invalid(mend.to_owned()));
        if !self.world.agents().is_current {
            return invalid("device tokens need --like node or --like swift");
        }
        let Some(certificate) = &self.certificate else {
            return invalid("device tokens need a build with the feature `tls`");
        };
        let scopes = scopes.unwrap_or_else(|| SCOPES.map(String::from).into());
        if scopes.len() > SCOPES.len() || scopes.iter().any(|it| !SCOPES.contains(&it.as_str())) {
            return invalid(&format!("name each scope once, of {}", SCOPES.join(", ")));
        }
        let mut issued = lock(&self.issued);
        if issued.tokens.len() == MAX_TOKENS {
            return invalid(&format!("there are {MAX_TOKENS} device tokens; revoke them first"));
        }
        if issued.port.is_none() {
            let (listeners, port) = http::listen(self.bind, 0, &[])?;
            let routes = Router::new().fallback(serve).with_state(self.clone());
            let tls = (Some(certificate.clone()), Default::default());
            http::serve(&self.tasks, listeners, routes, tls);
            issued.port = Some(port);
        }
        let token = format!("{DEVICE_TOKEN}{}.{}", text::random_hex(16), text::random_hex(32));
        issued.tokens.push((token.clone(), scopes));
        let host = Some(self.bind).filter(|bind| !bind.is_unspecified());
        Ok(json!({
            "version": 1,
            "host": host.unwrap_or([127, 0, 0, 1].into()),
            "port": issued.port,
            "hostname": "deckwire",
            "token": token,
            "ca_der": BASE64_STANDARD.encode(&certificate.der),
            // The dates are those that every certificate of this daemon has.
            "trust": {
                "version": 1,
                "sha256": &*certificate.pin,
                "not_before": [1975, 1, 1, 0, 0, 0],
                "not_after": [4096, 1, 1, 0, 0, 0],
                "provisioned_at": [1975, 1, 1, 0, 0, 0],
            },
        }))
    }

    pub fn revoke_all(&self) {
        lock(&self.issued).tokens.clear();
    }

    fn answer(&self, request: &Request) -> Result<Json<Value>, StatusCode> {
        let header = |name: &str| request.headers().get(name).and_then(|it| it.to_str().ok());
        if request.method() != Method::GET
            || request.uri() != "/device/snapshot"
            || request.headers().contains_key(ORIGIN)
        {
            return Err(StatusCode::BAD_REQUEST);
        }
        let sent = header(AUTHORIZATION.as_str()).and_then(|it| it.strip_prefix("Bearer "));
        let is_sent = |token: &str| sent.is_some_and(|sent| is_same(sent, token));
        let known = lock(&self.issued).tokens.iter().find(|(token, _)| is_sent(token)).cloned();
        let (_, scopes) = known.ok_or(StatusCode::UNAUTHORIZED)?;
        let wants_display = header("x-agentdeck-display-state") == Some("1");
        let snapshot = snapshot(&self.world, &scopes, wants_display);
        if snapshot.to_string().len() > MAX_SNAPSHOT_BYTES {
            return Err(StatusCode::SERVICE_UNAVAILABLE);
        }
        Ok(Json(snapshot))
    }
}

async fn serve(
    State(port): State<DevicePort>,
    Extension(peer): Extension<Peer>,
    request: Request,
) -> Response {
    if !peer.is_tls || http::wants_upgrade(&request) {
        return http::hang_up();
    }
    ([(CONNECTION, "close")], port.answer(&request)).into_response()
}

fn snapshot(world: &World, scopes: &[String], wants_display: bool) -> Value {
    let [sessions, usage, display] = SCOPES.map(|scope| scopes.iter().any(|it| it == scope));
    let mut events = vec![json!({
        "type": "surface_welcome",
        "protocol": 1,
        "profile": "display-only/v1",
        "capabilities": scopes,
    })];
    if sessions {
        let rows = json!(world.sessions());
        let rows = pick_each(&rows, "id agentType projectName displayName state alive");
        events.push(json!({ "type": "sessions_list", "sessions": rows }));
    }
    if usage {
        let all = event(world, Snapshot::Usage);
        let mut usage = pick(&all, "type fiveHourPercent sevenDayPercent usageStale");
        usage["claudeUsageSnapshot"] = true.into();
        usage["scopedLimits"] = pick_each(&all["scopedLimits"], "label percent");
        let mut codex = pick(&all["codexRateLimits"], "capturedAt");
        for part in ["primary", "secondary", "lunaReserve", "credits"] {
            let names = "usedPercent windowMinutes resetsAt stale regularResetsAt available \
                         hasCredits unlimited balance";
            if let Some(fields) = all["codexRateLimits"].get(part) {
                codex[part] = pick(fields, names);
            }
        }
        usage["codexRateLimits"] = codex;
        events.push(usage);
    }
    if display && wants_display {
        events.push(pick(&event(world, Snapshot::Display), "type displayOn dim"));
    }
    json!({ "version": 1, "events": events })
}

/// The named fields of an object, but for long texts. Anything else becomes null.
fn pick(from: &Value, names: &str) -> Value {
    let Some(from) = from.as_object() else { return Value::Null };
    let fields = names.split(' ').filter_map(|name| Some((name, from.get(name)?.clone())));
    fields.filter(|(_, it)| it.as_str().is_none_or(|text| text.len() <= MAX_STRING_BYTES)).collect()
}

fn pick_each(from: &Value, names: &str) -> Value {
    from.as_array().into_iter().flatten().take(MAX_ROWS).map(|it| pick(it, names)).collect()
}
