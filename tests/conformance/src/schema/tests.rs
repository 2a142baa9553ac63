use std::fs;
use std::path::{Path, PathBuf};

use super::*;
use crate::{json, secrets};

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn read(path: &Path) -> Value {
    json::from_file(&fs::read(path).unwrap()).unwrap()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    let files: Vec<_> = files.into_iter().filter(|path| path.is_file()).collect();
    assert!(!files.is_empty(), "{folder:?} is empty");
    files
}

fn schemas() -> [(&'static str, &'static Schema); 6] {
    [
        ("integration-manifest", &MANIFEST),
        ("portable-reader", &FEED),
        ("portable-reader-outbox-request", &OUTBOX_REQUEST),
        ("portable-reader-outbox-response", &OUTBOX_RESPONSE),
        ("live-event", &EVENT),
        ("live-command", &COMMAND),
    ]
}

#[test]
fn valid_fixtures_pass_invalid_ones_fail_where_listed_and_none_holds_a_secret() {
    let fixtures = repository().join("schemas/surface-protocol/v1/fixtures");
    let invalid_at = read(&fixtures.join("invalid-at.json"));
    for (name, schema) in schemas() {
        for kind in ["valid", "invalid"] {
            for file in files_in(&fixtures.join(name).join(kind)) {
                let listed =
                    &invalid_at[format!("{name}/{kind}/{}", file.file_name().unwrap().display())];
                assert_eq!(listed.is_string(), kind == "invalid", "{file:?}");
                let document = read(&file);
                let mut places: Vec<_> =
                    schema.problems(&document).into_iter().map(|problem| problem.at).collect();
                places.dedup();
                assert_eq!(places, Vec::from_iter(listed.as_str()), "{file:?}");
                assert!(secrets::find_in(&document).is_empty(), "{file:?}");
            }
        }
    }
}

/// Every copy of `document` that lacks one property.
fn with_one_property_removed(document: &Value, at: &str, copies: &mut Vec<(String, Value)>) {
    match document.pointer(at).unwrap() {
        Value::Object(properties) => {
            for name in properties.keys() {
                let mut copy = document.clone();
                copy.pointer_mut(at).unwrap().as_object_mut().unwrap().remove(name);
                copies.push((format!("{at}/{name}"), copy));
                with_one_property_removed(document, &format!("{at}/{name}"), copies);
            }
        }
        Value::Array(items) => {
            (0..items.len()).for_each(|index| {
                with_one_property_removed(document, &format!("{at}/{index}"), copies)
            });
        }
        _ => {}
    }
}

#[test]
#[ignore = "reads ../shared"]
fn shared_upstream_schemas_agree_with_ours_on_upstream_fixtures_whole_and_damaged() {
    let upstream = repository().join("../shared/upstream/schemas/surface-protocol/v1");
    let mut fixtures = files_in(&upstream.join("fixtures"));
    fixtures.extend(files_in(&upstream.join("fixtures/portable-reader")));
    assert_eq!(fixtures.len(), 8);
    for file in fixtures {
        let (theirs, ours) = match file.file_stem().unwrap().to_str().unwrap() {
            "bitfocus-companion" | "pocket-daily-reader" => ("integration-manifest", &MANIFEST),
            "outbox-request" => ("portable-reader-outbox-request", &OUTBOX_REQUEST),
            "outbox-response" => ("portable-reader-outbox-response", &OUTBOX_RESPONSE),
            "surface-welcome" => ("surface-welcome", &EVENT),
            _ => ("portable-reader", &FEED),
        };
        let theirs =
            jsonschema::validator_for(&read(&upstream.join(format!("{theirs}.schema.json"))))
                .unwrap();
        let document = read(&file);
        assert!(theirs.is_valid(&document) && ours.problems(&document).is_empty(), "{file:?}");

        let mut copies = Vec::new();
        with_one_property_removed(&document, "", &mut copies);
        // Upstream requires a day's summary, which its own daemons leave out of five-day outlooks.
        for (removed, copy) in copies.iter().filter(|(removed, _)| !removed.ends_with("/summary")) {
            assert_eq!(
                ours.problems(copy).is_empty(),
                theirs.is_valid(copy),
                "{file:?} without {removed}"
            );
        }
    }
}

#[test]
#[ignore = "reads ../shared"]
fn shared_frames_of_a_real_daemon_fit_the_event_schema() {
    let mut checked = 0;
    for capture in files_in(&repository().join("../shared/captures")) {
        for line in fs::read_to_string(&capture).unwrap().lines().map(json::from_wire) {
            if line["dir"] != "out" {
                let problems = EVENT.problems(&line["frame"]);
                assert!(problems.is_empty(), "{capture:?}: {problems:?} in {line}");
                checked += 1;
            }
        }
    }
    assert!(checked > 200, "only {checked} frames");
}
