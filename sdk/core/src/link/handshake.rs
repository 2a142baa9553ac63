//! One connection's negotiation (spec §4).
//!
//! The client registers with an offer. A welcome settles the mode as negotiated, at any time.
//! Without one, the mode becomes legacy once the wait is over and the peer has shown, by a valid
//! baseline frame, that it is a daemon.

use std::time::Duration;

use deckwire_protocol::{
    Capability, Command, Offer, PROTOCOL_VERSION, Profile, ProfileOffer, Welcome,
};

use crate::link::Config;
use crate::roster::state::Mode;

/// Limit (a client's link): Waiting for a welcome. Without one the mode is `legacy`.
const WELCOME_WAIT: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(crate) struct Handshake {
    /// When to stop waiting for a welcome, or `None` if none is expected any more.
    welcome_due: Option<Duration>,
    offered: bool,
    saw_baseline: bool,
    /// The welcome, with its capabilities cut to the grant.
    welcome: Option<Welcome>,
    rejection: Option<String>,
    /// What a connection with no socket can read.
    polled: Option<Vec<Capability>>,
}

impl Handshake {
    /// Starts with an offer or, on the connection after a rejection, without one.
    pub(crate) fn start(now: Duration, rejection: Option<String>) -> Self {
        let offered = rejection.is_none();
        let welcome_due = offered.then(|| now + WELCOME_WAIT);
        Self { welcome_due, offered, saw_baseline: false, welcome: None, rejection, polled: None }
    }

    pub(crate) fn registration(&self, config: &Config) -> Command {
        let identity = &config.identity;
        let offer = Offer {
            protocol: PROTOCOL_VERSION,
            client_id: identity.client_id.clone(),
            client_version: identity.client_version.clone(),
            product_id: identity.product_id.clone(),
            profiles: vec![ProfileOffer {
                id: config.profile.clone(),
                capabilities: config.capabilities.clone(),
            }],
        };
        Command::ClientRegister {
            // Other values make real daemons list the client as hardware.
            client_type: "companion".into(),
            client_label: identity.label.clone(),
            surface: self.offered.then_some(offer),
        }
    }

    /// Takes a welcome, whose `protocol` was spelled as `protocol`. A later one replaces it.
    pub(crate) fn handle_welcome(&mut self, config: &Config, mut welcome: Welcome, protocol: f64) {
        if !self.offered {
            return;
        }
        if protocol != f64::from(PROTOCOL_VERSION) || welcome.profile != config.profile {
            self.welcome = None;
            self.welcome_due = None;
            self.rejection = Some(format!(
                "The daemon's welcome is not for protocol 1 and {}, so it grants nothing.",
                config.profile
            ));
            return;
        }
        let granted = config.capabilities.iter().filter(|c| welcome.capabilities.contains(c));
        welcome.capabilities = granted.cloned().collect();
        self.welcome = Some(welcome);
        self.welcome_due = None;
        self.rejection = None;
    }

    /// Takes a `surface_error`. After a welcome it concerns a command, not the offer.
    pub(crate) fn handle_rejection(&mut self, why: &str) {
        if self.welcome.is_none() && self.rejection.is_none() {
            self.rejection = Some(format!("The daemon rejected the offer ({why})."));
        }
    }

    pub(crate) fn handle_poll(&mut self, readable: Vec<Capability>) {
        (self.polled, self.welcome_due) = (Some(readable), None);
    }

    pub(crate) fn handle_baseline_frame(&mut self) {
        self.saw_baseline = true;
    }

    pub(crate) fn handle_time(&mut self, now: Duration) {
        self.welcome_due.take_if(|due| *due <= now);
    }

    pub(crate) fn deadline(&self) -> Option<Duration> {
        self.welcome_due
    }

    pub(crate) fn mode(&self) -> Option<Mode> {
        match self.welcome {
            Some(_) => Some(Mode::Negotiated),
            None if self.polled.is_some() => Some(Mode::Polled),
            None => (self.welcome_due.is_none() && self.saw_baseline).then_some(Mode::Legacy),
        }
    }

    pub(crate) fn grant(&self) -> &[Capability] {
        let welcomed = self.welcome.as_ref().map(|welcome| &welcome.capabilities);
        welcomed.or(self.polled.as_ref()).map_or(&[], Vec::as_slice)
    }

    /// The capabilities whose commands may be sent.
    pub(crate) fn permits(&self, config: &Config) -> &[Capability] {
        // A gate's id proves that it is open. A daemon that rejected the offer has said no, though.
        let decides_gates = config.legacy_gates
            && config.capabilities.contains(&Capability::PermissionDecide)
            && self.mode() == Some(Mode::Legacy)
            && self.rejection.is_none();
        if decides_gates { &[Capability::PermissionDecide] } else { self.grant() }
    }

    pub(crate) fn daemon_id(&self) -> Option<&str> {
        self.welcome.as_ref()?.daemon_id.as_deref().filter(|id| !id.is_empty())
    }

    /// The capabilities whose events may reach the caller, once the mode is settled.
    pub(crate) fn readable(&self, config: &Config) -> Option<Vec<Capability>> {
        Some(match self.mode()? {
            Mode::Negotiated | Mode::Polled => self.grant().to_vec(),
            _ => (baseline(&config.profile).iter())
                .filter(|capability| config.capabilities.contains(capability))
                .cloned()
                .collect(),
        })
    }

    pub(crate) fn server_version(&self) -> Option<&str> {
        self.welcome.as_ref().map(|welcome| welcome.server_version.as_str())
    }

    pub(crate) fn rejection(&self) -> Option<&str> {
        self.rejection.as_deref()
    }

    /// The rejection, if the next connection should make no offer.
    pub(crate) fn rejected_offer(&self) -> Option<&str> {
        self.rejection().filter(|_| self.offered)
    }
}

/// The capabilities that stand for a profile's baseline messages (spec §6).
pub(crate) fn baseline(profile: &Profile) -> &'static [Capability] {
    use Capability::*;
    match profile {
        Profile::DisplayOnly => &[SessionsRead],
        Profile::DashboardLive => &[SessionsRead, UsageRead, TimelineRead],
        Profile::CompanionControl => &[SessionsRead, UsageRead, ReviewRun],
        _ => &[],
    }
}
