//! `deckwire-conform`: tests any manifest, daemon or client against the Surface Protocol v1.

mod case;
mod client;
mod daemon;
mod json;
mod manifest;
mod profile;
mod report;
mod schema;
mod secrets;
mod socket;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::case::Verdict;
use crate::manifest::Manifest;
use crate::report::Report;
use crate::secrets::Secrets;

/// Tests a manifest, a daemon or a client against the AgentDeck Surface Protocol v1.
///
/// Exits 0 on a pass, 1 on a failure and 2 on wrong usage.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    subject: Subject,
    /// Write the report as JSON
    #[arg(long, global = true, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Write the report as Markdown
    #[arg(long, global = true, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

#[derive(Subcommand)]
enum Subject {
    /// Check an agentdeck-surface.json file
    Manifest { file: PathBuf },
    /// Test a running daemon. Without --driver, this touches no agent, prompt or stage
    Daemon(daemon::Options),
    /// Play the daemon, well and badly, and judge a client through its adapter
    Client(client::Options),
}

async fn run(arguments: Arguments) -> Result<Verdict, String> {
    let report = match arguments.subject {
        Subject::Manifest { file } => {
            let manifest = Manifest::read(&file)?;
            let mut report = Report::new("manifest", manifest.outcomes());
            manifest.name_in(&mut report);
            report
        }
        Subject::Daemon(options) => daemon::run(&options).await?,
        Subject::Client(options) => client::run(&options).await?,
    };
    // A closed pipe must not cost the report files.
    let _ = std::io::stdout().write_all(report.to_terminal().as_bytes());
    for (path, text) in
        [(arguments.report, report.to_json()), (arguments.markdown, report.to_markdown())]
    {
        if let Some(path) = path {
            std::fs::write(&path, text)
                .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        }
    }
    Ok(report.result)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    // A pairing URL in the wrong place is quoted as a bad argument or file.
    let masked = |text: &str| Secrets::default().redact(text);
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(mistake) => {
            eprint!("{}", masked(&mistake.to_string()));
            return ExitCode::from(2);
        }
    };
    match run(arguments).await {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(why) => {
            eprintln!("deckwire-conform: {}", masked(&why));
            ExitCode::FAILURE
        }
    }
}
