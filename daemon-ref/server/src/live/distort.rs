//! Frames as an imitated or a faulty daemon would write them. Such frames are not shared.

use deckwire_world::{Fault, Faults, text};
use serde_json::{Map, Value, json};

use crate::imitation::Sockets;

/// What `odd-fields` sends before each roster. A client skips all of it.
pub(super) const JUNK: [&str; 3] = [r#"{"type":"hologram","depth":3}"#, "{not json", "null"];

/// The frame to send in place of `frame`, if it differs.
pub(super) fn distort(frame: &str, imitation: &Sockets, faults: Faults) -> Option<String> {
    let (odd, half_emoji) = (faults.has(Fault::OddFields), faults.has(Fault::HalfEmoji));
    if !odd && !half_emoji && imitation.sends_live_answerable && !imitation.writes_fractional_times
    {
        return None;
    }
    let mut message: Value = serde_json::from_str(frame).ok()?;
    // A Rust string cannot hold half an emoji, so a mark stands for it until the text is written.
    let half = text::random_hex(8);

    for row in objects(&mut message, "sessions") {
        if !imitation.sends_live_answerable {
            row.remove("liveAnswerable");
        }
        if let Some(Value::String(question)) = row.get_mut("question").filter(|_| half_emoji) {
            question.push_str(&half);
        }
        if odd {
            let elapsed = row.get("elapsedSec").and_then(Value::as_f64).unwrap_or(0.0);
            let tokens = row.get("totalTokens").and_then(Value::as_f64).unwrap_or(1200.0);
            row.insert("elapsedSec".into(), json!(elapsed + 0.5));
            row.insert("totalTokens".into(), json!(tokens));
            row.insert("port".into(), json!("x"));
            row.insert("waitingOn".into(), Value::Null);
            row.insert("activity".into(), json!(format!("\u{1b}[31mred {half}")));
            row.insert("aura".into(), json!({ "hue": [1, null] }));
        }
    }
    if odd || imitation.writes_fractional_times {
        for key in ["entry", "entries"] {
            for row in objects(&mut message, key) {
                let ts = row.get("ts").and_then(Value::as_f64).unwrap_or(0.0);
                row.insert("ts".into(), json!(ts + 0.75));
            }
        }
    }
    if odd && message["type"] == "usage_update" {
        message["scopedLimits"] = message["scopedLimits"].take();
        message["estimatedCostUsd"] = json!("unknown");
    }
    Some(message.to_string().replace(&half, r"\ud83d"))
}

/// The object at `key`, or the objects in the array there.
fn objects<'a>(message: &'a mut Value, key: &str) -> Vec<&'a mut Map<String, Value>> {
    match message.get_mut(key) {
        Some(Value::Array(items)) => items.iter_mut().filter_map(Value::as_object_mut).collect(),
        Some(Value::Object(object)) => vec![object],
        _ => Vec::new(),
    }
}
