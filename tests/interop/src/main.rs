//! `deckwire-interop -- COMMAND…` plays the scenarios through one language's adapter.

mod network;
mod pattern;
mod play;
mod process;
mod scenario;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use futures_util::{StreamExt, stream};

/// Why a step failed.
type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

const AT_ONCE: usize = 4;

/// Plays the shared scenarios through an adapter, each against a daemon of its own.
#[derive(Parser)]
struct Args {
    /// Play only the scenarios whose names start with this
    #[arg(long, value_name = "PREFIX", default_value = "")]
    only: String,
    /// For an SDK with no reader: end each scenario where it would open one, and skip native ones
    #[arg(long, env = "DECKWIRE_NO_READER")]
    no_reader: bool,
    /// The folder of scenarios
    #[arg(long, value_name = "DIR", default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/scenarios"))]
    scenarios: PathBuf,
    /// The `deckwire` binary [default: the one beside this program]
    #[arg(long, value_name = "FILE", env = "DECKWIRE_BIN")]
    daemon: Option<PathBuf>,
    /// The adapter
    #[arg(last = true, required = true, value_name = "COMMAND")]
    adapter: Vec<String>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match play_all(Args::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

async fn play_all(args: Args) -> Fallible {
    let daemon = args.daemon.unwrap_or(std::env::current_exe()?.with_file_name("deckwire"));
    let mut runs = scenario::load(&args.scenarios)?;
    runs.retain(|run| run.name.starts_with(&args.only));
    if args.no_reader {
        for run in &mut runs {
            let reader = run.steps.iter().position(|step| step["profile"] == "portable-reader/v1");
            run.steps.truncate(reader.unwrap_or(usize::MAX));
        }
        runs.retain(|run| !run.is_native && run.steps.iter().any(|step| step["do"] == "open"));
    }
    if runs.is_empty() {
        return Err(format!("No scenario's name starts with \"{}\".", args.only).into());
    }
    let report = async |run: &scenario::Run| {
        let played = play::play(run, &daemon, &args.adapter).await;
        match &played {
            Ok(()) => println!("pass  {}", run.name),
            Err(why) => println!("FAIL  {}: {}\n      {why}", run.name, run.rule),
        }
        usize::from(played.is_err())
    };
    let failures: Vec<_> =
        stream::iter(&runs).map(report).buffer_unordered(AT_ONCE).collect().await;
    let failed: usize = failures.iter().sum();
    let summary = format!("interop: {} passed, {failed} failed", runs.len() - failed);
    if failed > 0 {
        return Err(summary.into());
    }
    println!("{summary}");
    Ok(())
}
