//! The report of one run (spec §10), as JSON, as Markdown and for a terminal.

use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::case::{Outcome, Verdict};
use crate::schema;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report {
    report_version: u32,
    /// `manifest`, `daemon` or `client`.
    subject: &'static str,
    runner: Release,
    time: String,
    pub(crate) result: Verdict,
    pub(crate) manifest_digest: Option<String>,
    pub(crate) integration: Option<Release>,
    pub(crate) daemon: Option<Release>,
    pub(crate) mode: Option<Mode>,
    pub(crate) profiles: Vec<Grant>,
    fixture_set: FixtureSet,
    /// The `--case` prefixes. A run with any is no evidence for the whole suite.
    pub(crate) only_cases: Vec<String>,
    totals: Totals,
    pub(crate) warnings: Vec<String>,
    cases: Vec<Outcome>,
}

#[derive(Serialize)]
pub(crate) struct Release {
    pub(crate) name: String,
    pub(crate) version: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mode {
    Negotiated,
    Legacy,
}

#[derive(Serialize)]
pub(crate) struct Grant {
    pub(crate) id: &'static str,
    pub(crate) grant: Vec<String>,
}

#[derive(Serialize)]
struct FixtureSet {
    name: &'static str,
    digest: String,
}

#[derive(Serialize)]
struct Totals {
    passed: usize,
    failed: usize,
    skipped: usize,
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// SHA-256 of the compact JSON with sorted keys, so that layout and encoding do not count.
pub(crate) fn digest(mut document: serde_json::Value) -> String {
    document.sort_all_objects();
    format!("sha256:{}", hex(&Sha256::digest(document.to_string())))
}

impl Release {
    pub(crate) fn of_runner() -> Self {
        Self {
            name: env!("CARGO_PKG_NAME").into(),
            version: Some(env!("CARGO_PKG_VERSION").into()),
        }
    }

    fn label(&self) -> String {
        format!("{} {}", self.name, self.version.as_deref().unwrap_or("(version not given)"))
    }
}

impl Verdict {
    fn word(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "FAILED",
            Self::Skipped => "skipped",
        }
    }
}

impl Report {
    pub(crate) fn new(subject: &'static str, cases: Vec<Outcome>) -> Self {
        let count = |verdict| cases.iter().filter(|case| case.result == verdict).count();
        let totals = Totals {
            passed: count(Verdict::Passed),
            failed: count(Verdict::Failed),
            skipped: count(Verdict::Skipped),
        };
        let result = match totals {
            Totals { failed: 1.., .. } => Verdict::Failed,
            Totals { passed: 0, .. } => Verdict::Skipped,
            _ => Verdict::Passed,
        };
        let fixtures = schema::fixture_set().map(schema::parse_embedded).collect();
        Self {
            report_version: 1,
            subject,
            runner: Release::of_runner(),
            time: jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
            result,
            manifest_digest: None,
            integration: None,
            daemon: None,
            mode: None,
            profiles: Vec::new(),
            fixture_set: FixtureSet {
                name: "deckwire/surface-protocol/v1",
                digest: digest(fixtures),
            },
            only_cases: Vec::new(),
            totals,
            warnings: Vec::new(),
            cases,
        }
    }

    fn facts(&self) -> Vec<(String, String)> {
        let mode = self
            .mode
            .map(|mode| if mode == Mode::Legacy { "legacy" } else { "negotiated" }.to_owned());
        let named = [
            ("Integration", self.integration.as_ref().map(Release::label)),
            ("Manifest digest", self.manifest_digest.clone()),
            ("Daemon", self.daemon.as_ref().map(Release::label)),
            ("Mode", mode),
            ("Only cases", (!self.only_cases.is_empty()).then(|| self.only_cases.join(", "))),
        ];
        let grants = self.profiles.iter().map(|Grant { id, grant }| {
            (
                format!("Grant for {id}"),
                if grant.is_empty() { "none".into() } else { grant.join(", ") },
            )
        });
        let warnings = self.warnings.iter().map(|warning| ("Warning".to_owned(), warning.clone()));
        named
            .into_iter()
            .filter_map(|(name, fact)| Some((name.to_owned(), fact?)))
            .chain(grants)
            .chain(warnings)
            .collect()
    }

    fn conclusion(&self) -> String {
        let Totals { passed, failed, skipped } = self.totals;
        let word = if self.result == Verdict::Skipped {
            "nothing could be tested"
        } else {
            self.result.word()
        };
        let mode = if self.mode == Some(Mode::Legacy) { " in legacy mode" } else { "" };
        format!("{word}{mode} ({passed} passed, {failed} failed, {skipped} skipped)")
    }

    pub(crate) fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report is plain data") + "\n"
    }

    pub(crate) fn to_terminal(&self) -> String {
        let mut lines = Vec::new();
        for case in &self.cases {
            let line = format!(
                "{:8}{:4}{:32} {}",
                case.result.word(),
                case.section,
                case.id,
                case.profile.unwrap_or("")
            );
            lines.push(line.trim_end().to_owned());
            lines.extend(
                case.detail
                    .iter()
                    .flat_map(|detail| detail.lines())
                    .map(|line| format!("{:12}{line}", "")),
            );
            let last_frames = &case.frames[case.frames.len().saturating_sub(8)..];
            lines.extend(
                last_frames
                    .iter()
                    .map(|frame| format!("{:14}{}: {:.300}", "", frame.from, frame.text)),
            );
        }
        lines.push(String::new());
        lines.extend(self.facts().iter().map(|(name, fact)| format!("{name}: {fact}")));
        lines.push(format!("Result: {}\n", self.conclusion()));
        lines.join("\n")
    }

    pub(crate) fn to_markdown(&self) -> String {
        let mut lines = vec![
            format!("# Surface Protocol v1 conformance: {}\n", self.subject),
            format!("**Result: {}**\n", self.conclusion()),
            "| Fact | Value |\n|---|---|".to_owned(),
        ];
        lines.extend(
            self.facts().iter().map(|(name, fact)| format!("| {name} | {} |", literal(fact))),
        );
        lines.push(format!(
            "| Fixture set | {}, {} |",
            self.fixture_set.name, self.fixture_set.digest
        ));
        lines.push(format!("| Runner | {} |\n| Time | {} |", self.runner.label(), self.time));
        for case in self.cases.iter().filter(|case| case.result == Verdict::Failed) {
            lines.push(format!(
                "\n## Failed: `{}` {}\n\n{} ({})\n",
                case.id,
                case.profile.unwrap_or(""),
                case.rule,
                case.section
            ));
            lines.extend(
                case.detail
                    .iter()
                    .flat_map(|detail| detail.lines())
                    .map(|line| format!("- {}", literal(line))),
            );
            if !case.frames.is_empty() {
                // A frame is one line behind its sender's name, so it cannot close the fence.
                lines.push("\n```text".into());
                lines.extend(
                    case.frames.iter().map(|frame| format!("{}: {}", frame.from, frame.text)),
                );
                lines.push("```".into());
            }
        }
        lines.push(
            "\n## Cases\n\n| Case | Profile | Spec | Rule | Result |\n|---|---|---|---|---|".into(),
        );
        for case in &self.cases {
            let result = match (case.result, &case.detail) {
                (Verdict::Skipped, Some(why)) => format!("skipped: {}", literal(why)),
                (result, _) => result.word().to_owned(),
            };
            let profile = case.profile.unwrap_or("");
            lines.push(format!(
                "| `{}` | {profile} | {} | {} | {result} |",
                case.id, case.section, case.rule
            ));
        }
        lines.join("\n") + "\n"
    }
}

/// Escapes a peer's text, so that it stays text in Markdown.
fn literal(text: &str) -> String {
    let mut escaped = String::new();
    for letter in text.chars() {
        if "\\`*_[]<>|&#~$".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(if letter == '\n' { ' ' } else { letter });
    }
    escaped
}
