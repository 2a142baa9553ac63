//! Asks you about each gate and question in turn.
//!
//! `cargo run -p deckwire-examples --bin example-approve [URL]`

use deckwire::{Controller, Options, display_text, prompt_text, wrap_text};
use tokio::io::{AsyncBufReadExt, BufReader, stdin};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let deck = Controller::new(Options::new().urls(std::env::args().nth(1)))?;
    let mut states = deck.states();
    let mut replies = BufReader::new(stdin()).lines();

    while let Some(state) = states.next().await {
        let answerable = state.prompts.iter().find_map(|prompt| Some((prompt, prompt.ticket?)));
        let Some((shown, ticket)) = answerable else { continue };
        println!("{}: {}", display_text(&shown.project_name), shown.headline);
        for line in shown.detail.iter().flat_map(|line| wrap_text(&line.text, 76, usize::MAX)) {
            println!("  | {line}");
        }
        for option in &shown.options {
            println!("  {}  {}", option.index, prompt_text(&option.label));
        }

        // However long you take, the ticket answers the prompt above or nothing.
        let outcome = loop {
            println!("{}", if shown.can_decide { "allow or deny?" } else { "which number?" });
            let Some(reply) = replies.next_line().await? else { return Ok(()) };
            match (reply.trim(), reply.trim().parse()) {
                ("allow", _) if shown.can_decide => break deck.allow(ticket).await,
                ("deny", _) if shown.can_decide => break deck.deny(ticket).await,
                (_, Ok(index)) if shown.options.iter().any(|option| option.index == index) => {
                    break deck.select(ticket, index).await;
                }
                _ => {}
            }
        };
        match outcome {
            Ok(outcome) => println!("{outcome}"),
            Err(refusal) => println!("{refusal}"),
        }
    }
    Ok(())
}
