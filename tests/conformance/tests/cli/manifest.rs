use serde_json::{Value, json};

use crate::{Run, conform};

const READER: &str = include_str!(
    "../../../../schemas/surface-protocol/v1/fixtures/integration-manifest/valid/verified-reader.json"
);

fn check(bytes: &[u8]) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    conform(&["manifest", file.path().to_str().unwrap()])
}

fn check_with(pointer: &str, value: Value) -> Run {
    let mut manifest: Value = serde_json::from_str(READER).unwrap();
    *manifest.pointer_mut(pointer).unwrap() = value;
    check(manifest.to_string().as_bytes())
}

#[test]
fn each_mistake_fails_its_own_case_with_a_path_and_a_mend() {
    let manifest: Value = serde_json::from_str(READER).unwrap();
    let twice = |list: &str| json!([manifest[list][0], manifest[list][0]]);
    for (pointer, value, case, message) in [
        ("/version", json!("v2"), "schema", "$.version: write a version such as 1.2.0"),
        ("/id", json!(7), "schema", "$.id: give a value of type \"string\""),
        (
            "/maintainers/0",
            json!({"name": "A", "ulr": "x"}),
            "schema",
            "$.maintainers[0]: rename \"ulr\" to \"url\"",
        ),
        (
            "/profiles/0/capabilities/1",
            json!("feed.pull"),
            "schema",
            "$.profiles[0].capabilities: list each item once",
        ),
        (
            "/profiles",
            twice("profiles"),
            "unique-ids",
            "$.profiles[1].id: $.profiles[0] has the same id",
        ),
        (
            "/products",
            twice("products"),
            "unique-ids",
            "$.products[1].productId: $.products[0] has",
        ),
        (
            "/profiles/0/capabilities/1",
            json!("review.run"),
            "capabilities",
            "declare it under companion-control/v1",
        ),
        (
            "/profiles/0/capabilities/0",
            json!("feed.pul"),
            "capabilities",
            "[0]: there is no such capability; write feed.pull",
        ),
        (
            "/profiles/0/transports",
            json!(["http-pull"]),
            "capabilities",
            "transports: add \"http-outbox\"",
        ),
        (
            "/products/0/defaultProfile",
            json!("display-only/v1"),
            "default-profile",
            "$.products[0].defaultProfile: name",
        ),
        ("/products/0/otaIdentities", json!([]), "ota-tuples", "$.products: ota.feed needs"),
        (
            "/conformance",
            json!({"status": "passed"}),
            "evidence",
            "add the property \"evidence\", or claim",
        ),
        (
            "/compatibilityTier",
            json!("official"),
            "evidence",
            "$.ownership.type: \"official\" needs more",
        ),
        (
            "/conformance/verifiedAt",
            json!("2026-02-30T00:00:00Z"),
            "evidence",
            "verifiedAt: this is no real time",
        ),
        (
            "/issues",
            json!("https://example.org/?token=hunter2"),
            "no-secret",
            "$.issues: this looks like a credential",
        ),
    ] {
        let run = check_with(pointer, value);
        assert_eq!(
            (run.code, run.cases_that("failed")),
            (Some(1), vec![&*format!("manifest.{case}")]),
            "{pointer}"
        );
        assert!(run.output.contains(message) && !run.mentions("hunter2"), "{}", run.output);
    }
}

#[test]
fn a_file_saved_on_windows_has_the_digest_that_it_records() {
    let recorded = &serde_json::from_str::<Value>(READER).unwrap()["conformance"]["manifestDigest"];
    let windows = format!("\u{feff}{}", READER.replace('\n', "\r\n").replace(": 1,", ": 1.0,"));
    let utf16 =
        |unit: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    for bytes in
        [READER.as_bytes(), windows.as_bytes(), &utf16(u16::to_le_bytes), &utf16(u16::to_be_bytes)]
    {
        let run = check(bytes);
        assert_eq!(
            (run.code, &run.report["manifestDigest"], &run.report["warnings"]),
            (Some(0), recorded, &json!([]))
        );
    }
}

#[test]
fn a_newer_capability_and_an_outdated_digest_only_warn() {
    let run = check_with("/profiles/0/capabilities/1", json!("tide.tables.read"));
    assert_eq!(
        (run.code, run.report["warnings"].as_array().unwrap().len()),
        (Some(0), 2),
        "{}",
        run.output
    );
}

#[test]
fn what_is_not_a_manifest_fails_with_its_cause() {
    for (bytes, cause) in [
        (&b"{\n\"id\": 1,\n}"[..], "line 3"),
        (b"{\"id\": 1, \"id\": 2}", "\"id\" is repeated"),
        (b"{\"name\": \"Caf\xe9\"}", "save it as UTF-8"),
        (b"[]", "$: give a value of type \"object\""),
    ] {
        let run = check(bytes);
        assert!(run.code == Some(1) && run.output.contains(cause), "{}", run.output);
    }
}

#[test]
#[ignore = "reads ../shared"]
fn shared_manifests_of_real_integrations_pass() {
    for file in [
        "pocket-daily-firmware/agentdeck-surface.json",
        "schemas/surface-protocol/v1/fixtures/pocket-daily-reader.json",
        "schemas/surface-protocol/v1/fixtures/bitfocus-companion.json",
    ] {
        let run = conform(&[
            "manifest",
            &format!("{}/../../../shared/upstream/{file}", env!("CARGO_MANIFEST_DIR")),
        ]);
        assert_eq!((run.code, &run.report["warnings"]), (Some(0), &json!([])), "{}", run.output);
    }
}
