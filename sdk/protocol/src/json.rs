//! Tolerant JSON reading.
//!
//! Real daemons send fractional integers, `null` for absent fields and text cut in the middle of
//! an emoji, and a derived parser rejects the whole frame for any of them. Here serde_json only
//! splits a value into its raw parts, and each part is then read alone.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use deckwire_scan as scan;
use serde::de::{Error as _, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::limits::{MAX_JSON_VALUES, MAX_LIST_ITEMS};
pub use crate::record::{Field, Overlay, Value};

/// A type that can be read from one JSON value, however odd.
pub trait FromWire: Sized {
    /// Reads `json`, or gives `None` if it is of another kind. `null` is always `None`.
    fn from_wire(json: &str) -> Option<Self>;

    /// Becomes what `json` is, if that can be read, and says whether that changed it.
    #[doc(hidden)]
    fn reread(&mut self, json: &str) -> Option<bool>
    where
        Self: PartialEq,
    {
        Self::from_wire(json).map(|read| std::mem::replace(self, read) != *self)
    }
}

/// Calls `each` with every key of an object and the raw JSON of its value, in order.
///
/// Gives `None` if `json` is not exactly one object; `each` may have been called by then.
pub fn fields<'a>(json: &'a str, mut each: impl FnMut(&str, &'a str)) -> Option<()> {
    let len = leading_fields(json, &mut each)?;
    skip_space(&json[len..]).is_empty().then_some(())
}

/// [`fields`] for the object that `json` starts with. Gives that object's length.
pub fn leading_fields<'a>(json: &'a str, each: &mut dyn FnMut(&str, &'a str)) -> Option<usize> {
    let mut given = 0;
    let plainly = entries(json, |key: &str, value| {
        given += 1;
        each(key, value);
    });
    // A key with an escape cannot be borrowed. It is rare, and raw keys are slower to read.
    plainly.or_else(|| {
        entries(json, |key: &RawValue, value| match text(key.get()) {
            _ if given > 0 => given -= 1,
            Some(key) => each(&key, value),
            None => {}
        })
    })
}

fn entries<'a, K: Deserialize<'a>>(json: &'a str, each: impl FnMut(K, &'a str)) -> Option<usize> {
    struct Entries<K, F>(F, PhantomData<K>);

    impl<'a, K: Deserialize<'a>, F: FnMut(K, &'a str)> Visitor<'a> for Entries<K, F> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<(), M::Error> {
            while let Some((key, value)) = map.next_entry::<K, &RawValue>()? {
                (self.0)(key, value.get());
            }
            Ok(())
        }
    }

    let mut parser = serde_json::Deserializer::from_str(json);
    parser.deserialize_map(Entries(each, PhantomData)).ok()?;
    Some(parser.into_iter::<IgnoredAny>().byte_offset())
}

/// The length of the value that `json` starts with, with no space before it.
pub fn leading_value(json: &str) -> Option<usize> {
    scan::plain_value(json.as_bytes()).or_else(|| {
        let mut parser = serde_json::Deserializer::from_str(json);
        let len = <&RawValue>::deserialize(&mut parser).ok()?.get().len();
        (skip_space(json).len() == json.len()).then_some(len)
    })
}

/// Walks the array that `json` starts with, and gives what follows it.
///
/// `take` gets the text from each item on, and gives that item's length. So an item is scanned
/// once, or not at all if the caller knows it already.
pub fn walk_items<'a>(
    json: &'a str,
    mut take: impl FnMut(&'a str) -> Option<usize>,
) -> Option<&'a str> {
    let mut rest = skip_space(skip_space(json).strip_prefix('[')?);
    if let Some(after) = rest.strip_prefix(']') {
        return Some(after);
    }
    loop {
        let len = take(rest)?;
        if let Some([b',', b'{', ..]) = rest.as_bytes().get(len..) {
            rest = rest.get(len + 1..)?;
            continue;
        }
        rest = skip_space(rest.get(len..)?);
        match rest.strip_prefix(',') {
            Some(more) => rest = skip_space(more),
            None => return rest.strip_prefix(']'),
        }
    }
}

fn skip_space(json: &str) -> &str {
    json.trim_start_matches([' ', '\t', '\n', '\r'])
}

/// Whether `json` has more than [`MAX_JSON_VALUES`] values. Each can take a hundred times its
/// length once it is parsed, so a limit in bytes does not bound the memory.
pub fn is_crowded(json: &[u8]) -> bool {
    json.len() > MAX_JSON_VALUES
        && scan::most_separators(json) >= MAX_JSON_VALUES
        && count_values(json) > MAX_JSON_VALUES
}

/// How many values `json` has at every depth. It stops counting just past [`MAX_JSON_VALUES`].
pub fn count_values(json: &[u8]) -> usize {
    let (mut values, mut in_text, mut bytes) = (1, false, json.iter());
    while let Some(byte) = bytes.next().filter(|_| values <= MAX_JSON_VALUES) {
        match byte {
            b'"' => in_text = !in_text,
            b'\\' => drop(bytes.next()),
            b',' | b'[' | b'{' if !in_text => values += 1,
            _ => {}
        }
    }
    values
}

/// The raw JSON of one field of an object. The last of repeated keys wins, as in JavaScript.
pub fn field<'a>(json: &'a str, name: &str) -> Option<&'a str> {
    let mut found = None;
    fields(json, |key, value| {
        if key == name {
            found = Some(value);
        }
    })?;
    found
}

/// The raw JSON of each item of an array.
pub fn items(json: &str) -> Option<Vec<&str>> {
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    Some(items.into_iter().map(RawValue::get).collect())
}

/// The text of a JSON string, with each lone surrogate read as U+FFFD.
pub fn text(json: &str) -> Option<Cow<'_, str>> {
    scan::unescaped(json).map(Cow::Borrowed).or_else(|| {
        let json = Some(json).filter(|json| json.starts_with('"') && json.ends_with('"'))?;
        serde_json::from_str::<String>(&repair_surrogates(json)).ok().map(Cow::Owned)
    })
}

/// Rewrites each lone surrogate escape in JSON text as `\ufffd`, so that strict parsers accept it.
pub fn repair_surrogates(json: &str) -> Cow<'_, str> {
    const ESCAPE_LEN: usize = r"\u0000".len();
    let unit_at = |at: usize| {
        let digits = json.get(at..at + ESCAPE_LEN)?.strip_prefix(r"\u")?;
        u16::from_str_radix(digits, 16).ok()
    };

    let mut repaired = Cow::Borrowed(json);
    let mut next = 0;
    for (at, _) in json.match_indices('\\') {
        if at < next {
            continue;
        }
        next = match (unit_at(at), unit_at(at + ESCAPE_LEN)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at + 2 * ESCAPE_LEN,
            (Some(0xD800..=0xDFFF), _) => {
                repaired.to_mut().replace_range(at..at + ESCAPE_LEN, r"\ufffd");
                at + ESCAPE_LEN
            }
            // Any other escape hides the next character, which may be a backslash.
            _ => at + 2,
        };
    }
    repaired
}

/// A JSON string that is written back exactly as it was received.
///
/// A question echo must match the daemon's copy unit for unit, and Rust strings cannot hold the
/// half emoji that such a copy may end in.
#[derive(Clone, Debug)]
pub struct Verbatim(Box<RawValue>);

impl Verbatim {
    /// The JSON string, quotes included. [`FromWire::from_wire`] reads it back.
    pub fn json(&self) -> &str {
        self.0.get()
    }

    /// The text, with each lone surrogate read as U+FFFD.
    pub fn text(&self) -> Cow<'_, str> {
        text(self.json()).unwrap_or_default()
    }
}

impl From<&str> for Verbatim {
    fn from(text: &str) -> Self {
        Self(
            serde_json::value::to_raw_value(text)
                .unwrap_or_else(|_| unreachable!("a string always serializes")),
        )
    }
}

impl PartialEq for Verbatim {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}

impl Serialize for Verbatim {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Verbatim {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        String::deserialize(from).map(|text| text.as_str().into())
    }
}

impl FromWire for Verbatim {
    fn from_wire(json: &str) -> Option<Self> {
        json.starts_with('"').then(|| RawValue::from_string(json.to_owned()).ok().map(Self))?
    }
}

impl FromWire for String {
    fn from_wire(json: &str) -> Option<Self> {
        text(json).map(Cow::into_owned)
    }

    /// Uses its memory again, unless much of that would lie idle.
    fn reread(&mut self, json: &str) -> Option<bool> {
        const MAX_IDLE_BYTES: usize = 128;
        let text = text(json)?;
        if scan::are_equal(self.as_bytes(), text.as_bytes()) {
            return Some(false);
        }
        if (text.len()..text.len() + MAX_IDLE_BYTES).contains(&self.capacity()) {
            self.clear();
            self.push_str(&text);
        } else {
            *self = text.into_owned();
        }
        Some(true)
    }
}

impl FromWire for bool {
    fn from_wire(json: &str) -> Option<Self> {
        json.parse().ok()
    }
}

impl FromWire for f64 {
    fn from_wire(json: &str) -> Option<Self> {
        #[cfg(target_family = "wasm")]
        let parse = || Some(crate::hosted::number(json));
        #[cfg(not(target_family = "wasm"))]
        let parse = || json.parse().ok();
        scan::decimal(json).or_else(parse).filter(|number| number.is_finite())
    }
}

/// Drops a fraction. Refuses what JavaScript cannot count exactly, so that no sum overflows.
impl FromWire for i64 {
    fn from_wire(json: &str) -> Option<Self> {
        const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
        let whole = scan::whole_number(json).or_else(|| Some(f64::from_wire(json)? as Self))?;
        (whole.unsigned_abs() <= MAX_SAFE_INTEGER).then_some(whole)
    }
}

impl FromWire for u32 {
    fn from_wire(json: &str) -> Option<Self> {
        i64::from_wire(json)?.try_into().ok()
    }
}

/// Leaves out the items that cannot be read, and those past [`MAX_LIST_ITEMS`].
impl<T: FromWire> FromWire for Vec<T> {
    fn from_wire(json: &str) -> Option<Self> {
        Some(items(json)?.into_iter().take(MAX_LIST_ITEMS).filter_map(T::from_wire).collect())
    }
}

#[doc(hidden)]
pub fn deserialize_tolerantly<'de, T: FromWire, D: Deserializer<'de>>(
    from: D,
) -> Result<T, D::Error> {
    let raw = Box::<RawValue>::deserialize(from)?;
    T::from_wire(raw.get()).ok_or_else(|| D::Error::custom("expected a JSON object"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_repaired() {
        for (sent, read) in [
            (r#""Ship it \ud83d""#, "Ship it \u{fffd}"),
            (r#""\uDE00 low first""#, "\u{fffd} low first"),
            (r#""\ud83d\ud83d\ude00""#, "\u{fffd}😀"),
            (r#""\ud83d\n""#, "\u{fffd}\n"),
            (r#""\\ud83d""#, r"\ud83d"),
            (r#""\\\ud83d가""#, "\\\u{fffd}가"),
        ] {
            assert_eq!(text(sent).as_deref(), Some(read), "{sent}");
        }
    }

    #[test]
    fn repair_leaves_broken_escapes_for_the_parser() {
        for broken in [r"\", r"\u", r"\ud8", r"\u가나다라", r"\가"] {
            assert_eq!(repair_surrogates(broken), broken);
        }
    }

    #[test]
    fn verbatim_text_goes_back_unit_for_unit() {
        let sent = r#""Ship it \ud83d""#;
        let echo = Verbatim::from_wire(sent).unwrap();
        assert_eq!(serde_json::to_string(&echo).unwrap(), sent);
        assert_eq!(Verbatim::from_wire("7"), None);
    }

    #[test]
    fn numbers_are_coerced_or_unknown() {
        assert_eq!(i64::from_wire("1790000000123.75"), Some(1_790_000_000_123));
        assert_eq!(u32::from_wire("1.2e3"), Some(1200));
        for odd in ["-1", "1e999", "4294967296", "\"7\"", "null", "[]"] {
            assert_eq!(u32::from_wire(odd), None, "{odd}");
        }
    }

    #[test]
    fn deep_nesting_costs_no_stack() {
        let deep = format!(r#"{{"junk":{}{},"id":"a"}}"#, "[".repeat(200_000), "]".repeat(200_000));
        assert_eq!(field(&deep, "id"), Some(r#""a""#));
    }

    #[test]
    fn a_walk_takes_the_arrays_that_a_parser_takes() {
        let walk = |json| {
            let mut found = Vec::new();
            let take =
                |rest: &'static str| leading_value(rest).inspect(|&n| found.push(&rest[..n]));
            walk_items(json, take).filter(|rest| rest.is_empty()).map(|_| found)
        };
        for json in [
            "[]",
            " [ ]",
            "[1]",
            "[{},{}]",
            "[{},{]",
            r#"[ 1e3 ,"]", {"a":[]},null]"#,
            "",
            "[",
            "[1",
            "[1,]",
            "[,]",
            "[1 2]",
            "[1}",
            "[1x]",
            "{}",
            "[\u{c}]",
        ] {
            assert_eq!(walk(json), items(json), "{json}");
        }
    }

    #[test]
    fn only_values_outside_of_text_crowd() {
        let list = |items: usize| format!("[{}0]", "0,".repeat(items - 1));
        assert!(!is_crowded(list(MAX_JSON_VALUES - 1).as_bytes()));
        assert!(is_crowded(list(MAX_JSON_VALUES).as_bytes()));
        assert!(is_crowded("[".repeat(2 * MAX_JSON_VALUES).as_bytes()));
        assert!(is_crowded("{".repeat(2 * MAX_JSON_VALUES).as_bytes()));
        assert!(!is_crowded(format!(r#"["\"{}"]"#, "{,[".repeat(MAX_JSON_VALUES)).as_bytes()));
    }

    #[test]
    fn each_field_is_given_once_when_a_later_key_has_an_escape() {
        let mut given = Vec::new();
        let json = r#"{"a":1,"b":2,"\u0063":3,"d":4}"#;
        fields(json, |key, value| given.push(format!("{key}{value}"))).unwrap();
        assert_eq!(given, ["a1", "b2", "c3", "d4"]);
    }

    #[test]
    fn only_one_whole_object_has_fields() {
        for junk in ["", "null", "[]", "{", r#"{"a":1}x"#] {
            assert_eq!(fields(junk, |_, _| {}), None, "{junk}");
        }
        assert_eq!(field(r#"{"\ud83d":0,"a":1,"\u0061":2}"#, "a"), Some("2"));
    }
}
