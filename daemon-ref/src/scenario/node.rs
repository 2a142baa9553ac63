//! Reading TOML values, with mistakes that know where they are.

use std::ops::RangeInclusive;

use deckwire_protocol::json::{FromWire, Overlay};
use deckwire_world::patch::Patch;
use deckwire_world::text;
use jiff::Timestamp;
use jiff::civil::{Date, Time};
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeString, DeValue};

/// Each of a thousand sessions may hold a copy.
/// Limit (the daemon's tools): A scenario's text, each.
const MAX_TEXT_BYTES: usize = 64 * 1024;

/// What is wrong and how to mend it, at a byte of the file.
pub(super) struct Mistake {
    pub(super) at: usize,
    pub(super) message: String,
}

pub(super) type Parsed<T> = Result<T, Mistake>;

/// A value, and the key that it stands under.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    pub(super) key: &'a str,
    pub(super) value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Node<'a> {
    pub(super) fn mistake(self, message: impl Into<String>) -> Mistake {
        Mistake { at: self.value.span().start, message: message.into() }
    }

    pub(super) fn must_be(self, what: &str) -> Mistake {
        self.mistake(format!("`{}` must be {what}", self.key))
    }

    pub(super) fn text(self) -> Parsed<String> {
        // A multi-line string saved on Windows reads as it does elsewhere.
        let text = self.value.get_ref().as_str().map(|text| text.replace("\r\n", "\n"));
        let text = text.ok_or_else(|| self.must_be("text in quotes"))?;
        if text.len() > MAX_TEXT_BYTES { Err(self.must_be("at most 64 KiB")) } else { Ok(text) }
    }

    pub(super) fn flag(self) -> Parsed<bool> {
        self.value.get_ref().as_bool().ok_or_else(|| self.must_be("true or false, without quotes"))
    }

    pub(super) fn number(self, range: RangeInclusive<f64>) -> Parsed<f64> {
        let number = self.json().as_f64().filter(|number| range.contains(number));
        number.ok_or_else(|| {
            self.must_be(&format!("a number from {} to {}", range.start(), range.end()))
        })
    }

    pub(super) fn whole(self, range: RangeInclusive<u32>) -> Parsed<u32> {
        let whole = self.json().as_u64().and_then(|whole| u32::try_from(whole).ok());
        whole.filter(|whole| range.contains(whole)).ok_or_else(|| {
            self.must_be(&format!("a whole number from {} to {}", range.start(), range.end()))
        })
    }

    /// Text that is one of `known`.
    pub(super) fn one_of(self, known: &[&str]) -> Parsed<String> {
        let name = self.text()?;
        if known.contains(&name.as_str()) {
            return Ok(name);
        }
        Err(self.mistake(format!(
            "`{}` cannot be {name:?}; {}",
            self.key,
            text::suggest(&name, known)
        )))
    }

    pub(super) fn is_list(self) -> bool {
        self.value.get_ref().is_array()
    }

    pub(super) fn is_table(self) -> bool {
        self.value.get_ref().is_table()
    }

    pub(super) fn list<T>(self, each: impl FnMut(Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let items = self.value.get_ref().as_array().ok_or_else(|| match self.is_table() {
            true => self.must_be(&format!(
                "a list: head each item with [[{0}]], or write {0} = [{{ … }}]",
                self.key
            )),
            false => self.must_be(&format!("a list: write {} = [ … ]", self.key)),
        })?;
        items.iter().map(|value| Self { value, ..self }).map(each).collect()
    }

    /// This table's entries, in the order in which they were written.
    pub(super) fn fields(self) -> Parsed<Vec<Self>> {
        let table = self
            .value
            .get_ref()
            .as_table()
            .ok_or_else(|| self.must_be("written as { key = value, … }"))?;
        let field =
            |(key, value): (&'a Spanned<DeString<'a>>, _)| Self { key: key.get_ref(), value };
        let mut fields: Vec<_> = table.iter().map(field).collect();
        fields.sort_by_key(|field| field.value.span().start);
        Ok(fields)
    }

    /// A table that has no keys but `known`.
    pub(super) fn table(self, what: &str, known: &[&str]) -> Parsed<Table<'a>> {
        let fields = self.fields()?;
        match fields.iter().find(|field| !known.contains(&field.key)) {
            Some(odd) => {
                let mend = text::suggest(odd.key, known);
                Err(odd.mistake(format!("{what} has no key {:?}; {mend}", odd.key)))
            }
            None => Ok(Table { node: self, fields }),
        }
    }

    /// Fields of a wire record. TOML has no null, so `unset` lists the fields to remove.
    pub(super) fn patch<T: Overlay + FromWire + serde::Serialize + Default>(
        self,
    ) -> Parsed<Patch<T>> {
        let mut patch = Patch::default();
        for field in self.fields()? {
            let changes = match field.key {
                "unset" => field.list(|name| Ok((name.text()?, Value::Null)))?,
                _ if field.json().is_null() => return Err(field.must_be("a finite number")),
                key => vec![(key.to_owned(), field.json())],
            };
            for (key, value) in changes {
                patch.set(&key, value).map_err(|message| field.mistake(message))?;
            }
            field.check_sense()?;
        }
        Ok(patch)
    }

    /// Refuses what a wire field can hold but cannot mean. Its name says what it measures.
    fn check_sense(self) -> Parsed<()> {
        let is = |ends: &[&str]| ends.iter().any(|end| self.key.ends_with(end));
        let needs = |holds: bool, what| if holds { Ok(()) } else { Err(self.must_be(what)) };
        match self.json() {
            Value::Object(_) => self.fields()?.into_iter().try_for_each(Self::check_sense),
            Value::Array(_) => self.list(Self::check_sense).map(drop),
            Value::Number(_) if is(&["Percent", "percent", "Utilization", "level"]) => {
                self.number(0.0..=100.0).map(drop)
            }
            Value::Number(number) if is(&["At", "Sec", "Tokens", "Calls", "Usd", "Limit"]) => {
                needs(number.as_f64() >= Some(0.0), "0 or more")
            }
            Value::String(time) if is(&["At", "Until", "until"]) => needs(
                time.parse::<Timestamp>().is_ok() || !is(&["At"]) && time.parse::<Date>().is_ok(),
                "a date and time with its offset, such as 2026-03-01T17:00:00Z",
            ),
            Value::String(time) if is(&["Hm"]) => needs(
                time.len() == 5 && Time::strptime("%H:%M", &time).is_ok(),
                "a time of day, such as \"09:30\"",
            ),
            _ => Ok(()),
        }
    }

    /// The value as JSON. A date becomes text, and a number that JSON cannot hold becomes null.
    pub(super) fn json(self) -> Value {
        let child = |value| Self { value, ..self }.json();
        match self.value.get_ref() {
            DeValue::String(text) => text.replace("\r\n", "\n").into(),
            DeValue::Integer(whole) => {
                i64::from_str_radix(whole.as_str(), whole.radix()).ok().into()
            }
            DeValue::Float(number) => number.as_str().parse::<f64>().ok().into(),
            DeValue::Boolean(flag) => (*flag).into(),
            DeValue::Datetime(time) => time.to_string().into(),
            DeValue::Array(items) => items.iter().map(child).collect(),
            DeValue::Table(table) => {
                table.iter().map(|(key, value)| (key.get_ref().to_string(), child(value))).collect()
            }
        }
    }
}

pub(super) struct Table<'a> {
    node: Node<'a>,
    fields: Vec<Node<'a>>,
}

impl<'a> Table<'a> {
    pub(super) fn get(&self, key: &str) -> Option<Node<'a>> {
        self.fields.iter().find(|field| field.key == key).copied()
    }

    pub(super) fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(Node<'a>) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub(super) fn or_default<T: Default>(
        &self,
        key: &str,
        read: impl FnOnce(Node<'a>) -> Parsed<T>,
    ) -> Parsed<T> {
        self.optional(key, read).map(Option::unwrap_or_default)
    }

    pub(super) fn required(&self, key: &str, example: &str) -> Parsed<Node<'a>> {
        self.get(key)
            .ok_or_else(|| self.node.mistake(format!("`{key}` is missing; add {key} = {example}")))
    }
}
