//! The runner's own table of profiles and capabilities (spec §3, §5, §6).

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Profile {
    #[value(name = "display-only/v1")]
    Display,
    #[value(name = "dashboard-live/v1")]
    Dashboard,
    #[value(name = "companion-control/v1")]
    Control,
    #[value(name = "portable-reader/v1")]
    Reader,
}

pub(crate) const ALL: &[Profile] =
    &[Profile::Display, Profile::Dashboard, Profile::Control, Profile::Reader];

impl Profile {
    pub(crate) fn named(id: &str) -> Option<Self> {
        ALL.iter().copied().find(|profile| profile.id() == id)
    }

    pub(crate) fn id(self) -> &'static str {
        match self {
            Self::Display => "display-only/v1",
            Self::Dashboard => "dashboard-live/v1",
            Self::Control => "companion-control/v1",
            Self::Reader => "portable-reader/v1",
        }
    }

    pub(crate) fn capabilities(self) -> &'static [&'static str] {
        match self {
            Self::Display | Self::Dashboard => &[
                "sessions.read",
                "usage.read",
                "timeline.read",
                "timeline.tool-events.read",
                "display-state.read",
            ],
            Self::Control => &[
                "sessions.read",
                "usage.read",
                "session.focus",
                "permission.decide",
                "prompt.select",
                "session.prompt",
                "session.interrupt",
                "session.escape",
                "review.run",
            ],
            Self::Reader => &[
                "feed.pull",
                "feed.conditional",
                "outbox.push",
                "glance.read",
                "weather.snapshot.read",
                "weather.cues.display",
                "weather.cues.notify",
                "inbox.ws",
                "learning.pack.read",
                "learning.pack.update",
                "font.pack.read",
                "font.pack.update",
                "ota.feed",
                // Named in §3, though missing from the registry of §5.
                "ota.resume-206",
                "device.telemetry",
            ],
        }
    }
}

pub(crate) fn every_capability() -> impl Iterator<Item = &'static str> {
    ALL.iter().flat_map(|profile| profile.capabilities()).copied()
}
