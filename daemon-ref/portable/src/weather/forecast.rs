//! From a provider's points to the snapshot that readers keep (spec §6).

use std::collections::BTreeMap;
use std::ops::Range;

use deckwire_protocol::portable::{
    CueKind, CueSeverity, Rain, Weather, WeatherCue, WeatherDay, WeatherSource,
};
use deckwire_world::clock::{DAY_MS, HOUR_MS, LocalTime, MINUTE_MS};
use deckwire_world::scripted::{FIRST_WET_CODE, SNOW, Sky};
use jiff::Timestamp;
use jiff::civil::Date;

const MAX_DAYS: usize = 7;
const MAX_CUES: usize = 8;
/// The local hours by which a dry day is named.
const DAYLIGHT: Range<i8> = 9..18;
const WET_MM: f64 = 0.05;
const WARNING_MM: f64 = 5.0;
const DISPLAY_LEAD_MS: i64 = 3 * HOUR_MS;
const NOTIFY_LEAD_MS: i64 = 30 * MINUTE_MS;

/// The weather from `start` until `end`, in epoch milliseconds.
#[derive(Clone, Debug)]
pub(super) struct Point {
    pub(super) start: i64,
    pub(super) end: i64,
    pub(super) temp_c: f64,
    pub(super) sky: Option<Sky>,
    #[cfg_attr(not(feature = "frames"), allow(dead_code))]
    pub(super) is_night: bool,
    pub(super) mm: f64,
}

impl Point {
    fn is_wet(&self) -> bool {
        self.mm >= WET_MM || self.sky.is_some_and(|sky| sky.code >= FIRST_WET_CODE)
    }
}

/// A forecast whose points are in order.
#[derive(Clone, Debug)]
pub(super) struct Forecast {
    pub(super) issued_at: i64,
    pub(super) points: Vec<Point>,
    pub(super) source: WeatherSource,
}

impl Forecast {
    /// The whole snapshot, or `None` once the forecast has no future left.
    pub(super) fn snapshot(&self, now: &LocalTime, place: Option<&str>) -> Option<Weather> {
        let present = self.present(now)?;
        let days = self.days(now);
        let day = |date: Date| days.iter().find(|day| day.date == Some(date.to_string()));
        let spells = self.wet_spells(now);

        let mut weather = Weather::default();
        weather.place = place.map(str::to_owned);
        weather.temp_c = Some(whole(present.temp_c));
        weather.code = present.sky.map(|sky| sky.code);
        weather.summary = present.sky.map(|sky| sky.summary.to_owned());
        weather.today_min_c = day(now.today()).and_then(|today| today.min_c);
        weather.today_max_c = day(now.today()).and_then(|today| today.max_c);
        weather.tomorrow = now.today().tomorrow().ok().and_then(day).cloned();
        // `rain` has no date, so a later spell would read as today's.
        let soon = spells.first().filter(|spell| spell.start < now.ms + DAY_MS);
        weather.rain = soon.map(|spell| spell.rain(now));
        weather.issued_at = Some(self.issued_at);
        weather.valid_until = self.points.last().map(|point| point.end);
        weather.time_zone = now.zone.iana_name().map(str::to_owned);
        weather.source = Some(self.source.clone());
        weather.cues = Some(spells.iter().map(|spell| spell.cue(self.issued_at, now)).collect());
        weather.days = Some(days);
        Some(weather)
    }

    pub(super) fn present(&self, now: &LocalTime) -> Option<&Point> {
        self.points.iter().find(|point| point.end > now.ms)
    }

    /// Whether the points leave out no part of a day.
    fn covers(&self, date: Date, now: &LocalTime) -> bool {
        let start = |date: Date| now.zone.to_timestamp(date.into()).ok();
        let extend = |reach: i64, point: &Point| {
            if point.start <= reach { reach.max(point.end) } else { reach }
        };
        start(date).zip(date.tomorrow().ok().and_then(start)).is_some_and(|(start, end)| {
            self.points.iter().fold(start.as_millisecond(), extend) >= end.as_millisecond()
        })
    }

    fn days(&self, now: &LocalTime) -> Vec<WeatherDay> {
        let mut by_date: BTreeMap<Date, Vec<&Point>> = BTreeMap::new();
        for point in &self.points {
            by_date.entry(now.local(point.start).date()).or_default().push(point);
        }
        let ahead = by_date.range(now.today()..);
        let day = |(&date, points): (_, &Vec<_>)| day_of(date, points, self.covers(date, now), now);
        ahead.filter_map(day).take(MAX_DAYS).collect()
    }

    /// A spell that has begun keeps its start, and so its cue keeps its id.
    fn wet_spells(&self, now: &LocalTime) -> Vec<Spell> {
        let runs = self.points.chunk_by(|one, next| one.is_wet() == next.is_wet());
        runs.filter(|run| run[0].is_wet())
            .map(|run| Spell {
                start: run[0].start,
                end: run[run.len() - 1].end,
                mm: total_mm(run),
                is_snow: run.iter().any(|point| point.sky.is_some_and(|sky| sky.code == SNOW)),
            })
            .filter(|spell| spell.end > now.ms)
            .take(MAX_CUES)
            .collect()
    }
}

/// A part of a day gives no high or low, since its warmest hour need not be the day's.
fn day_of(date: Date, points: &[&Point], is_whole: bool, now: &LocalTime) -> Option<WeatherDay> {
    let last_wet = points.iter().rev().filter(|point| point.is_wet()).find_map(|point| point.sky);
    let is_light = |it: &&Point| DAYLIGHT.contains(&now.local(it.start.midpoint(it.end)).hour());
    let light: Vec<_> = points.iter().copied().filter(is_light).collect();
    let sky = last_wet.or_else(|| usual_sky(&light)).or_else(|| usual_sky(points))?;
    let temperatures = || points.iter().map(|point| point.temp_c);
    let mut day = WeatherDay::default();
    day.date = Some(date.to_string());
    day.code = Some(sky.code);
    day.summary = Some(sky.summary.to_owned());
    if is_whole {
        day.min_c = temperatures().reduce(f64::min).map(whole);
        day.max_c = temperatures().reduce(f64::max).map(whole);
    }
    day.precipitation_mm = Some(total_mm(points.iter().copied()));
    Some(day)
}

/// The sky that lasts longest, and of two such the duller.
fn usual_sky(points: &[&Point]) -> Option<Sky> {
    let lasts = |sky: &Sky| -> i64 {
        points.iter().filter(|it| it.sky == Some(*sky)).map(|it| it.end - it.start).sum()
    };
    points.iter().filter_map(|point| point.sky).max_by_key(|sky| (lasts(sky), sky.code))
}

/// Adding zero turns the -0 of a rounded -0.4 into 0.
fn whole(degrees: f64) -> f64 {
    degrees.round() + 0.0
}

fn total_mm<'a>(points: impl IntoIterator<Item = &'a Point>) -> f64 {
    const MAX_MM: f64 = 2000.0;
    let total = points.into_iter().fold(0.0, |sum, point| sum + point.mm);
    ((total * 10.0).round() / 10.0).min(MAX_MM)
}

struct Spell {
    start: i64,
    end: i64,
    mm: f64,
    is_snow: bool,
}

impl Spell {
    fn rain(&self, now: &LocalTime) -> Rain {
        let mut rain = Rain::default();
        rain.start_hm = now.hm(self.start);
        rain.end_hm = Some(now.hm(self.end));
        rain.amount_mm = Some(self.mm);
        rain
    }

    fn cue(&self, issued_at: i64, now: &LocalTime) -> WeatherCue {
        let (kind, word) = if self.is_snow {
            (CueKind::SnowStart, "Snow")
        } else {
            (CueKind::PrecipitationStart, "Rain")
        };
        let hour = Timestamp::from_millisecond(self.start).unwrap_or_default();
        let when = |ms| now.local(ms).strftime("%a %H:%M").to_string();
        let amount = if self.mm > 0.0 { format!(", about {} mm", self.mm) } else { String::new() };

        let mut cue = WeatherCue::default();
        cue.id = format!("{kind}:{}", hour.strftime("%Y-%m-%dT%H"));
        cue.revision = 1;
        cue.kind = kind;
        cue.severity =
            if self.mm >= WARNING_MM { CueSeverity::Warning } else { CueSeverity::Notice };
        cue.title = format!("{word} from {}", when(self.start));
        cue.detail = Some(format!("Until {}{amount}", when(self.end)));
        cue.display_at = (self.start - DISPLAY_LEAD_MS).max(issued_at).min(self.start);
        cue.notify_at = Some(self.start - NOTIFY_LEAD_MS).filter(|&at| at >= now.ms);
        cue.starts_at = self.start;
        cue.ends_at = Some(self.end);
        cue.expires_at = self.end;
        cue
    }
}

/// Rewords the amount that ends a cue's detail.
pub(super) fn restate_in_inches(detail: &mut String) {
    let amount = detail.strip_suffix(" mm").and_then(|rest| rest.rsplit_once(' '));
    if let Some((words, Ok(mm))) = amount.map(|(words, mm)| (words, mm.parse::<f64>())) {
        *detail = format!("{words} {:.2} in", (mm / 25.4).max(0.01));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Hourly points from 2026-01-05T12:00Z, which is 21:00 in Seoul.
    fn hourly(points: &[(f64, &str, f64)]) -> Forecast {
        let first = seoul("12:00").ms;
        let point = |(hour, &(temp_c, symbol, mm)): (i64, _)| {
            let start = first + hour * HOUR_MS;
            Point { start, end: start + HOUR_MS, temp_c, sky: Sky::of(symbol), is_night: false, mm }
        };
        let points = (0..).zip(points).map(point).collect();
        Forecast { issued_at: first, points, source: WeatherSource::default() }
    }

    fn seoul(utc: &str) -> LocalTime {
        crate::local_time(&format!("2026-01-05T{utc}:00Z"), "Asia/Seoul")
    }

    fn night() -> Forecast {
        hourly(&[
            (-0.4, "partlycloudy_night", 0.0),
            (1.6, "lightrain", 0.2),
            (1.0, "cloudy", 0.04),
            (-2.0, "cloudy", 0.0),
            (-3.0, "rain", 2.0),
            (-4.5, "heavysleet", 3.0),
        ])
    }

    #[test]
    fn days_are_local_and_take_their_last_wet_symbol() {
        let weather = night().snapshot(&seoul("12:10"), Some("Seoul")).unwrap();
        assert_eq!(serde_json::to_string(&weather.temp_c).unwrap(), "0.0");
        assert_eq!(weather.code, Some(2));
        assert_eq!((weather.today_min_c, weather.today_max_c), (None, None));
        let tomorrow = weather.tomorrow.unwrap();
        assert_eq!(tomorrow.date.as_deref(), Some("2026-01-06"));
        assert_eq!(tomorrow.code, Some(SNOW));
        assert_eq!(tomorrow.rain_probability, None);
    }

    #[test]
    fn a_dry_day_is_named_by_its_daylight_and_a_whole_one_has_its_figures() {
        let mut points = vec![(1.0, "cloudy", 0.04); 3 + 24];
        points[3 + 10..3 + 17].fill((8.0, "clearsky_day", 0.0));
        let day = hourly(&points).snapshot(&seoul("12:10"), None).unwrap().tomorrow.unwrap();
        assert_eq!(day.summary.as_deref(), Some("Clear"));
        assert_eq!((day.min_c, day.max_c, day.precipitation_mm), (Some(1.0), Some(8.0), Some(0.7)));
    }

    #[test]
    fn each_wet_spell_is_one_cue() {
        let cues = night().snapshot(&seoul("12:10"), None).unwrap().cues.unwrap();
        let [rain, snow] = &cues[..] else { panic!("{cues:?}") };
        assert_eq!(rain.id, "precipitation.start:2026-01-05T13");
        assert_eq!(rain.severity, CueSeverity::Notice);
        assert_eq!(rain.display_at, seoul("12:00").ms, "not before the forecast was issued");
        assert_eq!((&snow.kind, &snow.severity), (&CueKind::SnowStart, &CueSeverity::Warning));
        assert_eq!(snow.title, "Snow from Tue 01:00");
        assert_eq!(snow.display_at, seoul("13:00").ms);
        assert_eq!(snow.notify_at, Some(seoul("15:30").ms));
        assert_eq!(snow.expires_at, seoul("18:00").ms);
    }

    #[test]
    fn a_spell_under_way_keeps_its_id_and_asks_for_no_attention() {
        let cues = night().snapshot(&seoul("17:30"), None).unwrap().cues.unwrap();
        let [snow] = &cues[..] else { panic!("{cues:?}") };
        assert_eq!((snow.id.as_str(), snow.notify_at), ("snow.start:2026-01-05T16", None));
    }

    #[test]
    fn rain_that_is_days_away_is_a_cue_but_not_todays_rain() {
        let mut points = vec![(5.0, "fair_day", 0.0); 30];
        points.push((5.0, "rain", 1.0));
        let weather = hourly(&points).snapshot(&seoul("12:10"), None).unwrap();
        assert_eq!((weather.rain, weather.cues.unwrap().len()), (None, 1));
    }

    #[test]
    fn a_forecast_without_a_future_is_not_served() {
        assert!(night().snapshot(&seoul("17:59"), None).is_some());
        assert!(night().snapshot(&seoul("18:00"), None).is_none());
    }
}
