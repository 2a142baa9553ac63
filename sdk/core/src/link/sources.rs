//! The routes by which AgentDeck is watched without a socket, and what their replies say.

use deckwire_protocol::json::{self, FromWire};
use deckwire_protocol::limits::MAX_MESSAGE_BYTES;
use deckwire_protocol::portable::GlanceUsage;
use deckwire_protocol::{Capability, HostDisplay, RateLimits, RateWindow, Usage};

use crate::http::Request;
use crate::roster::usage::{FIVE_HOURS_MIN, SEVEN_DAYS_MIN};

/// Limit (a client's link): The reply to a poll with a device token.
const MAX_SNAPSHOT_BYTES: usize = 32 * 1024;
/// The Swift daemon can take over the Node daemon's port, and its feed only looks empty.
const SWIFT_SIGNATURE_DIGITS: usize = 16;
const READS: [Capability; 3] =
    [Capability::SessionsRead, Capability::UsageRead, Capability::DisplayStateRead];

/// What a client polls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The Node daemon's `/feed`, and its `/display-state`.
    Feed,
    /// The Swift daemon's `/status`, and its `/usage`.
    Status,
    /// `/device/snapshot`, on either's port for device tokens.
    Snapshot,
}

pub(super) enum News {
    /// The feed is as it was when it had this signature.
    Unchanged(String),
    Whole(Box<Reading>),
}

#[derive(Default)]
pub(super) struct Reading {
    /// Never more than [`READS`], whatever the daemon claims.
    pub(super) grant: Vec<Capability>,
    /// The roster's JSON.
    pub(super) sessions: String,
    pub(super) figures: Vec<Figure>,
    pub(super) signature: Option<String>,
}

/// Each replaces the last one whole.
pub(super) enum Figure {
    Usage(Option<Box<Usage>>),
    Display(Option<HostDisplay>),
}

impl Source {
    pub(super) fn request(self, signature: Option<&str>) -> Request {
        match self {
            Self::Feed => Request::new("/feed", MAX_MESSAGE_BYTES).with("sig", signature),
            Self::Status => Request::new("/status", MAX_MESSAGE_BYTES),
            Self::Snapshot => Request {
                headers: vec![("x-agentdeck-display-state", "1".into())],
                ..Request::new("/device/snapshot", MAX_SNAPSHOT_BYTES)
            },
        }
    }

    /// Gives `None` for junk.
    pub(super) fn read(self, body: &str) -> Option<News> {
        let reading = match self {
            Self::Feed => return read_feed(body),
            Self::Status => Reading {
                grant: READS[..2].into(),
                sessions: list(body, "sessions")?,
                ..Reading::default()
            },
            Self::Snapshot => read_snapshot(body)?,
        };
        Some(News::Whole(reading.into()))
    }

    /// The request for the figure that has a route of its own, if that was asked for.
    pub(super) fn figure_request(self, offer: &[Capability]) -> Option<Request> {
        let (capability, route) = match self {
            Self::Feed => (Capability::DisplayStateRead, "/display-state"),
            Self::Status => (Capability::UsageRead, "/usage"),
            Self::Snapshot => return None,
        };
        offer.contains(&capability).then(|| Request::new(route, MAX_MESSAGE_BYTES))
    }

    /// A figure that cannot be read is absent.
    pub(super) fn read_figure(self, body: &str) -> Figure {
        match self {
            Self::Status => usage(json::field(body, "usage")),
            _ => display(Some(body).filter(|body| is_a(body, "display_state"))),
        }
    }
}

fn read_feed(body: &str) -> Option<News> {
    let signature = json::field(body, "deckSig").and_then(String::from_wire).unwrap_or_default();
    if !is_a(body, "card_feed") || signature.len() >= SWIFT_SIGNATURE_DIGITS {
        return None;
    }
    if json::field(body, "unchanged") == Some("true") {
        return Some(News::Unchanged(signature));
    }
    let cards = json::items(json::field(body, "cards")?)?;
    let rows: Vec<_> = cards.iter().filter_map(|card| json::field(card, "session")).collect();
    let quotas = json::field(body, "glance").and_then(|glance| json::field(glance, "usage"));
    Some(News::Whole(Box::new(Reading {
        grant: READS.into(),
        sessions: format!("[{}]", rows.join(",")),
        figures: vec![Figure::Usage(quotas.and_then(Vec::from_wire).map(usage_at_a_glance))],
        signature: Some(signature).filter(|it| !it.is_empty()),
    })))
}

fn read_snapshot(body: &str) -> Option<Reading> {
    json::field(body, "version").filter(|version| *version == "1")?;
    let events = json::items(json::field(body, "events")?)?;
    let event = |kind| events.iter().copied().find(|event| is_a(event, kind));
    let scopes: Vec<Capability> =
        Vec::from_wire(json::field(event("surface_welcome")?, "capabilities")?)?;
    let sessions = match scopes.contains(&Capability::SessionsRead) {
        true => list(event("sessions_list")?, "sessions")?,
        false => "[]".into(),
    };
    Some(Reading {
        grant: READS.into_iter().filter(|read| scopes.contains(read)).collect(),
        sessions,
        figures: vec![usage(event("usage_update")), display(event("display_state"))],
        signature: None,
    })
}

fn usage_at_a_glance(quotas: Vec<GlanceUsage>) -> Box<Usage> {
    let mut usage = Box::<Usage>::default();
    for quota in quotas {
        let window = |percent: Option<u32>, minutes| {
            let mut window = RateWindow::default();
            window.used_percent = Some(percent?.into());
            (window.window_minutes, window.stale) = (Some(minutes), Some(quota.stale));
            Some(window)
        };
        let mut limits = RateLimits::default();
        limits.primary = window(quota.primary_percent, FIVE_HOURS_MIN);
        limits.secondary = window(quota.secondary_percent, SEVEN_DAYS_MIN);
        match &*quota.provider {
            "claude" => {
                usage.five_hour_percent = quota.primary_percent.map(f64::from);
                usage.seven_day_percent = quota.secondary_percent.map(f64::from);
                usage.usage_stale = Some(quota.stale);
            }
            "codex" => usage.codex_rate_limits = Some(limits),
            "zai" => usage.zai_rate_limits = Some(limits),
            _ => {}
        }
    }
    usage
}

fn usage(object: Option<&str>) -> Figure {
    Figure::Usage(object.and_then(Usage::from_wire).map(Box::new))
}

fn display(object: Option<&str>) -> Figure {
    Figure::Display(object.and_then(HostDisplay::from_wire))
}

fn list(object: &str, name: &str) -> Option<String> {
    json::field(object, name).filter(|it| it.starts_with('[')).map(str::to_owned)
}

fn is_a(object: &str, kind: &str) -> bool {
    json::field(object, "type").and_then(json::text).is_some_and(|it| it == kind)
}
