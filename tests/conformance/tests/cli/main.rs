//! The runner as people use it. The `conformance` suite runs it against real daemons and clients.
#![allow(clippy::unwrap_used)]

mod manifest;
mod peers;

use std::process::Command;

use serde_json::Value;

struct Run {
    code: Option<i32>,
    output: String,
    report: Value,
    markdown: String,
}

fn conform(arguments: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let (report, markdown) = (folder.path().join("report.json"), folder.path().join("report.md"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_deckwire-conform"));
    command.arg("--report").arg(&report).arg("--markdown").arg(&markdown).args(arguments);
    let output = command.env_remove("DECKWIRE_TOKEN").output().unwrap();
    Run {
        code: output.status.code(),
        output: String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        report: serde_json::from_slice(&std::fs::read(report).unwrap_or_default())
            .unwrap_or_default(),
        markdown: std::fs::read_to_string(markdown).unwrap_or_default(),
    }
}

impl Run {
    fn cases_that(&self, result: &str) -> Vec<&str> {
        let cases = self.report["cases"].as_array().unwrap().iter();
        cases
            .filter(|case| case["result"] == result)
            .map(|case| case["id"].as_str().unwrap())
            .collect()
    }

    fn mentions(&self, text: &str) -> bool {
        self.output.contains(text)
            || self.markdown.contains(text)
            || self.report.to_string().contains(text)
    }
}
