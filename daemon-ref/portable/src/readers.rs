//! The readers that pulled lately, and what they said of their battery and link.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::sync::Mutex;

use deckwire_protocol::Capability;
use deckwire_protocol::limits::{MAX_VERSION_LEN, is_identity_token};
use deckwire_world::tasks::lock;
use serde::Serialize;

use super::caller::Caller;
use super::identity::Identity;

const MAX_READERS: usize = 256;

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Pull {
    at: i64,
    address: IpAddr,
    pub(super) board: Option<String>,
    product_id: Option<String>,
    client_version: Option<String>,
    battery_percent: Option<i64>,
    millivolts: Option<i64>,
    rssi: Option<i64>,
}

/// The latest pull of each reader, newest first.
#[derive(Default)]
pub(super) struct Readers(Mutex<VecDeque<Pull>>);

impl Readers {
    pub(super) fn note_pull(&self, caller: &Caller, identity: Option<&Identity>) {
        let may_report = identity.is_none_or(|identity| identity.has(Capability::DeviceTelemetry));
        let reading = |key, sane: RangeInclusive<i64>| {
            caller.params.number(key).filter(|value| may_report && sane.contains(value))
        };
        let board =
            caller.board(identity).filter(|board| is_identity_token(board, MAX_VERSION_LEN));
        let pull = Pull {
            at: caller.portable.backend.world.now().ms,
            address: caller.address(),
            board: board.map(str::to_owned),
            product_id: identity.map(|identity| identity.target.product_id.clone()),
            client_version: identity.map(|identity| identity.client_version.clone()),
            battery_percent: reading("batt", 0..=100),
            millivolts: reading("mv", 1..=9999),
            rssi: reading("rssi", -120..=-1),
        };
        let mut pulls = lock(&self.0);
        pulls.retain(|earlier| (earlier.address, &earlier.board) != (pull.address, &pull.board));
        pulls.push_front(pull);
        pulls.truncate(MAX_READERS);
    }

    pub(super) fn list(&self) -> Vec<Pull> {
        lock(&self.0).iter().cloned().collect()
    }
}
