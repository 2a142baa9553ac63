//! A status sign: prints the overall status each time it changes.
//!
//! `cargo run -p deckwire-examples --bin example-sign [URL]`

use deckwire::{Options, Sign};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), deckwire::Error> {
    let sign = Sign::new(Options::new().urls(std::env::args().nth(1)))?;
    let mut states = sign.states();
    let mut shown = None;
    while let Some(state) = states.next().await {
        if shown.as_ref() != Some(&state.status) {
            println!("{}", shown.insert(state.status.clone()));
        }
    }
    Ok(())
}
