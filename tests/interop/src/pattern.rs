//! What a scenario expects, and the values that it keeps for later steps.

use std::collections::BTreeMap;

use serde_json::Value;

#[derive(Default)]
pub(crate) struct Names(BTreeMap<String, Value>);

impl Names {
    pub(crate) fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.into(), value.into());
    }

    /// Puts each kept value where its `{name}` stands.
    pub(crate) fn fill(&self, template: &Value) -> Value {
        match template {
            Value::String(text) => self.fill_text(text),
            Value::Array(items) => items.iter().map(|item| self.fill(item)).collect(),
            Value::Object(fields) => {
                fields.iter().map(|(key, value)| (key.clone(), self.fill(value))).collect()
            }
            other => other.clone(),
        }
    }

    fn fill_text(&self, template: &str) -> Value {
        let mut text = template.to_owned();
        for (name, value) in &self.0 {
            let mark = format!("{{{name}}}");
            if template == mark {
                return value.clone();
            }
            let shown = value.as_str().map_or_else(|| value.to_string(), String::from);
            text = text.replace(&mark, &shown);
        }
        text.into()
    }

    /// Whether `found` fits `pattern`. A `"=name"` fits anything but null, and keeps it.
    pub(crate) fn fits(&mut self, pattern: &Value, found: &Value) -> bool {
        match pattern {
            Value::String(text) if text.starts_with('=') => {
                self.set(&text[1..], found.clone());
                !found.is_null()
            }
            Value::Object(fields) => fields.iter().all(|(key, wanted)| match &**key {
                "$startsWith" => found
                    .as_str()
                    .zip(wanted.as_str())
                    .is_some_and(|(text, start)| text.starts_with(start)),
                "$is" => self.fits(wanted, found),
                "$oneOf" => items(wanted).iter().any(|choice| self.fits(choice, found)),
                "$holds" => (items(wanted).iter())
                    .all(|one| items(found).iter().any(|item| self.fits(one, item))),
                _ => found.is_object() && self.fits(wanted, &found[key]),
            }),
            Value::Array(wanted) => found.as_array().is_some_and(|found| {
                found.len() == wanted.len()
                    && wanted.iter().zip(found).all(|(a, b)| self.fits(a, b))
            }),
            Value::Number(number) => number.as_f64() == found.as_f64(),
            _ => pattern == found,
        }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_pattern_fits_only_what_it_describes() {
        let found = json!({"link": "live", "rows": [{"id": "a"}, {"id": "b"}], "percent": 40.0});
        for (pattern, fits) in [
            (json!({"link": "live", "percent": 40, "absent": null}), true),
            (json!({"link": "stale"}), false),
            (json!({"rows": [{"id": "a"}]}), false),
            (json!({"rows": {"$holds": [{"id": "b"}]}}), true),
            (json!({"rows": {"$holds": [{"id": "c"}]}}), false),
            (json!({"link": {"$oneOf": ["offline", "stale"]}}), false),
            (json!({"link": {"$startsWith": "li", "$is": "=kept"}}), true),
            (json!({"link": {"$startsWith": "ve", "$is": "=kept"}}), false),
            (json!({"absent": "=kept"}), false),
            (json!({"absent": {"inner": null}}), false),
        ] {
            assert_eq!(Names::default().fits(&pattern, &found), fits, "{pattern}");
        }
    }

    #[test]
    fn a_kept_value_keeps_its_type_unless_it_is_part_of_a_text() {
        let mut names = Names::default();
        assert!(names.fits(&json!({"id": "=id"}), &json!({"id": 7})));
        assert_eq!(names.fill(&json!(["{id}", "/prompts/{id}"])), json!([7, "/prompts/7"]));
    }
}
