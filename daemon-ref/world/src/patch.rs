//! Hand-written changes to a wire record, from a scenario or from the operator.
//!
//! Wire records skip what they cannot read, which suits a client but would hide a person's typo.

use std::marker::PhantomData;

use deckwire_protocol::json::{FromWire, Overlay};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::text;

/// Fields of a `T`, by their wire names. `null` removes one.
#[derive(Clone, Debug, Default)]
pub struct Patch<T>(Map<String, Value>, PhantomData<T>);

impl<T: Overlay + FromWire + Serialize + Default> Patch<T> {
    pub fn from_fields(fields: Map<String, Value>) -> Result<Self, String> {
        let mut patch = Self::default();
        fields.into_iter().try_for_each(|(key, value)| patch.set(&key, value))?;
        Ok(patch)
    }

    /// Adds a field, or says why the record cannot hold it.
    pub fn set(&mut self, key: &str, value: Value) -> Result<(), String> {
        if !T::KEYS.contains(&key) {
            return Err(format!("{key:?} is not a field here; {}", text::suggest(key, T::KEYS)));
        }
        if !value.is_null() && !Self::holds(key, &value) {
            let kinds = [
                (json!("a"), "text in quotes"),
                (json!(true), "true or false"),
                (json!(0.5), "a number"),
                (json!(1), "a whole number"),
                (json!([]), "a list whose items have the wire's field names and types"),
            ];
            let kind = kinds.iter().find(|(sample, _)| Self::holds(key, sample));
            let kind =
                kind.map_or("a table with the wire's field names and types", |(_, kind)| kind);
            return Err(format!("`{key}` must be {kind}"));
        }
        self.0.insert(key.to_owned(), value);
        Ok(())
    }

    fn holds(key: &str, value: &Value) -> bool {
        let sent = json!({ key: value });
        T::from_wire(&sent.to_string()).is_some_and(|record| survives(&sent, &json!(record)))
    }

    pub fn apply(&self, record: &mut T) {
        if let Value::Object(mut fields) = json!(record) {
            fields.extend(self.0.clone());
            *record = T::from_wire(&Value::Object(fields).to_string()).unwrap_or_default();
        }
    }

    pub fn to_record(&self) -> T {
        let mut record = T::default();
        self.apply(&mut record);
        record
    }
}

/// Whether everything in `sent` is also in `kept`.
fn survives(sent: &Value, kept: &Value) -> bool {
    match (sent, kept) {
        (Value::Object(sent), _) => {
            kept.is_object() && sent.iter().all(|(key, value)| survives(value, &kept[key]))
        }
        (Value::Array(sent), Value::Array(kept)) => {
            sent.len() == kept.len() && sent.iter().zip(kept).all(|(a, b)| survives(a, b))
        }
        (Value::Number(_), Value::Number(_)) => sent.as_f64() == kept.as_f64(),
        _ => sent == kept,
    }
}
