//! Where the daemon's weather is for.

use axum::http::Uri;
use deckwire_world::Error;
use jiff::tz::TimeZone;

const SERVICE: &str = "https://api.met.no/weatherapi/locationforecast/2.0/compact";
const MAX_CONTACT_LEN: usize = 200;

/// A place to fetch MET Norway's forecast for. Its coordinates are sent to that service.
#[derive(Clone, Debug)]
pub struct WeatherLocation {
    latitude: f64,
    longitude: f64,
    contact: String,
    place: Option<String>,
    zone: Option<TimeZone>,
    service: String,
}

impl WeatherLocation {
    /// `contact` is an email address or a website. The service blocks clients that give none.
    pub fn new(latitude: f64, longitude: f64, contact: &str) -> Result<Self, Error> {
        if !(-90.0..=90.0).contains(&latitude) || !(-180.0..=180.0).contains(&longitude) {
            return Err(Error::Invalid(format!(
                "{latitude},{longitude} is not a place: give the latitude (-90 to 90), \
                 then the longitude (-180 to 180)"
            )));
        }
        let contact = contact.trim().to_owned();
        let is_plain = contact.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic());
        if !is_plain || !(1..=MAX_CONTACT_LEN).contains(&contact.len()) {
            return Err(Error::Invalid(format!(
                "the weather contact must be an email address or a website, \
                 in at most {MAX_CONTACT_LEN} ASCII characters"
            )));
        }
        Ok(Self { latitude, longitude, contact, place: None, zone: None, service: SERVICE.into() })
    }

    /// Sets the name that readers show.
    pub fn named(self, place: &str) -> Self {
        Self { place: Some(place.to_owned()), ..self }
    }

    /// Sets the IANA time zone whose days the forecast is cut into. The default is the host's.
    pub fn in_time_zone(self, name: &str) -> Result<Self, Error> {
        let zone = TimeZone::get(name).map_err(|_| {
            Error::Invalid(format!("{name:?} is not a time zone; give a name such as Europe/Oslo"))
        })?;
        Ok(Self { zone: Some(zone), ..self })
    }

    /// Fetches from a caching proxy or a mock of Locationforecast's `compact` route instead.
    pub fn served_by(self, url: &str) -> Result<Self, Error> {
        let usable = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https"));
        if url.contains(['?', '#']) || !url.parse().is_ok_and(usable) {
            let problem = "the weather URL must start with https:// or http:// and have no query";
            return Err(Error::Invalid(problem.to_owned()));
        }
        Ok(Self { service: url.to_owned(), ..self })
    }

    /// Three decimals are about 100 m. The service refuses more than four.
    pub(super) fn url(&self) -> String {
        format!("{}?lat={:.3}&lon={:.3}", self.service, self.latitude, self.longitude)
    }

    pub(crate) fn is_secure(&self) -> bool {
        self.service.to_ascii_lowercase().starts_with("https:")
    }

    pub(super) fn user_agent(&self) -> String {
        format!("deckwire/{} {}", env!("CARGO_PKG_VERSION"), self.contact)
    }

    pub(super) fn place(&self) -> Option<&str> {
        self.place.as_deref()
    }

    pub(super) fn zone(&self) -> Option<&TimeZone> {
        self.zone.as_ref()
    }
}
