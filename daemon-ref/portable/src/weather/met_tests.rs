//! The cache contract, against a mock of the service and a clock that the test sets.

use std::io::Write;

use deckwire_world::clock::LocalTime;
use serde_json::{Value, json};
use wiremock::matchers::{any, path};
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use super::WeatherLocation;
use super::met::Met;
use crate::store::{self, Store};

const MODIFIED: &str = "Mon, 05 Jan 2026 11:41:07 GMT";

fn at(time: &str) -> LocalTime {
    crate::local_time(&format!("2026-01-05T{time}:00Z"), "UTC")
}

/// Two points, which last until 19:00.
fn body(degrees: f64) -> Value {
    let point = |time: &str, period: &str| {
        json!({ "time": time, "data": {
            "instant": { "details": { "air_temperature": degrees } },
            period: { "summary": { "symbol_code": "fog" }, "details": { "precipitation_amount": 0 } },
        }})
    };
    json!({ "properties": {
        "meta": { "updated_at": "2026-01-05T11:00:00Z" },
        "timeseries": [
            point("2026-01-05T12:00:00Z", "next_1_hours"),
            { "time": "soon", "data": null },
            point("2026-01-05T13:00:00Z", "next_6_hours"),
        ],
    }})
}

/// A reply that may be reused for 45 minutes.
fn forecast(degrees: f64) -> ResponseTemplate {
    ResponseTemplate::new(200)
        .insert_header("date", "Mon, 05 Jan 2026 12:00:00 GMT")
        .insert_header("expires", "Mon, 05 Jan 2026 12:45:00 GMT")
        .insert_header("last-modified", MODIFIED)
        .set_body_json(body(degrees))
}

struct Service {
    mock: MockServer,
    store: Store,
}

impl Service {
    async fn answering(reply: ResponseTemplate) -> Self {
        let service = Self { mock: MockServer::start().await, store: store::in_memory() };
        service.now_answers(reply).await;
        service
    }

    /// Also forgets the requests so far.
    async fn now_answers(&self, reply: ResponseTemplate) {
        self.mock.reset().await;
        Mock::given(any()).respond_with(reply).mount(&self.mock).await;
    }

    fn client_at(&self, latitude: f64) -> Met {
        let location = WeatherLocation::new(latitude, 10.738_72, "ops@example.org").unwrap();
        let location = location.served_by(&format!("{}/compact", self.mock.uri())).unwrap();
        Met::open(location, self.store.clone()).unwrap()
    }

    fn client(&self) -> Met {
        self.client_at(59.912_73)
    }

    async fn requests(&self) -> Vec<Request> {
        self.mock.received_requests().await.unwrap()
    }
}

async fn degrees(met: &Met, time: &str) -> Option<f64> {
    met.snapshot(&at(time)).await?.temp_c
}

#[tokio::test]
async fn a_request_names_the_app_and_a_contact_and_rounds_the_place() {
    let service = Service::answering(forecast(3.0)).await;
    let weather = service.client().snapshot(&at("12:00")).await.unwrap();
    let source = weather.source.unwrap();
    assert_eq!(source.attribution_text, "Data from MET Norway, CC BY 4.0");
    assert_eq!(source.attribution_url, "https://creativecommons.org/licenses/by/4.0/");
    assert_eq!(weather.valid_until, Some(at("19:00").ms));

    let request = &service.requests().await[0];
    assert_eq!(request.url.query(), Some("lat=59.913&lon=10.739"));
    let agent = request.headers["user-agent"].to_str().unwrap();
    assert!(agent.starts_with("deckwire/") && agent.ends_with(" ops@example.org"), "{agent}");
    assert!(!request.headers.contains_key("if-modified-since"));
}

#[tokio::test]
async fn nothing_is_asked_before_expires_even_after_a_restart_or_by_a_crowd() {
    let service = Service::answering(forecast(3.0)).await;
    let met = service.client();
    let crowd = futures_util::future::join_all((0..8).map(|_| degrees(&met, "12:00"))).await;
    assert_eq!(crowd, [Some(3.0); 8]);
    assert_eq!(degrees(&service.client(), "12:44").await, Some(3.0));
    assert_eq!(service.requests().await.len(), 1);

    service.now_answers(forecast(4.0)).await;
    assert_eq!(degrees(&met, "12:45").await, Some(4.0));
}

#[tokio::test]
async fn a_304_keeps_the_forecast_for_thirty_more_minutes() {
    let service = Service::answering(forecast(3.0)).await;
    let met = service.client();
    degrees(&met, "12:00").await;

    service.now_answers(ResponseTemplate::new(304)).await;
    for (time, asked) in [("13:00", 1), ("13:29", 1), ("13:30", 2)] {
        assert_eq!(degrees(&met, time).await, Some(3.0));
        assert_eq!(service.requests().await.len(), asked, "at {time}");
    }
    assert_eq!(service.requests().await[1].headers["if-modified-since"], MODIFIED);
}

#[tokio::test]
async fn on_failure_the_stored_forecast_serves_until_it_has_no_future() {
    let portal = ResponseTemplate::new(200).set_body_string("<html>Sign in</html>");
    let empty = ResponseTemplate::new(200).set_body_json(json!({"properties": {"timeseries": []}}));
    let circle = ResponseTemplate::new(302).insert_header("location", "/compact");
    for failure in [ResponseTemplate::new(500), portal, empty, circle] {
        let service = Service::answering(forecast(3.0)).await;
        degrees(&service.client(), "12:00").await;
        service.now_answers(failure).await;

        let restarted = service.client();
        assert_eq!(degrees(&restarted, "18:59").await, Some(3.0));
        assert_eq!(degrees(&restarted, "19:00").await, None);
    }
}

#[tokio::test]
async fn a_failing_service_is_left_alone_for_a_while() {
    for (status, still_quiet, again) in [(503, "12:04", "12:05"), (429, "12:29", "12:30")] {
        let service = Service::answering(ResponseTemplate::new(status)).await;
        let met = service.client();
        for (time, asked) in [("12:00", 1), (still_quiet, 1), (again, 2)] {
            assert_eq!(degrees(&met, time).await, None);
            assert_eq!(service.requests().await.len(), asked, "{status} at {time}");
        }
    }
}

#[tokio::test]
async fn the_forecast_of_another_place_is_never_served() {
    let service = Service::answering(forecast(3.0)).await;
    degrees(&service.client(), "12:00").await;
    service.now_answers(ResponseTemplate::new(500)).await;
    assert_eq!(degrees(&service.client_at(37.5), "12:01").await, None);
}

#[tokio::test]
async fn redirects_and_gzip_are_understood() {
    let service =
        Service::answering(ResponseTemplate::new(301).insert_header("location", "/moved")).await;
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(body(6.0).to_string().as_bytes()).unwrap();
    let packed = ResponseTemplate::new(200)
        .insert_header("content-encoding", "gzip")
        .set_body_bytes(gzip.finish().unwrap());
    Mock::given(path("/moved")).respond_with(packed).with_priority(1).mount(&service.mock).await;
    assert_eq!(degrees(&service.client(), "12:00").await, Some(6.0));
}

/// The hours from `first` until the day's end. It is warmest at 14:00, and dark from 17:00.
fn rest_of_the_day(first: i32) -> ResponseTemplate {
    let point = |hour: i32| {
        let symbol = if hour < 17 { "clearsky_day" } else { "clearsky_night" };
        json!({ "time": format!("2026-01-05T{hour:02}:00:00Z"), "data": {
            "instant": { "details": { "air_temperature": 14 - (hour - 14).abs() } },
            "next_1_hours": { "summary": { "symbol_code": symbol } },
        }})
    };
    let series: Vec<_> = (first..24).map(point).collect();
    ResponseTemplate::new(200).set_body_json(json!({ "properties": { "timeseries": series } }))
}

#[tokio::test]
async fn in_the_evening_the_high_is_the_days_own_or_none_and_it_is_night() {
    let service = Service::answering(rest_of_the_day(0)).await;
    for (hour, time) in [(0, "00:10"), (16, "16:10"), (20, "20:10")] {
        service.now_answers(rest_of_the_day(hour)).await;
        let restarted = service.client();
        let weather = restarted.snapshot(&at(time)).await.unwrap();
        assert_eq!((weather.today_min_c, weather.today_max_c), (Some(0.0), Some(14.0)), "{time}");
        assert_eq!(restarted.is_night(&at(time)).await, hour == 20);
    }
    let late = service.client_at(37.5).snapshot(&at("20:10")).await.unwrap();
    assert_eq!((late.temp_c, late.today_max_c), (Some(8.0), None));
}
