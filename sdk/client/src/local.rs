//! Finding the daemon on this machine, by core's rules.

use std::path::{Path, PathBuf};

use deckwire_core::trust::local::{find, usual_places};
use deckwire_protocol::local::{HOME_FOLDER, HOME_VARIABLE};

use crate::host::Native;
use crate::{Error, LocalDaemon};

/// Deckwire's data folder: `DECKWIRE_HOME`, or else `.deckwire` in the user's home.
pub fn default_data_dir() -> Option<PathBuf> {
    named_data_dir().or_else(|| Some(std::env::home_dir()?.join(HOME_FOLDER)))
}

/// Finds the local daemon, and confirms through `/health` that it is one.
///
/// With `only_in`, or else with `DECKWIRE_HOME`, it reads that folder's `daemon.json` and nothing
/// else. Otherwise it tries [`default_data_dir`], AgentDeck's folder, ports 9120 to 9139, and on
/// macOS the container of AgentDeck's app. A reference daemon counts as its folder's only once it
/// has proven that it knows the token there.
///
/// It fails with `unreachable` if no daemon runs, and with `unavailable` if a folder's daemon seems
/// to run but has not answered in 8 seconds.
pub async fn find_local(only_in: Option<&Path>) -> Result<LocalDaemon, Error> {
    let named = only_in.map(Path::to_owned).or_else(named_data_dir);
    find(&Native, &usual_places(named, std::env::home_dir(), cfg!(target_os = "macos"))).await
}

fn named_data_dir() -> Option<PathBuf> {
    std::env::var_os(HOME_VARIABLE).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}
