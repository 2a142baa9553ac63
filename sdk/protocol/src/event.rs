//! Messages from a daemon to a live client.

use serde::Serialize;

use crate::{
    Capability, Profile, ReviewPhase, Risk, Session, TimelineEntry, Usage, open_enum, wire_record,
};

/// The close code with which a daemon refuses a token after completing the upgrade.
pub const CLOSE_UNAUTHORIZED: u16 = 4001;

/// The close code with which a daemon ends a connection whose offer it rejected.
pub const CLOSE_OFFER_REJECTED: u16 = 1008;

open_enum! {
    /// Whether a sleeping host wants surfaces dark (`off`) or only dimmed (`min`).
    pub enum DimMode {
        Off = "off",
        Min = "min",
    }
}

wire_record! {
    /// How surfaces should dim while the host's display sleeps.
    pub struct Dim {}
    optional {
        /// Whether they should dim at all.
        enabled: bool = "enabled",
        /// Dark or dimmed.
        mode: DimMode = "mode",
        /// The brightness for `min`, from 1 to 100.
        level: u32 = "level",
    }
}

wire_record! {
    /// The state of the host's own display.
    pub struct HostDisplay {}
    optional {
        /// Whether it is awake.
        display_on: bool = "displayOn",
        /// How surfaces should dim while it sleeps.
        dim: Dim = "dim",
        /// The host's time, as `HH:MM`.
        host_hm: String = "hostHm",
    }
}

wire_record! {
    /// News that a review has started or failed.
    pub struct ReviewStatus {
        /// The session under review.
        session_id: String = "sessionId",
        /// `running` or `error`.
        status: ReviewPhase = "status",
    }
    optional {
        /// Why it failed.
        message: String = "message",
    }
}

wire_record! {
    /// A finished review.
    pub struct ReviewResult {
        /// The session that was reviewed.
        session_id: String = "sessionId",
        /// The verdict.
        risk: Risk = "risk",
        /// The verdict in words.
        summary: String = "summary",
    }
    optional {
        /// How many findings there were.
        findings: u32 = "findings",
        /// Where the full report is, on the daemon's host.
        report_path: String = "reportPath",
    }
}

wire_record! {
    /// A daemon's answer to an offer (spec §4).
    pub struct Welcome {
        /// The protocol major version.
        protocol: u32 = "protocol",
        /// The profile that the daemon chose.
        profile: Profile = "profile",
        /// The capabilities that it grants.
        capabilities: Vec<Capability> = "capabilities",
        /// The daemon's own version.
        server_version: String = "serverVersion",
    }
    optional {
        /// The reference daemon's lasting name, as in its `/health`.
        daemon_id: String = "daemonId",
    }
}

wire_record! {
    /// A daemon's refusal of an offer, a command or an HTTP request.
    pub struct SurfaceError {
        /// A code such as `surface_profile_unsupported`, or prose on some HTTP statuses.
        error: String = "error",
    }
    optional {
        /// The reason in words.
        message: String = "message",
    }
}

/// What became of a command that had a `commandId`. It follows the roster that shows its effect.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// The command's `commandId`.
    pub command_id: String,
    /// Whether it took effect.
    pub taken: bool,
    /// Why it did not, as a stable word.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<&'static str>,
    /// The same in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// A public message, as a daemon writes it. Clients read the parts one by one instead.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum DaemonMessage<'a> {
    /// The answer to an offer.
    SurfaceWelcome(&'a Welcome),
    /// The refusal of an offer or a command.
    SurfaceError(&'a SurfaceError),
    /// The greeting.
    Connection {
        /// Always `connected`.
        status: &'a str,
    },
    /// The whole roster.
    SessionsList {
        /// Every row.
        sessions: Vec<&'a Session>,
    },
    /// New usage figures.
    UsageUpdate(&'a Usage),
    /// The state of the host's display.
    DisplayState(&'a HostDisplay),
    /// One timeline row.
    TimelineEvent {
        /// The row.
        entry: &'a TimelineEntry,
        /// Whether it amends an earlier row.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        upsert: bool,
    },
    /// The recent timeline, oldest first.
    TimelineHistory {
        /// The rows.
        entries: Vec<&'a TimelineEntry>,
        /// The session that was asked about, if this answers a query.
        #[serde(skip_serializing_if = "Option::is_none")]
        session_id: Option<&'a str>,
    },
    /// A review started or failed.
    ReviewStatus(&'a ReviewStatus),
    /// A review finished.
    ReviewResult(&'a ReviewResult),
    /// A command was taken or refused.
    CommandReceipt(&'a Receipt),
}

impl DaemonMessage<'_> {
    /// The text frame.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("messages have only string keys")
    }
}
