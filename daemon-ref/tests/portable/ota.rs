use base64::Engine;
use deckwire_protocol::portable::header::CLIENT_VERSION;
use reqwest::Method;
use serde_json::{Value, json};

use super::pack_files::with_packs;
use super::rig::{DASHBOARD, POCKET, Reply, Rig, Who, add_manifest, keys, manifest, md5, noise};

const X4: [&str; 3] = [POCKET, "xteink_x4", "stable"];

fn image(version: &str, seed: u64) -> Vec<u8> {
    [noise(500, seed), format!("CrossPoint version: {version}\0").into_bytes(), noise(500, seed)]
        .concat()
}

fn running(version: &str) -> Who {
    Who::pocket().with(CLIENT_VERSION, version)
}

/// Whether a request hears of firmware, which the feed and the download must agree on.
async fn is_offered(rig: &Rig, query: &str, who: &Who) -> bool {
    let advertised = rig.get(&format!("/feed?{query}"), who).await.ok()["fw"].is_object();
    let download = rig.get(&format!("/esp32/fw?{query}"), who).await;
    assert_eq!(download.header("x-fw-md5").is_some(), advertised, "{query}");
    assert_eq!(download.status == 200, advertised, "{query}");
    advertised
}

#[tokio::test]
async fn another_product_board_or_channel_gets_neither_an_advert_nor_a_byte() {
    let rig = Rig::with(|config| {
        add_manifest(config, &manifest(POCKET, "portable-reader/v1", &[["xteink_x4", "beta"]]));
        add_manifest(
            config,
            &manifest("org.example.pad", "portable-reader/v1", &[["xteink_x4", "stable"]]),
        );
    })
    .await;
    rig.stage(&image("2.0", 1), X4).await;

    assert!(!is_offered(&rig, "board=xteink_x4", &Who::nobody()).await);
    let by_query = format!("board=xteink_x4&productId={POCKET}&updateChannel=stable");
    assert!(!is_offered(&rig, &by_query, &Who::nobody()).await);
    let refused = rig.get(&format!("/esp32/fw?{by_query}"), &Who::nobody()).await;
    assert_eq!(refused.error(), "400 surface_identity_required");
    for other in [
        Who::new("org.example.pad", "xteink_x4", "stable"),
        Who::new(POCKET, "xteink_x4", "beta"),
        Who::new(POCKET, "xteink_x3", "stable"),
    ] {
        // Nor can it acknowledge the stage.
        let other = other.with(CLIENT_VERSION, "2.0");
        assert!(!is_offered(&rig, "", &other).await);
        assert_eq!(rig.get("/esp32/fw", &other).await.error(), "404 firmware_not_staged");
    }
    assert!(is_offered(&rig, "", &Who::pocket()).await);
}

#[tokio::test]
async fn a_stage_comes_before_cards_and_packs_until_it_is_installed() {
    let rig = Rig::with(with_packs).await;
    let firmware = image("2.0", 1);
    rig.stage(&firmware, X4).await;
    let rig = rig.restart().await;

    let feed = rig.feed(&running("1.0")).await;
    assert_eq!(keys(&feed), "cards deckSig fw nextPullSec rev serverHm serverTime type unchanged");
    let advert = json!({
        "productId": POCKET, "board": "xteink_x4", "updateChannel": "stable",
        "size": firmware.len(), "md5": md5(&firmware),
    });
    assert_eq!(feed["fw"], advert);
    assert_ne!(rig.feed(&Who::pocket().offering("feed.pull")).await["cards"], json!([]));

    let feed = rig.feed(&running("2.0")).await;
    assert!(
        feed["fw"].is_null() && feed["learningPack"].is_object() && feed["cards"][0].is_object()
    );
    assert!(!is_offered(&rig.restart().await, "", &running("1.0")).await);
}

#[tokio::test]
async fn an_image_rebuilt_in_place_is_advertised_before_it_can_be_acknowledged() {
    for seen_by_a_download in [false, true] {
        let rig = Rig::start().await;
        let file = rig.stage(&image("2.0", 1), X4).await;
        let (rebuilt, built_at) = (image("2.0", 2), file.metadata().unwrap().modified().unwrap());
        std::fs::write(&file, &rebuilt).unwrap();
        // The same size and version, and in the first round the same time too.
        let changed_at = if seen_by_a_download { std::time::UNIX_EPOCH } else { built_at };
        std::fs::File::options().write(true).open(&file).unwrap().set_modified(changed_at).unwrap();
        if seen_by_a_download {
            assert_eq!(
                rig.get("/esp32/fw", &Who::pocket()).await.header("x-fw-md5"),
                Some(&*md5(&rebuilt))
            );
        }
        assert_eq!(rig.feed(&running("2.0")).await["fw"]["md5"], md5(&rebuilt));
        assert!(rig.feed(&running("2.0")).await["fw"].is_null());
    }
}

#[tokio::test]
async fn a_missing_file_blocks_no_cards_and_its_stage_waits_for_it() {
    let rig = Rig::start().await;
    let file = rig.stage(&image("2.0", 1), X4).await;
    std::fs::remove_file(&file).unwrap();
    assert!(!is_offered(&rig, "", &running("2.0")).await);
    std::fs::write(&file, image("2.1", 1)).unwrap();
    assert!(is_offered(&rig, "", &running("2.0")).await);
}

#[tokio::test]
async fn segments_are_clamped_and_206_is_only_for_those_who_offered_it() {
    let rig = Rig::start().await;
    let firmware = noise(900_000, 3);
    rig.stage(&firmware, X4).await;
    for (query, range, content_range) in [
        ("", 0..262_144, None),
        ("from=-5&limit=x", 0..262_144, None),
        ("from=100&limit=1", 100..32_868, Some("bytes 100-32867/900000")),
        ("from=1&limit=9999999", 1..524_289, Some("bytes 1-524288/900000")),
        ("from=899999", 899_999..900_000, Some("bytes 899999-899999/900000")),
        ("from=5000000", 900_000..900_000, Some("bytes */900000")),
    ] {
        let resumed = if range.start > 0 { 206 } else { 200 };
        for (who, status) in [(Who::pocket(), resumed), (Who::pocket().offering("ota.feed"), 200)] {
            let reply = rig.get(&format!("/esp32/fw?{query}"), &who).await;
            assert_eq!(
                (reply.status, reply.header("content-range")),
                (status, content_range),
                "{query}"
            );
            assert_eq!(reply.header("content-type"), Some("application/octet-stream"));
            assert_eq!(reply.header("x-fw-md5"), Some(&*md5(&firmware)));
            assert!(reply.body == firmware[range.clone()], "{query}");
        }
    }
}

#[tokio::test]
async fn a_board_only_stage_is_the_dashboard_firmwares_until_a_device_names_another_product() {
    let pad = manifest("org.example.pad", "portable-reader/v1", &[["trmnl_75", "stable"]]);
    let rig = Rig::with(|config| add_manifest(config, &pad)).await;
    let upload = base64::engine::general_purpose::STANDARD.encode(b"image");
    let order = json!({ "target": "trmnl_75", "stage": true, "firmwareB64": upload });
    rig.post("/esp32/ota", &Who::nobody(), order).await.ok();

    let legacy = rig.get("/feed?board=inkdeck", &Who::nobody()).await.ok();
    assert_eq!(legacy["fw"], json!({ "size": 5, "md5": md5(b"image") }));
    assert!(is_offered(&rig, "", &Who::new(DASHBOARD, "trmnl_75", "stable")).await);
    assert!(is_offered(&rig, "board=trmnl_75", &Who::nobody()).await);

    assert!(!is_offered(&rig, "", &Who::new("org.example.pad", "trmnl_75", "stable")).await);
    let rig = rig.restart().await;
    assert!(!is_offered(&rig, "board=trmnl_75", &Who::nobody()).await);

    let clear = || {
        rig.request(Method::DELETE, "/esp32/ota", &Who::nobody())
            .json(&json!({ "target": "trmnl_75" }))
    };
    Reply::of(clear()).await.ok();
    assert_eq!(Reply::of(clear()).await.error(), "404 firmware_not_staged");
    assert_eq!(std::fs::read_dir(rig.folder().join("firmware")).unwrap().count(), 0);
}

#[tokio::test]
async fn a_bad_order_is_refused_and_leaves_the_old_stage() {
    let rig = Rig::start().await;
    let firmware = image("2.0", 1);
    let file = rig.stage(&firmware, X4).await;
    let empty = rig.folder().join("empty.bin");
    std::fs::write(&empty, "").unwrap();
    let nothing = Value::Null;
    for (changes, error) in [
        (json!({ "updateChannel": nothing }), "400 surface_stage_identity_incomplete"),
        (
            json!({ "productId": nothing, "board": nothing, "updateChannel": nothing }),
            "400 surface_stage_identity_required",
        ),
        (json!({ "target": "xteink_x3" }), "409 surface_stage_target_mismatch"),
        (json!({ "productId": DASHBOARD }), "409 surface_product_board_mismatch"),
        (json!({ "updateChannel": "beta" }), "409 surface_product_channel_mismatch"),
        (json!({ "productId": "org.example.pad" }), "422 surface_product_unsupported"),
        (json!({ "firmwarePath": empty }), "400 firmware_unreadable"),
        (json!({ "firmwarePath": rig.folder() }), "400 firmware_unreadable"),
        (json!({ "firmwarePath": "auth-token" }), "400 firmware_unreadable"),
        (json!({ "firmwareB64": "?" }), "400 invalid_request"),
        (json!({ "stage": false }), "400 invalid_request"),
    ] {
        let mut order = json!({
            "target": "xteink_x4", "stage": true, "firmwarePath": file,
            "productId": POCKET, "board": "xteink_x4", "updateChannel": "stable",
        });
        order.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        assert_eq!(rig.post("/esp32/ota", &Who::nobody(), order).await.error(), error, "{changes}");
    }
    assert!(rig.get("/esp32/fw", &Who::pocket()).await.body == firmware);
}

#[tokio::test]
async fn a_web_page_cannot_stage_even_with_the_token() {
    let rig = Rig::start().await;
    let page = Who::nobody().with("origin", "https://example.org");
    let order = json!({ "target": "trmnl_75", "stage": true, "firmwareB64": "AAAA" });
    let path = format!("/esp32/ota?token={}", rig.daemon.token().expose());
    assert_eq!(rig.post(&path, &page, order).await.status, 403);
}

#[tokio::test]
async fn the_advert_matches_an_image_that_was_replaced_by_one_of_the_same_size_and_time() {
    let rig = Rig::start().await;
    let file = rig.stage(&image("2.0", 1), X4).await;
    let built_at = file.metadata().unwrap().modified().unwrap();
    for (seed, written) in [(2, file.with_extension("new")), (3, file.clone())] {
        let rebuilt = image("2.0", seed);
        std::fs::write(&written, &rebuilt).unwrap();
        std::fs::File::options()
            .write(true)
            .open(&written)
            .unwrap()
            .set_modified(built_at)
            .unwrap();
        std::fs::rename(&written, &file).unwrap();
        assert_eq!(rig.feed(&running("1.0")).await["fw"]["md5"], md5(&rebuilt));
        assert!(rig.get("/esp32/fw", &running("1.0")).await.body == rebuilt);
    }
}
