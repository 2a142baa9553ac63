use std::io;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

/// Why the daemon could not start, or could not do what its operator asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file or folder could not be used.
    #[error("cannot use {}: {cause}", path.display())]
    File {
        /// Which one.
        path: PathBuf,
        /// What the operating system said.
        cause: io::Error,
    },
    /// No port could be opened.
    #[error("cannot listen on {address}: {cause}; choose another port, or 0 for any free one")]
    Listen {
        /// The address and the ports that were tried.
        address: String,
        /// What the operating system said.
        cause: io::Error,
    },
    /// Another daemon runs from the same data folder.
    #[error("another daemon is using {}; stop it with `deckwire down`, or choose another data folder", .0.display())]
    FolderInUse(PathBuf),
    /// The address is not loopback, and the LAN was not allowed.
    #[error("{0} is not a loopback address; add --allow-lan to serve other machines")]
    LanNotAllowed(IpAddr),
    /// No session has this id.
    #[error("no session has the id {0:?}; `deckwire session list` shows the ids")]
    UnknownSession(String),
    /// A session has this id already.
    #[error("a session has the id {0:?} already; choose another")]
    DuplicateSession(String),
    /// An agent could not be started. The text says why.
    #[error("{0}")]
    Agent(String),
    /// A value is malformed or past a limit. The text names the cause and the mend.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    #[doc(hidden)]
    pub fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        let path = path.to_owned();
        |cause| Self::File { path, cause }
    }
}
