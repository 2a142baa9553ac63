//! See [`deckwire_fuzz::packs`].
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| deckwire_fuzz::packs(input));
