//! The table's rows. One that has no method here does not compile.

use std::time::Duration;

use deckwire_protocol::TimelineEntry;

use crate::args::{Args, camel, invalid};
use crate::client::{Client, Wait};
use crate::*;

/// Covers a legacy daemon's two seconds.
const CONNECT_WITHIN: Duration = Duration::from_secs(5);

pub(crate) enum Ending {
    Done(String),
    Waits(Wait),
}

type Started = Result<Wait, Error>;

/// Tries each row of a group, and returns from the function if one has the call's name.
macro_rules! calls {
    (Reader: $($rows:tt)*) => {};
    ($class:ident: $(
        $(#[$doc:meta])*
        $how:ident $name:ident($($arg:ident: $kind:ident),*) $(-> $result:ty)? $([$($note:tt)*])?;
    )*) => {
        struct $class;

        impl $class {
            #[allow(clippy::unit_arg, reason = "a unit result crosses as null")]
            fn run(_on: &mut Option<&mut Client>, name: &str, mut args: Args) -> Result<Result<Ending, Args>, Error> {
                $(if name == camel(stringify!($name)) {
                    $(let $arg: kind::$kind = argument!($kind, args, &camel(stringify!($arg)));)*
                    args.finish()?;
                    return ending!($class, $how, _on, $name($(pass!($kind, $arg)),*)).map(Ok);
                })*
                let _ = &mut args;
                Ok(Err(args))
            }
        }
    };
}

#[rustfmt::skip]
macro_rules! ending {
    (Functions, now, $on:ident, $($call:tt)*) => { Ok(Ending::Done(to_json(&text::$($call)*))) };
    // The rest keep files.
    (Functions, $how:ident, $on:ident, $name:ident($($arg:expr),*)) => {{ let _ = ($($arg,)*); Err(needs_addon()) }};
    ($class:ident, now, $on:ident, $($call:tt)*) => { Ok(Ending::Done(to_json(&client($on)?.$($call)*))) };
    ($class:ident, try_now, $on:ident, $($call:tt)*) => { client($on)?.$($call)*.map(|it| Ending::Done(to_json(&it))) };
    ($class:ident, wait, $on:ident, $($call:tt)*) => { client($on)?.$($call)*.map(Ending::Waits) };
}

macro_rules! options {
    (AnyClient: $($(#[$doc:meta])* $name:ident: $kind:ident;)*) => {
        macro_rules! settings {
            ($own:tt) => { define_settings!([$($name: $kind)*] $own); };
        }
    };
    (AnyLiveClient: $($(#[$doc:meta])* $name:ident: $kind:ident $([$note:tt])?;)*) => {
        settings!([$($name: $kind)*]);
    };
    (AnyReader: $($rows:tt)*) => {};
}

macro_rules! define_settings {
    ($([$($name:ident: $kind:ident)*])*) => {
        /// A live client's options, as they were given.
        pub(crate) struct Settings {
            $($(pub(crate) $name: Option<kind::$kind>,)*)*
        }

        impl Settings {
            pub(crate) fn read(mut args: Args) -> Result<Self, Error> {
                args.join_urls()?;
                let read = Self { $($($name: args.optional(&camel(stringify!($name)))?,)*)* };
                args.finish().map(|()| read)
            }
        }
    };
}

table!(calls, options);

fn client<'a>(on: &'a mut Option<&mut Client>) -> Result<&'a mut Client, Error> {
    on.as_deref_mut().ok_or_else(|| invalid("This call needs a client."))
}

fn needs_addon() -> Error {
    invalid(
        "This needs Deckwire's native addon, which is not loaded. Only live clients run without.",
    )
}

/// A call's text is its name, a line break and its arguments.
fn parse(text: &str) -> Result<(&str, Args), Error> {
    let (name, args) = text.split_once('\n').unwrap_or_default();
    Ok((name, Args::parse(args)?))
}

pub(crate) fn address_json(it: &Address) -> String {
    let [url, host] = [&it.to_string(), it.host()].map(|text| to_json(&text));
    let (port, secure, token) = (it.port(), it.is_secure(), to_json(&it.token()));
    format!(r#"{{"url":{url},"host":{host},"port":{port},"secure":{secure},"token":{token}}}"#)
}

pub(crate) fn function(text: &str) -> Result<String, Error> {
    match parse(text)? {
        ("parseAddress", mut args) => Ok(address_json(&args.text("url")?.parse()?)),
        ("statusOf", mut args) => Ok(to_json(&Status::of(&args.required("session")?))),
        (name, args) => match Functions::run(&mut None, name, args)? {
            Ok(Ending::Done(json)) => Ok(json),
            _ => Err(needs_addon()),
        },
    }
}

impl Client {
    pub(crate) fn call(&mut self, text: &str) -> Result<Ending, Error> {
        let (name, mut args) = parse(text)?;
        if name == "close" {
            self.restart(|link| link.machine.close());
            return Ok(Ending::Done("null".into()));
        }
        let mut on = Some(self);
        for group in [LiveClient::run, Viewer::run, Controller::run, Screen::run] {
            match group(&mut on, name, args)? {
                Ok(ending) => return Ok(ending),
                Err(unread) => args = unread,
            }
        }
        Err(invalid(format!("This client has no call `{name}`.")))
    }

    fn wait_until_live(&mut self, timeout: Duration) -> Started {
        Ok(Wait::Live(self.now.mono + timeout))
    }

    fn wait_for_idle(&mut self, id: &str, timeout: Duration) -> Started {
        self.start(Action::WaitForIdle(id, timeout))
    }

    fn refresh_usage(&mut self) -> Started {
        self.start(Action::RefreshUsage)
    }

    fn suspend(&mut self) {
        self.restart(|link| link.machine.suspend());
    }

    fn resume(&mut self) {
        self.restart(|link| link.machine.resume());
    }

    fn network_changed(&mut self) {
        self.restart(|link| link.machine.redial(false));
    }

    fn set_token(&mut self, token: &str) {
        if !self.view.is_merged() {
            self.links[0].book.set_token(token);
            self.network_changed();
        }
    }

    fn set_url(&mut self, url: &str) -> Result<(), Error> {
        self.set_urls(vec![url.into()])
    }

    fn set_urls(&mut self, urls: Vec<String>) -> Result<(), Error> {
        if self.view.is_merged() {
            return Err(invalid(
                "A client of several daemons keeps its addresses. Make a new one.",
            ));
        }
        let book = &mut self.links[0].book;
        let before = book.candidates();
        book.set_addresses(urls.iter().map(|url| url.parse()).collect::<Result<_, _>>()?)?;
        let after = book.candidates();
        if before != after {
            let is_known = before.iter().any(|old| after.iter().any(|new| new.is_same_daemon(old)));
            self.restart(|link| link.machine.redial(!is_known));
        }
        Ok(())
    }

    fn timeline(&mut self) -> Vec<TimelineEntry> {
        let mut rows: Vec<TimelineEntry> = Vec::new();
        for (at, link) in self.links.iter().enumerate() {
            for row in self.view.name_timeline(at, link.machine.timeline()) {
                let later = rows.iter().rev().take_while(|it| at > 0 && it.ts > row.ts).count();
                rows.insert(rows.len() - later, row);
            }
        }
        rows
    }

    fn session_timeline(&mut self, id: &str) -> Vec<TimelineEntry> {
        let Ok((at, id)) = self.view.find_session(id) else { return Vec::new() };
        self.view.name_timeline(at, self.links[at].machine.session_timeline(id))
    }

    fn query_timeline(&mut self, id: &str) -> Started {
        self.start(Action::QueryTimeline(id))
    }

    fn allow(&mut self, ticket: Ticket) -> Started {
        self.spend(ticket, Answer::Allow)
    }

    fn deny(&mut self, ticket: Ticket) -> Started {
        self.spend(ticket, Answer::Deny)
    }

    fn select(&mut self, ticket: Ticket, index: u32) -> Started {
        self.spend(ticket, Answer::Select(index))
    }

    fn answer(&mut self, fingerprint: &str, answer: Answer) -> Started {
        self.doubt_after_a_freeze();
        Ok(Wait::Connection(self.now.mono + CONNECT_WITHIN, fingerprint.into(), answer))
    }

    fn prompt(&mut self, id: &str, text: &str) -> Started {
        self.start(Action::Prompt(id, text))
    }

    fn prompt_and_wait(&mut self, id: &str, text: &str, timeout: Duration) -> Started {
        self.start(Action::PromptAndWait(id, text, timeout))
    }

    fn interrupt(&mut self, id: &str) -> Started {
        self.start(Action::Interrupt(id))
    }

    fn escape(&mut self, id: &str) -> Started {
        self.start(Action::Escape(id))
    }

    fn focus(&mut self, id: &str) -> Started {
        self.start(Action::Focus(id))
    }

    fn clear_focus(&mut self) -> Started {
        self.start(Action::ClearFocus)
    }

    fn review(&mut self, id: &str) -> Started {
        self.start(Action::Review(id))
    }

    fn review_and_wait(&mut self, id: &str, timeout: Duration) -> Started {
        self.start(Action::ReviewAndWait(id, timeout))
    }

    fn show(&mut self) -> Option<ShownPrompt> {
        self.turn(&PromptScreen::follow)
    }

    fn show_next(&mut self) -> Option<ShownPrompt> {
        self.turn(&PromptScreen::turn_to_next)
    }

    fn show_session(&mut self, id: &str) -> Option<ShownPrompt> {
        self.turn(&|screen, state| screen.turn_to_session(state, id))
    }

    fn prefer(&mut self, agent: Option<AgentFamily>) -> Option<ShownPrompt> {
        self.turn(&|screen, state| screen.prefer(state, agent.clone()))
    }

    fn highlight(&mut self, steps: i32) -> Option<ShownPrompt> {
        self.screen.move_highlight(steps);
        self.show()
    }

    fn scrolls(&mut self) {
        self.screen.scrolls();
    }

    fn see(&mut self, showing: i64, start: bool, end: bool) -> Option<ShownPrompt> {
        self.screen.see(showing, start, end);
        self.show()
    }

    fn touch(&mut self) {
        self.screen.touch(self.now.mono);
    }

    fn press(&mut self, button: ScreenButton) -> Started {
        let (ticket, answer) = self.screen.press(&button, self.now.mono)?;
        self.spend(ticket, answer)
    }

    fn choose(&mut self, answer: Answer) -> Started {
        let (ticket, answer) = self.screen.choose(answer, self.now.mono)?;
        self.spend(ticket, answer)
    }

    fn turn(&mut self, act: &dyn Fn(&mut PromptScreen, &DeckState)) -> Option<ShownPrompt> {
        let state = self.state();
        act(&mut self.screen, &state);
        self.screen.draw(self.now.mono)
    }

    fn spend(&mut self, ticket: Ticket, answer: Answer) -> Started {
        self.doubt_after_a_freeze();
        self.start(Action::Answer(ticket, answer))
    }
}
