use std::fs;

use serde_json::{Value, json};

use crate::kit::Home;

fn workshop() -> Home {
    let folder = Home::new();
    let target = |board, channel| json!({ "board": board, "updateChannel": channel });
    let manifest = json!({
        "schemaVersion": 1,
        "profiles": [{ "id": "portable-reader/v1" }],
        "products": [{
            "productId": "org.example.pad", "name": "Pad", "defaultProfile": "portable-reader/v1",
            "otaIdentities": [target("one", "stable"), target("two", "stable"), target("two", "beta")],
        }],
    });
    fs::write(folder.file("pad.json"), manifest.to_string()).unwrap();
    fs::write(folder.file("marked.bin"), "CrossPoint version: 2.0\n").unwrap();
    fs::write(folder.file("plain.bin"), "image").unwrap();
    folder
}

#[test]
fn stage_takes_its_target_from_flags_a_manifest_or_the_legacy_mapping() {
    let folder = workshop();
    let daemon = folder.serve("--manifest pad.json");
    let pocket = "--board xteink_x4 --product-id io.pocketdaily.reader --update-channel stable";
    for (arguments, said) in [
        (format!("stage marked.bin {pocket}"), "until one reports version 2.0"),
        (
            "stage plain.bin --board one --manifest pad.json".into(),
            "5 bytes for org.example.pad/one/stable",
        ),
        (
            "stage plain.bin --board two --manifest pad.json --update-channel beta".into(),
            "stage --clear",
        ),
        (
            "stage plain.bin --board trmnl_75 --json".into(),
            r#""productId":"dev.agentdeck.dashboard-firmware""#,
        ),
        (format!("stage --clear {pocket}"), "cleared"),
    ] {
        let (status, printed) = folder.say(&arguments);
        assert!(status == 0 && printed.contains(said), "{arguments}: {printed}");
    }
    let overview = daemon.get("/operator/portable");
    let boards: Vec<&Value> =
        overview["stages"].as_array().unwrap().iter().map(|it| &it["board"]).collect();
    assert_eq!(boards, ["trmnl_75", "one", "two"]);
    assert_eq!(daemon.get("/feed?board=trmnl_75")["fw"]["size"], 5);
}

#[test]
fn a_stage_that_could_reach_the_wrong_device_is_refused_with_its_mend() {
    let folder = workshop();
    let daemon = folder.serve("");
    for (arguments, expected, said) in [
        ("stage plain.bin --board xteink_x4", 2, "Name a product and a channel"),
        ("stage plain.bin --board xteink_x4 --update-channel stable", 2, "both --product-id"),
        ("stage plain.bin --board two --manifest pad.json", 2, "several OTA identities"),
        (
            "stage plain.bin --board one --manifest pad.json",
            3,
            "Start the daemon with its --manifest",
        ),
        ("stage plain.bin --board trmnl75", 3, "trmnl_75"),
        ("stage missing.bin --board trmnl_75", 2, "cannot stage missing.bin"),
        ("stage --clear --board trmnl_75", 3, "Nothing is staged"),
    ] {
        let (status, printed) = folder.say(arguments);
        assert!(status == expected && printed.contains(said), "{arguments}: {status} {printed}");
    }
    assert_eq!(daemon.get("/operator/portable")["stages"], json!([]));
}

#[test]
fn serve_names_what_is_wrong_with_a_portable_flag() {
    let folder = workshop();
    let weather = "--weather-url http://127.0.0.1:1/ --weather-contact ops@example.org --weather";
    for (flags, said) in [
        ("--weather-place Oslo".to_owned(), "--weather <LAT,LON>"),
        (format!("{weather} 59,9,10,7"), "decimal points"),
        (format!("{weather} -127.0,37.5"), "give the latitude"),
        (format!("{weather} nan,1"), "give the latitude"),
        (format!("{weather} 1,1 --weather-time-zone Oslo"), "not a time zone"),
        ("--manifest plain.bin".to_owned(), "cannot use the manifest plain.bin"),
        ("--packs .".to_owned(), "no file named ID.manifest.json"),
        ("--fault-seed 1".to_owned(), "needs --fault drop-outbox-reply"),
    ] {
        let (status, printed) = folder.say(&format!("serve --port 0 {flags}"));
        assert!(status != 0 && printed.contains(said), "{flags}: {printed}");
    }
}
