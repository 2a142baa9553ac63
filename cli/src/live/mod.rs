//! The commands that are a live surface: they show a daemon's sessions, or control them.

mod client;
mod control;
mod demo;
mod lines;
mod show;
mod view;

use std::time::Duration;

use clap::Subcommand;
use deckwire::Address;

use self::client::ProfileFlag;
pub(crate) use self::client::first_verdict;
use crate::exit::Done;
use crate::target::{Target, seconds};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Try it out: a daemon with simulated agents, and a live view that answers them
    Demo {
        /// End after this long
        #[arg(long = "for", value_name = "SECS", value_parser = seconds)]
        limit: Option<Duration>,
    },
    /// Print the sessions and their prompts once
    Status {
        #[command(flatten)]
        profile: ProfileFlag,
    },
    /// Follow the sessions: a live view in a terminal, or else a line for each change
    Watch {
        #[command(flatten)]
        profile: ProfileFlag,
    },
    #[command(flatten)]
    Control(control::Command),
}

impl Command {
    pub(crate) async fn run(self, target: &Target) -> Done {
        match self {
            Self::Status { profile } => {
                show::status(&profile.open(target.options())?, target.json).await
            }
            Self::Watch { profile } => {
                let client = profile.open(target.options())?;
                let place = match target.url() {
                    Some(url) => url.parse::<Address>()?.to_string(),
                    None => "the local daemon".to_owned(),
                };
                show::watch(&client, target.options(), place, target.json, None).await
            }
            Self::Demo { limit } => demo::run(target, limit).await,
            Self::Control(command) => command.run(target).await,
        }
    }
}
