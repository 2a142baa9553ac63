//! The `portable-reader/v1` transport: Card Feed, Outbox, Glance Frames, firmware and packs.
//!
//! This is a part of `deckwire-daemon`. Only what that crate re-exports is stable.
#![allow(missing_docs, reason = "most of what is public here is so only for the other parts")]

mod activity;
mod caller;
mod cards;
mod deck;
mod digest;
mod downloads;
mod feed;
mod files;
#[cfg_attr(not(feature = "frames"), path = "no_frame.rs")]
mod frame;
mod identity;
mod inbox;
mod operator;
mod outbox;
mod packs;
mod products;
mod readers;
mod refusal;
mod segment;
mod stages;
mod store;
mod subnet;
mod text;
mod unplugged;
mod view;
mod weather;

use std::future::ready;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::routing::{get, post};
use deckwire_protocol::portable::Weather;
use deckwire_server::Backend;
use deckwire_server::imitation::Readers;
use deckwire_world::Error;
use deckwire_world::clock::LocalTime;
use deckwire_world::scripted::{ScriptedCard, ScriptedWeather};
use tokio::sync::watch;
use tokio::time::Instant;

pub use inbox::send_hints;
pub use outbox::ledger::{OutboxEffect, outbox_effects};
pub use packs::check_packs;
pub use products::UpdateTarget;
pub use weather::WeatherLocation;

use caller::Caller;
use packs::{FONT, LEARNING, Packs};
use products::Products;
use store::Store;

/// How to serve portable readers.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PortableConfig {
    /// Integration manifests whose products are accepted, beside the two that real daemons know.
    pub manifests: Vec<PathBuf>,
    /// A folder with a learning pack, a font pack or both, each beside its `ID.manifest.json`.
    pub pack_dir: Option<PathBuf>,
    /// The place to fetch the weather for. Without one the scenario's weather is served, if any.
    pub weather: Option<WeatherLocation>,
    /// Whether Glance Frames and the text of weather cues have °F and inches. The wire's figures
    /// stay in °C and millimetres.
    pub imperial_units: bool,
    /// The network interface to redirect readers to, where its name does not show it to be Wi-Fi.
    pub wifi_interface: Option<String>,
    /// Makes [`Fault::DropOutboxReply`](deckwire_world::Fault::DropOutboxReply) drop half of the replies,
    /// chosen by this seed, and not all of them.
    pub reply_drop_seed: Option<u64>,
}

/// What the portable routes are started with.
pub struct Setup<'a> {
    pub config: &'a PortableConfig,
    /// A folder that this daemon has claimed.
    pub data_dir: &'a Path,
    /// Whether sessions come from hooks, and so return one by one after a restart.
    pub awaits_hooks: bool,
    pub listens_everywhere: bool,
    pub cards: Vec<ScriptedCard>,
    pub weather: Option<ScriptedWeather>,
}

/// What the portable routes share.
pub struct Portable {
    backend: Backend,
    imitation: &'static Readers,
    /// When the daemon restarted, if sessions that it had before may yet return.
    restarted: Option<Instant>,
    listens_everywhere: bool,
    wifi_interface: Option<String>,
    products: Products,
    packs: Packs,
    store: Store,
    stages: stages::Stages,
    weather: weather::Provider,
    imperial_units: bool,
    scripted_cards: Vec<ScriptedCard>,
    readers: readers::Readers,
    /// Signals a change in the store that a feed may show.
    changes: watch::Sender<()>,
    reply_dice: Mutex<Option<fastrand::Rng>>,
    is_closed: AtomicBool,
}

impl Portable {
    /// Reads the manifests and packs, and opens the store.
    pub fn open(
        backend: Backend,
        imitation: &'static Readers,
        setup: Setup<'_>,
    ) -> Result<Self, Error> {
        let awaits_hooks = setup.awaits_hooks && store::exists(setup.data_dir);
        let store = store::open(setup.data_dir)?;
        Self::on(store, backend, imitation, Setup { awaits_hooks, ..setup })
    }

    fn on(
        store: Store,
        backend: Backend,
        imitation: &'static Readers,
        setup: Setup<'_>,
    ) -> Result<Self, Error> {
        let Setup { config, data_dir, awaits_hooks, listens_everywhere, cards, weather: script } =
            setup;
        let PortableConfig { manifests, pack_dir, weather, reply_drop_seed, .. } = config;
        if !cfg!(feature = "tls") && weather.as_ref().is_some_and(WeatherLocation::is_secure) {
            let mend = "the weather comes over HTTPS; build with the feature `tls` to fetch it";
            return Err(Error::Invalid(mend.to_owned()));
        }
        let products = Products::load(manifests)?;
        let packs = pack_dir.as_deref().map(Packs::load).transpose()?.unwrap_or_default();
        let failed = |error| store::unusable(data_dir, &error);
        outbox::ledger::recover(&store.lock(), &backend.world).map_err(failed)?;
        Ok(Self {
            backend,
            imitation,
            restarted: awaits_hooks.then(Instant::now),
            listens_everywhere,
            wifi_interface: config.wifi_interface.clone(),
            products,
            packs,
            stages: stages::Stages::new(store.clone(), data_dir),
            weather: weather::Provider::open(weather.clone(), script, &store).map_err(failed)?,
            store,
            imperial_units: config.imperial_units,
            scripted_cards: cards,
            readers: readers::Readers::default(),
            changes: watch::Sender::default(),
            reply_dice: Mutex::new(reply_drop_seed.map(fastrand::Rng::with_seed)),
            is_closed: AtomicBool::new(false),
        })
    }

    /// Lets the decision under way finish and no other begin, before the folder is given up.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
        drop(self.store.lock());
    }

    /// Removes what readers wrote to a session from the store. It waits on the disk.
    pub fn erase_session(&self, session_id: &str) -> Result<(), Error> {
        outbox::ledger::erase(&self.store.lock(), session_id).map_err(|cause| Error::File {
            path: store::FILE.into(),
            cause: std::io::Error::other(format!(
                "{cause}. The session is gone, but its readers' prompts may not be; delete it again"
            )),
        })
    }

    async fn forecast(&self, now: &LocalTime) -> Option<Weather> {
        self.weather.snapshot(now, self.imperial_units).await
    }

    pub fn reader_products(&self) -> Vec<String> {
        self.products.readers()
    }

    /// These are for the operator alone: a staged path makes any file of this user downloadable.
    pub fn operator_routes(self: Arc<Self>) -> Router {
        Router::new()
            .route("/esp32/ota", post(operator::stage).delete(operator::unstage))
            .route("/operator/portable", get(operator::overview))
            .route("/operator/glance-frame", get(frame::glance_frame))
            .with_state(self)
    }

    /// These belong behind the token check.
    pub fn routes(self: Arc<Self>) -> Router {
        let mut routes = Router::new()
            .route("/feed", get(feed::feed))
            .route("/outbox", post(outbox::push))
            .route("/glance-frame", get(frame::glance_frame))
            .route("/esp32/fw", get(downloads::firmware));
        if self.imitation.reads_identity {
            let pack = |kind| get(move |caller: Caller| ready(downloads::pack(&caller, kind)));
            routes =
                routes.route("/learning/pack", pack(&LEARNING)).route("/fonts/pack", pack(&FONT));
        }
        routes.with_state(self)
    }
}

#[cfg(test)]
fn local_time(time: &str, zone: &str) -> LocalTime {
    let ms = time.parse::<jiff::Timestamp>().unwrap().as_millisecond();
    LocalTime { ms, zone: jiff::tz::TimeZone::get(zone).unwrap() }
}
