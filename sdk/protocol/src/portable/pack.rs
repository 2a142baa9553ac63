//! Where things lie in the two pack formats. Each side does its own validation.

/// The header of a learning pack (PDLP). Numbers are little-endian; text is NUL-padded UTF-8.
pub mod pdlp {
    use std::ops::Range;

    /// The file's first bytes.
    pub const MAGIC: &[u8] = b"PDLP";
    /// The format that this layout describes.
    pub const FORMAT: u16 = 1;
    /// The header's size in bytes. Records follow it.
    pub const HEADER_BYTES: usize = 388;
    /// One record's size in bytes.
    pub const RECORD_BYTES: usize = 928;
    /// Limit (the protocol): A learning pack.
    pub const MAX_BYTES: usize = 16 * 1024 * 1024;
    /// The licences that a pack may have.
    pub const LICENSES: [&str; 3] = ["CC0-1.0", "CC-BY-4.0", "CC-BY-SA-4.0"];
    /// The media type of a download.
    pub const CONTENT_TYPE: &str = "application/vnd.pocketdaily.learning-pack";

    /// `u16`: [`FORMAT`].
    pub const FORMAT_AT: Range<usize> = 4..6;
    /// `u16`: [`HEADER_BYTES`].
    pub const HEADER_SIZE_AT: Range<usize> = 6..8;
    /// `u16`: [`RECORD_BYTES`].
    pub const RECORD_SIZE_AT: Range<usize> = 8..10;
    /// `u32`: the number of records, at least 1.
    pub const RECORD_COUNT_AT: Range<usize> = 12..16;
    /// `u32`: the content version, as in the advert.
    pub const VERSION_AT: Range<usize> = 16..20;
    /// `u32`: the file's size in bytes.
    pub const TOTAL_BYTES_AT: Range<usize> = 20..24;
    /// Text: the id, as in the advert.
    pub const ID_AT: Range<usize> = 24..56;
    /// Text: the licence, as in the advert.
    pub const LICENSE_AT: Range<usize> = 120..152;
    /// Text, not empty: the revision of the sources.
    pub const SOURCE_REVISION_AT: Range<usize> = 152..192;
    /// Text, not empty: the credit line.
    pub const ATTRIBUTION_AT: Range<usize> = 192..352;
    /// The SHA-256 of everything after the header.
    pub const SHA256_AT: Range<usize> = 352..384;
    /// `u32`: the 32-bit FNV-1a of the bytes before it.
    pub const CHECKSUM_AT: Range<usize> = 384..388;
}

/// The header of a font pack (cpfont). Numbers are little-endian.
pub mod cpfont {
    use std::ops::{Range, RangeInclusive};

    /// The file's first bytes.
    pub const MAGIC: &[u8] = b"CPFONT\0\0";
    /// The format that this layout describes.
    pub const FORMAT: u16 = 4;
    /// The header's size in bytes.
    pub const HEADER_BYTES: usize = 32;
    /// The smallest pack, in bytes.
    pub const MIN_BYTES: usize = 64;
    /// Limit (the protocol): A font pack.
    pub const MAX_BYTES: usize = 14 * 1024 * 1024;
    /// The licences that a pack may have.
    pub const LICENSES: [&str; 1] = ["OFL-1.1"];
    /// The media type of a download.
    pub const CONTENT_TYPE: &str = "application/vnd.pocketdaily.cpfont";

    /// `u16`: [`FORMAT`].
    pub const FORMAT_AT: Range<usize> = 8..10;
    /// `u8`: the number of styles, within [`STYLE_COUNTS`].
    pub const STYLE_COUNT_AT: usize = 12;
    /// How many styles a pack may have.
    pub const STYLE_COUNTS: RangeInclusive<u8> = 1..=4;
}

/// The starting value of 32-bit FNV-1a.
pub const FNV_BASIS: u32 = 0x811c_9dc5;

/// The multiplier of 32-bit FNV-1a.
pub const FNV_PRIME: u32 = 0x0100_0193;
