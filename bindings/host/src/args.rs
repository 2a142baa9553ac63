//! The options and arguments that a language passes, as one JSON object.
//!
//! An error names the field and never quotes a value, since any value may be a token.

use deckwire::reader::{CuePolicy, FrameRequest, QuietHours, ReaderIdentity, Telemetry};
use deckwire::{AgentFamily, Answer, Capability, Identity, ScreenButton, display_text_within};
use deckwire_protocol::json::{self, FromWire};
use deckwire_protocol::{PushKeys, PushSubscription, Session};

use crate::{Error, ErrorCode};

/// The longest time, which every clock can still count.
pub(crate) const YEAR_MS: u64 = 365 * 24 * 3600 * 1000;

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::InvalidArgument, message)
}

/// Reads an argument. Only these kinds may be null or left out.
#[rustfmt::skip]
macro_rules! argument {
    (Ticket, $args:ident, $name:expr) => { $args.optional($name)?.unwrap_or_default() };
    (Shown, $args:ident, $name:expr) => { $args.optional($name)?.unwrap_or_default() };
    (Urls, $args:ident, $name:expr) => { $args.optional($name)?.unwrap_or_default() };
    (Timeout, $args:ident, $name:expr) => { $args.optional($name)?.unwrap_or($crate::args::YEAR_MS) };
    (MaybeDrawn, $args:ident, $name:expr) => { $args.optional($name)? };
    (MaybeFolder, $args:ident, $name:expr) => { $args.optional($name)? };
    (MaybeAgent, $args:ident, $name:expr) => { $args.optional($name)? };
    (MaybeCells, $args:ident, $name:expr) => { $args.optional($name)? };
    ($kind:ident, $args:ident, $name:expr) => { $args.required($name)? };
}

/// A row's name as JSON has it.
pub(crate) fn camel(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_ascii_uppercase() + &word[1..])
}

pub(crate) struct Args {
    /// Each name with its JSON, until it is read.
    fields: Vec<(String, String)>,
    known: Vec<String>,
}

impl Args {
    pub(crate) fn parse(json: &str) -> Result<Self, Error> {
        (Self::from_wire(json).filter(|_| json::repair_surrogates(json) == json))
            .ok_or_else(|| invalid("The arguments must be an object, with valid Unicode text."))
    }

    fn take(&mut self, name: &str) -> Option<String> {
        self.known.push(name.into());
        let place = self.fields.iter().position(|(given, _)| given == name)?;
        Some(self.fields.remove(place).1).filter(|json| json != "null")
    }

    /// Null counts as absent.
    pub(crate) fn optional<T: Argument>(&mut self, name: &str) -> Result<Option<T>, Error> {
        T::read(self, name)
    }

    pub(crate) fn required<T: Argument>(&mut self, name: &str) -> Result<T, Error> {
        self.optional(name)?.ok_or_else(|| mistyped::<T>(name))
    }

    pub(crate) fn text(&mut self, name: &str) -> Result<String, Error> {
        self.required(name)
    }

    /// Reads a field that is an object, and refuses what `read` leaves in it.
    pub(crate) fn object<T>(
        &mut self,
        name: &str,
        read: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let Some(mut inner) = self.optional::<Self>(name)? else { return Ok(None) };
        let value = read(&mut inner)?;
        inner.finish().map(|()| Some(value))
    }

    /// Puts a client's `url` at the head of its `urls`.
    pub(crate) fn join_urls(&mut self) -> Result<(), Error> {
        let url: Option<String> = self.optional("url")?;
        let more: Vec<String> = self.optional("urls")?.unwrap_or_default();
        let urls: Vec<_> = url.into_iter().chain(more).collect();
        self.fields.push(("urls".into(), crate::to_json(&urls)));
        Ok(())
    }

    /// Refuses what was not read: a misspelt `url` would otherwise reach another daemon.
    pub(crate) fn finish(mut self) -> Result<(), Error> {
        let Some((name, _)) = self.fields.first() else { return Ok(()) };
        self.known.dedup();
        let (name, known) = (display_text_within(name, 24), self.known.join(", "));
        Err(invalid(format!("There is no option `{name}`. The options are: {known}.")))
    }
}

impl FromWire for Args {
    fn from_wire(json: &str) -> Option<Self> {
        let mut fields = Vec::new();
        json::fields(json, |name, value| fields.push((name.into(), value.into())))?;
        Some(Self { fields, known: Vec::new() })
    }
}

pub(crate) fn mistyped<T: Argument>(name: &str) -> Error {
    invalid(format!("`{name}` must be {}.", T::EXPECTED))
}

/// A type that an argument can have.
pub(crate) trait Argument: Sized {
    const EXPECTED: &str = "an object";

    fn read(args: &mut Args, name: &str) -> Result<Option<Self>, Error>;
}

macro_rules! as_in_json {
    ($($kind:ty = $read:expr, $expected:literal;)*) => {$(
        impl Argument for $kind {
            const EXPECTED: &str = $expected;

            fn read(args: &mut Args, name: &str) -> Result<Option<Self>, Error> {
                let read = |json: String| $read(&json).ok_or_else(|| mistyped::<Self>(name));
                args.take(name).map(read).transpose()
            }
        }
    )*};
}

as_in_json! {
    String = Self::from_wire, "text";
    Vec<String> = |json| each(json, String::from_wire), "a list of texts";
    Vec<Capability> = |json| each(json, Capability::from_wire), "a list of texts";
    bool = Self::from_wire, "true or false";
    u16 = whole, "a whole number from 0 to 65535";
    u32 = whole, "a whole number from 0";
    i32 = whole, "a whole number";
    i64 = whole, "a whole number";
    AgentFamily = Self::from_wire, "text";
    ScreenButton = Self::from_wire, "text";
    f64 = Self::from_wire, "a number";
    Session = Self::from_wire, "a row";
    Args = Self::from_wire, "an object";
    Answer = answer, "\"allow\", \"deny\", an option's index or a list of them, a text answer, or a reason";
}

// Unlike a daemon's, a caller's numbers are not coerced, and no item of a list is left out.

fn whole<T: TryFrom<i64>>(json: &str) -> Option<T> {
    json.parse::<i64>().ok()?.try_into().ok()
}

fn each<T>(json: &str, read: fn(&str) -> Option<T>) -> Option<Vec<T>> {
    json::items(json)?.into_iter().map(read).collect()
}

fn answer(json: &str) -> Option<Answer> {
    match (json::text(json).as_deref(), Args::from_wire(json)) {
        (Some("allow"), _) => Some(Answer::Allow),
        (Some("deny"), _) => Some(Answer::Deny),
        (_, Some(mut object)) if object.fields.len() == 1 => {
            let text = object.text("text").map(Answer::Text);
            text.or_else(|_| object.text("reason").map(Answer::DenyWith)).ok()
        }
        _ => whole(json).map(Answer::Select).or_else(|| each(json, whole).map(Answer::SelectMany)),
    }
}

/// Milliseconds, under a name that ends in `Ms`.
impl Argument for u64 {
    const EXPECTED: &str = "a length of time";

    fn read(args: &mut Args, name: &str) -> Result<Option<Self>, Error> {
        match args.optional::<f64>(&format!("{name}Ms"))? {
            Some(ms) if ms < 0.0 => Err(invalid(format!("`{name}Ms` cannot be negative."))),
            ms => Ok(ms.map(|ms| YEAR_MS.min(ms.ceil() as u64))),
        }
    }
}

impl Argument for Identity {
    fn read(args: &mut Args, name: &str) -> Result<Option<Self>, Error> {
        args.object(name, |fields| {
            let mut identity = Self::new(fields.text("clientId")?, fields.text("clientVersion")?);
            if let Some(product_id) = fields.optional::<String>("productId")? {
                identity = identity.product_id(product_id);
            }
            if let Some(label) = fields.optional::<String>("label")? {
                identity = identity.label(&label);
            }
            Ok(identity)
        })
    }
}

impl Argument for ReaderIdentity {
    fn read(args: &mut Args, name: &str) -> Result<Option<Self>, Error> {
        args.object(name, |fields| {
            let mut identity = Self::new(
                &fields.text("clientId")?,
                &fields.text("clientVersion")?,
                &fields.text("productId")?,
                &fields.text("board")?,
                &fields.text("updateChannel")?,
            );
            identity.capabilities = fields.optional("capabilities")?;
            Ok(identity)
        })
    }
}

/// As a browser writes it, whose other fields are left. `turns` and `endings` may stand beside it.
impl Argument for PushSubscription {
    fn read(args: &mut Args, name: &str) -> Result<Option<Self>, Error> {
        let Some(mut fields) = args.optional::<Args>(name)? else { return Ok(None) };
        let (endpoint, mut keys) = (fields.text("endpoint")?, fields.required::<Args>("keys")?);
        let keys = PushKeys { p256dh: keys.text("p256dh")?, auth: keys.text("auth")? };
        let mut flag = |name: &str| {
            Ok::<_, Error>(args.optional::<bool>(name)?.or(fields.optional(name)?) == Some(true))
        };
        Ok(Some(Self { endpoint, keys, turns: flag("turns")?, endings: flag("endings")? }))
    }
}

// The fields of the next three stand among the call's own arguments.

impl Argument for Telemetry {
    fn read(args: &mut Args, _: &str) -> Result<Option<Self>, Error> {
        // A sensor's reading is rarely whole. One that is out of range stays so, and is left out.
        let mut whole = |name| args.optional::<f64>(name).map(|it| it.map(|it| it.round() as i64));
        let unsigned = |reading: Option<i64>| reading.and_then(|it| it.try_into().ok());
        let mut telemetry = Self::default();
        telemetry.battery_percent = unsigned(whole("batteryPercent")?);
        telemetry.battery_millivolts = unsigned(whole("batteryMillivolts")?);
        telemetry.rssi = whole("rssi")?;
        Ok(Some(telemetry))
    }
}

impl Argument for CuePolicy {
    fn read(args: &mut Args, _: &str) -> Result<Option<Self>, Error> {
        let mut policy = Self::default();
        policy.notify = args.optional("notify")?.unwrap_or_default();
        policy.quiet_hours = args.object("quietHours", |hours| {
            let (start, end) = (hours.required("startMinute")?, hours.required("endMinute")?);
            Ok(QuietHours::new(start, end, hours.required("utcOffsetMinutes")?))
        })?;
        Ok(Some(policy))
    }
}

impl Argument for FrameRequest {
    fn read(args: &mut Args, _: &str) -> Result<Option<Self>, Error> {
        let mut wanted = Self::default();
        wanted.board = args.optional("board")?;
        (wanted.width, wanted.height) = (args.optional("width")?, args.optional("height")?);
        wanted.png = args.optional("png")?.unwrap_or_default();
        Ok(Some(wanted))
    }
}
