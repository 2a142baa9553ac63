//! The live clients' options and methods, by name.

use deckwire::{Controller, Dashboard, LiveClient, Sign, Ticket};

use crate::Error;
use crate::args::{Args, invalid};
use crate::call::{Work, work};

pub(crate) enum Live {
    Sign(Sign),
    Dashboard(Dashboard),
    Controller(Controller),
}

/// The work of a method, with its arguments read now. Nothing runs until it is polled.
macro_rules! method {
    ($client:ident, $($argument:ident = $value:expr,)* => $result:expr) => {{
        let $client = $client.clone();
        $(let $argument = $value;)*
        work(async move { $result })
    }};
}

macro_rules! viewer_work {
    ($viewer:ident, $name:ident, $args:ident) => {
        match $name {
            "timeline" => Some(method!($viewer, id = $args.optional::<String>("sessionId")?, => {
                Ok(id.map_or_else(|| $viewer.timeline(), |id| $viewer.session_timeline(&id)))
            })),
            "queryTimeline" => Some(method!($viewer, id = $args.text("sessionId")?, => {
                $viewer.query_timeline(&id).await
            })),
            _ => None,
        }
    };
}

impl Live {
    pub(crate) fn open(class: &str, mut args: Args) -> Result<Self, Error> {
        let options = args.connection()?.identity(args.identity()?.unwrap_or_default());
        args.finish()?;
        match class {
            "Sign" => Sign::new(options).map(Self::Sign),
            "Dashboard" => Dashboard::new(options).map(Self::Dashboard),
            "Controller" => Controller::new(options).map(Self::Controller),
            _ => Err(invalid(format!("There is no live client called {class}."))),
        }
    }

    pub(crate) fn surface(&self) -> &LiveClient {
        match self {
            Self::Sign(sign) => sign,
            Self::Dashboard(dashboard) => dashboard,
            Self::Controller(controller) => controller,
        }
    }

    pub(crate) fn work(&self, name: &str, mut args: Args) -> Result<Work, Error> {
        let own = match self {
            Self::Sign(sign) => viewer_work!(sign, name, args),
            Self::Dashboard(dashboard) => viewer_work!(dashboard, name, args),
            Self::Controller(controller) => controller_work(controller, name, &mut args)?,
        };
        let work = own.map_or_else(|| surface_work(self.surface(), name, &mut args), Ok)?;
        args.finish().map(|()| work)
    }
}

// The unit results are what the calls give back, as null.
#[allow(clippy::unit_arg)]
fn surface_work(deck: &LiveClient, name: &str, args: &mut Args) -> Result<Work, Error> {
    Ok(match name {
        "waitUntilLive" => method!(deck, within = args.timeout()?, => {
            deck.wait_until_live(within).await.map(drop)
        }),
        "waitForIdle" => method!(deck, id = args.text("sessionId")?, within = args.timeout()?, => {
            deck.wait_for_idle(&id, within).await
        }),
        "refreshUsage" => method!(deck, => deck.refresh_usage().await),
        "suspend" => method!(deck, => Ok(deck.suspend())),
        "resume" => method!(deck, => Ok(deck.resume())),
        "networkChanged" => method!(deck, => Ok(deck.network_changed())),
        "setToken" => method!(deck, token = args.text("token")?, => Ok(deck.set_token(&token))),
        "setUrls" => method!(deck, urls = args.urls()?, => deck.set_urls(urls)),
        "close" => method!(deck, => Ok(deck.close().await)),
        _ => return Err(invalid(format!("This client has no call `{name}`."))),
    })
}

fn controller_work(deck: &Controller, name: &str, args: &mut Args) -> Result<Option<Work>, Error> {
    let session = |args: &mut Args| args.text("sessionId");
    let ticket = |args: &mut Args| args.ticket()?.parse::<Ticket>();
    Ok(Some(match name {
        "allow" => method!(deck, shown = ticket(args)?, => deck.allow(shown).await),
        "deny" => method!(deck, shown = ticket(args)?, => deck.deny(shown).await),
        "select" => method!(deck, shown = ticket(args)?, index = args.required("index")?, => {
            deck.select(shown, index).await
        }),
        "prompt" => method!(deck, id = session(args)?, text = args.text("text")?, => {
            deck.prompt(&id, &text).await
        }),
        "promptAndWait" => {
            let within = args.timeout()?;
            method!(deck, id = session(args)?, text = args.text("text")?, => {
                deck.prompt_and_wait(&id, &text, within).await
            })
        }
        "interrupt" => method!(deck, id = session(args)?, => deck.interrupt(&id).await),
        "escape" => method!(deck, id = session(args)?, => deck.escape(&id).await),
        "focus" => method!(deck, id = session(args)?, => deck.focus(&id).await),
        "clearFocus" => method!(deck, => deck.clear_focus().await),
        "review" => method!(deck, id = session(args)?, => deck.review(&id).await),
        _ => return Ok(None),
    }))
}
