//! The made-up weather of a scenario.

use deckwire_protocol::portable::{Weather, WeatherSource};
use deckwire_world::clock::{DAY_MS, HOUR_MS, LocalTime};
use deckwire_world::scripted::{Hour, ScriptedWeather};

use super::forecast::{Forecast, Point};

const DAYS_AHEAD: i64 = 8;

/// It is issued anew each day after `started_at`, so that it never runs out.
pub(super) fn snapshot(
    script: &ScriptedWeather,
    started_at: i64,
    now: &LocalTime,
) -> Option<Weather> {
    let origin = started_at - started_at.rem_euclid(HOUR_MS);
    let day = (now.ms - origin).div_euclid(DAY_MS);
    let point = |hour: i64| {
        let start = origin + hour * HOUR_MS;
        let Hour { temp_c, sky, mm } =
            script.hours[hour.rem_euclid(script.hours.len() as i64) as usize];
        Point { start, end: start + HOUR_MS, temp_c, sky, is_night: false, mm }
    };
    let points = ((day - 1) * 24..(day + DAYS_AHEAD) * 24).map(point).collect();

    let mut source = WeatherSource::default();
    source.id = "scenario".to_owned();
    source.display_name = "Scenario".to_owned();
    source.attribution_text = "Made-up weather from a scenario".to_owned();
    source.attribution_url = "https://example.org/".to_owned();
    let forecast = Forecast { issued_at: origin + day * DAY_MS, points, source };
    forecast.snapshot(now, script.place.as_deref())
}

#[cfg(test)]
mod tests {
    use super::*;
    use deckwire_world::scripted::Sky;

    #[test]
    fn scripted_weather_starts_with_the_daemon_and_never_runs_out() {
        let fair = Hour { temp_c: 9.0, sky: Sky::of("fair"), mm: 0.0 };
        let rain = Hour { temp_c: 7.0, sky: Sky::of("rain"), mm: 0.5 };
        let script = ScriptedWeather { place: None, hours: [&[fair; 2][..], &[rain; 22]].concat() };
        let started = crate::local_time("2026-03-01T08:20:00Z", "UTC");
        let first = snapshot(&script, started.ms, &started).unwrap();
        assert_eq!((first.temp_c, first.rain.unwrap().start_hm.as_str()), (Some(9.0), "10:00"));

        let next_year = crate::local_time("2027-03-01T11:00:00Z", "UTC");
        let later = snapshot(&script, started.ms, &next_year).unwrap();
        assert_eq!((later.temp_c, later.days.unwrap().len()), (Some(7.0), 7));
    }
}
