//! How the types that are not plain records cross to Swift and Kotlin.

use std::sync::Arc;

use deckwire_protocol::Session;

use crate::control::ticket::Ticket;
use crate::roster::Roster;
use crate::text::detail::{Detail, DetailLine};

uniffi::custom_type!(Detail, Vec<DetailLine>, {
    lower: |detail| detail.to_vec(),
    try_lift: |lines| Ok(Detail(Arc::new(lines))),
});

uniffi::custom_type!(Roster, Vec<Session>, {
    lower: |roster| roster.iter().map(|row| Session::clone(row)).collect(),
    try_lift: |rows| Ok(Roster::new(rows.into_iter().map(Arc::new))),
});

uniffi::custom_type!(
    /// Names one showing of one prompt. Keep the ticket that you drew, and answer with that one.
    Ticket,
    String,
    { lower: |ticket| ticket.to_string(), try_lift: |text| Ok(text.parse()?) }
);
