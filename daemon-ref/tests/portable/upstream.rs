//! What the daemon serves, against upstream's schemas, manifests and real forecasts.

use std::path::{Path, PathBuf};

use deckwire_daemon::{Ask, WeatherLocation};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::pack_files::{PackFiles, learning_pack, with_packs};
use super::rig::{POCKET, Rig, Who, each, prompt, start_error, with_weather};

const SCHEMAS: &str = "schemas/surface-protocol/v1";

fn upstream(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/upstream").join(path)
}

fn read(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(upstream(path)).unwrap()).unwrap()
}

#[track_caller]
fn assert_valid(schema: &str, body: &Value) {
    let schema =
        jsonschema::validator_for(&read(&format!("{SCHEMAS}/{schema}.schema.json"))).unwrap();
    let errors: Vec<String> = schema.iter_errors(body).map(|error| error.to_string()).collect();
    assert!(errors.is_empty(), "{errors:#?}");
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn shared_every_form_of_the_feed_fits_upstreams_schema() {
    let rig = Rig::with(|config| {
        with_weather(config);
        with_packs(config);
    })
    .await;
    let _agents = ["shop", "gate"].map(|id| rig.session(id));
    let _gate = rig.daemon.world().ask("gate", Ask::gate(&"허용할까요? ".repeat(99))).unwrap();
    rig.daemon.world().update_usage(|usage| {
        (usage.five_hour_percent, usage.seven_day_percent) = (Some(104.5), Some(3.2));
        usage.five_hour_resets_at = Some("2026-03-01T10:00:00Z".to_owned());
    });
    for staged in [false, true] {
        if staged {
            rig.stage(b"image", [POCKET, "xteink_x4", "stable"]).await;
        }
        for (query, who) in
            [("", Who::nobody()), ("surface=pocket-reader", Who::nobody()), ("", Who::pocket())]
        {
            let full = rig.get(&format!("/feed?{query}"), &who).await.ok();
            assert_valid("portable-reader", &full);
            let again = format!("/feed?{query}&sig={}", full["deckSig"].as_str().unwrap());
            assert_valid("portable-reader", &rig.get(&again, &who).await.ok());
        }
    }
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn shared_outbox_replies_fit_upstreams_schema_and_its_fixture_is_understood() {
    let rig = Rig::start().await;
    let _agent = rig.session("shop");
    let fixture = read(&format!("{SCHEMAS}/fixtures/portable-reader/outbox-request.json"));
    let reply = rig.post("/outbox", &Who::nobody(), &fixture).await.ok();
    assert_valid("portable-reader-outbox-response", &reply);
    assert_eq!(each(&reply["results"], "cardId"), each(&fixture["decisions"], "cardId"));
    assert!(!each(&reply["results"], "status").contains(&"rejected".to_owned()), "{reply}");

    let mixed = json!({ "decisions": [prompt("shop", "go", "n1"), prompt("gone", "go", "n2"), 7] });
    assert_valid(
        "portable-reader-outbox-response",
        &rig.post("/outbox", &Who::nobody(), mixed).await.ok(),
    );
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn shared_upstreams_manifests_and_sidecar_are_understood() {
    let manifests = [
        "pocket-daily-firmware/agentdeck-surface.json",
        &format!("{SCHEMAS}/fixtures/pocket-daily-reader.json"),
    ];
    Rig::with(|config| config.portable.manifests = manifests.map(upstream).to_vec())
        .await
        .feed(&Who::pocket())
        .await;

    // The real pack is not at hand, so its sidecar passes every check up to the pack's own bytes.
    let mut files = PackFiles::learning(learning_pack());
    files.sidecar = read("packs/jp-n3-ko.manifest.json");
    let error = start_error(|config| files.add_to(config)).await;
    assert!(error.ends_with("bytes, not 568324"), "{error}");
}

/// The weather that a daemon serves for a real forecast, moved by whole days to begin tomorrow.
async fn served_for(file: &str) -> Value {
    let mut forecast = read(&format!("met-norway/{file}_compact.json"))["data"].take();
    let time = |json: &Value| json.as_str().unwrap().parse::<Timestamp>().unwrap();
    let day = |at: Timestamp| at.as_second() / 86_400;
    let first = time(&forecast["properties"]["timeseries"][0]["time"]);
    let shift = SignedDuration::from_hours(24 * (day(Timestamp::now()) + 1 - day(first)));
    for point in forecast["properties"]["timeseries"].as_array_mut().unwrap() {
        point["time"] = (time(&point["time"]) + shift).to_string().into();
    }
    let mock = MockServer::start().await;
    Mock::given(any())
        .respond_with(ResponseTemplate::new(200).set_body_json(forecast))
        .mount(&mock)
        .await;
    let location = WeatherLocation::new(40.7, -74.0, "ops@example.org").unwrap();
    let location = location.served_by(&mock.uri()).unwrap().in_time_zone("UTC").unwrap();
    let rig = Rig::with(|config| config.portable.weather = Some(location)).await;

    let feed = rig.feed(&Who::nobody()).await;
    assert_valid("portable-reader", &feed);
    assert_valid("portable-reader", &rig.feed(&Who::pocket()).await);
    assert_eq!(mock.received_requests().await.unwrap().len(), 1);
    assert!(!feed.to_string().contains("robability"), "MET Norway gives no probability");
    feed["glance"]["weather"].clone()
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn shared_real_forecasts_become_seven_days_and_their_rain_becomes_cues() {
    let new_york = served_for("lat40.7lon-74.0altitude10").await;
    assert_eq!(new_york["source"]["id"], "met-no");
    assert_eq!(new_york["tempC"], 27.0);
    let daily = |weather: &Value, field: &str| -> Vec<f64> {
        weather["days"].as_array().unwrap().iter().filter_map(|day| day[field].as_f64()).collect()
    };
    // The first day starts at 11:00, so it has no high or low.
    assert_eq!(daily(&new_york, "maxC"), [32.0, 30.0, 31.0, 28.0, 28.0, 35.0]);
    assert_eq!(daily(&new_york, "precipitationMm"), [0.0, 0.0, 0.0, 4.0, 3.6, 0.0, 1.1]);
    assert_eq!(each(&new_york["cues"], "severity"), ["notice", "notice", "notice", "notice"]);

    let beijing = served_for("lat39.9lon116.4altitudeNone").await;
    assert_eq!(daily(&beijing, "minC"), [21.0, 23.0, 23.0, 25.0, 28.0, 26.0]);
    assert_eq!(beijing["cues"].as_array().unwrap().len(), 1);
}
