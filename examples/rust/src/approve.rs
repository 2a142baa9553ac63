//! Asks you about each gate and question in turn.
//!
//! `cargo run -p deckwire-examples --bin example-approve [URL]`

use deckwire::{Controller, Options, prompt_text};
use tokio::io::{AsyncBufReadExt, BufReader, stdin};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let deck = Controller::new(Options::new().urls(std::env::args().nth(1)))?;
    let mut states = deck.states();
    let mut keyboard = BufReader::new(stdin()).lines();

    while states.next().await.is_some() {
        while let Some(prompt) = deck.screen().show().map(|shown| shown.prompt)
            && (prompt.can_decide || prompt.can_select)
        {
            println!("{}: {}", prompt.asker, prompt.headline);
            for line in &prompt.detail {
                println!("  | {}", line.text);
            }
            for option in &prompt.options {
                println!("  {}  {}", option.index, prompt_text(&option.label));
            }
            println!("{}", if prompt.can_decide { "allow or deny?" } else { "which number?" });

            let Some(typed) = keyboard.next_line().await? else { return Ok(()) };
            let Ok(answer) = typed.trim().parse() else { continue };
            match deck.screen().choose(answer).await {
                Ok(outcome) => println!("{outcome}"),
                Err(error) => println!("{error}"),
            }
        }
    }
    Ok(())
}
