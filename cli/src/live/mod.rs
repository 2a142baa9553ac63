//! The commands that are a live surface: they show a daemon's sessions, or control them.

mod client;
mod control;
mod lines;
mod show;

use clap::Subcommand;

use self::client::ProfileFlag;
use crate::exit::Done;
use crate::target::Target;

#[derive(Subcommand)]
pub(crate) enum Command {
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
                show::watch(&profile.open(target.options())?, target.json, None).await
            }
            Self::Control(command) => command.run(target).await,
        }
    }
}
