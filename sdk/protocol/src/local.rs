//! How a daemon announces itself on its own machine.

use std::ops::RangeInclusive;

use crate::wire_record;

/// The port that a daemon tries first.
pub const DEFAULT_PORT: u16 = 9120;

/// The ports that a daemon falls back over.
pub const PORT_RANGE: RangeInclusive<u16> = DEFAULT_PORT..=9139;

/// The environment variable that names Deckwire's data folder.
pub const HOME_VARIABLE: &str = "DECKWIRE_HOME";

/// Deckwire's data folder inside the user's home, when none is named.
pub const HOME_FOLDER: &str = ".deckwire";

/// The file in a data folder that holds a [`DaemonFile`].
pub const DAEMON_FILE: &str = "daemon.json";

/// The file that the reference daemon keeps locked while it runs. It holds a copy of
/// [`DAEMON_FILE`].
pub const LOCK_FILE: &str = "daemon.lock";

/// The file in a data folder that holds the owner's token.
pub const TOKEN_FILE: &str = "auth-token";

/// The mDNS service type under which daemons advertise themselves.
pub const MDNS_SERVICE: &str = "_agentdeck._tcp.local.";

/// The request header by which an operator can approve one installation without a token.
pub const DEVICE_HEADER: &str = "x-agentdeck-device";

/// The request header that asks the reference daemon's `/health` to prove that it knows a token.
pub const CHALLENGE_HEADER: &str = "x-deckwire-challenge";

/// The request header that says which token. Without it, the owner's is meant.
pub const HINT_HEADER: &str = "x-deckwire-hint";

/// The header by which a test's daemon names its data folder, percent-encoded, when it refuses a
/// local caller that sent no token.
pub const FOLDER_HEADER: &str = "x-deckwire-folder";

/// How the tokens start that the reference daemon gives to devices. Whatever address such a token
/// comes with, a client asks for a proof before it sends it.
pub const DEVICE_TOKEN_MARK: &str = "dec3c0de";

/// The value of [`Health::implementation`] for Deckwire's reference daemon.
pub const REFERENCE_DAEMON: &str = "deckwire";

/// The `error` of the 503 with which the reference daemon turns a caller away for lack of room.
pub const DAEMON_FULL: &str = "daemon_full";

wire_record! {
    /// The contents of `daemon.json`. It outlives a daemon that crashed, so confirm with `/health`.
    pub struct DaemonFile {
        /// The port for WebSocket and HTTP.
        port: u32 = "port",
    }
    optional {
        /// The port for HTTP, where it differs.
        http_port: u32 = "httpPort",
        /// The daemon's process id.
        pid: u32 = "pid",
        /// When it started, in ISO 8601.
        started_at: String = "startedAt",
        /// The loopback address that it listens on, if that is not 127.0.0.1.
        host: String = "host",
    }
}

wire_record! {
    /// The reply to `GET /health`, without the pairing token that real daemons add to it.
    pub struct Health {
        /// `ok`.
        status: String = "status",
        /// `daemon`. Per-session bridges share the port range and say something else.
        mode: String = "mode",
    }
    optional {
        /// The port that the daemon listens on.
        port: u32 = "port",
        /// The daemon's process id.
        pid: u32 = "pid",
        /// True if the caller needs a token and sent none.
        auth_required: bool = "authRequired",
        /// True for AgentDeck's macOS daemon.
        is_swift: bool = "isSwift",
        /// [`REFERENCE_DAEMON`] for ours. Real daemons leave it out.
        implementation: String = "implementation",
        /// Names the reference daemon's data folder, whatever its port and token. Real daemons
        /// leave it out.
        daemon_id: String = "daemonId",
    }
}
