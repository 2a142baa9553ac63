//! The daemon's folder: what every later version must open, and what none may overwrite.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::rig::{POCKET, Rig, Who, md5, prompt};

#[tokio::test]
async fn a_folder_of_format_1_still_means_what_it_meant() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/portable/fixtures/format-1");
    let rig = Rig::with(|config| {
        fs::copy(fixture.join("portable.db"), config.data_dir.join("portable.db")).unwrap();
        fs::create_dir(config.data_dir.join("firmware")).unwrap();
        for image in fs::read_dir(fixture.join("firmware")).unwrap().map(Result::unwrap) {
            fs::copy(image.path(), config.data_dir.join("firmware").join(image.file_name()))
                .unwrap();
        }
    })
    .await;
    let effects = ["run the tests", "1", "less"];
    assert_eq!(rig.effects(), effects);

    let _agent = rig.session("shop");
    let select = json!({ "cardId": "session:shop", "action": "select_option", "index": 1, "question": "어느 쪽?" });
    let replays = [
        prompt("shop", "run the tests", "n1"),
        select,
        prompt("gone", "hello", "n2"),
        prompt("shop", "/commit", "n3"),
    ];
    assert_eq!(rig.push(&replays).await, ["applied", "applied", "unknown_card", "error"]);
    assert_eq!(rig.effects(), effects);

    let quest = json!({ "cardId": "module:quest:auto:preference:20261225:811c9dc5", "action": "card_choice", "choiceId": "day" });
    assert_eq!(rig.push(&[quest]).await, ["applied"]);
    assert_eq!(rig.effects().last().unwrap(), "day");
    let ledger = &rig.get("/operator/portable", &Who::nobody()).await.ok()["ledger"];
    assert_eq!((&ledger[0]["detail"], &ledger[1]["detail"]), (&json!("day"), &json!(null)));

    let reader = Who::new(POCKET, "xteink_x3", "stable");
    let image = b"CrossPoint version: 2.0\n";
    assert_eq!(rig.feed(&reader).await["fw"]["md5"], md5(image));
    assert_eq!(rig.get("/esp32/fw", &reader).await.body, image);
}

#[tokio::test]
async fn a_corrupt_or_newer_store_stops_the_start_and_is_left_as_it_is() {
    let corrupt: fn(&Path) = |file| fs::write(file, [7; 5000]).unwrap();
    let newer: fn(&Path) = |file| {
        rusqlite::Connection::open(file).unwrap().pragma_update(None, "user_version", 99).unwrap()
    };
    for (prepare, complaint) in [(corrupt, "move it aside"), (newer, "it has format 99")] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("portable.db");
        prepare(&file);
        let before = fs::read(&file).unwrap();
        let error = deckwire_daemon::Daemon::start(deckwire_daemon::Config::new(folder.path()))
            .await
            .unwrap_err();
        assert!(error.to_string().contains(complaint), "{error}");
        assert!(fs::read(&file).unwrap() == before);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn the_store_is_private_and_holds_no_token() {
    use std::os::unix::fs::PermissionsExt;

    let rig = Rig::start().await;
    let token = rig.daemon.token();
    let push = json!({ "decisions": [prompt("shop", "hello", "n1")] });
    rig.post(&format!("/outbox?token={}", token.expose()), &Who::nobody(), push).await.ok();
    for name in ["portable.db", "portable.db-wal"] {
        let file = rig.folder().join(name);
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0, "{name}");
        assert!(!String::from_utf8_lossy(&fs::read(file).unwrap()).contains(token.expose()));
    }
}
