//! All that `--like` changes: one row for our daemon, and one for each real one.

use std::str::FromStr;

use deckwire_protocol::limits::MAX_MESSAGE_BYTES;
use deckwire_protocol::portable::MAX_BATCH_BYTES;
use deckwire_world::Agents;
use deckwire_world::Snapshot::{self, Display, History, Roster, Usage};
use deckwire_world::{Error, text};

use Opening::{Connection, Send, StateUpdate};

/// A real daemon whose behaviour on the wire can be imitated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Like {
    /// AgentDeck's command-line daemon, which enforces no capability.
    Node,
    /// AgentDeck's macOS daemon, which never pings.
    Swift,
    /// The command-line daemon before the Surface Protocol, which ignores offers.
    Legacy,
    /// Release 1.0.15 of the command-line daemon, which ignores offers and keeps no ledger.
    #[serde(rename = "1.0.15")]
    Node1_0_15,
}

impl FromStr for Like {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "node" => Ok(Self::Node),
            "swift" => Ok(Self::Swift),
            "legacy" => Ok(Self::Legacy),
            "1.0.15" => Ok(Self::Node1_0_15),
            _ => Err(Error::Invalid(format!(
                "{name:?} is not a daemon to imitate; {}",
                text::suggest(name, &["node", "swift", "legacy", "1.0.15"])
            ))),
        }
    }
}

pub struct Imitation {
    /// Whether prompts and the daemon have ids, turns are reported, and what comes late is refused.
    pub is_strict: bool,
    /// Whether `/health` gives the token to a caller that is let in.
    pub(crate) shows_token: bool,
    pub(crate) says_it_is_swift: bool,
    pub agents: Agents,
    pub sockets: Sockets,
    pub serves_readers: bool,
    pub readers: Readers,
}

#[derive(Clone, Copy)]
pub struct Sockets {
    /// Whether a wrong token gets an upgrade and a close, in place of HTTP 401.
    pub(crate) refuses_by_closing: bool,
    /// What a new socket is sent, and how many milliseconds after it opened.
    pub(crate) opening: &'static [(u64, Opening)],
    /// Whether a welcome ends the opening, and brings the snapshots that it grants.
    pub(crate) waits_for_offer: bool,
    pub negotiates: bool,
    pub(crate) enforces_grant: bool,
    pub(crate) pings: bool,
    pub(crate) has_tool_rows: bool,
    pub(crate) has_inbox: bool,
    /// Whether it grants the capabilities that are Deckwire's own.
    pub(crate) has_additions: bool,
    /// Whether a rejected offer's close frame has a code.
    pub(crate) explains_close: bool,
    /// Whether a timeline query gets only 16 rows, and no reply when there are none.
    pub(crate) terse_queries: bool,
    pub(crate) sends_live_answerable: bool,
    pub(crate) writes_fractional_times: bool,
    /// Whether a bare prompt, interrupt or escape lands on the focused session, as does a bare
    /// selection for a session that is unknown.
    pub(crate) falls_back_on_focus: bool,
    /// Whether a bare selection lands there even when it names another session.
    pub(crate) prefers_focus: bool,
    pub(crate) gate_options: GateOptions,
    pub(crate) checks_echo: bool,
    /// Whether an address that connects more than six times in 30 s gets no history.
    pub(crate) withholds_history: bool,
}

/// What an option does to a gate. Where it answers, 0 allows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum GateOptions {
    Refused,
    /// 1 denies, and either must echo the gate's question.
    Echoed,
    /// Any other index denies, whatever is echoed.
    Unchecked,
}

/// One message of an opening sequence.
#[derive(Clone, Copy)]
pub(crate) enum Opening {
    Connection,
    /// The real daemons' internal event, which carries the token.
    StateUpdate,
    Send(Snapshot),
}

#[derive(Clone, Copy)]
pub struct Readers {
    /// Whether identity headers count. Packs came with them.
    pub reads_identity: bool,
    /// Whether a bearer token counts on every route, and not only on those for packs.
    pub reads_bearer_token: bool,
    pub redirects_to_wifi: bool,
    pub takes_uploaded_firmware: bool,
    /// Whether a staged file that has gone is a 500, in place of a 404.
    pub reports_corrupt_stage: bool,
    pub plain_feed: FeedParts,
    /// For `surface=pocket-reader`.
    pub pocket_feed: FeedParts,
    /// For a request with identity headers that is granted everything.
    pub negotiated_feed: FeedParts,
    /// Whether `feed.conditional`, `glance.read` and `ota.feed` count as offered.
    pub assumes_feed_grant: bool,
    pub max_push_bytes: usize,
    /// Whether a push may be chunked or lack `decisions`, and one that cannot be read is a 500.
    pub reads_pushes_loosely: bool,
    /// Whether a push's reply says `ok` even after an `error`.
    pub is_always_ok: bool,
    /// Whether a decision's bounds, echo and age are checked, and a failed or interrupted
    /// delivery is reported.
    pub checks_decisions: bool,
    /// Whether an option reaches a question on a row that has no terminal.
    pub delivers_held_options: bool,
    /// Whether a decision can answer an OpenCode gate, and is not `expired`.
    pub knows_opencode_gates: bool,
    /// Whether an option is lost while another Claude session has the focus.
    pub prefers_focus: bool,
    /// Whether a replay gets the first result, and is not applied again.
    pub knows_replays: bool,
    pub ledger_entries: u32,
}

/// What a feed holds.
#[derive(Clone, Copy)]
pub struct FeedParts {
    pub session_cards: bool,
    pub thread: bool,
    /// Whether the cards must fit a Pocket reader's three slots.
    pub three_cards: bool,
    pub conditional: bool,
    pub firmware: bool,
    pub glance: bool,
    pub usage_and_wrapup: bool,
    /// How long a reader should sleep while every agent is idle, and while one is not.
    pub quiet_sec: u32,
    pub busy_sec: u32,
    pub long_signature: bool,
    pub days: Days,
    pub cues: bool,
    pub notify: bool,
    pub source: bool,
    pub validity: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Days {
    Seven,
    Five,
    /// Five without `summary`, which upstream's own schema requires.
    FiveBare,
    Omitted,
}

impl Imitation {
    pub fn of(like: Option<Like>) -> &'static Self {
        match like {
            None => &OURS,
            Some(Like::Node) => &NODE,
            Some(Like::Swift) => &SWIFT,
            Some(Like::Legacy) => &LEGACY,
            Some(Like::Node1_0_15) => &NODE_1_0_15,
        }
    }
}

// Deckwire's own daemon.

const OURS: Imitation = Imitation {
    is_strict: true,
    shows_token: false,
    says_it_is_swift: false,
    agents: OUR_AGENTS,
    sockets: OUR_SOCKETS,
    serves_readers: true,
    readers: OUR_READERS,
};

const OUR_AGENTS: Agents =
    Agents { is_current: false, types_answers: false, lists_gate_options: false };

const OUR_SOCKETS: Sockets = Sockets {
    refuses_by_closing: false,
    opening: &[
        (0, Connection),
        (250, Send(Usage)),
        (250, Send(Display)),
        (250, Send(History)),
        (250, Send(Roster)),
    ],
    waits_for_offer: true,
    negotiates: true,
    enforces_grant: true,
    pings: true,
    has_tool_rows: true,
    has_inbox: true,
    has_additions: true,
    explains_close: true,
    terse_queries: false,
    sends_live_answerable: true,
    writes_fractional_times: false,
    falls_back_on_focus: false,
    prefers_focus: false,
    gate_options: GateOptions::Refused,
    checks_echo: true,
    withholds_history: false,
};

const OUR_READERS: Readers = Readers {
    reads_identity: true,
    reads_bearer_token: true,
    redirects_to_wifi: true,
    takes_uploaded_firmware: true,
    reports_corrupt_stage: false,
    plain_feed: WHOLE_FEED,
    pocket_feed: POCKET_FEED,
    negotiated_feed: FeedParts { thread: true, days: Days::Five, cues: true, ..POCKET_FEED },
    assumes_feed_grant: false,
    max_push_bytes: MAX_BATCH_BYTES,
    reads_pushes_loosely: false,
    is_always_ok: false,
    checks_decisions: true,
    delivers_held_options: true,
    knows_opencode_gates: true,
    prefers_focus: false,
    knows_replays: true,
    ledger_entries: 20_000,
};

const WHOLE_FEED: FeedParts = FeedParts {
    session_cards: true,
    thread: true,
    three_cards: false,
    conditional: true,
    firmware: true,
    glance: true,
    usage_and_wrapup: true,
    quiet_sec: 3600,
    busy_sec: 900,
    long_signature: false,
    days: Days::Seven,
    cues: true,
    notify: true,
    source: true,
    validity: true,
};

const POCKET_FEED: FeedParts = FeedParts {
    session_cards: false,
    thread: false,
    three_cards: true,
    usage_and_wrapup: false,
    busy_sec: 3600,
    days: Days::Omitted,
    cues: false,
    ..WHOLE_FEED
};

// AgentDeck's command-line daemon.

const NODE: Imitation = Imitation {
    is_strict: false,
    shows_token: true,
    agents: Agents { is_current: true, types_answers: true, lists_gate_options: true },
    sockets: NODE_SOCKETS,
    readers: NODE_READERS,
    ..OURS
};

const NODE_1_0_15: Imitation = Imitation {
    agents: Agents { types_answers: true, ..OUR_AGENTS },
    sockets: Sockets {
        opening: &node_opening(0),
        negotiates: false,
        gate_options: GateOptions::Unchecked,
        ..NODE_SOCKETS
    },
    readers: Readers {
        reads_identity: false,
        redirects_to_wifi: false,
        knows_replays: false,
        ..NODE_READERS
    },
    ..NODE
};

const LEGACY: Imitation = Imitation {
    agents: OUR_AGENTS,
    sockets: Sockets {
        opening: &node_opening(0),
        negotiates: false,
        sends_live_answerable: false,
        prefers_focus: true,
        checks_echo: false,
        withholds_history: false,
        gate_options: GateOptions::Unchecked,
        ..NODE_SOCKETS
    },
    serves_readers: false,
    ..NODE
};

const NODE_SOCKETS: Sockets = Sockets {
    refuses_by_closing: true,
    opening: &node_opening(75),
    waits_for_offer: false,
    enforces_grant: false,
    has_inbox: false,
    has_additions: false,
    terse_queries: true,
    falls_back_on_focus: true,
    gate_options: GateOptions::Echoed,
    withholds_history: true,
    ..OUR_SOCKETS
};

const fn node_opening(at: u64) -> [(u64, Opening); 6] {
    [
        (at, StateUpdate),
        (at, Send(Usage)),
        (at, Connection),
        (at, Send(Display)),
        (at, Send(History)),
        (at, Send(Roster)),
    ]
}

const NODE_READERS: Readers = Readers {
    reads_bearer_token: false,
    takes_uploaded_firmware: false,
    pocket_feed: NODE_POCKET_FEED,
    negotiated_feed: FeedParts { days: Days::FiveBare, ..NODE_POCKET_FEED },
    assumes_feed_grant: true,
    reads_pushes_loosely: true,
    delivers_held_options: false,
    knows_opencode_gates: false,
    checks_decisions: false,
    ledger_entries: 1024,
    ..OUR_READERS
};

const NODE_POCKET_FEED: FeedParts = FeedParts { source: false, validity: false, ..POCKET_FEED };

// AgentDeck's macOS daemon.

const SWIFT: Imitation = Imitation {
    is_strict: false,
    shows_token: true,
    says_it_is_swift: true,
    agents: Agents { is_current: true, ..OUR_AGENTS },
    sockets: Sockets {
        opening: &[
            (0, Connection),
            (100, StateUpdate),
            (200, Send(Roster)),
            (300, Send(Display)),
            (400, Send(History)),
            (500, Send(Usage)),
        ],
        waits_for_offer: false,
        pings: false,
        has_tool_rows: false,
        has_inbox: false,
        has_additions: false,
        explains_close: false,
        writes_fractional_times: true,
        falls_back_on_focus: true,
        prefers_focus: true,
        gate_options: GateOptions::Echoed,
        ..OUR_SOCKETS
    },
    serves_readers: true,
    readers: Readers {
        redirects_to_wifi: false,
        reports_corrupt_stage: true,
        plain_feed: SWIFT_FEED,
        pocket_feed: SWIFT_FEED,
        negotiated_feed: FeedParts {
            thread: true,
            firmware: true,
            days: Days::FiveBare,
            source: false,
            ..SWIFT_FEED
        },
        max_push_bytes: MAX_MESSAGE_BYTES,
        is_always_ok: true,
        prefers_focus: true,
        checks_decisions: false,
        ledger_entries: 1024,
        ..OUR_READERS
    },
};

const SWIFT_FEED: FeedParts = FeedParts {
    firmware: false,
    quiet_sec: 1800,
    busy_sec: 1800,
    long_signature: true,
    days: Days::Seven,
    cues: true,
    ..POCKET_FEED
};
