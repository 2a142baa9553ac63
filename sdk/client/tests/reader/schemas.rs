//! What the reader sends and reads, against schemas and upstream's fixtures.

use std::path::{Path, PathBuf};

use deckwire::reader::{FeedChange, ReaderIdentity, ReaderOptions};
use serde_json::{Value, json};

use super::rig::{Rig, ok, pocket, statuses, ticket};

const OURS: &str = "../../schemas/surface-protocol/v1";
const UPSTREAM: &str = "../../../shared/upstream/schemas/surface-protocol/v1";

fn file(folder: &str, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join(name)
}

fn read(folder: &str, name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(file(folder, name)).unwrap()).unwrap()
}

async fn assert_all_six_actions_fit(schemas: &str) {
    let schema = read(schemas, "portable-reader-outbox-request.schema.json");
    let schema = jsonschema::validator_for(&schema).unwrap();
    for options in [ReaderOptions::new(), ReaderOptions::new().identity(pocket())] {
        let Rig { reader, fake, .. } = &Rig::unsynced(options).await;
        reader.sync().await.unwrap();
        reader.choose(&ticket(reader, "nudge").await, "useful").await.unwrap();
        reader.allow(&ticket(reader, "session:gate").await).await.unwrap();
        reader.select(&ticket(reader, "session:ask").await, 5).await.unwrap();
        reader.prompt("session:idle", &"😀".repeat(4096)).await.unwrap();
        reader.dismiss("session:idle").await.unwrap();
        reader.sync().await.unwrap();
        fake.edit_feed(|feed| feed["cards"][3]["session"]["question"] = "가".repeat(4096).into());
        reader.sync().await.unwrap();
        reader.respond(&ticket(reader, "session:ask").await, &"가".repeat(512)).await.unwrap();
        reader.sync().await.unwrap();

        let mut decisions = 0;
        for body in fake.take().iter().filter_map(|request| request.body_json::<Value>().ok()) {
            schema.validate(&body).unwrap();
            decisions += body["decisions"].as_array().unwrap().len();
        }
        assert_eq!(decisions, 6);
    }
}

#[tokio::test]
async fn what_is_pushed_fits_our_schema() {
    assert_all_six_actions_fit(OURS).await;
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn shared_what_is_pushed_fits_upstreams_schema() {
    assert_all_six_actions_fit(UPSTREAM).await;
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn shared_upstreams_manifests_and_feeds_are_understood() {
    let manifests = [
        "../../../pocket-daily-firmware/agentdeck-surface.json",
        "fixtures/pocket-daily-reader.json",
    ];
    for manifest in manifests {
        let json = std::fs::read_to_string(file(UPSTREAM, manifest)).unwrap();
        let identity =
            ReaderIdentity::from_manifest(&json, None, Some("xteink_x3"), Some("stable"));
        assert_eq!(identity.unwrap().product_id, "io.pocketdaily.reader");
    }
    let mut identity = pocket();
    identity.board = "xteink_x3".into();
    let rig = Rig::unsynced(ReaderOptions::new().identity(identity)).await;
    let sync = async |name: &str| {
        let fixture = read(UPSTREAM, &format!("fixtures/portable-reader/{name}.json"));
        rig.fake.next("/feed", ok(&fixture));
        (rig.reader.sync().await.unwrap(), fixture)
    };
    let (report, _) = sync("weather-seven-day").await;
    assert_eq!(report.offers.firmware.unwrap().size, 5_458_176);
    let (report, _) = sync("unchanged").await;
    assert_eq!((report.feed, report.next_sync_sec), (FeedChange::Unchanged, 1800));
    let (report, fixture) = sync("unchanged-learning-pack").await;
    assert_eq!(json!(report.offers.learning_pack), fixture["learningPack"]);

    let state = rig.reader.state().await.unwrap();
    assert_eq!((state.cues.len(), state.weather_stale), (1, false));
    assert_eq!(state.attribution.unwrap().id, "met-no");
    let weather = state.glance.unwrap().weather.unwrap();
    assert_eq!((weather.days.unwrap().len(), weather.cues.unwrap().len()), (7, 2));
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn shared_upstreams_outbox_reply_is_understood() {
    let reply = read(UPSTREAM, "fixtures/portable-reader/outbox-response.json");
    let ids: Vec<_> = reply["results"].as_array().unwrap().iter().map(|it| &it["cardId"]).collect();
    let rig = Rig::unsynced(ReaderOptions::new()).await;
    rig.fake
        .edit_feed(|feed| feed["cards"] = ids.iter().map(|id| json!({ "cardId": id })).collect());
    rig.reader.sync().await.unwrap();
    for id in ids {
        rig.reader.dismiss(id.as_str().unwrap()).await.unwrap();
    }
    rig.fake.next("/outbox", ok(&reply));
    assert_eq!(
        statuses(&rig.reader.sync().await.unwrap().results),
        ["applied", "expired", "applied"]
    );
}
