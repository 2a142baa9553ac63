//! `demo`: a daemon and a control surface in one process.

use std::time::Duration;

use deckwire::{Controller, Options};
use deckwire_daemon::{Config, Daemon, Scenario};

use super::client::Client;
use super::show;
use crate::exit::Done;
use crate::print;
use crate::target::Target;

pub(super) async fn run(target: &Target, limit: Option<Duration>) -> Done {
    // A folder of its own, so that the demo never takes the place of a daemon that is in use.
    let folder = tempfile::Builder::new().prefix("deckwire-demo-").tempdir()?;
    let mut config = Config::new(folder.path());
    config.scenario = Some(Scenario::demo());
    let daemon = Daemon::start(config).await?;

    let options = Options::new().url(&daemon.url());
    let client = Client::Controller(Controller::new(options.clone())?);
    if !target.json && !super::view::is_possible() {
        print::line(&format!("listening on {}", daemon.url()))?;
    }
    let done = show::watch(&client, options, daemon.url(), target.json, limit).await;
    daemon.shutdown().await;
    done
}
