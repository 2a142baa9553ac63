//! See [`deckwire_fuzz::surrogates`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| deckwire_fuzz::surrogates(input));
