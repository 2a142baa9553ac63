use std::fs;
use std::path::Path;

use deckwire_daemon::protocol::{SessionState, TimelineKind};
use deckwire_daemon::{Ask, NewSession};
use serde_json::{Value, json};

use super::rig::*;

async fn with_lasting_session() -> Rig {
    let rig = Rig::new().await;
    rig.create_session(NewSession::new("가게").with_id("kept").lasting()).unwrap();
    rig.world().note("kept", TimelineKind::ChatStart, "first");
    rig
}

fn summaries(rig: &Rig) -> Vec<String> {
    rig.world().timeline().into_iter().map(|row| row.raw).collect()
}

#[tokio::test]
async fn a_session_comes_back_with_its_timeline_but_without_its_prompt() {
    let rig = with_lasting_session().await;
    rig.world()
        .update_session("kept", |row| {
            (row.state, row.goal) = (Some(SessionState::Processing), Some("ship".into()))
        })
        .unwrap();
    let _gate = rig.world().ask("kept", Ask::gate("Allow?").request_id("r1")).unwrap();

    let rig = rig.restart().await.restart().await;
    let [row] = &rig.world().sessions()[..] else { panic!("only the lasting session comes back") };
    assert_eq!((row.project_name.as_str(), row.goal.as_deref()), ("가게", Some("ship")));
    assert_eq!((&row.state, &row.request_id), (&Some(SessionState::Idle), &None));
    assert_eq!(summaries(&rig), ["first"]);
    let mut client = rig.controller().await;
    assert_eq!(rig.verdict(&mut client, decide("r1", "allow")).await, "unknown_request");
    assert_eq!(rig.verdict(&mut client, prompt("kept", "go on")).await, "applied");
}

#[tokio::test]
async fn a_killed_session_stays_saved_until_it_is_deleted() {
    let rig = with_lasting_session().await;
    rig.ok("POST", "/operator/sessions/kept/kill", Value::Null).await;
    let rig = rig.restart().await;
    let listed = rig.ok("GET", "/operator/sessions", Value::Null).await;
    assert_eq!((&listed["sessions"], &listed["stopped"][0]["id"]), (&json!([]), &json!("kept")));

    rig.ok("POST", "/operator/sessions/kept/reopen", Value::Null).await;
    assert!(rig.world().session("kept").is_some());
    assert_eq!(summaries(&rig), ["first"]);

    rig.ok("DELETE", "/operator/sessions/kept", Value::Null).await;
    assert!(summaries(&rig).is_empty());
    let rig = rig.restart().await;
    assert!(rig.world().sessions().is_empty());
    assert_eq!(fs::read_dir(rig.folder.path().join("sessions")).unwrap().count(), 0);
}

#[tokio::test]
async fn format_1_opens_and_a_damaged_or_newer_file_is_left_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let sessions = folder.path().join("sessions");
    fs::create_dir(&sessions).unwrap();
    fs::copy(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/live/session-format-1.json"),
        sessions.join("1.json"),
    )
    .unwrap();
    let unreadable = [
        ("2.json", r#"{"format":1,"row":{"id":"ha"#),
        ("3.json", r#"{"format":2,"row":{"id":"new"}}"#),
    ];
    unreadable.iter().for_each(|(name, text)| fs::write(sessions.join(name), text).unwrap());

    let rig = Rig::in_folder(folder, |_| {}).await;
    rig.create_session(NewSession::new("other").with_id("other").lasting()).unwrap();
    let rig = rig.restart().await;
    assert_eq!(
        rig.world().sessions().iter().map(|row| &*row.id).collect::<Vec<_>>(),
        ["shop-4be1c0", "other"]
    );
    assert_eq!(summaries(&rig), ["Fix the login", "Done."]);
    for (name, text) in unreadable {
        assert_eq!(fs::read_to_string(sessions.join(name)).unwrap(), text);
    }
}

#[tokio::test]
async fn a_kill_or_a_reopen_that_cannot_be_saved_fails_and_changes_nothing() {
    let mut rig = with_lasting_session().await.restart().await;
    for (verb, is_listed) in [("kill", true), ("reopen", false)] {
        let route = format!("/operator/sessions/kept/{verb}");
        // No file can be written under a folder's name, as none can on a full disk.
        let draft = rig.folder.path().join("sessions/1.draft");
        fs::create_dir(&draft).unwrap();
        assert_eq!(rig.http("POST", &route, Value::Null).await.0, 500);
        assert_eq!(rig.world().session("kept").is_some(), is_listed);
        fs::remove_dir(&draft).unwrap();
        rig = rig.restart().await;
        assert_eq!(rig.world().session("kept").is_some(), is_listed);
        rig.ok("POST", &route, Value::Null).await;
    }
}
