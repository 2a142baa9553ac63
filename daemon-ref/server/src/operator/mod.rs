//! The operator's routes, by which a person or a test in any language drives the daemon.

mod edits;
mod prompts;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::{delete, get, post, put};
use deckwire_world::endpoint::{Failure, Params, Reply, done, ok};
use deckwire_world::tasks::Tasks;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::watch;

use super::Backend;

pub struct Operator {
    pub backend: Backend,
    pub tasks: Tasks,
    /// Becomes true when the operator asks the daemon to stop.
    pub stop_requested: watch::Sender<bool>,
}

type Shared = State<Arc<Operator>>;

impl Operator {
    pub fn routes(self) -> Router {
        let (world, tasks) = (self.backend.world.clone(), self.tasks.clone());
        Router::new()
            .route("/operator/faults", get(faults))
            .route("/operator/faults/{name}", put(switch::<true>).delete(switch::<false>))
            .route("/operator/drop-sockets", post(drop_sockets))
            .route("/operator/surfaces", get(surfaces))
            .route("/operator/commands", get(commands))
            .route("/operator/devices", get(devices))
            .route("/operator/devices/{name}", delete(revoke))
            .route("/operator/token/rotate", post(rotate_token))
            .route("/operator/shutdown", post(shutdown))
            .with_state(Arc::new(self))
            .merge(edits::routes(world.clone()))
            .merge(prompts::routes(world, tasks))
    }
}

async fn faults(State(operator): Shared) -> Reply {
    ok(json!({ "faults": operator.backend.world.faults().listed() }))
}

async fn switch<const ON: bool>(State(operator): Shared, Path(name): Path<String>) -> Reply {
    operator.backend.world.set_fault(name.parse()?, ON);
    done()
}

async fn drop_sockets(State(operator): Shared) -> Reply {
    operator.backend.world.drop_sockets();
    done()
}

async fn surfaces(State(operator): Shared) -> Reply {
    ok(
        json!({ "surfaces": operator.backend.journal.borrow().surfaces.values().collect::<Vec<_>>() }),
    )
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CommandsQuery {
    #[serde(default)]
    after: u64,
    #[serde(default)]
    wait_sec: f64,
}

async fn commands(State(operator): Shared, Params(query): Params<CommandsQuery>) -> Reply {
    let mut journal = operator.backend.journal.subscribe();
    let fresh =
        async { journal.wait_for(|journal| journal.last_seq() > query.after).await.map(drop) };
    let _ = tokio::time::timeout(seconds("waitSec", query.wait_sec)?, fresh).await;
    ok(json!({ "commands": operator.backend.journal.borrow().commands_after(query.after) }))
}

async fn devices(State(operator): Shared) -> Reply {
    ok(json!({ "devices": operator.backend.keys.devices(|devices| devices.listed()) }))
}

async fn revoke(State(operator): Shared, Path(name): Path<String>) -> Reply {
    if !operator.backend.revoke(&name)? {
        let mend = "no device has that name; `deckwire devices list` shows the names";
        return Err(Failure(StatusCode::NOT_FOUND, mend.to_owned()));
    }
    done()
}

async fn rotate_token(State(operator): Shared) -> Reply {
    operator.backend.rotate_token()?;
    done()
}

async fn shutdown(State(operator): Shared) -> Reply {
    // Gives this reply time to leave.
    operator.tasks.clone().spawn(async move {
        tokio::time::sleep(Duration::from_millis(50)).await;
        operator.stop_requested.send_replace(true);
    });
    done()
}

fn seconds(name: &str, seconds: f64) -> Result<Duration, deckwire_world::Error> {
    let time = Duration::try_from_secs_f64(seconds).ok().filter(|time| time.as_secs() <= 86_400);
    time.ok_or_else(|| {
        deckwire_world::Error::Invalid(format!("`{name}` must be a number from 0 to 86400"))
    })
}
