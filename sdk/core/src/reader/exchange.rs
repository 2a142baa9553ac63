//! What a daemon's refusals mean.

use deckwire_protocol::SurfaceError;
use deckwire_protocol::json::FromWire;
use deckwire_protocol::limits::MAX_MESSAGE_BYTES;

use crate::error::{Error, ErrorCode};
pub use crate::http::{Failure, Reply, Request};
use crate::text::quote_daemon;

pub(super) const PAIR_AGAIN: &str =
    "The daemon refused the token, or needs one. Pair again, with its pairing URL.";

impl Request {
    /// The feed in its plainest form, which alone has every session.
    pub(super) fn feed() -> Self {
        Self::new("/feed", MAX_MESSAGE_BYTES)
    }
}

impl Reply {
    /// Gives the error that the status and body stand for, if any.
    pub fn check(&self) -> Result<(), Error> {
        if matches!(self.status, 200 | 206 | 304) {
            return Ok(());
        }
        let said = self.said();
        let (code, mend) = (by_name(&said.error).or_else(|| by_status(self.status)))
            .ok_or_else(|| self.not_a_daemon())?;
        Err(Error::new(code, format!("{mend} ({})", self.quote(said))))
    }

    /// The error for a push that may have been refused for what it holds. Its first sentence is
    /// the cause.
    pub(super) fn refusal_of_push(&self) -> Option<Error> {
        let said = self.said();
        let is_unexplained = (400..500).contains(&self.status) && by_status(self.status).is_none();
        if by_name(&said.error).is_some() || !(is_unexplained || self.status == 500) {
            return None;
        }
        let message = format!(
            "The daemon refused the push ({}). Sync again: a decision that it keeps refusing is \
             ended, and the rest go on.",
            self.quote(said).replace(". ", "; ")
        );
        Some(Error::new(ErrorCode::DaemonFailed, message))
    }

    fn said(&self) -> SurfaceError {
        self.text().and_then(|body| SurfaceError::from_wire(&body)).unwrap_or_default()
    }

    fn quote(&self, said: SurfaceError) -> String {
        let words = [self.status.to_string(), said.error, said.message.unwrap_or_default()];
        quote_daemon(&words.join(" "), self.from.token())
    }

    /// The error for a reply that no daemon would give.
    pub fn not_a_daemon(&self) -> Error {
        let message = format!(
            "The reply from {} (status {}) is not a daemon's. Check the address, and whether the \
             network wants a sign-in.",
            self.from.http_url(""),
            self.status
        );
        Error::new(ErrorCode::Incompatible, message)
    }
}

fn by_name(error: &str) -> Option<(ErrorCode, &'static str)> {
    Some(match error.strip_prefix("surface_").unwrap_or(error) {
        "identity_incomplete" => (
            ErrorCode::IdentityInvalid,
            "The daemon got only some identity headers. Check for a proxy that drops them.",
        ),
        "identity_invalid" | "query_identity_mismatch" => (
            ErrorCode::IdentityInvalid,
            "The daemon finds the identity invalid. Check its ids, version, board and channel.",
        ),
        "identity_required" => {
            (ErrorCode::IdentityRequired, "The daemon needs an identity for this. Give one.")
        }
        "protocol_unsupported" => (
            ErrorCode::ProtocolUnsupported,
            "The daemon does not speak protocol 1. Update the daemon or Deckwire.",
        ),
        "profile_unsupported" | "profile_route_mismatch" => (
            ErrorCode::ProfileUnsupported,
            "The daemon does not serve portable-reader/v1 here. Update it, or use no identity.",
        ),
        "capability_required" => (
            ErrorCode::CapabilityRequired,
            "The daemon needs a capability that was not offered. Add it to the identity.",
        ),
        "product_unsupported" => (
            ErrorCode::ProductUnsupported,
            "The daemon does not know this product. Use no identity, or give the product's \
             manifest to `deckwire serve`.",
        ),
        "product_profile_mismatch" | "learning_product_mismatch" | "font_product_mismatch" => (
            ErrorCode::ProductMismatch,
            "The daemon does not serve this to that product. Check the product id.",
        ),
        "product_board_mismatch" | "outbox_board_mismatch" => (
            ErrorCode::BoardMismatch,
            "The daemon does not know this board for the product. Give one that it lists.",
        ),
        "product_channel_mismatch" => (
            ErrorCode::ChannelMismatch,
            "The daemon does not know this update channel for the product. Give one that it lists.",
        ),
        "firmware_not_staged" | "learning_pack_not_found" | "font_pack_not_found" => {
            (ErrorCode::NotOffered, "The daemon no longer has this file. Sync to see what it has.")
        }
        "learning_pack_unavailable" | "font_pack_unavailable" => (
            ErrorCode::DaemonFailed,
            "The daemon's copy of the pack is missing or invalid. Mend it on the daemon's host.",
        ),
        "other_daemon" => {
            (ErrorCode::OtherDaemon, "Another daemon has just taken this address. Sync again.")
        }
        "firmware_stage_corrupt" => {
            (ErrorCode::DaemonFailed, "The daemon's copy of the image is damaged. Stage it again.")
        }
        _ => return None,
    })
}

fn by_status(status: u16) -> Option<(ErrorCode, &'static str)> {
    Some(match status {
        401 => (ErrorCode::Unauthorized, PAIR_AGAIN),
        403 => (ErrorCode::Incompatible, crate::trust::FORBIDDEN),
        404 => (
            ErrorCode::Incompatible,
            "What answers has no routes for a reader. Check the address, or update the daemon.",
        ),
        408 | 429 => (ErrorCode::Unavailable, "The daemon is busy. Try again soon."),
        502 | 504 => {
            (ErrorCode::Unavailable, "A proxy got no reply from the daemon. Try again soon.")
        }
        500 => (ErrorCode::DaemonFailed, "The daemon failed. Try again, and see its log."),
        503 => (ErrorCode::Unavailable, "The daemon is starting or stopping. Try again soon."),
        _ => return None,
    })
}
