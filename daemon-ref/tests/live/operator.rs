use serde_json::{Value, json};

use super::rig::*;

#[tokio::test]
async fn a_test_in_any_language_can_raise_a_prompt_and_read_its_answer() {
    let rig = Rig::empty(|_| {}).await;
    let row = rig.ok("POST", "/operator/sessions", json!({ "projectName": "Web Shop" })).await;
    let id = row["id"].as_str().unwrap();
    assert!(id.starts_with("web-shop-"), "{id}");
    let body = json!({ "questions": [
        { "question": "Database?", "options": [{ "label": "Postgres", "index": 2 }, "SQLite"] },
        { "question": "Backups?", "options": ["Keep", "Delete"] },
    ]});
    let raised = rig.ok("POST", &format!("/operator/sessions/{id}/prompts"), body).await;
    let outcome = format!("/operator/prompts/{}", raised["id"]);
    assert_eq!(rig.ok("GET", &outcome, Value::Null).await["status"], "open");

    let mut client = rig.controller().await;
    for press in [select(id, 0, "Database?"), select(id, 3, "Database?"), select(id, 0, "Backups?")]
    {
        client.send(press).await;
    }
    let ended = rig.ok("GET", &format!("{outcome}?waitSec=50"), Value::Null).await;
    assert_eq!((&ended["status"], &ended["answer"]), (&json!("answered"), &json!("SQLite\nKeep")));

    let commands = &rig.ok("GET", "/operator/commands?after=1", Value::Null).await["commands"];
    assert_eq!(commands[0]["command"], select(id, 0, "Database?"));
    assert_eq!(
        (&commands[0]["refused"]["code"], &commands[1]["refused"]),
        (&json!("no_such_option"), &Value::Null)
    );
}

#[tokio::test]
async fn a_prompt_goes_when_its_asker_hangs_up_or_its_time_is_over() {
    let rig = Rig::open().await;
    let asker = tokio::spawn(
        rig.request("POST", "/operator/sessions/s1/ask").body(r#"{"question":"Allow?"}"#).send(),
    );
    until(rig.world(), |world| world.session("s1")?.request_id).await;
    asker.abort();
    until(rig.world(), |world| world.session("s1").filter(|row| row.request_id.is_none())).await;

    let ended = rig
        .ok(
            "POST",
            "/operator/sessions/s1/ask",
            json!({ "question": "Allow?", "timeoutSec": 0.01 }),
        )
        .await;
    assert_eq!(ended, json!({ "status": "timed_out" }));
}

#[tokio::test]
async fn a_patch_sets_fields_and_null_removes_them() {
    let rig = Rig::new().await;
    rig.ok(
        "PATCH",
        "/operator/sessions/s1",
        json!({ "state": "awaiting_biometric", "goal": "ship" }),
    )
    .await;
    let row =
        rig.ok("PATCH", "/operator/sessions/s1", json!({ "goal": null, "alive": false })).await;
    assert_eq!(
        (&row["state"], row.get("goal"), &row["alive"]),
        (&json!("awaiting_biometric"), None, &json!(false))
    );
    assert_eq!(rig.verdict(&mut rig.controller().await, prompt("s1", "go")).await, "undelivered");

    rig.ok("PATCH", "/operator/usage", json!({ "fiveHourPercent": 41.5 })).await;
    rig.ok("PATCH", "/operator/display", json!({ "dim": { "mode": "min", "level": 5 } })).await;
    assert_eq!(rig.world().usage().five_hour_percent, Some(41.5));
    assert_eq!(rig.world().display().dim.unwrap().level, Some(5));
}

#[tokio::test]
async fn a_mistaken_request_is_told_its_mend_and_changes_nothing() {
    let rig = Rig::new().await;
    for (method, path, body, status, mend) in [
        ("POST", "sessions", json!({}), 400, "projectName"),
        ("POST", "sessions", json!({ "projectName": "x", "id": "s1" }), 409, "choose another"),
        ("PATCH", "sessions/s9", json!({}), 404, "session list"),
        ("PATCH", "sessions/s1", json!({ "model_name": "x" }), 400, "did you mean `modelName`"),
        ("PATCH", "sessions/s1", json!({ "goal": "x", "alive": "no" }), 400, "true or false"),
        ("PATCH", "display", json!({ "dim": { "levle": 5 } }), 400, "field names"),
        ("POST", "sessions/s1/prompts", json!({ "question": " " }), 400, "1 to 4096"),
        (
            "POST",
            "sessions/s1/prompts",
            json!({ "question": "?", "option": ["A"] }),
            400,
            "unknown field",
        ),
        (
            "POST",
            "sessions/s1/prompts",
            json!({ "question": "?", "options": ["A", { "label": "B", "index": 0 }] }),
            400,
            "index 0",
        ),
        (
            "POST",
            "sessions/s1/ask",
            json!({ "question": "?", "timeoutSec": -1 }),
            400,
            "timeoutSec",
        ),
        ("POST", "timeline", json!({ "raw": "x".repeat(1 << 20) }), 413, "1 MiB"),
    ] {
        let (got, reply) = rig.http(method, &format!("/operator/{path}"), body).await;
        assert!(
            got == status && reply["error"].as_str().unwrap().contains(mend),
            "{path}: {got} {reply}"
        );
    }
    let row = rig.world().session("s1").unwrap();
    assert_eq!((row.goal, row.question, rig.world().sessions().len()), (None, None, 2));
}
