//! Which token goes to which daemon.

use std::collections::VecDeque;

use deckwire_protocol::Token;

use crate::error::{Error, ErrorCode};
use crate::trust::address::Address;

/// Limit (live clients): Addresses of one daemon.
const MAX_ADDRESSES: usize = 16;
const MAX_PAIRINGS: usize = 64;

/// The addresses to try, and the tokens that belong to them.
///
/// Discovery yields addresses without tokens, so a missing token never clears a known one, and a
/// known one never follows to another address unless the caller sets it there.
#[derive(Clone, Debug, Default)]
pub struct AddressBook {
    current: Vec<Address>,
    /// Addresses with their tokens, oldest first.
    pairings: VecDeque<Address>,
    local_token: Option<Token>,
}

impl AddressBook {
    /// Replaces the addresses. With none, the local daemon is meant.
    pub fn set_addresses(&mut self, addresses: Vec<Address>) -> Result<(), Error> {
        if addresses.len() > MAX_ADDRESSES {
            let message = format!("Give at most {MAX_ADDRESSES} addresses for one daemon.");
            return Err(Error::new(ErrorCode::InvalidAddress, message));
        }
        for address in addresses.iter().filter(|address| address.token().is_some()) {
            self.pair(address.clone());
        }
        self.current = addresses;
        Ok(())
    }

    /// Sets the token of every current address, or of the local daemon. An empty one clears it.
    pub fn set_token(&mut self, token: &str) {
        if self.current.is_empty() {
            self.local_token = Some(Token::new(token)).filter(|token| !token.expose().is_empty());
        }
        for address in self.current.clone() {
            self.pair(address.with_token(Some(token)));
        }
    }

    /// The addresses to try, in order, each with its own token.
    pub fn candidates(&self) -> Vec<Address> {
        let paired = |address: &Address| {
            self.pairings
                .iter()
                .find(|known| known.is_same_daemon(address))
                .unwrap_or(address)
                .clone()
        };
        self.current.iter().map(paired).collect()
    }

    /// The token that the caller set for the local daemon.
    pub fn local_token(&self) -> Option<&str> {
        self.local_token.as_ref().map(Token::expose)
    }

    /// What is odd about one of the tokens, if one looks mistyped.
    pub fn doubt(&self) -> Option<String> {
        let tokens = self.pairings.iter().filter_map(Address::token).chain(self.local_token());
        tokens.map(Token::new).find_map(|token| token.doubt())
    }

    fn pair(&mut self, address: Address) {
        self.pairings.retain(|known| !known.is_same_daemon(&address));
        if self.pairings.len() == MAX_PAIRINGS {
            self.pairings.pop_front();
        }
        self.pairings.push_back(address);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn token_after(book: &mut AddressBook, typed: &str) -> Option<String> {
        book.set_addresses(vec![typed.parse().unwrap()]).unwrap();
        book.candidates()[0].token().map(str::to_owned)
    }

    #[test]
    fn a_token_stays_with_its_own_daemon() {
        let mut book = AddressBook::default();
        assert_eq!(token_after(&mut book, "ws://127.0.0.1:41000?token=t0k").unwrap(), "t0k");
        assert_eq!(token_after(&mut book, "127.0.0.1:41000").unwrap(), "t0k");
        assert_eq!(token_after(&mut book, "127.0.0.1:41001"), None);
        assert_eq!(token_after(&mut book, "127.0.0.1:41000").unwrap(), "t0k");

        book.set_token("rotated\n");
        assert_eq!(token_after(&mut book, "127.0.0.1:41000").unwrap(), "rotated");
        assert_eq!(book.local_token(), None);
    }

    #[test]
    fn the_local_token_goes_to_no_named_address() {
        let mut book = AddressBook::default();
        book.set_token("t0k");
        assert_eq!(book.local_token(), Some("t0k"));
        assert_eq!(token_after(&mut book, "192.0.2.7"), None);
    }
}
