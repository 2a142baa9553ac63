use std::time::Duration;

use serde_json::{Value, json};

use super::rig::*;

async fn locked() -> Rig {
    Rig::empty(|config| config.require_token = Some(true)).await
}

async fn open(rig: &Rig, terms: Value) -> String {
    let (status, window) =
        reply(rig.request("POST", "/pair/open").bearer_auth(rig.token().expose()).json(&terms))
            .await;
    assert_eq!(status, 200, "{window}");
    window["code"].as_str().unwrap().to_owned()
}

async fn redeem(rig: &Rig, code: &str) -> (u16, Value) {
    reply(rig.request("POST", "/pair").json(&json!({ "code": code, "name": "Kitchen sign" }))).await
}

fn other_than(code: &str) -> &'static str {
    if code == "000000" { "000001" } else { "000000" }
}

#[tokio::test]
async fn a_code_gives_a_token_each_to_as_many_devices_as_it_was_opened_for() {
    let rig = locked().await;
    assert_eq!(redeem(&rig, "123456").await.0, 401);
    assert_eq!(reply(rig.request("POST", "/pair/open")).await.0, 401);

    let code = open(&rig, json!({ "redemptions": 2 })).await;
    let (_, first) = redeem(&rig, &code).await;
    let (_, second) = redeem(&rig, &format!("{}-{}", &code[..3], &code[3..])).await;
    assert!(first["token"] != second["token"] && first["token"] != rig.token().expose());
    assert_eq!(first["port"], rig.port());
    let devices = rig.ok("GET", "/operator/devices", Value::Null).await;
    assert_eq!(
        [0, 1].map(|at| &devices["devices"][at]["name"]),
        ["Kitchen sign", "Kitchen sign-2"]
    );
    assert_eq!(redeem(&rig, &code).await.0, 401);
}

#[tokio::test]
async fn five_wrong_tries_end_a_code_and_a_malformed_one_costs_none() {
    let rig = locked().await;
    let code = open(&rig, json!({})).await;
    assert_eq!(
        redeem(&rig, "12345").await,
        (400, json!({ "error": "malformed", "attemptsRemaining": 5 }))
    );
    for left in (0..5).rev() {
        assert_eq!(
            redeem(&rig, other_than(&code)).await,
            (401, json!({ "error": "mismatch", "attemptsRemaining": left }))
        );
    }
    assert_eq!(
        redeem(&rig, &code).await,
        (429, json!({ "error": "exhausted", "attemptsRemaining": 0 }))
    );
}

#[tokio::test]
async fn a_code_ends_with_its_time_or_its_token() {
    let rig = locked().await;
    let code = open(&rig, json!({})).await;
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(120)).await;
    tokio::time::resume();
    assert_eq!(redeem(&rig, &code).await.0, 410);

    let code = open(&rig, json!({})).await;
    rig.rotate_token().unwrap();
    assert_eq!(redeem(&rig, &code).await.0, 401);
}

#[tokio::test]
async fn the_operator_can_tell_whether_the_latest_code_still_pairs() {
    let rig = Rig::new().await;
    let status =
        async || rig.ok("GET", "/operator/pairing", Value::Null).await["code"]["status"].take();
    let open = async |terms: Value| rig.ok("POST", "/pair/open", terms).await["code"].take();
    assert_eq!(status().await, Value::Null);
    let code = open(json!({})).await;
    assert_eq!(status().await, "open");
    redeem(&rig, code.as_str().unwrap()).await;
    assert_eq!(status().await, "used");
    open(json!({})).await;
    rig.rotate_token().unwrap();
    assert_eq!(status().await, "void");
    open(json!({ "ttlMs": 1 })).await;
    soon(async { while status().await != "expired" {} }).await;
}

#[tokio::test]
async fn the_pairing_url_and_the_console_are_for_the_operator_alone() {
    let rig = Rig::new().await;
    let pairing = rig.ok("GET", "/operator/pairing", Value::Null).await;
    assert_eq!(pairing["urls"], json!([rig.url()]));
    for route in [
        "/operator/pairing",
        "/operator/events",
        "/operator/events/commands",
        "/operator/glance-frame",
        "/console",
        "/console/main.js",
        "/",
    ] {
        for (name, value) in [("Origin", "https://example.org"), ("Host", "example.org")] {
            assert_eq!(
                reply(rig.request("GET", route).header(name, value)).await.0,
                403,
                "{route} {name}"
            );
        }
    }
    assert_eq!(rig.http("GET", "/nowhere", Value::Null).await.0, 404);
}
