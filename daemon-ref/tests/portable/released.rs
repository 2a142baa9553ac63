//! A data folder that release 0.1.0 wrote, after the push in `push.json`.

use std::fs;
use std::path::Path;

use reqwest::Method;
use serde_json::json;

use super::rig::{Reply, Rig, Who, each};

#[tokio::test]
async fn its_sessions_and_its_ledger_open_whole() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/portable/fixtures/released");
    let rig = Rig::with(|config| {
        fs::create_dir(config.data_dir.join("sessions")).unwrap();
        for file in ["portable.db", "sessions/1.json", "sessions/2.json", "sessions/3.json"] {
            fs::copy(fixture.join(file), config.data_dir.join(file)).unwrap();
        }
    })
    .await;
    // Twice, so that what this version saves of it is opened too.
    let rig = rig.restart().await;

    let listed = rig.get("/operator/sessions", &Who::nobody()).await.ok();
    assert_eq!(each(&listed["sessions"], "projectName"), ["가게"]);
    assert_eq!(each(&listed["stopped"], "id"), ["atlas", "agent"]);
    let rows = rig.daemon.world().timeline().into_iter().map(|row| row.raw).collect::<Vec<_>>();
    assert_eq!(rows, ["Tidy up", "Done.", "고쳐 주세요", "Done."]);
    let agent = fs::read(rig.folder().join("sessions/3.json")).unwrap();
    let agent = &serde_json::from_slice::<serde_json::Value>(&agent).unwrap()["agent"];
    assert_eq!(
        (&agent["command"], &agent["sessionId"]),
        (&json!(["python3", "agent.py"]), &json!("sess-1"))
    );

    let push = fs::read_to_string(fixture.join("push.json")).unwrap();
    let replayed = rig.post("/outbox", &Who::nobody(), push).await.ok();
    assert_eq!(each(&replayed["results"], "status"), ["applied", "applied", "unknown_card"]);
    assert_eq!(rig.effects(), ["deny", "고쳐 주세요"]);

    Reply::of(rig.request(Method::DELETE, "/operator/sessions/shop", &Who::nobody())).await.ok();
    assert_eq!(rig.files_with("고쳐"), [""; 0]);
}
