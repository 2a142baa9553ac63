//! Why a surface has no grant, and why one has gone.

use std::net::SocketAddr;

use serde::Serialize;

use super::{Journal, digest};

const MAX_DEPARTURES: usize = 20;

/// Longer than a client stays read-only before it offers again.
const REJECTION_MATTERS_MS: i64 = 90_000;

/// What became of a socket's offer.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum OfferState {
    #[default]
    None,
    Ignored,
    /// Accepted, but the welcome is held back.
    Delayed,
    Welcomed,
    Rejected,
}

#[derive(Clone, Debug, Serialize)]
struct Rejection {
    at: i64,
    message: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Negotiation {
    pub offer: OfferState,
    /// Of this socket's offer, or of one that the same client seems to have made just before.
    rejection: Option<Rejection>,
    /// Stands for the host and all that a registration says when it makes no offer.
    #[serde(skip)]
    client: u64,
}

/// A socket that has ended, or that was never let in.
#[derive(Serialize)]
pub struct Departure {
    at: i64,
    id: Option<u64>,
    address: SocketAddr,
    name: Option<String>,
    device: Option<String>,
    why: String,
    #[serde(skip)]
    negotiation: Negotiation,
}

impl Journal {
    /// `calling_card` is what the client says of itself outside its offer.
    pub fn note_registration(&mut self, id: u64, at: i64, calling_card: &str) {
        let Some(surface) = self.surfaces.get(&id) else { return };
        let client = digest(&format!("{} {calling_card}", surface.address.ip()));
        // A rejected socket lingers, so it may not have departed yet.
        let earlier = (self.surfaces.values().map(|it| &it.negotiation))
            .chain(self.departures.iter().map(|it| &it.negotiation));
        let rejection = (earlier.filter(|it| it.client == client))
            .filter_map(|it| it.rejection.as_ref())
            .filter(|rejection| at - rejection.at < REJECTION_MATTERS_MS)
            .max_by_key(|rejection| rejection.at)
            .cloned();
        if let Some(surface) = self.surfaces.get_mut(&id) {
            (surface.negotiation.client, surface.negotiation.rejection) = (client, rejection);
        }
    }

    pub fn note_rejection(&mut self, id: u64, at: i64, message: String) {
        if let Some(surface) = self.surfaces.get_mut(&id) {
            surface.negotiation.offer = OfferState::Rejected;
            surface.negotiation.rejection = Some(Rejection { at, message });
        }
    }

    pub fn disconnect(&mut self, id: u64, at: i64, why: &'static str) {
        if let Some(gone) = self.surfaces.remove(&id) {
            let (address, name, negotiation) = (gone.address, gone.name, gone.negotiation);
            let (id, device, why) = (Some(id), gone.device, why.to_owned());
            self.depart(Departure { at, id, address, name, device, why, negotiation });
        }
    }

    /// A host that keeps trying takes one place in the list.
    pub fn turn_away(&mut self, address: SocketAddr, at: i64, why: &str) {
        self.departures
            .retain(|it| (it.id, it.address.ip(), &*it.why) != (None, address.ip(), why));
        let (id, name, device, negotiation) = Default::default();
        self.depart(Departure { at, id, address, name, device, why: why.to_owned(), negotiation });
    }

    fn depart(&mut self, departure: Departure) {
        self.departures.truncate(MAX_DEPARTURES - 1);
        self.departures.push_front(departure);
    }
}
