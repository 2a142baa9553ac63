//! `deckwire record`.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::pin::pin;
use std::time::Duration;

use clap::Args;
use deckwire_daemon::{RecordError, Recorder};

use crate::exit::{Done, Exit, Failure};
use crate::print;
use crate::signal::interrupted;
use crate::target::{Target, seconds};

#[derive(Args)]
pub(crate) struct Record {
    /// The file to write, which must not exist yet
    file: PathBuf,
    /// Stop after this long [default: at Ctrl-C]
    #[arg(long = "for", value_name = "SECS", value_parser = seconds)]
    duration: Option<Duration>,
}

impl Record {
    pub(super) async fn run(self, target: &Target) -> Done {
        let address = deckwire::as_tester_of(target.address().await?).await;
        let name = self.file.display();
        let mut interrupted = pin!(interrupted()?);
        let mut recorder =
            Recorder::connect(deckwire::connect(&address).await?, &address.socket_url()).await?;
        // Some daemons refuse only after the upgrade, and a refusal should leave no file behind.
        let mut line = recorder.next_line().await?;
        // It holds all that the agents say.
        let mut private = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut private, 0o600);
        let mut file = private.write(true).create_new(true).open(&self.file).map_err(|cause| {
            Failure::new(
                Exit::Failed,
                format!("Cannot create {name}: {cause}. Choose another name."),
            )
        })?;

        let mut time_is_up = pin!(tokio::time::sleep(self.duration.unwrap_or(Duration::MAX)));
        let mut frames = 0_u64;
        let ended = loop {
            file.write_all((line + "\n").as_bytes())?;
            frames += 1;
            line = tokio::select! {
                next = recorder.next_line() => match next {
                    Ok(line) => line,
                    Err(error) => break Err(error.into()),
                },
                () = &mut interrupted => break Ok(()),
                () = &mut time_is_up => break Ok(()),
            };
        };
        if target.json {
            print::json(&serde_json::json!({ "frames": frames }))?;
        } else {
            print::line(&format!(
                "recorded {frames} frames; play them with `deckwire serve --replay {name}`"
            ))?;
        }
        ended
    }
}

impl From<RecordError> for Failure {
    fn from(error: RecordError) -> Self {
        let exit = match error {
            RecordError::Unreachable | RecordError::Ended => Exit::Unreachable,
            RecordError::Unauthorized => Exit::Unauthorized,
            _ => Exit::Failed,
        };
        Self::new(exit, error.to_string())
    }
}
