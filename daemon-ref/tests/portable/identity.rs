use deckwire_daemon::UpdateTarget;
use deckwire_protocol::portable::header::{self, *};
use serde_json::json;

use super::rig::{DASHBOARD, Rig, Who, add_manifest, manifest, start_error};

const READER: &str = "portable-reader/v1";
const ROUTES: [(&str, &str); 6] = [
    ("/feed", "feed.pull"),
    ("/outbox", "outbox.push"),
    ("/glance-frame", "glance.read"),
    ("/esp32/fw", "ota.feed"),
    ("/learning/pack", "learning.pack.read"),
    ("/fonts/pack", "font.pack.read"),
];

async fn call(rig: &Rig, path: &str, who: &Who) -> super::rig::Reply {
    if path.starts_with("/outbox") {
        rig.post(path, who, json!({ "board": "xteink_x4", "decisions": [] })).await
    } else {
        rig.get(path, who).await
    }
}

#[tokio::test]
async fn every_route_refuses_a_bad_identity_with_the_real_daemons_code() {
    let rig = Rig::with(|config| {
        add_manifest(config, &manifest("org.example.sign", "display-only/v1", &[]))
    })
    .await;
    let with = |name, value: &str| Who::pocket().with(name, value);
    let mut cases = vec![
        (with(PROTOCOL, "2"), "426 surface_protocol_unsupported"),
        (with(PROFILE, "portable-reader/v2"), "406 surface_profile_unsupported"),
        (with(PROFILE, "display-only/v1"), "406 surface_profile_route_mismatch"),
        (with(CAPABILITIES, "sessions.read,FEED.PULL"), "403 surface_capability_required"),
        (with(CLIENT_VERSION, "1.0.0+build"), "400 surface_identity_invalid"),
        (with(CLIENT_ID, ""), "400 surface_identity_invalid"),
        (with(UPDATE_CHANNEL, &"c".repeat(49)), "400 surface_identity_invalid"),
        (with(PRODUCT_ID, "org.example.unknown"), "422 surface_product_unsupported"),
        (with(PRODUCT_ID, "org.example.sign"), "409 surface_product_profile_mismatch"),
        (with(PRODUCT_ID, DASHBOARD), "409 surface_product_board_mismatch"),
        (with(UPDATE_CHANNEL, "beta"), "409 surface_product_channel_mismatch"),
        // The earlier check wins.
        (with(PROTOCOL, "2").with(PRODUCT_ID, "?"), "426 surface_protocol_unsupported"),
    ];
    cases.extend(
        header::ALL.map(|name| (Who::pocket().without(name), "400 surface_identity_incomplete")),
    );
    for (route, _) in ROUTES {
        for (who, error) in &cases {
            assert_eq!(call(&rig, route, who).await.error(), *error, "{route}");
        }
        for query in ["board=xteink_x3", "productId=x", "updateChannel=beta"] {
            let reply = call(&rig, &format!("{route}?{query}"), &Who::pocket()).await;
            assert_eq!(reply.error(), "409 surface_query_identity_mismatch", "{route}?{query}");
        }
    }
}

#[tokio::test]
async fn each_route_needs_its_own_capability_and_no_other() {
    let rig = Rig::start().await;
    for (route, needed) in ROUTES {
        for (_, offered) in ROUTES {
            let who = Who::pocket().offering(&format!("made.up, {offered}"));
            let refused = call(&rig, route, &who).await.status == 403;
            assert_eq!(refused, offered != needed, "{route} with {offered}");
        }
    }
}

#[tokio::test]
async fn no_route_answers_without_the_token() {
    let rig = Rig::with(|config| config.require_token = Some(true)).await;
    for route in ROUTES.map(|(route, _)| route).into_iter().chain(["/operator/portable"]) {
        assert_eq!(call(&rig, route, &Who::pocket()).await.status, 401, "{route}");
        let path = format!("{route}?token={}", rig.daemon.token().expose());
        assert_ne!(call(&rig, &path, &Who::pocket()).await.status, 401, "{route}");
    }
}

#[tokio::test]
async fn a_manifest_admits_exactly_the_targets_that_it_declares() {
    let rig = Rig::with(|config| {
        add_manifest(
            config,
            &manifest("org.example.pad", READER, &[["a", "stable"], ["b", "beta"]]),
        );
        add_manifest(config, &manifest("org.example.app", READER, &[]));
    })
    .await;
    for (who, status) in [
        (Who::new("org.example.pad", "a", "stable"), 200),
        (Who::new("org.example.pad", "b", "beta"), 200),
        (Who::new("org.example.pad", "a", "beta"), 409),
        (Who::new("org.example.app", "any_phone", "stable"), 200),
        (Who::pocket(), 200),
    ] {
        assert_eq!(rig.get("/feed", &who).await.status, status);
    }
}

#[tokio::test]
async fn an_unusable_manifest_stops_the_start_and_says_why() {
    let good = manifest("org.example.pad", READER, &[["a", "stable"]]).to_string();
    for (from, to, complaint) in [
        ("\"schemaVersion\":1", "\"schemaVersion\":2", "only 1 is known"),
        ("\"products\"", "\"product\"", "declares no product"),
        ("otaIdentities", "otaIdentity", "unknown field `otaIdentity`"),
        ("\"a\"", "\"../a\"", "The board must be"),
    ] {
        let bad = serde_json::from_str(&good.replace(from, to)).unwrap();
        let error = start_error(|config| add_manifest(config, &bad)).await;
        assert!(error.contains("manifest-0.json") && error.contains(complaint), "{error}");
    }
}

#[test]
fn a_manifest_must_resolve_to_exactly_one_target_however_it_was_saved() {
    let targets = [["a", "stable"], ["b", "stable"], ["b", "beta"]];
    let text = format!("\u{feff}{}", manifest("org.example.pad", READER, &targets));
    let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.clone().into_bytes(), utf16] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        let resolve =
            |board, channel| match UpdateTarget::from_manifest(file.path(), board, None, channel) {
                Ok(target) => target.to_string(),
                Err(error) => error.to_string(),
            };
        assert_eq!(resolve("a", None), "org.example.pad/a/stable");
        assert_eq!(resolve("b", Some("beta")), "org.example.pad/b/beta");
        assert!(resolve("b", None).contains("several OTA identities"));
        assert!(resolve("a", Some("beta")).contains("none of its OTA identities matches"));
    }
}
