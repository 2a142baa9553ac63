//! Proves that the conformance runner can fail: each broken daemon and client must be caught by
//! the case meant for it, for the reason meant, while the same cases pass with the fault left out.
//!
//! `deckwire-mutants [NAME…]` runs from the repository's root, with the other binaries beside it.

mod clients;
mod daemons;
mod edit;
mod proxy;

use std::env;
use std::path::PathBuf;
use std::process::{ExitCode, Stdio};

use futures_util::{StreamExt, stream};
use reqwest::Url;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

use crate::proxy::{Passing, Saboteur, Tamper};

const DISPLAY: &str = "display-only/v1";
const DASHBOARD: &str = "dashboard-live/v1";
const CONTROL: &str = "companion-control/v1";
const READER: &str = "portable-reader/v1";
const MANIFEST: &str = "tests/conformance/sdk-manifest.json";
/// Makes this program the adapter of a broken client.
const AS_CLIENT: &str = "--as-client";
const AT_ONCE: usize = 6;

type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

struct Mutant {
    name: &'static str,
    case: &'static str,
    profile: &'static str,
    /// Words that the failure must hold.
    reason: &'static str,
    tamper: Tamper,
}

/// A table of mutants: name, case, profile, reason, and what to do with each kind of message.
macro_rules! mutants {
    ($($name:literal, $case:literal, $profile:ident, $reason:literal, |$message:ident, $notes:ident| {
        $($passing:pat $(if $guard:expr)? => $edit:expr),+
    })+) => {
        &[$(Mutant {
            name: $name,
            case: $case,
            profile: $profile,
            reason: $reason,
            tamper: |passing, $message, $notes| match passing {
                $($passing $(if $guard)? => $edit,)+
                _ => {}
            },
        }),+]
    };
}
use mutants;

fn honest(_: Passing, _: &mut Value, _: &mut Value) {}

fn beside_this_program(name: &str) -> Fallible<PathBuf> {
    Ok(env::current_exe()?.with_file_name(name))
}

/// Runs the real adapter, with the saboteur on its lines and between it and the runner's daemon.
async fn act_as_client(saboteur: Saboteur) -> Fallible<()> {
    let mut adapter = Command::new(beside_this_program("deckwire-adapter")?)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let mut input = adapter.stdin.take().ok_or("no input")?;
    let mut output = BufReader::new(adapter.stdout.take().ok_or("no output")?).lines();
    while let Some(line) = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await? {
        let mut call: Value = serde_json::from_str(&line?)?;
        if let Some(url) = call["url"].as_str() {
            let mut url = Url::parse(url)?;
            let port = saboteur.stand_before(url.port().ok_or("no port")?).await?;
            url.set_port(Some(port)).map_err(|()| "no host")?;
            call["url"] = url.as_str().into();
        }
        saboteur.touch(Passing::Call, &mut call);
        input.write_all(format!("{call}\n").as_bytes()).await?;
        let mut reply: Value =
            serde_json::from_str(&output.next_line().await?.ok_or("the adapter exited")?)?;
        for (field, passing) in [("ok", Passing::Shown), ("error", Passing::Complaint)] {
            if let Some(value) = reply.get_mut(field) {
                saboteur.touch(passing, value);
            }
        }
        println!("{reply}");
    }
    Ok(())
}

#[derive(Clone, Copy, Debug)]
enum Side {
    Daemon,
    Client,
}

/// Runs the mutant's case, with its fault or without, and gives the exit status and that case.
async fn run_case(side: Side, mutant: &Mutant, is_broken: bool) -> Fallible<(Option<i32>, Value)> {
    let folder = tempfile::tempdir()?;
    let report = folder.path().join("report.json");
    let mut runner = Command::new(beside_this_program("deckwire-conform")?);
    runner.arg("--report").arg(&report).arg(format!("{side:?}").to_lowercase());
    runner.args(["--manifest", MANIFEST, "--case", mutant.case, "--profile", mutant.profile]);
    let mut daemon = None;
    match side {
        Side::Client => drop(
            runner
                .arg("--")
                .arg(env::current_exe()?)
                .args([AS_CLIENT, if is_broken { mutant.name } else { "" }]),
        ),
        Side::Daemon => {
            let mut serve = Command::new(beside_this_program("deckwire")?);
            serve
                .args(["serve", "--port", "0", "--manifest", MANIFEST])
                .env("DECKWIRE_HOME", folder.path());
            let daemon = daemon.insert(
                serve.stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true).spawn()?,
            );
            let greeting = BufReader::new(daemon.stdout.as_mut().ok_or("no output")?)
                .lines()
                .next_line()
                .await?;
            let port = greeting
                .ok_or("the daemon did not start")?
                .rsplit(':')
                .next()
                .unwrap_or_default()
                .parse()?;
            let port = Saboteur::new(if is_broken { mutant.tamper } else { honest })
                .stand_before(port)
                .await?;
            runner
                .env("DECKWIRE_TOKEN", std::fs::read_to_string(folder.path().join("auth-token"))?);
            runner.args([&format!("127.0.0.1:{port}"), "--driver", "tests/conformance/driver.sh"]);
        }
    }
    let status = runner.stdout(Stdio::null()).status().await?;
    let report: Value = serde_json::from_slice(&std::fs::read(report)?)?;
    let cases = report["cases"].as_array().ok_or("no cases")?;
    Ok((
        status.code(),
        cases
            .iter()
            .find(|case| case["id"] == mutant.case)
            .or(cases.last())
            .cloned()
            .unwrap_or_default(),
    ))
}

async fn prove(side: Side, mutant: &Mutant) -> Fallible<String> {
    let (status, case) = run_case(side, mutant, false).await?;
    if status != Some(0) || case["result"] != "passed" {
        return Err(format!("the case does not pass even without the fault: {case:#}").into());
    }
    let (status, case) = run_case(side, mutant, true).await?;
    let detail = case["detail"].as_str().unwrap_or_default();
    if status != Some(1)
        || case["id"] != mutant.case
        || case["result"] != "failed"
        || !detail.contains(mutant.reason)
    {
        return Err(format!("expected a failure with {:?}: {case:#}", mutant.reason).into());
    }
    Ok(format!("{}: {detail:.100}", mutant.case))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Fallible<ExitCode> {
    let names: Vec<_> = env::args().skip(1).collect();
    if let [flag, name] = &names[..]
        && flag == AS_CLIENT
    {
        let mutant = clients::MUTANTS.iter().find(|mutant| mutant.name == name);
        return act_as_client(Saboteur::new(mutant.map_or(honest, |mutant| mutant.tamper)))
            .await
            .map(|()| ExitCode::SUCCESS);
    }

    let sides = [(Side::Client, clients::MUTANTS), (Side::Daemon, daemons::MUTANTS)];
    let all = sides
        .into_iter()
        .flat_map(|(side, mutants)| mutants.iter().map(move |mutant| (side, mutant)));
    let chosen =
        all.filter(|(_, mutant)| names.is_empty() || names.iter().any(|name| name == mutant.name));
    let proofs = stream::iter(chosen).map(async |(side, mutant)| {
        let proof = prove(side, mutant).await;
        match &proof {
            Ok(how) => println!("caught  {side:?} that {:32}{how}", mutant.name),
            Err(why) => println!("MISSED  {side:?} that {:32}{why}", mutant.name),
        }
        proof.is_ok()
    });
    let proofs: Vec<_> = proofs.buffer_unordered(AT_ONCE).collect().await;
    let caught = proofs.iter().filter(|&&was_caught| was_caught).count();
    println!("{caught} of {} broken daemons and clients were caught", proofs.len());
    Ok(if caught > 0 && caught == proofs.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
