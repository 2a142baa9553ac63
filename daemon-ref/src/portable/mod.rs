//! Plugs portable readers into a daemon.

use std::sync::Arc;

use deckwire_portable::Setup;
pub(crate) use deckwire_portable::{Portable, send_hints};
use deckwire_server::Backend;
use deckwire_server::imitation::Imitation;
use deckwire_world::Error;

use crate::config::Config;

pub(crate) fn open(
    config: &Config,
    backend: &Backend,
    imitation: &'static Imitation,
) -> Result<Arc<Portable>, Error> {
    let scenario = config.scenario.as_ref();
    let setup = Setup {
        config: &config.portable,
        data_dir: &config.data_dir,
        awaits_hooks: config.hooks && imitation.is_strict,
        listens_everywhere: config.bind.is_unspecified(),
        cards: scenario.map(|scenario| scenario.cards.clone()).unwrap_or_default(),
        weather: scenario.and_then(|scenario| scenario.weather.clone()),
    };
    Portable::open(backend.clone(), &imitation.readers, setup).map(Arc::new)
}
