//! The two clients that only read.

use std::ops::Deref;

use deckwire_core::{Action, Config, Reply};

use crate::{Error, LiveClient, Options, Profile, TimelineEntry};

/// A `display-only/v1` client: the roster, usage and the host's dimming. It can control nothing.
///
/// It has a timeline only if [`Options::capabilities`] asks for one. It polls AgentDeck, unless
/// [`Options::keep_socket`] is set.
#[derive(Clone, Debug)]
pub struct Sign(LiveClient);

impl Sign {
    /// Starts connecting, and returns without waiting for the daemon.
    pub fn new(options: Options) -> Result<Self, Error> {
        LiveClient::start(Profile::DisplayOnly, Config::SIGN_OFFER, options).map(Self)
    }
}

/// A `dashboard-live/v1` client: all that a [`Sign`] has, and the timeline with its tool rows.
#[derive(Clone, Debug)]
pub struct Dashboard(LiveClient);

impl Dashboard {
    /// Starts connecting, and returns without waiting for the daemon.
    pub fn new(options: Options) -> Result<Self, Error> {
        let profile = Profile::DashboardLive;
        LiveClient::start(profile.clone(), profile.capabilities(), options).map(Self)
    }
}

macro_rules! viewer {
    ($viewer:ident) => {
        impl $viewer {
            /// The newest 500 timeline rows of each daemon, oldest first.
            pub fn timeline(&self) -> Vec<TimelineEntry> {
                self.deck(|deck, _| deck.timeline())
            }

            /// The rows of one session among those. The id may be the roster's or the timeline's.
            pub fn session_timeline(&self, session_id: &str) -> Vec<TimelineEntry> {
                self.deck(|deck, _| deck.session_timeline(session_id))
            }

            /// Fetches a session's history from the daemon. Needs `timeline.read`.
            ///
            /// One real daemon does not reply when it has no rows, so after two seconds this
            /// gives the rows that the client has.
            pub async fn query_timeline(
                &self,
                session_id: &str,
            ) -> Result<Vec<TimelineEntry>, Error> {
                match self.call(Action::QueryTimeline(session_id)).await? {
                    Reply::Timeline(rows) => Ok(rows),
                    _ => unreachable!("a timeline query ends in a timeline"),
                }
            }
        }

        impl Deref for $viewer {
            type Target = LiveClient;

            fn deref(&self) -> &LiveClient {
                &self.0
            }
        }
    };
}

viewer!(Sign);
viewer!(Dashboard);
