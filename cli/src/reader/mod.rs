//! The portable reader's commands.

mod flags;
mod lines;
mod shown;

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Subcommand};
use deckwire::reader::{
    DecisionResult, DownloadKind, FrameRequest, PendingDecision, Reader, ReaderState, Telemetry,
};
use deckwire::{Error, display_text};
use serde::Serialize;
use serde_json::json;

use self::flags::Flags;
use crate::exit::{Done, Exit, Failure};
use crate::print;
use crate::target::Target;

const PROGRESS_EVERY: Duration = Duration::from_millis(200);

#[derive(Args)]
pub(crate) struct Command {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Subcommand)]
enum Action {
    /// Send the recorded decisions, then get the cards
    Sync {
        /// The battery's charge, to report to the daemon
        #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u32).range(0..=100))]
        battery: Option<u32>,
        /// The battery's voltage, to report to the daemon
        #[arg(long, value_name = "MV", value_parser = clap::value_parser!(u32).range(1..=9999))]
        millivolts: Option<u32>,
        /// The signal's strength, to report to the daemon
        #[arg(long, value_name = "DBM", allow_negative_numbers = true)]
        #[arg(value_parser = clap::value_parser!(i64).range(-120..=-1))]
        rssi: Option<i64>,
    },
    /// Print the saved cards, Glance, Outbox and results; needs no daemon
    Show,
    /// Record an answer to a card, as `show` last printed it
    Choose {
        /// The card's id or ticket
        card: String,
        /// A choice's id, `allow`, `deny` or an option's index
        choice: String,
    },
    /// Record text as the answer to a card's question
    Respond {
        /// The card's id or ticket
        card: String,
        /// Up to 512 characters
        text: String,
    },
    /// Hide a card without answering it
    Dismiss {
        /// The card's id or ticket
        card: String,
    },
    /// Record a message for a card's session
    Prompt {
        /// The card's id or ticket
        card: String,
        /// Up to 4,096 characters
        text: String,
    },
    /// Take a decision out of the Outbox
    Withdraw {
        /// The decision's number, as `show` prints it
        id: i64,
    },
    /// Give the store, with its unsent decisions, to the daemon that the next sync finds
    Rebind,
    /// Write the Glance Frame of --board to a file: a PNG if it is named *.png, else packed pixels
    Frame {
        /// Where to write it
        file: PathBuf,
        /// A width in place of the board's
        #[arg(long, value_name = "PIXELS", requires = "height")]
        width: Option<u32>,
        /// A height in place of the board's
        #[arg(long, value_name = "PIXELS", requires = "width")]
        height: Option<u32>,
        /// Use the saved frame, and no daemon
        #[arg(long)]
        saved: bool,
    },
    /// Download, verify and install what the last sync was offered; run it again to resume
    Download {
        /// What to download
        #[arg(value_parser = ["firmware", "learning-pack", "font-pack"])]
        kind: String,
        /// The file to replace
        file: PathBuf,
    },
}

impl Command {
    pub(crate) async fn run(self, target: &Target) -> Done {
        let done = self.act(target).await;
        if target.json
            && let Err(Failure { code: Some(code), message, .. }) = &done
        {
            print::json(&json!({ "code": code, "message": message }))?;
        }
        done
    }

    async fn act(self, target: &Target) -> Done {
        let store = self.flags.store(target)?;
        let options = self.flags.options(target, matches!(self.action, Action::Frame { .. }))?;
        let reader = Reader::open(&store, options).await?;
        let recorded = match self.action {
            Action::Sync { battery, millivolts, rssi } => {
                let mut telemetry = Telemetry::default();
                telemetry.battery_percent = battery;
                telemetry.battery_millivolts = millivolts;
                telemetry.rssi = rssi;
                return sync(&reader, telemetry, target).await;
            }
            Action::Rebind => {
                let before = reader.state().await?;
                reader.rebind().await?;
                let (results, pending) = ended_since(&reader, &before).await?;
                let mut lines: Vec<_> = results.iter().map(lines::result).collect();
                lines.push(format!(
                    "The next sync's daemon gets this store. Decisions that wait: {pending}."
                ));
                return say(target, &json!({ "results": results, "pending": pending }), lines);
            }
            Action::Show => {
                let mut state = reader.state().await?;
                shown::note(&store, &state.cards);
                if target.json {
                    state.results = reader.results().await?;
                }
                return say(target, &state, lines::state(&state, self.flags.units));
            }
            Action::Withdraw { id } => {
                let result = reader.withdraw(id).await?;
                return say(target, &result, vec![lines::result(&result)]);
            }
            Action::Frame { file, width, height, saved } => {
                let mut wanted = FrameRequest::default();
                (wanted.board, wanted.width, wanted.height) = (self.flags.board, width, height);
                wanted.png = file.extension().is_some_and(|it| it.eq_ignore_ascii_case("png"));
                return write_frame(&reader, wanted, saved, &file, target).await;
            }
            Action::Download { kind, file } => {
                let kind = DownloadKind::from(kind.replace('-', "_").as_str());
                return download(&reader, kind, &file, target).await;
            }
            Action::Choose { card, choice } => {
                let cards = reader.state().await?.cards;
                let ticket = shown::ticket(&store, &cards, &card)?;
                let has_choices =
                    cards.iter().any(|it| it.can_choose && it.ticket.as_ref() == Some(&ticket));
                choose(&reader, &ticket, &choice, has_choices).await?
            }
            Action::Respond { card, text } => {
                let ticket = shown::ticket(&store, &reader.state().await?.cards, &card)?;
                reader.respond(&ticket, &text).await?
            }
            Action::Dismiss { card } => {
                let as_shown = shown::noted(&store, &card).flatten();
                reader.dismiss(&as_shown.unwrap_or(card)).await?
            }
            Action::Prompt { card, text } => reader.prompt(&card, &text).await?,
        };
        say(target, &recorded, vec![lines::pending("recorded", &recorded)])
    }
}

async fn sync(reader: &Reader, telemetry: Telemetry, target: &Target) -> Done {
    let before = reader.state().await?;
    let error = match reader.sync_with(telemetry).await {
        Ok(report) => return say(target, &report, lines::report(&report)),
        Err(error) => error,
    };
    // A sync that fails may have ended some decisions first.
    if !target.json
        && let Ok((results, _)) = ended_since(reader, &before).await
    {
        results.iter().try_for_each(|result| print::line(&lines::result(result)))?;
    }
    Err(error.into())
}

/// The results of the decisions that waited `before`, and how many wait now.
async fn ended_since(
    reader: &Reader,
    before: &ReaderState,
) -> Result<(Vec<DecisionResult>, usize), Error> {
    let mut results = reader.results().await?;
    results.retain(|result| before.outbox.binary_search_by_key(&result.id, |it| it.id).is_ok());
    Ok((results, reader.state().await?.outbox.len()))
}

/// A module card's choice may be named anything, `allow` and `1` too.
async fn choose(
    reader: &Reader,
    ticket: &str,
    choice: &str,
    has_choices: bool,
) -> Result<PendingDecision, Error> {
    match (has_choices, choice, choice.parse()) {
        (false, "allow", _) => reader.allow(ticket).await,
        (false, "deny", _) => reader.deny(ticket).await,
        (false, _, Ok(index)) => reader.select(ticket, index).await,
        _ => reader.choose(ticket, choice).await,
    }
}

async fn write_frame(
    reader: &Reader,
    wanted: FrameRequest,
    saved: bool,
    file: &Path,
    target: &Target,
) -> Done {
    let frame = match saved {
        false => reader.fetch_frame(wanted).await?,
        true => reader.saved_frame(wanted).await?.ok_or_else(|| {
            Failure::new(Exit::Failed, "No such frame is saved. Get it once without --saved.")
        })?,
    };
    std::fs::write(file, &frame.data).map_err(|error| {
        Failure::new(Exit::Failed, format!("Cannot write {}: {error}.", file.display()))
    })?;
    let (width, height, sig) = (frame.width, frame.height, &frame.sig);
    let line =
        display_text(&format!("Wrote {}: {width}×{height}, signature {sig}.", file.display()));
    say(target, &json!({ "width": width, "height": height, "sig": sig }), vec![line])
}

async fn download(reader: &Reader, kind: DownloadKind, file: &Path, target: &Target) -> Done {
    let download = reader.download(kind, file).await?;
    let mut terminal = Some(std::io::stderr()).filter(IsTerminal::is_terminal);
    let mut draw = |text: String| terminal.as_mut().map(|it| write!(it, "\r\x1b[K{text}"));
    let outcome = loop {
        let progress = download.progress();
        draw(format!("{} of {} bytes", progress.received, progress.total));
        if let Ok(outcome) = tokio::time::timeout(PROGRESS_EVERY, download.wait()).await {
            break outcome;
        }
    };
    draw(String::new());
    outcome?;
    let size = download.progress().total;
    let line = display_text(&format!("Installed {}: {size} bytes, verified.", file.display()));
    say(target, &json!({ "size": size }), vec![line])
}

fn say(target: &Target, value: &impl Serialize, lines: Vec<String>) -> Done {
    if target.json { print::json(value) } else { print::line(&lines.join("\n")) }
}
