//! The one error type.

use std::fmt;

use deckwire_protocol::open_enum;

open_enum! {
    /// What went wrong. The codes are stable; the messages beside them are not.
    pub enum ErrorCode {
        /// The link is not live. Nothing is queued for later.
        NotLive = "not_live",
        /// The daemon is in legacy mode, which allows no control.
        ReadOnly = "read_only",
        /// The daemon did not grant the capability.
        NotGranted = "not_granted",
        /// The ticket's prompt has changed or gone, or its connection has ended.
        Expired = "expired",
        /// The prompt was answered already, and the daemon has not yet cleared it.
        AlreadyAnswered = "already_answered",
        /// Nothing proves that an answer would reach this prompt.
        NotAnswerable = "not_answerable",
        /// A question was allowed or denied, or an option was chosen on a gate.
        WrongKind = "wrong_kind",
        /// The prompt has no such option.
        UnknownOption = "unknown_option",
        /// The roster has no such session.
        UnknownSession = "unknown_session",
        /// The session no longer answers the daemon.
        SessionDead = "session_dead",
        /// The session shows a dialog, which typed text would answer.
        SessionWaiting = "session_waiting",
        /// The text is empty.
        EmptyText = "empty_text",
        /// The text is over its limit.
        TextTooLong = "text_too_long",
        /// Too many calls are in progress.
        Busy = "busy",
        /// The client was closed.
        Closed = "closed",
        /// An address or pairing URL cannot be used.
        InvalidAddress = "invalid_address",
        /// An option or argument cannot be used.
        InvalidArgument = "invalid_argument",
        /// No daemon answers.
        Unreachable = "unreachable",
        /// The connection ended before the call did. A command may have been delivered.
        ConnectionLost = "connection_lost",
        /// What answers does not speak the protocol.
        Incompatible = "incompatible",
        /// The daemon refused the token, or needs one.
        Unauthorized = "unauthorized",
        /// The deadline passed. A command may have been delivered.
        Timeout = "timeout",
        /// The session ended while it was waited for.
        SessionEnded = "session_ended",
    }
}

open_enum! {
    /// The groups of [`ErrorCode`] that callers treat alike.
    pub enum ErrorKind {
        /// The call was refused, and nothing was sent or recorded.
        Refused = "refused",
        /// The caller passed something unusable.
        Invalid = "invalid",
        /// There is no usable daemon.
        Unreachable = "unreachable",
        /// The daemon wants another token.
        Unauthorized = "unauthorized",
        /// A wait ended with no confirmation. A command may have been delivered.
        Unconfirmed = "unconfirmed",
        /// Anything else.
        Failed = "failed",
    }
}

impl ErrorCode {
    /// The code's group.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::NotLive
            | Self::ReadOnly
            | Self::NotGranted
            | Self::Expired
            | Self::AlreadyAnswered
            | Self::NotAnswerable
            | Self::WrongKind
            | Self::UnknownOption
            | Self::UnknownSession
            | Self::SessionDead
            | Self::SessionWaiting
            | Self::EmptyText
            | Self::TextTooLong
            | Self::Busy
            | Self::Closed => ErrorKind::Refused,
            Self::InvalidAddress | Self::InvalidArgument => ErrorKind::Invalid,
            Self::Unreachable | Self::Incompatible => ErrorKind::Unreachable,
            Self::Unauthorized => ErrorKind::Unauthorized,
            Self::Timeout | Self::ConnectionLost => ErrorKind::Unconfirmed,
            Self::SessionEnded | Self::Unknown(_) => ErrorKind::Failed,
        }
    }
}

/// A refusal or a failure. Its message names the cause and the mend, and never holds a token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    code: ErrorCode,
    message: String,
}

impl Error {
    /// Makes an error.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// What went wrong, as a stable code.
    pub fn code(&self) -> &ErrorCode {
        &self.code
    }

    /// The code's group.
    pub fn kind(&self) -> ErrorKind {
        self.code.kind()
    }

    /// What went wrong, in words that are safe to log and to print.
    pub fn message(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
