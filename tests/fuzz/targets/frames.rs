//! See [`deckwire_fuzz::frames`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| deckwire_fuzz::frames(input));
