//! Routes that change sessions, the timeline, usage and the display.

use axum::Router;
use axum::extract::{Path, State};
use axum::routing::{get, patch, post};
use deckwire_protocol::{Risk, TimelineEntry, TimelineKind};
use deckwire_world::World;
use deckwire_world::endpoint::{Body, Reply, done, ok};
use deckwire_world::patch::Patch;
use serde::Deserialize;
use serde_json::{Map, Value, json};

type Shared = State<World>;
type Fields = Body<Map<String, Value>>;

pub(super) fn routes(world: World) -> Router {
    Router::new()
        .route("/operator/sessions/{id}", patch(update))
        .route("/operator/sessions/{id}/review", post(review))
        .route("/operator/timeline", get(timeline).post(add_row))
        .route("/operator/usage", patch(usage))
        .route("/operator/display", patch(display))
        .with_state(world)
}

async fn update(State(world): Shared, Path(id): Path<String>, Body(fields): Fields) -> Reply {
    let patch = Patch::from_fields(fields)?;
    world.update_session(&id, |row| patch.apply(row))?;
    ok(json!(world.session(&id)))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Review {
    risk: Option<Risk>,
    #[serde(default)]
    findings: u32,
    #[serde(default)]
    summary: String,
    error: Option<String>,
}

async fn review(State(world): Shared, Path(id): Path<String>, Body(review): Body<Review>) -> Reply {
    match (review.error, review.risk) {
        (Some(reason), _) => world.fail_review(&id, &reason),
        (None, Some(risk)) => world.finish_review(&id, risk, review.findings, &review.summary),
        (None, None) => world.start_review(&id),
    }?;
    done()
}

async fn timeline(State(world): Shared) -> Reply {
    ok(json!({ "entries": world.timeline() }))
}

async fn add_row(State(world): Shared, Body(mut fields): Fields) -> Reply {
    let upsert = fields.remove("upsert").is_some_and(|upsert| upsert == true);
    let row: TimelineEntry = Patch::from_fields(fields)?.to_record();
    if row.kind == TimelineKind::default() {
        return Err("a row needs a `type`, such as chat_response".to_owned().into());
    }
    if upsert {
        world.upsert_row(row)
    } else {
        world.add_row(row)
    }
    done()
}

async fn usage(State(world): Shared, Body(fields): Fields) -> Reply {
    let patch = Patch::from_fields(fields)?;
    world.try_update_usage(|usage| patch.apply(usage))?;
    ok(json!(world.usage()))
}

async fn display(State(world): Shared, Body(fields): Fields) -> Reply {
    let patch = Patch::from_fields(fields)?;
    world.try_update_display(|display| patch.apply(display))?;
    ok(json!(world.display()))
}
