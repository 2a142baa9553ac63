//! `deckwire-bench client URL` is a client as `clients.py` describes one. `deckwire-bench outbox
//! URL FOLDER` times a reader's Outbox, with its stores in that folder.

mod outbox;

use deckwire::{Controller, Options};

type Done<T = ()> = Result<T, Box<dyn std::error::Error>>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Done {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["client", url] => follow(url).await,
        ["outbox", url, folder] => outbox::measure(url, folder.as_ref()).await,
        _ => Err("Usage: deckwire-bench client URL | outbox URL FOLDER".into()),
    }
}

async fn follow(url: &str) -> Done {
    let deck = Controller::new(Options::new().url(url))?;
    let (mut states, mut seen, mut gate) = (deck.states(), 0, None);
    while let Some(state) = states.next().await {
        seen += 1;
        let now = state.sessions.first().and_then(|row| row.request_id.as_ref());
        if now.is_some() && now != gate.as_ref() {
            println!("{seen}");
            (seen, gate) = (0, now.cloned());
        }
    }
    Ok(())
}
