//! Runs core's `async` rules with no runtime. Each wait is a question to JavaScript.

use std::cell::Cell;
use std::future::poll_fn;
use std::path::Path;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use deckwire_core::trust::host::{Broken, Folder, Host, Request, Response};
use deckwire_protocol::json::{self, FromWire};
use deckwire_protocol::local::{DAEMON_FILE, LOCK_FILE, TOKEN_FILE};

use crate::json::to_json;

/// What JavaScript says that it can do, as the bits of a number.
#[derive(Clone, Copy)]
pub(crate) struct Abilities(pub(crate) u32);

impl Abilities {
    pub(crate) fn can_pin(self) -> bool {
        self.0 & 1 != 0
    }

    pub(crate) fn has_files(self) -> bool {
        self.0 & 2 != 0
    }
}

/// Holds the question, and then its answer. `bindings/node/src/wasm/platform.ts` lists them.
#[derive(Clone)]
pub(crate) struct JavaScript(Rc<Cell<Option<String>>>, Abilities);

impl JavaScript {
    /// The question is a JSON list: a method's name and its arguments.
    pub(crate) async fn ask(&self, question: String) -> String {
        let mut question = Some(question);
        poll_fn(|_| self.0.replace(question.take()).map_or(Poll::Pending, Poll::Ready)).await
    }
}

impl Host for JavaScript {
    fn can_pin(&self) -> bool {
        self.1.can_pin()
    }

    async fn random(&self) -> [u8; 64] {
        // One character for each byte.
        let answer = self.ask(r#"["random"]"#.into()).await;
        let mut bytes = answer.chars();
        std::array::from_fn(|_| bytes.next().expect("JavaScript gives 64 bytes") as u8)
    }

    async fn read(&self, folder: &Path) -> Folder {
        let folder = to_json(&&*folder.to_string_lossy());
        let names = format!(r#"["{LOCK_FILE}","{DAEMON_FILE}","{TOKEN_FILE}"]"#);
        let answer = self.ask(format!(r#"["read",{folder},{names}]"#)).await;
        let file = |name| text(&answer, name);
        Folder { lock: file(LOCK_FILE), announcement: file(DAEMON_FILE), token: file(TOKEN_FILE) }
    }

    async fn exchange(&self, all: &[Request], within: Duration) -> Vec<Result<Response, Broken>> {
        let mut question = format!(r#"["exchange",{}"#, within.as_secs() as u32);
        for Request { to, route, headers, json } in all {
            let [url, pin, json] =
                [Some(&*to.http_url(route)), to.pin(), json.as_deref()].map(|it| to_json(&it));
            question += &format!(",[{url},{pin},{json}");
            for (name, value) in headers {
                question += &format!(r#",["{name}",{}]"#, to_json(&value.as_str()));
            }
            question += "]";
        }
        let answer = self.ask(question + "]").await;
        let mut results = Vec::new();
        for reply in json::items(&answer).unwrap_or_default() {
            let body = text(reply, "body").unwrap_or_default();
            results.push(match json::field(reply, "status").and_then(u32::from_wire) {
                Some(status) => {
                    Ok(Response { status: status as u16, body, folder: text(reply, "folder") })
                }
                None => Err(broken(&text(reply, "cause").unwrap_or_default())),
            });
        }
        results
    }
}

pub(crate) fn text(object: &str, name: &str) -> Option<String> {
    json::field(object, name).and_then(String::from_wire)
}

/// Reads JavaScript's word for why a request or a socket failed.
pub(crate) fn broken(cause: &str) -> Broken {
    match cause {
        "certificate" => Broken::Certificate,
        "silent" => Broken::Silent,
        _ => Broken::Failed(cause.into()),
    }
}

pub(crate) enum Turn<T> {
    Asks(String),
    Ends(T),
}

/// Work that has one question open at a time.
pub(crate) struct Errand<T>(JavaScript, Pin<Box<dyn Future<Output = T>>>);

impl<T> Errand<T> {
    pub(crate) fn new<F>(abilities: Abilities, work: impl FnOnce(JavaScript) -> F) -> Self
    where
        F: Future<Output = T> + 'static,
    {
        let host = JavaScript(Rc::default(), abilities);
        Self(host.clone(), Box::pin(work(host)))
    }

    /// The first turn takes no answer, and none may follow the one that ends it.
    pub(crate) fn turn(&mut self, answer: Option<&str>) -> Turn<T> {
        let Self(JavaScript(slot, _), work) = self;
        slot.set(answer.map(str::to_owned));
        match work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(end) => Turn::Ends(end),
            Poll::Pending => Turn::Asks(slot.take().unwrap_or_default()),
        }
    }
}
