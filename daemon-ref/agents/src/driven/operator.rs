//! The part of the operator's session routes that reaches an agent.

use std::path::PathBuf;

use axum::http::StatusCode;
use deckwire_protocol::Session;
use deckwire_world::endpoint::{Access, Failure};
use serde_json::{Map, Value};

use super::{Agent, Launch, prime};

/// Takes `command` and its options out of a new session's fields, if it is there.
pub fn take_launch(
    fields: &mut Map<String, Value>,
    row: &mut Session,
) -> Result<Option<Launch>, Failure> {
    let Some(command) = fields.remove("command") else { return Ok(None) };
    let command = serde_json::from_value::<Vec<_>>(command).ok().filter(|words| !words.is_empty());
    let command = command.ok_or_else(|| {
        "`command` must be a list of strings: the agent's program and its arguments".to_owned()
    })?;
    let protocol = serde_json::from_value(fields.remove("protocol").unwrap_or_default())
        .map_err(|_| "`protocol` must be acp, prime-rpc or prime-daemon".to_owned())?;
    let cwd = fields.get("cwd").and_then(Value::as_str);
    let cwd = cwd.ok_or_else(|| "an agent needs the folder to work in, in `cwd`".to_owned())?;
    row.agent_type = None;
    let mut launch = Launch::new(command, cwd.into(), protocol);
    if let Some(reads_files) = fields.remove("readFiles") {
        launch.reads_files =
            reads_files.as_bool().ok_or_else(|| "`readFiles` must be true or false".to_owned())?;
    }
    Ok(Some(launch))
}

/// Starts the agent for the row `id`, if it is to have one.
pub async fn start(
    launch: Option<Launch>,
    id: &str,
    access: Access,
) -> Result<Option<Agent>, Failure> {
    let Some(launch) = launch else { return Ok(None) };
    check(access)?;
    Ok(Some(Agent::start(launch, id).await?))
}

/// Which of Prime Agent's resident sessions to attach to: all, unless one is named.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    name: Option<String>,
    socket: Option<PathBuf>,
}

/// A first row for each wanted session, and its launch.
pub async fn residents(
    Wanted { name, socket }: Wanted,
    access: Access,
) -> Result<Vec<(Session, Launch)>, Failure> {
    check(access)?;
    Ok(prime::residents(socket, name.as_deref()).await?)
}

/// Other users of this machine can reach loopback too, so an agent always needs the token.
fn check(access: Access) -> Result<(), Failure> {
    if !access.starts_agents {
        let mend = "starting an agent needs the owner's token, which `deckwire session` sends; under \
                    --like the daemon also needs --require-token";
        return Err(Failure(StatusCode::UNAUTHORIZED, mend.to_owned()));
    }
    Ok(())
}
