//! Daemon cases: refusing strangers, and keeping the token out of what is public (spec §3, §10).

use serde_json::json;

use super::http::Request;
use super::stage::{Stage, registration};
use crate::case::{Check, Script, ensure, scripts, skip};
use crate::json::Loose;
use crate::profile::{CONTROL, LIVE, READER};
use crate::socket::PATIENCE;

pub(super) const SCRIPTS: &[Script<Stage>] = scripts! {
    "auth.stranger-socket", 3, LIVE, [], stranger_socket, "A stranger's WebSocket is refused, and is sent nothing";
    "auth.stranger-routes", 3, READER, [], stranger_routes, "A stranger is refused on every HTTP route";
    "auth.wrong-token", 3, CONTROL, [], wrong_token, "Where a token is needed, a wrong one is refused";
    "auth.discovery", 3, CONTROL, [], discovery, "/health gives a stranger no credential";
    "auth.redaction", 10, LIVE, [], redaction, "No public event holds the token";
};

/// Some daemons trust their own machine, unless the request comes from a web page. These headers make
/// the runner a stranger wherever it runs. The name is only text, and is never looked up.
const STRANGER: [(&str, &str); 2] =
    [("host", "conform.invalid"), ("origin", "http://conform.invalid")];

const PUBLIC_EVENTS: &[&str] = &[
    "surface_welcome",
    "connection",
    "sessions_list",
    "usage_update",
    "timeline_event",
    "timeline_history",
    "display_state",
    "review_status",
    "review_result",
];

fn as_stranger(request: Request, token: Option<&str>) -> Request {
    STRANGER.iter().fold(request.token(token), |request, (name, value)| request.header(name, value))
}

/// One daemon refuses the upgrade. The other completes it, and then closes with 4001.
async fn is_refused(
    stage: &mut Stage,
    token: Option<&str>,
    headers: &[(&'static str, &'static str)],
) -> Check<bool> {
    let mut socket = match stage.dial(token, headers).await? {
        Ok(socket) => socket,
        Err(status) => return Ok((400..500).contains(&status)),
    };
    socket.send(registration(stage.profile, &["sessions.read"], None)).await;
    socket.read_until(PATIENCE, |socket| !socket.received.is_empty()).await;
    Ok(socket.is_closed && socket.received.is_empty())
}

async fn stranger_socket(stage: &mut Stage) -> Check {
    for token in [None, Some(stage.target.secrets.invent())] {
        let is_refused = is_refused(stage, token.as_deref(), &STRANGER).await?;
        ensure!(
            is_refused,
            "the daemon served a socket from a foreign origin that lacked its token"
        );
    }
    Ok(())
}

async fn stranger_routes(stage: &mut Stage) -> Check {
    let wrong = stage.target.secrets.invent();
    let pulls =
        ["/feed", "/glance-frame", "/esp32/fw", "/learning/pack", "/fonts/pack"].map(Request::get);
    for request in pulls.into_iter().chain([Request::post("/outbox", json!({"decisions": []}))]) {
        for token in [None, Some(&*wrong)] {
            let reply = stage.http(as_stranger(request.clone(), token)).await?;
            let (path, status) = (request.path(), reply.status);
            // The other routes are optional, so a daemon may not have them to guard.
            let is_absent = status == 404 && !["/feed", "/outbox"].contains(&path);
            ensure!(
                // A daemon may limit a peer's wrong tokens, and each run sends some.
                [401, 403, 429].contains(&status) || is_absent,
                "{path} answered a stranger with HTTP {status}"
            );
            ensure!(
                !String::from_utf8_lossy(&reply.bytes).contains(&wrong),
                "{path} quotes the token that it refused"
            );
        }
    }
    Ok(())
}

async fn wrong_token(stage: &mut Stage) -> Check {
    if !is_refused(stage, None, &[]).await? {
        skip!("the daemon trusts this machine without a token");
    }
    let mut guesses = vec![stage.target.secrets.invent(), String::new()];
    guesses.extend(
        stage
            .target
            .token
            .as_ref()
            .and_then(|token| token.get(..token.len() / 2))
            .map(String::from),
    );
    for guess in guesses {
        ensure!(
            is_refused(stage, Some(&guess), &[]).await?,
            "the daemon served a socket with a wrong token"
        );
        let reply = stage.http(Request::get("/feed").token(Some(&guess))).await?;
        ensure!(reply.is_refusal(), "/feed answered a wrong token with HTTP {}", reply.status);
    }
    Ok(())
}

fn known_token(stage: &Stage) -> Option<String> {
    stage
        .target
        .token
        .clone()
        .or(stage.target.known().health["pairingToken"].as_str().map(String::from))
}

async fn discovery(stage: &mut Stage) -> Check {
    let reply = stage.http(as_stranger(Request::get("/health"), None)).await?;
    let has_token = known_token(stage)
        .is_some_and(|token| String::from_utf8_lossy(&reply.bytes).contains(&token));
    ensure!(
        !has_token && reply.json["pairingToken"].is_null(),
        "/health gives the pairing token to a stranger"
    );
    Ok(())
}

async fn redaction(stage: &mut Stage) -> Check {
    let Some(token) = known_token(stage) else {
        skip!("the runner was given no token to look for");
    };
    let mut socket = stage.connect().await?;
    socket.send(registration(stage.profile, stage.profile.capabilities(), None)).await;
    ensure!(socket.wait_for("sessions_list").await.is_some(), "the daemon sent no sessions_list");
    socket.catch_up().await;
    for frame in
        socket.received.iter().filter(|frame| PUBLIC_EVENTS.contains(&frame["type"].text()))
    {
        ensure!(
            !frame.to_string().contains(&token),
            "the token is in a {} event",
            frame["type"].text()
        );
    }
    Ok(())
}
