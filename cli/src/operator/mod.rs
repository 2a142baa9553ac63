//! Commands that run the reference daemon, or operate one that runs.

mod ask;
mod portable;
mod serve;
mod session;
mod stage;
pub(crate) mod wire;

use clap::Subcommand;

use crate::exit::{Done, Exit, Failure};
use crate::target::Target;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run the reference daemon until it is interrupted
    Serve(Box<serve::Serve>),
    /// Create, list and end the reference daemon's sessions
    #[command(subcommand)]
    Session(session::Command),
    /// Raise a prompt on a session, wait, and print `allow`, `deny` or the chosen label
    Ask(ask::Ask),
    /// Stage a firmware image for portable readers to pull
    Stage(stage::Stage),
}

impl Command {
    pub(crate) async fn run(self, target: &Target) -> Done {
        match self {
            Self::Serve(serve) => serve.run(target).await,
            Self::Session(command) => command.run(target).await,
            Self::Ask(ask) => ask.run(target).await,
            Self::Stage(stage) => stage.run(target).await,
        }
    }
}

impl From<deckwire_daemon::Error> for Failure {
    fn from(error: deckwire_daemon::Error) -> Self {
        let exit = match error {
            deckwire_daemon::Error::LanNotAllowed(_) => Exit::Usage,
            _ => Exit::Failed,
        };
        Self::new(exit, error.to_string())
    }
}

/// A mistake in a flag's value, or in a file that a flag names.
fn usage(error: deckwire_daemon::Error) -> Failure {
    Failure::new(Exit::Usage, error.to_string())
}
