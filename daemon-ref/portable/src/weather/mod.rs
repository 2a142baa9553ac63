//! The weather that readers get: MET Norway's for a set location, else the scenario's, else none.

mod fetch;
mod forecast;
mod location;
mod met;
#[cfg(test)]
mod met_tests;
mod scripted;

use deckwire_protocol::portable::Weather;
use deckwire_world::clock::LocalTime;
use deckwire_world::scripted::ScriptedWeather;

pub use location::WeatherLocation;

use super::store::Store;

pub(super) enum Provider {
    Met(Box<met::Met>),
    Scenario { script: ScriptedWeather, started_at: i64 },
    Absent,
}

impl Provider {
    pub(super) fn open(
        location: Option<WeatherLocation>,
        script: Option<ScriptedWeather>,
        store: &Store,
    ) -> rusqlite::Result<Self> {
        Ok(match (location, script) {
            (Some(location), _) => Self::Met(Box::new(met::Met::open(location, store.clone())?)),
            (None, Some(script)) => Self::Scenario { script, started_at: LocalTime::now().ms },
            (None, None) => Self::Absent,
        })
    }

    /// A failing service never falls back on the scenario: a reader's provider does not change.
    pub(super) async fn snapshot(&self, now: &LocalTime, in_inches: bool) -> Option<Weather> {
        let mut weather = match self {
            Self::Met(met) => met.snapshot(now).await,
            Self::Scenario { script, started_at } => scripted::snapshot(script, *started_at, now),
            Self::Absent => None,
        }?;
        let details = weather.cues.iter_mut().flatten().flat_map(|cue| &mut cue.detail);
        details.filter(|_| in_inches).for_each(forecast::restate_in_inches);
        Some(weather)
    }

    /// The wire has no word for it, so only frames show it.
    #[cfg(feature = "frames")]
    pub(super) async fn is_night(&self, now: &LocalTime) -> bool {
        match self {
            Self::Met(met) => met.is_night(now).await,
            _ => !(6..20).contains(&now.local(now.ms).hour()),
        }
    }
}
