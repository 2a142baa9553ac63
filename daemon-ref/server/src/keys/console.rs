//! How a browser comes to act as the owner, without ever holding the owner's token.
//!
//! A one-use link gives the page a secret and a key. The key, which the page stores and sends, is
//! good for this run and this address alone, so it is worthless to whoever takes the port later. The
//! secret is never stored or sent: from it the page works out its key for the next run.

use std::collections::VecDeque;
use std::time::Duration;

use deckwire_core::trust::proof::tag;
use deckwire_world::tasks::lock;
use deckwire_world::text::random_hex;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{Keyring, Keys, is_same};

/// Limit (devices): A console link's life. It works once.
const LINK_LASTS: Duration = Duration::from_secs(120);
const MAX_LINKS: usize = 32;

pub(super) struct Links {
    run: String,
    codes: VecDeque<(String, Instant)>,
}

impl Default for Links {
    fn default() -> Self {
        Self { run: random_hex(16), codes: VecDeque::new() }
    }
}

impl Keyring {
    /// A link for the daemon that listens `at` that address.
    pub fn console_link(&self, at: &str) -> String {
        let (codes, code) = (&mut lock(&self.0).console.codes, random_hex(16));
        codes.truncate(MAX_LINKS - 1);
        codes.push_front((code.clone(), Instant::now() + LINK_LASTS));
        format!("http://{at}/console#code={code}")
    }

    pub(crate) fn spend_console_code(&self, given: &str) -> bool {
        let codes = &mut lock(&self.0).console.codes;
        let spent = codes.iter().position(|(code, _)| is_same(code, given));
        spent.and_then(|at| codes.remove(at)).is_some_and(|(_, ends)| Instant::now() < ends)
    }

    pub(crate) fn console_run(&self) -> String {
        lock(&self.0).console.run.clone()
    }

    pub(crate) fn new_console_key(&self, at: &str) -> Value {
        let (keys, page) = (lock(&self.0), random_hex(8));
        json!({ "key": keys.console_key(&page, at), "secret": keys.console_secret(&page) })
    }
}

impl Keys {
    fn console_secret(&self, page: &str) -> String {
        tag(self.owner.expose(), &["console", page])
    }

    fn console_key(&self, page: &str, at: &str) -> String {
        format!("{page}.{}", tag(&self.console_secret(page), &[&self.console.run, at]))
    }

    pub(super) fn is_console_key(&self, key: &str, at: &str) -> bool {
        key.split_once('.').is_some_and(|(page, _)| is_same(key, &self.console_key(page, at)))
    }
}
