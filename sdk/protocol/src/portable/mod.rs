//! The bodies, headers and limits of `portable-reader/v1` (spec §4, §6, §7).

mod feed;
mod glance;
mod outbox;
pub mod pack;

pub use feed::*;
pub use glance::*;
pub use outbox::*;

/// The eight identity headers. A request carries all of them or none.
pub mod header {
    /// The protocol major version.
    pub const PROTOCOL: &str = "agentdeck-surface-protocol";
    /// The profile.
    pub const PROFILE: &str = "agentdeck-surface-profile";
    /// The implementation.
    pub const CLIENT_ID: &str = "agentdeck-client-id";
    /// The implementation's release.
    pub const CLIENT_VERSION: &str = "agentdeck-client-version";
    /// The product.
    pub const PRODUCT_ID: &str = "agentdeck-product-id";
    /// The capabilities, separated by commas.
    pub const CAPABILITIES: &str = "agentdeck-capabilities";
    /// The hardware.
    pub const BOARD: &str = "agentdeck-board";
    /// The product's release stream.
    pub const UPDATE_CHANNEL: &str = "agentdeck-update-channel";

    /// All eight.
    pub const ALL: [&str; 8] = [
        PROTOCOL,
        PROFILE,
        CLIENT_ID,
        CLIENT_VERSION,
        PRODUCT_ID,
        CAPABILITIES,
        BOARD,
        UPDATE_CHANNEL,
    ];
}

/// The headers of downloads and Glance Frames.
pub mod reply_header {
    /// The MD5 of the whole firmware image.
    pub const FIRMWARE_MD5: &str = "x-fw-md5";
    /// The MD5 of the whole learning pack.
    pub const LEARNING_PACK_MD5: &str = "x-learning-pack-md5";
    /// The learning pack's licence.
    pub const LEARNING_PACK_LICENSE: &str = "x-learning-pack-license";
    /// The MD5 of the whole font pack.
    pub const FONT_PACK_MD5: &str = "x-font-pack-md5";
    /// The font pack's licence.
    pub const FONT_PACK_LICENSE: &str = "x-font-pack-license";
    /// A frame's width in pixels.
    pub const FRAME_WIDTH: &str = "x-frame-width";
    /// A frame's height in pixels.
    pub const FRAME_HEIGHT: &str = "x-frame-height";
    /// A frame's signature, to echo as `sig`.
    pub const FRAME_SIG: &str = "x-frame-sig";
}

/// The longest update channel name.
pub const MAX_CHANNEL_LEN: usize = 48;

/// Limit (the protocol): Cards that a daemon puts in a feed.
pub const MAX_CARDS: usize = 64;

/// Limit (the protocol): Decisions in one push.
pub const MAX_BATCH_DECISIONS: usize = 64;

/// Limit (the protocol): A push's body. AgentDeck's Node daemon fails on more.
pub const MAX_BATCH_BYTES: usize = 64 * 1024;

/// Limit (the protocol): A download's segment, at least.
pub const MIN_SEGMENT_BYTES: usize = 32 * 1024;

/// Limit (the protocol): A download's segment, by default.
pub const DEFAULT_SEGMENT_BYTES: usize = 256 * 1024;

/// Limit (the protocol): A download's segment, at most.
pub const MAX_SEGMENT_BYTES: usize = 512 * 1024;
