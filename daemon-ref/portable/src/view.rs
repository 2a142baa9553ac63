//! Which parts of the feed a request gets.

use deckwire_protocol::Capability;
use deckwire_protocol::portable::{Weather, WeatherDay};
use deckwire_server::imitation::{Days, FeedParts, Readers};

use super::text;

const PLACE_BYTES: usize = 23;
const RIBBON_DAYS: usize = 5;

/// How a request presents itparts.
#[derive(Clone, Copy)]
pub(super) enum Form<'a> {
    Plain,
    /// `surface=pocket-reader`, without headers.
    Pocket,
    Negotiated(&'a [Capability]),
}

pub(super) fn parts(form: Form<'_>, imitation: &Readers) -> FeedParts {
    let grant = match form {
        Form::Plain => return imitation.plain_feed,
        Form::Pocket => return imitation.pocket_feed,
        Form::Negotiated(grant) => grant,
    };
    let assumed = |capability| imitation.assumes_feed_grant || grant.contains(&capability);
    let mut parts = imitation.negotiated_feed;
    parts.conditional &= assumed(Capability::FeedConditional);
    parts.firmware &= assumed(Capability::OtaFeed);
    parts.glance &= assumed(Capability::GlanceRead);
    parts.cues &= grant.contains(&Capability::WeatherCuesDisplay);
    parts.notify &= grant.contains(&Capability::WeatherCuesNotify);
    if !grant.contains(&Capability::WeatherSnapshotRead) {
        parts.days = Days::Omitted;
    }
    parts
}

pub(super) fn project(parts: &FeedParts, mut weather: Weather) -> Weather {
    weather.place = weather.place.map(|place| text::line(&place, PLACE_BYTES));
    match parts.days {
        Days::Seven => {}
        Days::Omitted => weather.days = None,
        Days::Five | Days::FiveBare => {
            let days = weather.days.into_iter().flatten().take(RIBBON_DAYS);
            weather.days = Some(days.map(|day| compact(parts, day)).collect());
            weather.tomorrow = None;
        }
    }
    weather.cues.take_if(|_| !parts.cues);
    for cue in weather.cues.iter_mut().flatten() {
        cue.notify_at.take_if(|_| !parts.notify);
    }
    weather.source.take_if(|_| !parts.source);
    if !parts.validity {
        (weather.issued_at, weather.valid_until, weather.time_zone) = (None, None, None);
    }
    weather
}

fn compact(parts: &FeedParts, mut day: WeatherDay) -> WeatherDay {
    day.precipitation_mm = None;
    day.summary.take_if(|_| parts.days == Days::FiveBare);
    day
}
