//! What a scenario holds for portable readers: cards and weather.

use deckwire_protocol::portable::{CardChoice, ModuleKind};

/// One `[[card]]`.
#[derive(Clone, Debug)]
pub struct ScriptedCard {
    pub id: String,
    pub kind: ModuleKind,
    pub title: String,
    pub question: String,
    pub context: Vec<String>,
    pub choices: Vec<CardChoice>,
}

/// A `[weather]`: hours that begin when the daemon starts, and repeat.
#[derive(Clone, Debug)]
pub struct ScriptedWeather {
    pub place: Option<String>,
    pub hours: Vec<Hour>,
}

#[derive(Clone, Copy, Debug)]
pub struct Hour {
    pub temp_c: f64,
    pub sky: Option<Sky>,
    pub mm: f64,
}

/// A kind of weather: its WMO code and its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sky {
    pub code: u32,
    pub summary: &'static str,
}

pub const SNOW: u32 = 75;
pub const FIRST_WET_CODE: u32 = 51;

/// Words of MET Norway's symbol codes. The first that a symbol contains decides.
pub const SKIES: [(&str, Sky); 10] = [
    ("thunder", Sky { code: 95, summary: "Storm" }),
    ("snow", Sky { code: SNOW, summary: "Snow" }),
    ("sleet", Sky { code: SNOW, summary: "Snow" }),
    ("rainshowers", Sky { code: 81, summary: "Showers" }),
    ("rain", Sky { code: 63, summary: "Rain" }),
    ("fog", Sky { code: 45, summary: "Fog" }),
    ("partlycloudy", Sky { code: 2, summary: "Some cloud" }),
    ("cloudy", Sky { code: 3, summary: "Cloudy" }),
    ("fair", Sky { code: 1, summary: "Fair" }),
    ("clear", Sky { code: 0, summary: "Clear" }),
];

impl Sky {
    pub fn of(symbol: &str) -> Option<Self> {
        SKIES.iter().find(|(word, _)| symbol.contains(word)).map(|(_, sky)| *sky)
    }
}
