//! The embedded schemas, and their verdicts put as a path and a mend.

use std::fmt;
use std::sync::OnceLock;

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use crate::json::Loose;

macro_rules! embedded {
    ($path:literal) => {
        include_str!(concat!("../../../schemas/surface-protocol/v1/", $path))
    };
}

pub(crate) static MANIFEST: Schema = Schema::new(embedded!("integration-manifest.schema.json"));
pub(crate) static FEED: Schema = Schema::new(embedded!("portable-reader.schema.json"));
pub(crate) static OUTBOX_REQUEST: Schema =
    Schema::new(embedded!("portable-reader-outbox-request.schema.json"));
pub(crate) static OUTBOX_RESPONSE: Schema =
    Schema::new(embedded!("portable-reader-outbox-response.schema.json"));
pub(crate) static EVENT: Schema = Schema::new(embedded!("live-event.schema.json"));
pub(crate) static COMMAND: Schema = Schema::new(embedded!("live-command.schema.json"));

/// The fixtures that the runner serves when it plays the daemon.
pub(crate) const ROSTER_FIXTURE: &str = embedded!("fixtures/live-event/valid/roster.json");
pub(crate) const FEED_FIXTURE: &str = embedded!("fixtures/portable-reader/valid/full.json");

/// Every embedded file, for the digest that a report gives its fixture set.
pub(crate) fn fixture_set() -> impl Iterator<Item = &'static str> {
    let schemas = [&MANIFEST, &FEED, &OUTBOX_REQUEST, &OUTBOX_RESPONSE, &EVENT, &COMMAND];
    schemas.into_iter().map(|schema| schema.source).chain([ROSTER_FIXTURE, FEED_FIXTURE])
}

pub(crate) fn parse_embedded(source: &str) -> Value {
    serde_json::from_str(source).expect("embedded files are JSON")
}

/// Something wrong in a document, with what to do about it.
#[derive(Debug)]
pub(crate) struct Problem {
    /// A JSON Pointer.
    pub(crate) at: String,
    pub(crate) mend: String,
}

impl Problem {
    pub(crate) fn new(at: impl Into<String>, mend: impl Into<String>) -> Self {
        Self { at: at.into(), mend: mend.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("$")?;
        for step in self.at.split('/').skip(1) {
            match step.parse::<usize>() {
                Ok(index) => write!(out, "[{index}]")?,
                Err(_) => write!(out, ".{step}")?,
            }
        }
        write!(out, ": {}", self.mend)
    }
}

pub(crate) struct Schema {
    source: &'static str,
    compiled: OnceLock<(Value, Validator)>,
}

impl Schema {
    const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    pub(crate) fn problems(&self, document: &Value) -> Vec<Problem> {
        let (schema, validator) = self.compiled.get_or_init(|| {
            let schema = parse_embedded(self.source);
            let validator = jsonschema::validator_for(&schema).expect("embedded schemas compile");
            (schema, validator)
        });
        validator
            .iter_errors(document)
            .map(|error| Problem::new(error.instance_path().as_str(), mend(schema, &error)))
            .collect()
    }
}

/// Never quotes the value, which could be a secret.
fn mend(schema: &Value, error: &ValidationError) -> String {
    let rule =
        error.schema_path().as_str().rsplit_once('/').and_then(|(rule, _)| schema.pointer(rule));
    let rule = rule.unwrap_or(&Value::Null);
    match error.kind() {
        Kind::Required { property } => format!("add the property {property}"),
        Kind::AdditionalProperties { unexpected } => {
            let known = || {
                rule["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str())
            };
            let mends = unexpected.iter().map(|name| match near_miss(name, known()) {
                Some(meant) => format!("rename {name:?} to {meant:?}"),
                None => format!("remove the unknown property {name:?}"),
            });
            mends.collect::<Vec<_>>().join("; ")
        }
        Kind::Constant { expected_value } => format!("set it to {expected_value}"),
        Kind::Enum { options } => format!("use one of {}", options.words().join(", ")),
        Kind::Pattern { pattern } => {
            format!("write {}", rule["description"].as_str().unwrap_or(pattern))
        }
        Kind::Type { .. } => format!("give a value of type {}", rule["type"]),
        Kind::MinLength { limit } => format!("write at least {limit} character(s)"),
        Kind::MaxLength { limit } => format!("shorten it to {limit} characters"),
        Kind::MinItems { limit } => format!("list at least {limit} item(s)"),
        Kind::MaxItems { limit } => format!("list at most {limit} item(s)"),
        Kind::Minimum { limit } => format!("use {limit} or more"),
        Kind::Maximum { limit } => format!("use {limit} or less"),
        Kind::UniqueItems => "list each item once".into(),
        Kind::FalseSchema => "leave it out here".into(),
        _ => error.masked().to_string(),
    }
}

/// The known word that `word` is probably a slip for.
pub(crate) fn near_miss<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let (distance, nearest) =
        known.map(|other| (strsim::osa_distance(word, other), other)).min()?;
    (distance <= 2).then_some(nearest)
}

#[cfg(test)]
mod tests;
