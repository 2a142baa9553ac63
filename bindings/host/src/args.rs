//! The options and arguments that a language passes, as one JSON object.
//!
//! An error names the field and never quotes a value, since any value may be a token.

use std::time::Duration;

use deckwire::{Capability, Identity, Options, display_text_within};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Error, ErrorCode};

const YEAR: Duration = Duration::from_secs(365 * 24 * 3600);

/// A type that an argument can have.
pub(crate) trait Argument: DeserializeOwned {
    const EXPECTED: &str;
}

macro_rules! arguments {
    ($($kind:ty = $expected:literal,)*) => {$(
        impl Argument for $kind {
            const EXPECTED: &str = $expected;
        }
    )*};
}

arguments! {
    String = "text",
    Vec<String> = "a list of texts",
    Vec<Capability> = "a list of texts",
    bool = "true or false",
    u16 = "a whole number from 0 to 65535",
    u32 = "a whole number from 0",
    i64 = "a whole number",
    f64 = "a number",
    Map<String, Value> = "an object",
}

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::InvalidArgument, message)
}

pub(crate) struct Args {
    fields: Map<String, Value>,
    known: Vec<&'static str>,
}

impl Args {
    pub(crate) fn parse(json: &str) -> Result<Self, Error> {
        let unreadable = |_| invalid("The arguments must be an object, with valid Unicode text.");
        serde_json::from_str(json).map(Self::of).map_err(unreadable)
    }

    fn of(fields: Map<String, Value>) -> Self {
        Self { fields, known: Vec::new() }
    }

    /// Null counts as absent.
    pub(crate) fn optional<T: Argument>(&mut self, name: &'static str) -> Result<Option<T>, Error> {
        self.known.push(name);
        let value = self.fields.remove(name).filter(|value| !value.is_null());
        value.map(serde_json::from_value).transpose().map_err(|_| mistyped::<T>(name))
    }

    pub(crate) fn required<T: Argument>(&mut self, name: &'static str) -> Result<T, Error> {
        self.optional(name)?.ok_or_else(|| mistyped::<T>(name))
    }

    pub(crate) fn text(&mut self, name: &'static str) -> Result<String, Error> {
        self.required(name)
    }

    pub(crate) fn object(&mut self, name: &'static str) -> Result<Option<Self>, Error> {
        Ok(self.optional(name)?.map(Self::of))
    }

    /// A number of milliseconds, cut to a year, which every clock can still count.
    pub(crate) fn duration(&mut self, name: &'static str) -> Result<Option<Duration>, Error> {
        let cut = |ms: f64| Duration::from_secs_f64((ms / 1000.0).min(YEAR.as_secs_f64()));
        match self.optional::<f64>(name)? {
            Some(ms) if ms < 0.0 => Err(invalid(format!("`{name}` cannot be negative."))),
            ms => Ok(ms.map(cut)),
        }
    }

    pub(crate) fn timeout(&mut self) -> Result<Duration, Error> {
        Ok(self.duration("timeoutMs")?.unwrap_or(YEAR))
    }

    /// A prompt that cannot be answered has a null ticket, and that is a refusal like any other.
    pub(crate) fn ticket(&mut self) -> Result<String, Error> {
        Ok(self.optional("ticket")?.unwrap_or_default())
    }

    pub(crate) fn capabilities(&mut self) -> Result<Option<Vec<Capability>>, Error> {
        self.optional("capabilities")
    }

    /// The options that live clients and readers share.
    pub(crate) fn connection(&mut self) -> Result<Options, Error> {
        let mut options = Options::new().urls(self.urls()?);
        if let Some(token) = self.optional::<String>("token")? {
            options = options.token(&token);
        }
        if let Some(capabilities) = self.capabilities()? {
            options = options.capabilities(capabilities);
        }
        if let Some(folder) = self.optional::<String>("dataDir")? {
            options = options.data_dir(folder);
        }
        if let Some(device_id) = self.optional::<String>("deviceId")? {
            options = options.device_id(&device_id);
        }
        Ok(options)
    }

    /// `url` and `urls`, as one list.
    pub(crate) fn urls(&mut self) -> Result<Vec<String>, Error> {
        let one: Option<String> = self.optional("url")?;
        let more: Option<Vec<String>> = self.optional("urls")?;
        Ok(one.into_iter().chain(more.into_iter().flatten()).collect())
    }

    pub(crate) fn identity(&mut self) -> Result<Option<Identity>, Error> {
        let Some(mut args) = self.object("identity")? else { return Ok(None) };
        let mut identity = Identity::new(args.text("clientId")?, args.text("clientVersion")?);
        if let Some(product_id) = args.optional::<String>("productId")? {
            identity = identity.product_id(product_id);
        }
        if let Some(label) = args.optional::<String>("label")? {
            identity = identity.label(&label);
        }
        args.finish().map(|()| Some(identity))
    }

    /// Refuses what was not read: a misspelt `url` would otherwise reach another daemon.
    pub(crate) fn finish(self) -> Result<(), Error> {
        let Some(name) = self.fields.keys().next() else { return Ok(()) };
        let (name, known) = (display_text_within(name, 24), self.known.join(", "));
        Err(invalid(format!("There is no option `{name}`. The options are: {known}.")))
    }
}

fn mistyped<T: Argument>(name: &str) -> Error {
    invalid(format!("`{name}` must be {}.", T::EXPECTED))
}
