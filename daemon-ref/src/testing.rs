//! A daemon for one test.

use std::ops::Deref;
use std::path::Path;

use deckwire_world::Error;
use tempfile::TempDir;

use crate::{Config, Daemon};

/// A [`Daemon`] on a free loopback port, in a temporary folder. Dropping it removes both.
#[derive(Debug)]
pub struct TestDaemon {
    daemon: Daemon,
    folder: TempDir,
}

impl TestDaemon {
    /// Starts an empty, faultless daemon.
    pub async fn start() -> Result<Self, Error> {
        Self::start_with(|_| {}).await
    }

    /// Starts one after `configure` has changed its settings.
    pub async fn start_with(configure: impl FnOnce(&mut Config)) -> Result<Self, Error> {
        let folder = tempfile::Builder::new().prefix("deckwire-").tempdir().map_err(|error| {
            Error::Invalid(format!("cannot make a temporary folder: {error}. Check TMPDIR"))
        })?;
        let mut config = Config::new(folder.path());
        configure(&mut config);
        Ok(Self { daemon: Daemon::start(config).await?, folder })
    }

    /// Its data folder, by which a client can find it.
    pub fn data_dir(&self) -> &Path {
        self.folder.path()
    }
}

impl Deref for TestDaemon {
    type Target = Daemon;

    fn deref(&self) -> &Daemon {
        &self.daemon
    }
}
