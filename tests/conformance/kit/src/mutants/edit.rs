//! Small edits of JSON, which do nothing where the place is missing.

use serde_json::Value;

pub(crate) const OFFERED: &str = "/surface/profiles/0/capabilities";

pub(crate) fn set(message: &mut Value, place: &str, value: impl Into<Value>) {
    if let Some(old) = message.pointer_mut(place) {
        *old = value.into();
    }
}

pub(crate) fn remove(message: &mut Value, place: &str, field: &str) {
    if let Some(fields) = message.pointer_mut(place).and_then(Value::as_object_mut) {
        fields.remove(field);
    }
}

pub(crate) fn list(message: &mut Value, place: &str, edit: impl FnOnce(&mut Vec<Value>)) {
    if let Some(items) = message.pointer_mut(place).and_then(Value::as_array_mut) {
        edit(items);
    }
}

pub(crate) fn each(message: &mut Value, place: &str, edit: impl FnMut(&mut Value)) {
    list(message, place, |items| items.iter_mut().for_each(edit));
}

/// Notes the value at `place`, if there is one.
pub(crate) fn note(notes: &mut Value, message: &Value, place: &str) {
    if let Some(value) = message.pointer(place).filter(|value| !value.is_null()) {
        *notes = value.clone();
    }
}

/// Gives every pushed decision a nonce that no earlier push had.
pub(crate) fn renew_nonces(request: &mut Value, notes: &mut Value) {
    *notes = (notes.as_u64().unwrap_or(0) + 1).into();
    each(request, "/body/decisions", |decision| {
        decision["requestId"] = format!("renewed-{notes}").into()
    });
}
