//! Learning packs and font packs, validated before they are advertised (spec §6).

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fs, io};

use deckwire_protocol::Capability;
use deckwire_protocol::limits::is_identity_token;
use deckwire_protocol::portable::pack::{cpfont, pdlp};
use deckwire_protocol::portable::{PackAdvert, reply_header};
use deckwire_world::Error;
use serde::Deserialize;

use super::digest::{fnv1a, hex, md5_hex, sha256_hex};
use super::files::{read_bounded, read_json, whole};

const SIDECAR_SUFFIX: &str = ".manifest.json";
const MAX_PACK_ID_LEN: usize = 31;

/// What differs between the two kinds of pack.
pub(super) struct PackKind {
    pub(super) name: &'static str,
    pub(super) read: Capability,
    pub(super) update: Capability,
    pub(super) content_type: &'static str,
    pub(super) md5_header: &'static str,
    pub(super) license_header: &'static str,
    pub(super) not_found: &'static str,
    pub(super) unavailable: &'static str,
    pub(super) product_mismatch: &'static str,
    extension: &'static str,
    format: u16,
    max_bytes: usize,
    licenses: &'static [&'static str],
    check_content: fn(&Declared, &[u8]) -> Result<(), String>,
}

pub(super) static LEARNING: PackKind = PackKind {
    name: "learning pack",
    read: Capability::LearningPackRead,
    update: Capability::LearningPackUpdate,
    content_type: pdlp::CONTENT_TYPE,
    md5_header: reply_header::LEARNING_PACK_MD5,
    license_header: reply_header::LEARNING_PACK_LICENSE,
    not_found: "learning_pack_not_found",
    unavailable: "learning_pack_unavailable",
    product_mismatch: "surface_learning_product_mismatch",
    extension: "pdl",
    format: pdlp::FORMAT,
    max_bytes: pdlp::MAX_BYTES,
    licenses: &pdlp::LICENSES,
    check_content: check_pdlp,
};

pub(super) static FONT: PackKind = PackKind {
    name: "font pack",
    read: Capability::FontPackRead,
    update: Capability::FontPackUpdate,
    content_type: cpfont::CONTENT_TYPE,
    md5_header: reply_header::FONT_PACK_MD5,
    license_header: reply_header::FONT_PACK_LICENSE,
    not_found: "font_pack_not_found",
    unavailable: "font_pack_unavailable",
    product_mismatch: "surface_font_product_mismatch",
    extension: "cpfont",
    format: cpfont::FORMAT,
    max_bytes: cpfont::MAX_BYTES,
    licenses: &cpfont::LICENSES,
    check_content: check_cpfont,
};

/// A validated pack. It is held in memory, so that what is served is what was checked.
pub(super) struct Pack {
    pub(super) advert: PackAdvert,
    pub(super) bytes: Vec<u8>,
}

/// At most one pack of each kind, as a feed has room for one advert of each.
#[derive(Default)]
pub(super) struct Packs(Vec<(&'static PackKind, Pack)>);

/// Whether the daemon would serve the packs in a folder.
pub fn check_packs(folder: &Path) -> Result<(), Error> {
    Packs::load(folder).map(drop)
}

impl Packs {
    pub(super) fn load(folder: &Path) -> Result<Self, Error> {
        let error = |path: &Path, problem: String| {
            Error::Invalid(format!("cannot serve packs from {}: {problem}", path.display()))
        };
        let files = files_in(folder).map_err(|cause| error(folder, cause.to_string()))?;
        let mut packs = Self::default();
        for sidecar in files.iter().filter(|file| name_of(file).ends_with(SIDECAR_SUFFIX)) {
            let (kind, pack) = load_pack(sidecar, &files).map_err(|why| error(sidecar, why))?;
            if packs.get(kind).is_some() {
                return Err(error(sidecar, format!("it is a second {}; keep only one", kind.name)));
            }
            packs.0.push((kind, pack));
        }
        for kind in [&LEARNING, &FONT] {
            if let (None, Some(file)) = (packs.get(kind), kind.files(&files).first()) {
                let problem = format!("it has no sidecar; add one named ID{SIDECAR_SUFFIX}");
                return Err(error(file, problem));
            }
        }
        if packs.0.is_empty() {
            return Err(error(folder, format!("it holds no file named ID{SIDECAR_SUFFIX}")));
        }
        Ok(packs)
    }

    pub(super) fn get(&self, kind: &PackKind) -> Option<&Pack> {
        self.0.iter().find(|(held, _)| held.name == kind.name).map(|(_, pack)| pack)
    }
}

impl PackKind {
    fn files<'a>(&self, all: &'a [PathBuf]) -> Vec<&'a PathBuf> {
        all.iter().filter(|file| file.extension().is_some_and(|it| it == self.extension)).collect()
    }
}

/// Leaves out hidden files, such as the `._` twins that macOS puts on SD cards.
fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files =
        fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| !name_of(file).starts_with('.'));
    files.sort();
    Ok(files)
}

fn name_of(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a pack's sidecar manifest")]
struct Sidecar {
    learning_pack: Option<Declared>,
    font_pack: Option<Declared>,
    attribution: String,
    sources: Vec<Source>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Declared {
    id: String,
    #[serde(deserialize_with = "whole")]
    version: u32,
    #[serde(deserialize_with = "whole")]
    format: u32,
    #[serde(deserialize_with = "whole")]
    size: u32,
    md5: String,
    sha256: Option<String>,
    license_spdx: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Source {
    name: String,
    url: String,
    revision: String,
    license_spdx: String,
    attribution: String,
}

fn require(holds: bool, problem: impl Into<String>) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.into()) }
}

fn load_pack(path: &Path, files: &[PathBuf]) -> Result<(&'static PackKind, Pack), String> {
    let sidecar: Sidecar = read_json(path)?;
    let (kind, declared) = match (&sidecar.learning_pack, &sidecar.font_pack) {
        (Some(declared), None) => (&LEARNING, declared),
        (None, Some(declared)) => (&FONT, declared),
        _ => return Err("it must have exactly one of \"learningPack\" and \"fontPack\"".into()),
    };
    let Declared { id, version, license_spdx, .. } = declared;
    require(
        is_identity_token(id, MAX_PACK_ID_LEN),
        format!("its id must be 1 to {MAX_PACK_ID_LEN} letters, digits, dots or dashes"),
    )?;
    require(*version >= 1, "its version must be 1 or more")?;
    require(
        declared.format == u32::from(kind.format),
        format!("its format must be {}", kind.format),
    )?;
    check_credits(kind, declared, &sidecar)?;

    let expected = format!("{id}.{}", kind.extension);
    let file = match kind.files(files)[..] {
        [only] => only,
        ref several => *several
            .iter()
            .find(|file| name_of(file) == expected)
            .ok_or(format!("its pack is missing; put {expected} beside it"))?,
    };
    let bytes = read_bounded(file, kind.max_bytes)
        .map_err(|error| error.to_string())
        .and_then(|bytes| check_bytes(kind, declared, &bytes).map(|()| bytes))
        .map_err(|problem| format!("{}: {problem}", name_of(file)))?;

    let mut advert = PackAdvert::default();
    advert.id = id.clone();
    advert.version = *version;
    advert.format = kind.format.into();
    advert.size = bytes.len() as u32;
    advert.md5 = declared.md5.to_ascii_lowercase();
    advert.license_spdx = license_spdx.clone();
    Ok((kind, Pack { advert, bytes }))
}

fn check_credits(kind: &PackKind, declared: &Declared, sidecar: &Sidecar) -> Result<(), String> {
    let approved = |whose: &str, license: &str| {
        let allowed = kind.licenses.join(", ");
        let problem = format!("{whose} licence {license:?} is not approved; use {allowed}");
        require(kind.licenses.contains(&license), problem)
    };
    approved("its", &declared.license_spdx)?;
    require(!sidecar.attribution.trim().is_empty(), "its attribution is empty")?;
    require(!sidecar.sources.is_empty(), "its list of sources is empty")?;
    for (number, source) in (1..).zip(&sidecar.sources) {
        let Source { name, url, revision, license_spdx, attribution } = source;
        for (key, value) in
            [("name", name), ("url", url), ("revision", revision), ("attribution", attribution)]
        {
            require(!value.trim().is_empty(), format!("source {number} has an empty {key}"))?;
        }
        approved(&format!("source {number}'s"), license_spdx)?;
    }
    Ok(())
}

fn check_bytes(kind: &PackKind, declared: &Declared, bytes: &[u8]) -> Result<(), String> {
    let size = bytes.len();
    require(size == declared.size as usize, format!("it has {size} bytes, not {}", declared.size))?;
    check_digest("MD5", &md5_hex(bytes), &declared.md5)?;
    if let Some(sha256) = &declared.sha256 {
        check_digest("SHA-256", &sha256_hex(bytes), sha256)?;
    }
    (kind.check_content)(declared, bytes)
}

fn check_digest(name: &str, actual: &str, declared: &str) -> Result<(), String> {
    require(
        actual.eq_ignore_ascii_case(declared),
        format!("its {name} is {actual}, not {declared:?}"),
    )
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn check_pdlp(declared: &Declared, bytes: &[u8]) -> Result<(), String> {
    require(
        bytes.len() >= pdlp::HEADER_BYTES && bytes.starts_with(pdlp::MAGIC),
        "it does not start with a PDLP header",
    )?;
    let number = |at: Range<usize>| little_endian(&bytes[at]);
    let text = |at: Range<usize>| {
        let field = bytes[at].split(|&byte| byte == 0).next().unwrap_or_default();
        deckwire_world::text::undamaged(field).unwrap_or_default()
    };
    let checksum = fnv1a(&bytes[..pdlp::CHECKSUM_AT.start]);
    require(number(pdlp::CHECKSUM_AT) == u64::from(checksum), "its header checksum is wrong")?;

    let records = number(pdlp::RECORD_COUNT_AT);
    require(records > 0, "it has no records")?;
    let size = pdlp::HEADER_BYTES as u64 + records * pdlp::RECORD_BYTES as u64;
    require(size == bytes.len() as u64, format!("its record count needs a file of {size} bytes"))?;
    for (name, at, expected) in [
        ("format", pdlp::FORMAT_AT, pdlp::FORMAT.into()),
        ("header size", pdlp::HEADER_SIZE_AT, pdlp::HEADER_BYTES as u64),
        ("record size", pdlp::RECORD_SIZE_AT, pdlp::RECORD_BYTES as u64),
        ("version", pdlp::VERSION_AT, declared.version.into()),
        ("total size", pdlp::TOTAL_BYTES_AT, size),
    ] {
        let found = number(at);
        require(found == expected, format!("its header has the {name} {found}, not {expected}"))?;
    }
    for (name, at, expected) in
        [("id", pdlp::ID_AT, &declared.id), ("licence", pdlp::LICENSE_AT, &declared.license_spdx)]
    {
        let found = text(at);
        require(
            found == *expected,
            format!("its header has the {name} {found:?}, not {expected}"),
        )?;
    }
    require(!text(pdlp::SOURCE_REVISION_AT).is_empty(), "its header has no source revision")?;
    require(!text(pdlp::ATTRIBUTION_AT).is_empty(), "its header has no attribution")?;
    let payload = sha256_hex(&bytes[pdlp::HEADER_BYTES..]);
    check_digest("payload's SHA-256", &payload, &hex(&bytes[pdlp::SHA256_AT]))
}

fn check_cpfont(declared: &Declared, bytes: &[u8]) -> Result<(), String> {
    require(declared.sha256.is_some(), "its sidecar needs a \"sha256\" in \"fontPack\"")?;
    require(
        bytes.len() >= cpfont::MIN_BYTES && bytes.starts_with(cpfont::MAGIC),
        "it is not a cpfont file",
    )?;
    let format = little_endian(&bytes[cpfont::FORMAT_AT]);
    require(format == u64::from(cpfont::FORMAT), format!("its header has the format {format}"))?;
    let styles = bytes[cpfont::STYLE_COUNT_AT];
    require(cpfont::STYLE_COUNTS.contains(&styles), format!("its header counts {styles} styles"))
}
