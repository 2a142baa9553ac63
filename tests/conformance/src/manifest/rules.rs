//! The rules of a manifest. Each tolerates a document that the schema has already failed.

use jiff::Timestamp;
use serde_json::Value;

use super::{digest, listed};
use crate::case::Case;
use crate::json::Loose;
use crate::profile::{self, Profile};
use crate::schema::{self, Problem, near_miss};
use crate::secrets;

pub(super) type Find = fn(&Value) -> Vec<Problem>;

const fn case(id: &'static str, section: u8, rule: &'static str, run: Find) -> Case<Find> {
    Case { id, section, rule, run }
}

pub(super) const CASES: &[Case<Find>] = &[
    case("manifest.schema", 8, "The file fits the manifest schema", shape),
    case("manifest.unique-ids", 10, "No profile or product is listed twice", repeated_ids),
    case("manifest.capabilities", 5, "Capabilities and transports fit their profile", misfits),
    case(
        "manifest.default-profile",
        8,
        "A product's default profile is declared",
        undeclared_defaults,
    ),
    case(
        "manifest.ota-tuples",
        7,
        "A reader that takes firmware declares its full tuples",
        missing_tuples,
    ),
    case("manifest.evidence", 2, "The level has the evidence that it needs", missing_evidence),
    case("manifest.no-secret", 4, "The file holds no credential", secrets::find_in),
];

/// Whether the schema raised this only because of the level claimed.
fn is_about_level(document: &Value, problem: &Problem) -> bool {
    let mut as_community = document.clone();
    match as_community.get_mut("compatibilityTier") {
        Some(tier) if tier == "verified-compatible" || tier == "official" => {
            *tier = "community".into()
        }
        _ => return false,
    }
    !schema::MANIFEST
        .problems(&as_community)
        .iter()
        .any(|other| other.at == problem.at && other.mend == problem.mend)
}

fn shape(document: &Value) -> Vec<Problem> {
    schema::MANIFEST
        .problems(document)
        .into_iter()
        .filter(|problem| !is_about_level(document, problem))
        .collect()
}

fn missing_evidence(document: &Value) -> Vec<Problem> {
    let tier = &document["compatibilityTier"];
    let mut problems: Vec<_> = (schema::MANIFEST.problems(document).into_iter())
        .filter(|problem| is_about_level(document, problem))
        .map(|Problem { at, mend }| {
            Problem::new(at, format!("{tier} needs more: {mend}, or claim \"community\""))
        })
        .collect();
    if let Some(time) = document["conformance"]["verifiedAt"].as_str()
        && time.parse::<Timestamp>().is_err()
    {
        problems.push(Problem::new(
            "/conformance/verifiedAt",
            "this is no real time; copy `time` from the report",
        ));
    }
    problems
}

fn repeated_ids(document: &Value) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (list, key) in [("profiles", "id"), ("products", "productId")] {
        for (index, (at, item)) in listed(document, list).enumerate() {
            let first = document[list].items().iter().position(|other| other[key] == item[key]);
            if let Some(first) = first.filter(|&first| first < index && item[key].is_string()) {
                let mend = format!("$.{list}[{first}] has the same {key}; merge the two entries");
                problems.push(Problem::new(format!("{at}/{key}"), mend));
            }
        }
    }
    problems
}

fn misfits(document: &Value) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (at, entry) in listed(document, "profiles") {
        let Some(profile) = Profile::named(entry["id"].text()) else { continue };
        for (index, name) in entry["capabilities"].items().iter().map(Value::text).enumerate() {
            let mend = match profile::ALL.iter().find(|other| other.capabilities().contains(&name))
            {
                _ if profile.capabilities().contains(&name) => continue,
                Some(home) => format!(
                    "{} cannot grant {name}; remove it, or declare it under {}",
                    profile.id(),
                    home.id()
                ),
                None => match near_miss(name, profile::every_capability()) {
                    Some(meant) => format!("there is no such capability; write {meant}"),
                    None => continue,
                },
            };
            problems.push(Problem::new(format!("{at}/capabilities/{index}"), mend));
        }

        let (capabilities, transports) =
            (entry["capabilities"].words(), entry["transports"].words());
        let is_reader = profile == Profile::Reader;
        let needs = [
            (!is_reader && !transports.contains(&"serial"), "websocket", profile.id()),
            (is_reader, "http-pull", profile.id()),
            (is_reader && capabilities.contains(&"outbox.push"), "http-outbox", "outbox.push"),
            (is_reader && capabilities.contains(&"inbox.ws"), "websocket", "inbox.ws"),
        ];
        for (applies, transport, user) in needs {
            if applies && !transports.contains(&transport) {
                problems.push(Problem::new(
                    format!("{at}/transports"),
                    format!("add \"{transport}\", which {user} uses"),
                ));
            }
        }
    }
    problems
}

fn undeclared_defaults(document: &Value) -> Vec<Problem> {
    let is_undeclared = |id: &str| {
        Profile::named(id).is_some() && document["profiles"].item_with("id", id).is_null()
    };
    listed(document, "products")
        .filter(|(_, product)| is_undeclared(product["defaultProfile"].text()))
        .map(|(at, _)| {
            Problem::new(
                format!("{at}/defaultProfile"),
                "name a profile from $.profiles, or add this one there",
            )
        })
        .collect()
}

fn missing_tuples(document: &Value) -> Vec<Problem> {
    let takes_firmware = listed(document, "profiles")
        .any(|(_, entry)| entry["capabilities"].words().contains(&"ota.feed"));
    let has_tuple = listed(document, "products")
        .any(|(_, product)| !product["otaIdentities"].items().is_empty());
    let mend = "ota.feed needs a product with otaIdentities of {board, updateChannel}; add one, or remove ota.feed";
    Vec::from_iter((takes_firmware && !has_tuple).then(|| Problem::new("/products", mend)))
}

/// What may be right, and so fails nothing.
pub(super) fn warnings(document: &Value) -> Vec<Problem> {
    let mut doubts = Vec::new();
    for (at, entry) in listed(document, "profiles") {
        for (index, name) in entry["capabilities"].items().iter().map(Value::text).enumerate() {
            if near_miss(name, profile::every_capability()).is_none() {
                let mend = format!(
                    "{name:?} is not in the registry that this runner knows; daemons may ignore it"
                );
                doubts.push(Problem::new(format!("{at}/capabilities/{index}"), mend));
            }
        }
    }
    if document["version"].text().contains('+') {
        doubts.push(Problem::new(
            "/version",
            "daemons refuse a + in a client's version; leave that part off the wire",
        ));
    }
    // The spec does not say which bytes the digest covers, so another tool may differ from ours.
    if document["conformance"]["manifestDigest"]
        .as_str()
        .is_some_and(|claimed| claimed != digest(document))
    {
        let mend = "this is not the manifest's digest; if the manifest has changed since its test, test it again";
        doubts.push(Problem::new("/conformance/manifestDigest", mend));
    }
    doubts
}
