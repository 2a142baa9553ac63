//! Living beside AgentDeck, which takes any daemon on its ports for its own, and then exits.

use std::env;
use std::path::Path;

use deckwire_protocol::local::PORT_RANGE;

use crate::print;

pub(super) const MEND: &str = "To run both, start Deckwire's with --port 9140.";

pub(super) const PAIRING: &str = "To pair with AgentDeck, run `agentdeck pair`, or `agentdeck qr` on an \
    older version. Its surfaces can answer questions, but not Claude's permission gates: for those, \
    run `deckwire hooks install`, and start Deckwire's daemon with --port 9140.";

/// Says so, if AgentDeck is installed and a daemon on this port would keep it from starting.
pub(super) fn blocked_by(port: u16) -> Option<String> {
    (PORT_RANGE.contains(&port) && is_installed()).then(|| {
        format!("AgentDeck is installed, and will not start while this daemon has port {port}.")
    })
}

pub(super) fn warn_if_blocked_by(port: u16) {
    if let Some(problem) = blocked_by(port) {
        print::note(&format!("{problem} {MEND}"));
    }
}

/// The macOS app's container is left alone, since a look inside can raise a privacy dialog.
fn is_installed() -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    env::home_dir().is_some_and(|home| home.join(".agentdeck").is_dir())
        || env::split_paths(&path).any(|folder| folder.join("agentdeck").is_file())
        || Path::new("/Applications/AgentDeck.app").is_dir()
}
