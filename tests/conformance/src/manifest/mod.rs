//! `manifest FILE`: reading an integration manifest and judging it (spec §2, §8).

mod rules;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde_json::Value;

use crate::case::{Outcome, Stop, Trace};
use crate::json::{self, Loose};
use crate::profile::{Profile, Tuple};
use crate::report::{self, Release, Report};
use crate::schema::Problem;
use crate::secrets::{self, Secrets};

const MAX_BYTES: u64 = 1 << 20;
/// Each can cost several problems, so a limit in bytes does not bound the memory.
const MAX_VALUES: usize = 10_000;

pub(crate) struct Manifest(Result<Value, String>);

impl Manifest {
    /// Fails only when the file cannot be opened. Bad content is a failed case.
    pub(crate) fn read(path: &Path) -> Result<Self, String> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| format!("cannot read the manifest {}: {error}", path.display()))?;
        let values = bytes.iter().filter(|byte| b",[{".contains(byte)).count();
        let too_large = bytes.len() as u64 > MAX_BYTES || values > MAX_VALUES;
        Ok(Self(if too_large {
            Err("the file is over 1 MiB or 10,000 values; is it a manifest?".into())
        } else {
            json::from_file(&bytes)
        }))
    }

    pub(crate) fn outcomes(&self) -> Vec<Outcome> {
        let trace = Trace::new(&Secrets::default());
        let check = |index, find: rules::Find| match &self.0 {
            Ok(document) => match find(document).iter().map(Problem::to_string).collect::<Vec<_>>()
            {
                problems if problems.is_empty() => Ok(()),
                problems => Err(Stop::Failed(problems.join("\n"))),
            },
            Err(why) if index == 0 => Err(Stop::Failed(why.clone())),
            Err(_) => Err(Stop::Skipped("the file could not be parsed".into())),
        };
        rules::CASES
            .iter()
            .enumerate()
            .map(|(index, case)| case.outcome(None, check(index, case.run), &trace))
            .collect()
    }

    pub(crate) fn document(&self) -> &Value {
        self.0.as_ref().unwrap_or(&Value::Null)
    }

    /// The entry that declares `profile`, or null.
    pub(crate) fn entry(&self, profile: Profile) -> &Value {
        self.document()["profiles"].item_with("id", profile.id())
    }

    pub(crate) fn tuples(&self) -> Vec<Tuple> {
        let tuples = self.document()["products"].items().iter().flat_map(|product| {
            let id = product["productId"].text();
            product["otaIdentities"]
                .items()
                .iter()
                .map(|ota| Tuple::new(id, ota["board"].text(), ota["updateChannel"].text()))
        });
        tuples.collect()
    }

    /// Puts the release, the digest and any warnings in a report.
    pub(crate) fn name_in(&self, report: &mut Report) {
        let Ok(document) = &self.0 else { return };
        let trace = Trace::new(&Secrets::default());
        report.manifest_digest = Some(digest(document));
        if secrets::find_in(document).is_empty() {
            let version = document["version"].as_str().map(|version| trace.showable(version));
            report.integration =
                document["id"].as_str().map(|id| Release { name: trace.showable(id), version });
            report.warnings.extend(
                rules::warnings(document).iter().map(|doubt| trace.showable(&doubt.to_string())),
            );
        }
    }
}

/// Leaves out the claims that a report is evidence for, or recording the digest would change it.
fn digest(document: &Value) -> String {
    let mut tested = document.clone();
    if let Some(properties) = tested.as_object_mut() {
        properties.remove("conformance");
        properties.remove("compatibilityTier");
        // The manifest's only number, which some tools write as 1.0.
        if let Some(version) =
            properties.get_mut("schemaVersion").filter(|version| **version == 1.0)
        {
            *version = 1.into();
        }
    }
    report::digest(tested)
}

/// The items of a top-level list, each with its JSON Pointer.
fn listed<'a>(document: &'a Value, list: &'a str) -> impl Iterator<Item = (String, &'a Value)> {
    document[list]
        .items()
        .iter()
        .enumerate()
        .map(move |(index, item)| (format!("/{list}/{index}"), item))
}
