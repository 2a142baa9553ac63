//! Sizes that the client and the daemon both enforce.

/// The largest WebSocket message, in bytes.
pub const MAX_MESSAGE_BYTES: usize = 4 * 1024 * 1024;

/// The most values in one JSON message, counting the fields and items at every depth.
pub const MAX_JSON_VALUES: usize = 250_000;

/// The most items that are read of one list, and so the most sessions in a roster.
pub const MAX_LIST_ITEMS: usize = 10_000;

/// The largest timeline row, in bytes of JSON.
pub const MAX_ROW_BYTES: usize = 64 * 1024;

/// The longest prompt text, in Unicode code points.
pub const MAX_PROMPT_CHARS: usize = 4096;

/// The longest client id or product id.
pub const MAX_ID_LEN: usize = 128;

/// The longest client version or board name.
pub const MAX_VERSION_LEN: usize = 96;

/// The shortest prefix of a question that counts as its echo, in UTF-16 code units.
pub const MIN_ECHO_PREFIX_UNITS: usize = 24;

/// The longest `commandId` or `turnId`, in Unicode code points.
pub const MAX_NAME_CHARS: usize = 64;

/// The most prompts that a daemon queues for one session.
pub const MAX_QUEUED_DIRECTIVES: u32 = 3;

/// Whether `text` is a well-formed identity value: `[A-Za-z0-9][A-Za-z0-9._-]*`, up to `max_len`.
pub fn is_identity_token(text: &str, max_len: usize) -> bool {
    text.len() <= max_len
        && text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}
