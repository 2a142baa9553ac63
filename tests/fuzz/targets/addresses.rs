//! See [`deckwire_fuzz::addresses`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| deckwire_fuzz::addresses(input));
