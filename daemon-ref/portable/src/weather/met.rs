//! MET Norway's Locationforecast, and its cache contract.

use std::error::Error;
use std::time::Duration;

use axum::http::HeaderName;
use axum::http::header::{DATE, EXPIRES, LAST_MODIFIED};
use deckwire_protocol::portable::{Weather, WeatherSource};
use deckwire_world::clock::{DAY_MS, HOUR_MS, LocalTime, MINUTE_MS};
use deckwire_world::scripted::Sky;
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use rusqlite::{OptionalExtension, params};
use serde_json::Value;
use tokio::sync::Mutex;

use super::fetch::{self, Fetched};
use super::forecast::{Forecast, Point};
use super::location::WeatherLocation;
use crate::store::{Store, off_thread};

/// Limit (serving readers): Fetching the weather.
const TIMEOUT: Duration = Duration::from_secs(5);
const DEFAULT_LIFETIME_MS: i64 = 30 * MINUTE_MS;
/// Limit (serving readers): Fetching the weather again after a failure. The stored forecast is
/// served meanwhile.
const RETRY_MS: i64 = 5 * MINUTE_MS;
const MAX_POINTS: usize = 180;
/// How much of the past is kept: the longest day, and a period that began before it.
const KEPT_MS: i64 = 31 * HOUR_MS;

/// The service's latest good reply, with the past hours of earlier ones.
#[derive(Clone)]
struct Reply {
    body: String,
    last_modified: Option<String>,
    expires_at: i64,
}

#[derive(Default)]
struct Cache {
    held: Option<(Reply, Forecast)>,
    next_fetch_at: i64,
}

pub(crate) struct Met {
    location: WeatherLocation,
    client: reqwest::Client,
    store: Store,
    /// Held across a fetch, so that readers that wake together cause one request.
    cache: Mutex<Cache>,
}

impl Met {
    pub(super) fn open(location: WeatherLocation, store: Store) -> rusqlite::Result<Self> {
        let select = "SELECT body, last_modified, expires_at FROM forecast WHERE url = ?1";
        let stored = store.lock().query_row(select, [location.url()], |row| {
            Ok(Reply { body: row.get(0)?, last_modified: row.get(1)?, expires_at: row.get(2)? })
        });
        let held = stored.optional()?.and_then(|reply| Some((reply.clone(), parse(&reply.body)?)));
        let next_fetch_at = held.as_ref().map_or(0, |(reply, _)| reply.expires_at);
        let client = fetch::client(&location);
        Ok(Self { location, client, store, cache: Mutex::new(Cache { held, next_fetch_at }) })
    }

    pub(super) async fn snapshot(&self, now: &LocalTime) -> Option<Weather> {
        let mut cache = self.cache.lock().await;
        // The second test is for a clock that was set back.
        if now.ms >= cache.next_fetch_at || cache.next_fetch_at - now.ms > 2 * DAY_MS {
            cache.next_fetch_at = now.ms + RETRY_MS;
            if let Err(error) = self.refresh(&mut cache, now.ms).await {
                let causes = std::iter::successors(Some(&*error as &dyn Error), |&it| it.source());
                let causes: Vec<String> = causes.map(ToString::to_string).collect();
                tracing::warn!("the weather service failed: {}", causes.join(": "));
            }
        }
        let zone = self.location.zone().unwrap_or(&now.zone).clone();
        cache.held.as_ref()?.1.snapshot(&LocalTime { ms: now.ms, zone }, self.location.place())
    }

    #[cfg(any(test, feature = "frames"))]
    pub(super) async fn is_night(&self, now: &LocalTime) -> bool {
        let cache = self.cache.lock().await;
        cache.held.as_ref().and_then(|(_, it)| it.present(now)).is_some_and(|point| point.is_night)
    }

    async fn refresh(
        &self,
        cache: &mut Cache,
        now: i64,
    ) -> Result<(), Box<dyn Error + Send + Sync>> {
        let url = self.location.url();
        let since = cache.held.as_ref().and_then(|(reply, _)| reply.last_modified.as_deref());
        let response =
            tokio::time::timeout(TIMEOUT, fetch::get(&self.client, &url, since)).await??;
        let expires_at = now + lifetime(&response, now);
        let (reply, forecast) = match (response.status, &cache.held) {
            (304, Some((reply, forecast))) => {
                (Reply { expires_at, ..reply.clone() }, forecast.clone())
            }
            (status @ (200 | 203), held) => {
                if status == 203 {
                    tracing::warn!(
                        "MET Norway has deprecated this version of its service (status 203), \
                         and will end it; upgrade Deckwire"
                    );
                }
                let earlier = held.as_ref().map_or("", |(reply, _)| &reply.body);
                let body = with_past(&response.body, earlier).unwrap_or_default();
                let forecast = parse(&body).ok_or("its reply is not a forecast")?;
                let last_modified = header(&response, LAST_MODIFIED).map(str::to_owned);
                (Reply { body, last_modified, expires_at }, forecast)
            }
            (status, _) => {
                if matches!(status, 403 | 429) {
                    cache.next_fetch_at = now + DEFAULT_LIFETIME_MS;
                }
                return Err(format!("it answered with status {status}").into());
            }
        };
        *cache = Cache { held: Some((reply.clone(), forecast)), next_fetch_at: expires_at };

        let store = self.store.clone();
        let save = move || {
            let row = params![url, reply.body, reply.last_modified, reply.expires_at];
            store.lock().execute("INSERT OR REPLACE INTO forecast VALUES (1, ?1, ?2, ?3, ?4)", row)
        };
        if let Err(error) = off_thread(save).await {
            tracing::warn!("cannot store the forecast: {error}");
        }
        Ok(())
    }
}

fn header(response: &Fetched, name: HeaderName) -> Option<&str> {
    response.headers.get(name)?.to_str().ok()
}

/// How long a reply may be reused. Counted from the server's own date, since ours may be wrong.
fn lifetime(response: &Fetched, now: i64) -> i64 {
    let time = |name| {
        let parsed = DateTimeParser::new().parse_timestamp(header(response, name)?);
        parsed.ok().map(|time| time.as_millisecond())
    };
    let stated = time(EXPIRES).map(|expires| expires - time(DATE).unwrap_or(now));
    stated.filter(|&ms| ms > 0).map_or(DEFAULT_LIFETIME_MS, |ms| ms.min(DAY_MS))
}

fn json_of(body: &str) -> Option<Value> {
    deckwire_world::text::check_crowding(body).ok()?;
    serde_json::from_str(body).ok()
}

/// A reply starts at the present hour, so today's earlier hours come from the one before.
fn with_past(body: &str, earlier: &str) -> Option<String> {
    let (mut json, earlier) = (json_of(body)?, json_of(earlier).unwrap_or_default());
    let series = json.pointer_mut("/properties/timeseries")?.as_array_mut()?;
    let first = series.iter().filter_map(point).map(|point| point.start).min()?;
    let is_past =
        |it: &&Value| point(it).is_some_and(|it| (1..=KEPT_MS).contains(&(first - it.start)));
    let earlier = earlier["properties"]["timeseries"].as_array().into_iter().flatten();
    series.splice(..0, earlier.filter(is_past).take(MAX_POINTS / 3).cloned());
    Some(json.to_string())
}

fn parse(body: &str) -> Option<Forecast> {
    let json = json_of(body)?;
    let series = json["properties"]["timeseries"].as_array()?;
    let mut points: Vec<Point> = series.iter().take(MAX_POINTS).filter_map(point).collect();
    points.sort_by_key(|point| point.start);
    for at in 1..points.len() {
        points[at - 1].end = points[at - 1].end.min(points[at].start);
    }
    let first = points.first()?.start;
    let issued_at = time_of(&json["properties"]["meta"]["updated_at"]).unwrap_or(first);

    let mut source = WeatherSource::default();
    source.id = "met-no".to_owned();
    source.display_name = "MET Norway".to_owned();
    source.attribution_text = "Data from MET Norway, CC BY 4.0".to_owned();
    source.attribution_url = "https://creativecommons.org/licenses/by/4.0/".to_owned();
    source.modified = true;
    Some(Forecast { issued_at, points, source })
}

fn point(json: &Value) -> Option<Point> {
    let start = time_of(&json["time"])?;
    let data = &json["data"];
    let temp_c = data["instant"]["details"]["air_temperature"].as_f64();
    let (hours, period) = match (&data["next_1_hours"], &data["next_6_hours"]) {
        (Value::Null, six @ Value::Object(_)) => (6, six),
        (one, _) => (1, one),
    };
    let symbol = period["summary"]["symbol_code"].as_str().unwrap_or_default();
    Some(Point {
        start,
        end: start + hours * HOUR_MS,
        temp_c: temp_c.filter(|degrees| degrees.abs() <= 100.0)?,
        sky: Sky::of(symbol),
        is_night: symbol.ends_with("_night") || symbol.ends_with("_polartwilight"),
        mm: period["details"]["precipitation_amount"].as_f64().unwrap_or(0.0).max(0.0),
    })
}

fn time_of(json: &Value) -> Option<i64> {
    let ms = json.as_str()?.parse::<Timestamp>().ok()?.as_millisecond();
    (ms >= 0).then_some(ms)
}
