//! See [`deckwire_fuzz::scenarios`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| deckwire_fuzz::scenarios(input));
