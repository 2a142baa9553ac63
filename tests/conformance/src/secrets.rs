//! Finding credentials in documents, and keeping them out of reports.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use serde_json::Value;

use crate::schema::Problem;

const MASK: &str = "[redacted]";
/// What comes just before a credential, in lower case.
const LABELS: &[&str] = &[
    "token=",
    "token%3d",
    "token\":\"",
    "token\": \"",
    "secret=",
    "password=",
    "api_key=",
    "apikey=",
    "bearer ",
];
/// How well-known kinds of key begin.
const PREFIXES: &[&str] =
    &["ghp_", "gho_", "ghs_", "github_pat_", "sk-ant-", "sk-proj-", "xoxb-", "xoxp-"];

/// The tokens that a run has used or learned.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Rc<RefCell<Vec<String>>>);

impl Secrets {
    pub(crate) fn add(&self, token: &str) {
        if !token.is_empty() {
            self.0.borrow_mut().push(token.to_owned());
        }
    }

    /// Makes up a token in the real daemons' form.
    pub(crate) fn invent(&self) -> String {
        let token = format!("{:032x}", fastrand::u128(..));
        self.add(&token);
        token
    }

    /// Masks the known tokens, and whatever else is labelled as a credential.
    pub(crate) fn redact(&self, text: &str) -> String {
        let mut text =
            self.0.borrow().iter().fold(text.to_owned(), |text, token| text.replace(token, MASK));
        while let Some(span) = labelled_credential(&text) {
            text.replace_range(span, MASK);
        }
        text
    }
}

fn labelled_credential(text: &str) -> Option<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    LABELS.iter().chain(PREFIXES).find_map(|label| {
        lower.match_indices(label).find_map(|(at, _)| {
            let start = at + label.len();
            let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._~+/=%".contains(byte);
            let length = text[start..].bytes().take_while(is_part).count();
            // "Bearer tokens" is prose, and "highs_" is no key.
            let shortest = if label.ends_with(' ') || PREFIXES.contains(label) { 16 } else { 1 };
            (length >= shortest).then_some(start..start + length)
        })
    })
}

fn looks_secret(text: &str) -> bool {
    let has_userinfo =
        |rest: &str| rest.split(['/', ' ']).next().is_some_and(|host| host.contains('@'));
    // A pairing token is 32 hex digits. So is many an id in a link's path.
    let outside_paths = text.split_whitespace().map(|word| {
        if word.contains("https://") {
            word.split_once(['?', '#']).map_or("", |(_, query)| query)
        } else {
            word
        }
    });
    let mut runs =
        outside_paths.flat_map(|word| word.split(|letter: char| !letter.is_ascii_alphanumeric()));
    labelled_credential(text).is_some()
        || text.contains("PRIVATE KEY-----")
        || text.split("://").skip(1).any(has_userinfo)
        || runs.any(|run| run.len() == 32 && run.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// The places in `document` that seem to hold a credential.
pub(crate) fn find_in(document: &Value) -> Vec<Problem> {
    let mut found = Vec::new();
    let mut pending = vec![(String::new(), document)];
    while let Some((at, value)) = pending.pop() {
        match value {
            Value::Object(properties) => {
                pending.extend(properties.iter().map(|(key, v)| (format!("{at}/{key}"), v)))
            }
            Value::Array(items) => {
                pending.extend(items.iter().enumerate().map(|(n, v)| (format!("{at}/{n}"), v)))
            }
            Value::String(text) if !at.ends_with("/md5") => {
                let place = at.to_ascii_lowercase();
                let is_named_so = ["token", "secret", "password", "apikey"]
                    .iter()
                    .any(|name| place.ends_with(name));
                if is_named_so || looks_secret(text) {
                    found.push(Problem::new(
                        at,
                        "this looks like a credential; remove it, and rotate it if it is real",
                    ));
                }
            }
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_and_labelled_tokens_are_masked() {
        let secrets = Secrets::default();
        secrets.add("s3cr3t");
        assert_eq!(
            secrets.redact(
                r#"s3cr3t {"pairingToken":"abc","url":"ws://h?TOKEN=def&x=1","inputTokens":4}"#
            ),
            r#"[redacted] {"pairingToken":"[redacted]","url":"ws://h?TOKEN=[redacted]&x=1","inputTokens":4}"#
        );
    }

    #[test]
    fn credentials_are_told_from_prose_and_links() {
        let hex = "0f".repeat(16);
        for secret in
            [format!("pair with {hex}"), format!("https://h/?k={hex}"), "https://me:pw@h/".into()]
        {
            assert!(looks_secret(&secret), "{secret}");
        }
        for plain in
            [format!("https://h/gist/{hex}"), "Bearer tokens work".into(), "https://h/@me".into()]
        {
            assert!(!looks_secret(&plain), "{plain}");
        }
    }
}
