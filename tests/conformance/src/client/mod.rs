//! `client`: the runner plays the daemon, and judges what a client sends and shows.

mod adapter;
mod control;
mod feed;
mod live;
mod live_stage;
mod negotiation;
mod ota;
mod outbox;
mod reader_stage;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::rc::Rc;

use futures_util::future::join_all;
use serde_json::{Value, json};

use self::adapter::Adapter;
use self::live_stage::LiveStage;
use self::reader_stage::ReaderStage;
use crate::case::{Check, Outcome, Script, Selection, Stop, Trace, Verdict, skip};
use crate::json::Loose;
use crate::manifest::Manifest;
use crate::profile::{Profile, Tuple};
use crate::report::{Grant, Mode, Release, Report};
use crate::secrets::Secrets;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The client's agentdeck-surface.json; each profile that it declares is tested
    #[arg(long, value_name = "FILE")]
    manifest: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// How many adapters run at once
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u8).range(1..=32))]
    jobs: u8,
    /// The adapter: a program that drives the client by lines of JSON
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

/// What every case of a run shares.
struct Subject {
    manifest: Manifest,
    secrets: Secrets,
    token: String,
    /// What the client got when all that it asked for was granted.
    grants: RefCell<BTreeMap<&'static str, Vec<String>>>,
    is_adapter_mute: Cell<bool>,
}

impl Subject {
    fn declared(&self, profile: Profile) -> Vec<&str> {
        self.manifest.entry(profile)["capabilities"].words()
    }

    fn tuple(&self) -> Tuple {
        let document = self.manifest.document();
        let product =
            document["products"][0]["productId"].as_str().unwrap_or(document["id"].text());
        self.manifest
            .tuples()
            .into_iter()
            .next()
            .unwrap_or_else(|| Tuple::new(product, "generic", "stable"))
    }

    /// The fields of an `open` call.
    fn opening(&self, profile: Profile, scheme: &str, port: u16) -> Value {
        let (document, tuple) = (self.manifest.document(), self.tuple());
        json!({
            "profile": profile.id(),
            "url": format!("{scheme}://127.0.0.1:{port}?token={}", self.token),
            "capabilities": self.declared(profile),
            "identity": {
                "clientId": document["id"],
                "clientVersion": document["version"].text().split('+').next(),
                "productId": tuple.product,
                "board": tuple.board,
                "updateChannel": tuple.channel,
            },
        })
    }

    fn admit(&self, profile: Profile, needs: &[&str]) -> Check {
        if let Some(missing) = needs.iter().find(|need| !self.declared(profile).contains(need)) {
            skip!("the manifest does not declare {missing}");
        } else if self.is_adapter_mute.get() {
            skip!("the adapter does not answer");
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Job {
    Live(&'static Script<LiveStage>, Profile),
    Reader(&'static Script<ReaderStage>),
}

/// Runs one case on an adapter, and gives the adapter back.
async fn perform(
    subject: &Rc<Subject>,
    job: Job,
    mut adapter: Adapter,
) -> std::io::Result<(Outcome, Adapter)> {
    let trace = Trace::new(&subject.secrets);
    adapter.trace = trace.clone();
    let (profile, needs) = match job {
        Job::Live(script, profile) => (profile, script.needs),
        Job::Reader(script) => (Profile::Reader, script.needs),
    };
    let mut check = subject.admit(profile, needs);
    if check.is_ok() {
        (check, adapter) = match job {
            Job::Live(script, _) => {
                LiveStage::new(subject, profile, adapter).await?.play(script).await
            }
            Job::Reader(script) => ReaderStage::new(subject, adapter).await?.play(script).await,
        };
        if matches!(check, Err(Stop::Failed(_))) && !adapter.has_ever_replied {
            subject.is_adapter_mute.set(true);
        }
    }
    let outcome = match job {
        Job::Live(script, _) => script.case.outcome(Some(profile), check, &trace),
        Job::Reader(script) => script.case.outcome(Some(profile), check, &trace),
    };
    Ok((outcome, adapter))
}

async fn perform_all(subject: &Rc<Subject>, options: &Options) -> Result<Vec<Outcome>, String> {
    let live = options.selection.pick(&[negotiation::SCRIPTS, live::SCRIPTS, control::SCRIPTS]);
    let reader = options.selection.pick(&[feed::SCRIPTS, outbox::SCRIPTS, ota::SCRIPTS]);
    let is_declared = |profile| !subject.manifest.entry(profile).is_null();
    let live = live.into_iter().filter(|&(_, profile)| is_declared(profile));
    let reader = reader.into_iter().filter(|&(_, profile)| is_declared(profile));
    let jobs = live
        .map(|(script, profile)| Job::Live(script, profile))
        .chain(reader.map(|(script, _)| Job::Reader(script)));
    let mut jobs: Vec<_> = jobs.enumerate().collect();
    if jobs.is_empty() {
        return Err("no case matches --case and --profile among the manifest's profiles".into());
    }
    // The longest wait starts first, and the other adapters get through the rest meanwhile.
    jobs.sort_by_key(
        |(_, job)| !matches!(job, Job::Live(script, _) if script.case.id == "control.stale-link"),
    );

    let queue = RefCell::new(jobs.into_iter());
    let next_job = || queue.borrow_mut().next();
    let workers = (0..options.jobs).map(|_| async {
        let mut adapter =
            Adapter::new(&options.command, &subject.token, Trace::new(&subject.secrets));
        let mut outcomes = Vec::new();
        while let Some((position, job)) = next_job() {
            let outcome;
            (outcome, adapter) = perform(subject, job, adapter).await?;
            outcomes.push((position, outcome));
        }
        adapter.wind_down().await;
        Ok(outcomes)
    });
    let outcomes: std::io::Result<Vec<_>> = join_all(workers).await.into_iter().collect();
    let outcomes = outcomes.map_err(|error| format!("cannot set up a case: {error}"))?;
    Ok(outcomes.into_iter().flatten().collect::<BTreeMap<_, _>>().into_values().collect())
}

pub(crate) async fn run(options: &Options) -> Result<Report, String> {
    let secrets = Secrets::default();
    let subject = Rc::new(Subject {
        manifest: Manifest::read(&options.manifest)?,
        token: secrets.invent(),
        secrets,
        grants: RefCell::default(),
        is_adapter_mute: Cell::new(false),
    });
    let mut outcomes = subject.manifest.outcomes();
    let is_manifest_sound = outcomes.iter().all(|outcome| outcome.result == Verdict::Passed);
    if is_manifest_sound {
        outcomes.extend(perform_all(&subject, options).await?);
    }

    let mut report = Report::new("client", outcomes);
    subject.manifest.name_in(&mut report);
    if !is_manifest_sound {
        report.warnings.push("the client was not started, because its manifest failed".into());
    }
    report.daemon = Some(Release::of_runner());
    report.only_cases.clone_from(&options.selection.prefixes);
    report.profiles =
        subject.grants.take().into_iter().map(|(id, grant)| Grant { id, grant }).collect();
    // Only a reader that sends no identity ends up with no grant at all.
    let has_grant = report
        .profiles
        .iter()
        .any(|profile| profile.id != Profile::Reader.id() || !profile.grant.is_empty());
    report.mode =
        report.profiles.first().map(|_| if has_grant { Mode::Negotiated } else { Mode::Legacy });
    Ok(report)
}
