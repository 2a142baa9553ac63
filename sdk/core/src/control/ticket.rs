//! The right to answer one prompt, as it was shown, once.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::error::{Error, ErrorCode};

/// Names one showing of one prompt, on one connection of one client.
///
/// Keep the ticket that you drew and answer with that one. Its text form is opaque.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String"))]
pub struct Ticket {
    client: u64,
    serial: u64,
}

impl Ticket {
    pub(crate) fn is_from(self, client: u64) -> bool {
        self.client == client
    }
}

/// Issues tickets that are never equal. A hash of the prompt would revive old ones instead.
#[derive(Debug)]
pub(crate) struct Mint(Ticket);

impl Mint {
    pub(crate) fn new(client: u64) -> Self {
        Self(Ticket { client, serial: 0 })
    }

    pub(crate) fn issue(&mut self) -> Ticket {
        self.0.serial += 1;
        self.0
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}-{}", self.client, self.serial)
    }
}

impl FromStr for Ticket {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let read = || {
            let (client, serial) = text.split_once('-')?;
            Some(Self {
                client: u64::from_str_radix(client, 16).ok()?,
                serial: serial.parse().ok()?,
            })
        };
        read().ok_or_else(|| {
            let message = "That is not a ticket. Pass the ticket of the prompt that was shown.";
            Error::new(ErrorCode::Expired, message)
        })
    }
}

impl Serialize for Ticket {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}
