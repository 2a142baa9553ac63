//! What "allow for the rest of the session" grants: what Claude suggests, as far as it can be said.

use std::fmt;

use serde_json::{Value, json};

use crate::common::approval::whole_label;
use crate::common::detail::word;

pub(super) struct Grant {
    /// Claude's `PermissionUpdate`s.
    pub(super) updates: Vec<Value>,
    words: String,
}

impl Grant {
    /// `None` if Claude suggests nothing, or more than a label shows as it is.
    pub(super) fn suggested(suggestions: &Value) -> Option<Self> {
        let (updates, words): (Vec<_>, Vec<_>) =
            suggestions.as_array()?.iter().filter_map(for_the_session).unzip();
        let words = whole_label(&words.join("; ")).filter(|words| !words.is_empty())?;
        Some(Self { updates, words })
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words)
    }
}

/// A suggestion built anew from what its words say, and never saved to a settings file.
fn for_the_session(suggestion: &Value) -> Option<(Value, String)> {
    let each = |name: &str, say: fn(&Value) -> Option<String>| {
        let items = suggestion[name].as_array().filter(|items| !items.is_empty())?;
        Some(items.iter().map(say).collect::<Option<Vec<_>>>()?.join(", "))
    };
    let (mut update, words) = match suggestion["type"].as_str()? {
        "addRules" if suggestion["behavior"] == "allow" => {
            (json!({ "behavior": "allow", "rules": suggestion["rules"] }), each("rules", rule)?)
        }
        "addDirectories" => {
            let folders = each("directories", |folder| Some(word(folder.as_str()?).into()))?;
            (json!({ "directories": suggestion["directories"] }), format!("access to {folders}"))
        }
        "setMode" if suggestion["mode"] == "acceptEdits" => {
            (json!({ "mode": "acceptEdits" }), "all edits".to_owned())
        }
        _ => return None,
    };
    (update["type"], update["destination"]) = (suggestion["type"].clone(), "session".into());
    Some((update, words))
}

fn rule(rule: &Value) -> Option<String> {
    let tool = word(rule["toolName"].as_str()?);
    Some(match rule["ruleContent"].as_str() {
        None => format!("any {tool}"),
        // Otherwise one rule could read as two.
        Some(what) if what.contains([')', '"']) => format!("{tool}({})", Value::from(what)),
        Some(what) => format!("{tool}({what})"),
    })
}
