//! Two sides that know a short code agree on a key (SPAKE2), and each seals one message with it.
//!
//! Whoever stands between them learns nothing, and can test one guess at the code.

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{ChaCha20Poly1305, KeyInit};
use rand_core::{CryptoRng, RngCore, impls};
use spake2::{Ed25519Group, Identity, Password, Spake2};

use super::hex;

/// A party to a pairing. Its number is the nonce of its one message.
#[derive(Clone, Copy)]
pub enum Side {
    /// It asks.
    Device = 0,
    /// It gives the token.
    Daemon = 1,
}

/// Hands spake2 the caller's random bytes, each once. It takes 64, for its one secret.
struct Drawn<'a>(&'a [u8]);

impl CryptoRng for Drawn<'_> {}

impl RngCore for Drawn<'_> {
    fn fill_bytes(&mut self, out: &mut [u8]) {
        out.copy_from_slice(self.0.split_off(..out.len()).expect("spake2 takes 64 bytes"));
    }

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), rand_core::Error> {
        self.fill_bytes(out);
        Ok(())
    }

    fn next_u32(&mut self) -> u32 {
        impls::next_u32_via_fill(self)
    }

    fn next_u64(&mut self) -> u64 {
        impls::next_u64_via_fill(self)
    }
}

/// An agreement that waits for the other side's share.
pub struct Agreement(Spake2<Ed25519Group>);

impl Agreement {
    /// Also gives this side's share. `random` must come from the system's secure source.
    pub fn start(side: Side, code: &str, random: [u8; 64]) -> (Self, String) {
        let (code, random) = (Password::new(code), Drawn(&random));
        let (device, daemon) =
            (Identity::new(b"deckwire device"), Identity::new(b"deckwire daemon"));
        let (state, share) = match side {
            Side::Device => Spake2::start_a_with_rng(&code, &device, &daemon, random),
            Side::Daemon => Spake2::start_b_with_rng(&code, &device, &daemon, random),
        };
        (Self(state), hex(&share))
    }

    /// Both sides get the same key only if they had the same code.
    pub fn finish(self, their_share: &str) -> Option<Key> {
        let key = self.0.finish(&const_hex::decode(their_share).ok()?).ok()?;
        ChaCha20Poly1305::new_from_slice(&key).ok().map(Key)
    }
}

/// What an agreement ends in.
pub struct Key(ChaCha20Poly1305);

impl Key {
    /// Seals a side's one message.
    pub fn seal(&self, by: Side, text: &str) -> String {
        let sealed = self.0.encrypt(&[by as u8; 12].into(), text.as_bytes());
        hex(&sealed.expect("a message is far below the cipher's limit"))
    }

    /// The message, if it was sealed with this key.
    pub fn open(&self, by: Side, sealed: &str) -> Option<String> {
        let sealed = const_hex::decode(sealed).ok()?;
        String::from_utf8(self.0.decrypt(&[by as u8; 12].into(), &sealed[..]).ok()?).ok()
    }
}
