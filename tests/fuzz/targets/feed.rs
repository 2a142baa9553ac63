//! See [`deckwire_fuzz::feed`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| deckwire_fuzz::feed(input));
