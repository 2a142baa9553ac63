//! The Rust SDK's conformance adapter. See docs/conformance-adapter.md.

use std::error::Error;

use deckwire::{Capability, Controller, Dashboard, Options, Sign, Surface};
use serde_json::{Value, from_value, json};

enum Client {
    Sign(Sign),
    Dashboard(Dashboard),
    Controller(Controller),
}

/// The call's value, or none for a call that this adapter does not know.
type Reply = Result<Option<Value>, Box<dyn Error>>;

fn text<'a>(request: &'a Value, field: &str) -> &'a str {
    request[field].as_str().unwrap_or_default()
}

fn done<T>(_: T) -> Reply {
    Ok(Some(Value::Null))
}

fn open(request: &Value) -> Result<Client, Box<dyn Error>> {
    let capabilities: Vec<Capability> = from_value(request["capabilities"].clone())?;
    let options = Options::new().url(text(request, "url")).capabilities(capabilities);
    Ok(match text(request, "profile") {
        "display-only/v1" => Client::Sign(Sign::new(options)?),
        "dashboard-live/v1" => Client::Dashboard(Dashboard::new(options)?),
        "companion-control/v1" => Client::Controller(Controller::new(options)?),
        other => return Err(format!("no client for {other}").into()),
    })
}

async fn watch(deck: &Surface, request: &Value) -> Reply {
    match text(request, "call") {
        "state" => Ok(Some(json!(deck.state()))),
        "close" => done(deck.close().await),
        _ => Ok(None),
    }
}

async fn control(deck: &Controller, request: &Value) -> Reply {
    let ticket = || text(request, "ticket").parse();
    let session = text(request, "sessionId");
    match text(request, "call") {
        "allow" => done(deck.allow(ticket()?).await?),
        "deny" => done(deck.deny(ticket()?).await?),
        "select" => done(deck.select(ticket()?, from_value(request["index"].clone())?).await?),
        "prompt" => done(deck.prompt(session, text(request, "text")).await?),
        "interrupt" => done(deck.interrupt(session).await?),
        "escape" => done(deck.escape(session).await?),
        "focus" => done(deck.focus(session).await?),
        "review" => done(deck.review(session).await?),
        _ => watch(deck, request).await,
    }
}

async fn perform(client: &mut Option<Client>, request: &Value) -> Reply {
    match client {
        _ if request["call"] == "open" => done(client.replace(open(request)?)),
        Some(Client::Sign(deck)) => watch(deck, request).await,
        Some(Client::Dashboard(deck)) => watch(deck, request).await,
        Some(Client::Controller(deck)) => control(deck, request).await,
        None => Err("no client is open".into()),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut client = None;
    // The client lives on this thread, so the wait for a line happens on another.
    while let Some(line) = tokio::task::spawn_blocking(|| std::io::stdin().lines().next()).await? {
        let request: Value = serde_json::from_str(&line?)?;
        let id = &request["id"];
        let reply = match perform(&mut client, &request).await {
            Ok(Some(value)) => json!({"id": id, "ok": value}),
            Ok(None) => json!({"id": id, "unsupported": true}),
            Err(error) => json!({"id": id, "error": error.to_string()}),
        };
        println!("{reply}");
    }
    Ok(())
}
