//! The reply to `GET /feed`.

use super::Glance;
use crate::{Session, open_enum, wire_record};

open_enum! {
    /// When a card can be answered: `live` only until it expires, `day` offline too, `info` never.
    pub enum ActionClass {
        Live = "live",
        Day = "day",
        Info = "info",
    }
}

open_enum! {
    /// The kind of a card that the daemon wrote.
    pub enum ModuleKind {
        Thread = "thread",
        Pulse = "pulse",
        Nudge = "nudge",
        Quest = "quest",
        Dot = "dot",
    }
}

open_enum! {
    /// A hint at how to draw a choice.
    pub enum ChoiceIntent {
        Affirm = "affirm",
        Deny = "deny",
        Neutral = "neutral",
    }
}

wire_record! {
    /// One answer to a module card.
    pub struct CardChoice {
        /// The id to answer with.
        id: String = "id",
        /// The text to show.
        label: String = "label",
    }
    optional {
        /// How to draw it.
        intent: ChoiceIntent = "intent",
    }
}

wire_record! {
    /// The content of a card that the daemon wrote.
    pub struct ModuleCard {
        /// The kind of card.
        module: ModuleKind = "module",
        /// Its heading.
        title: String = "title",
        /// Its main line.
        question: String = "question",
    }
    optional {
        /// Further lines.
        context: Vec<String> = "context",
        /// Its possible answers.
        choices: Vec<CardChoice> = "choices",
        /// The session that it is about.
        session_id: String = "sessionId",
    }
}

wire_record! {
    /// A card as the feed carries it, with either a session or a module.
    pub struct FeedCard {
        /// The id that decisions name.
        card_id: String = "cardId",
        /// When it can be answered.
        action_class: ActionClass = "actionClass",
    }
    optional {
        /// When a `live` card stops being answerable, in epoch milliseconds.
        expires_at: i64 = "expiresAt",
        /// A row of the roster.
        session: Session = "session",
        /// A card that the daemon wrote.
        module: ModuleCard = "module",
    }
}

wire_record! {
    /// A firmware image that waits for a reader. The legacy form has no tuple.
    pub struct FirmwareAdvert {
        /// The image's size in bytes.
        size: u32 = "size",
        /// The image's MD5, in lowercase hex.
        md5: String = "md5",
    }
    optional {
        /// The product that it is for.
        product_id: String = "productId",
        /// The hardware that it is for.
        board: String = "board",
        /// The release stream that it is for.
        update_channel: String = "updateChannel",
    }
}

wire_record! {
    /// A learning pack or font pack that a reader can download.
    pub struct PackAdvert {
        /// The pack's id.
        id: String = "id",
        /// The version of its content.
        version: u32 = "version",
        /// The version of its file format.
        format: u32 = "format",
        /// Its size in bytes.
        size: u32 = "size",
        /// Its MD5, in lowercase hex.
        md5: String = "md5",
        /// Its licence.
        license_spdx: String = "licenseSpdx",
    }
}

wire_record! {
    /// The reply to `GET /feed`.
    pub struct CardFeed {
        /// `card_feed`.
        kind: String = "type",
        /// The revision of this shape, 1.
        rev: u32 = "rev",
        /// The daemon's clock, in epoch milliseconds.
        server_time: i64 = "serverTime",
        /// The daemon's local time, as `HH:MM`.
        server_hm: String = "serverHm",
        /// How long to sleep before the next pull.
        next_pull_sec: u32 = "nextPullSec",
        /// The cards. Empty when unchanged.
        cards: Vec<FeedCard> = "cards",
    }
    optional {
        /// An opaque signature of the cards and the Glance.
        deck_sig: String = "deckSig",
        /// True if the reader should keep what it has.
        unchanged: bool = "unchanged",
        /// The Glance. Absent when unchanged.
        glance: Glance = "glance",
        /// Staged firmware.
        fw: FirmwareAdvert = "fw",
        /// A learning pack.
        learning_pack: PackAdvert = "learningPack",
        /// A font pack.
        font_pack: PackAdvert = "fontPack",
    }
}
