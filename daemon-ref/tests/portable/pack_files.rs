//! Made-up packs. Offsets are spelled out here, so that a wrong shared constant cannot hide.

use std::path::Path;

use deckwire_daemon::Config;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::rig::{hex, md5, noise};

pub(crate) fn put(bytes: &mut [u8], at: usize, value: &[u8]) {
    bytes[at..at + value.len()].copy_from_slice(value);
}

/// Gives a learning pack the header checksum that fits its header.
pub(crate) fn seal(pack: &mut [u8]) {
    let step = |hash: u32, byte: &u8| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193);
    let checksum = pack[..384].iter().fold(0x811c_9dc5, step);
    put(pack, 384, &checksum.to_le_bytes());
}

/// `jp-n3-ko`, version 2, with 50 records.
pub(crate) fn learning_pack() -> Vec<u8> {
    let payload = noise(928 * 50, 1);
    let mut pack = [&[0; 388][..], &payload].concat();
    let size = pack.len() as u32;
    put(&mut pack, 0, b"PDLP");
    put(&mut pack, 4, [1u16, 388, 928].map(u16::to_le_bytes).as_flattened());
    put(&mut pack, 12, [50, 2, size].map(u32::to_le_bytes).as_flattened());
    for (at, text) in
        [(24, "jp-n3-ko"), (56, "ko"), (72, "Test"), (120, "CC0-1.0"), (152, "r1"), (192, "Noise")]
    {
        put(&mut pack, at, text.as_bytes());
    }
    put(&mut pack, 352, &Sha256::digest(&payload));
    seal(&mut pack);
    pack
}

/// `pocket-sans-world`, version 2.
pub(crate) fn font_pack() -> Vec<u8> {
    let mut pack = noise(40_000, 2);
    put(&mut pack, 0, b"CPFONT\0\0\x04\0\x01\0\x01");
    pack
}

/// A pack's files: the sidecar, which is true to `bytes`, and the name for the bytes.
pub(crate) struct PackFiles {
    pub(crate) sidecar: Value,
    pub(crate) name: &'static str,
    bytes: Vec<u8>,
}

impl PackFiles {
    pub(crate) fn learning(bytes: Vec<u8>) -> Self {
        Self::new("learningPack", "jp-n3-ko", 1, "CC0-1.0", "jp-n3-ko.pdl", bytes)
    }

    pub(crate) fn font(bytes: Vec<u8>) -> Self {
        let sha256 = hex(&Sha256::digest(&bytes));
        let mut files =
            Self::new("fontPack", "pocket-sans-world", 4, "OFL-1.1", "Sans_12.cpfont", bytes);
        files.sidecar["fontPack"]["sha256"] = sha256.into();
        files
    }

    fn new(
        key: &str,
        id: &str,
        format: u32,
        license: &str,
        name: &'static str,
        bytes: Vec<u8>,
    ) -> Self {
        let sidecar = json!({
            key: { "id": id, "version": 2, "format": format, "size": bytes.len(), "md5": md5(&bytes), "licenseSpdx": license },
            "attribution": "Noise",
            "sources": [{ "name": "Noise", "url": "https://example.org/", "revision": "r1", "licenseSpdx": license, "attribution": "Noise" }],
        });
        Self { sidecar, name, bytes }
    }

    pub(crate) fn add_to(&self, config: &mut Config) {
        let folder: &Path = config.portable.pack_dir.insert(config.data_dir.join("packs"));
        std::fs::create_dir_all(folder).unwrap();
        std::fs::write(folder.join(self.name), &self.bytes).unwrap();
        let sidecar = folder.join(self.name).with_extension("manifest.json");
        std::fs::write(sidecar, self.sidecar.to_string()).unwrap();
    }
}

pub(crate) fn with_packs(config: &mut Config) {
    PackFiles::learning(learning_pack()).add_to(config);
    PackFiles::font(font_pack()).add_to(config);
}
