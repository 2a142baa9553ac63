//! Reading a settings file, and replacing it in one step.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use deckwire_files::Draft;
use deckwire_protocol::text::decode;
use serde_json::Value;

/// Limit (the command line): Claude Code's settings file. A larger one is refused, and left alone.
const MAX_BYTES: u64 = 4 * 1024 * 1024;

pub(super) struct SettingsFile {
    /// Where it really is, so that a link into a dotfiles repository stays a link.
    path: PathBuf,
    /// Empty if there is no file yet.
    pub(super) text: String,
    bytes: Vec<u8>,
}

impl SettingsFile {
    pub(super) fn read(path: &Path) -> Result<Self, String> {
        let path = match fs::canonicalize(path) {
            Ok(real) => real,
            Err(_) if path.is_symlink() => return Err("it is a broken link. Mend it.".to_owned()),
            Err(_) => path.to_owned(),
        };
        let bytes = contents(&path).map_err(|cause| format!("it cannot be read: {cause}"))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err("it is over 4 MiB. Check that it is a settings file.".to_owned());
        }
        let decoded = decode(&bytes);
        if decoded.is_damaged || decoded.text.contains('\0') {
            return Err("it is not UTF-8 text. Save it as UTF-8.".to_owned());
        }
        Ok(Self { path, text: decoded.text.into_owned(), bytes })
    }

    pub(super) fn replace(&self, text: &str) -> Result<(), String> {
        self.write(text).map_err(|cause| format!("it cannot be written: {cause}"))
    }

    fn write(&self, text: &str) -> io::Result<()> {
        let mark = self.bytes.strip_suffix(self.text.as_bytes()).unwrap_or_default();
        let folder = self.path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let draft = Draft::beside(&self.path)?;
        if let Ok(old) = fs::metadata(&self.path) {
            if old.permissions().readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            draft.file().set_permissions(old.permissions())?;
        }
        let draft = draft.fill([mark, text.as_bytes()].concat())?;
        // Claude Code writes here too, each time that someone allows a tool for good.
        if contents(&self.path)? != self.bytes {
            return Err(io::Error::other("another program has just changed it; try again"));
        }
        draft.finish(&self.path)
    }
}

/// What a file of Claude's holds, or null if it cannot be read.
pub(super) fn json_in(path: &Path) -> Value {
    serde_json::from_str(&text_in(path)).unwrap_or_default()
}

pub(super) fn text_in(path: &Path) -> String {
    decode(&contents(path).unwrap_or_default()).text.into_owned()
}

fn contents(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match File::open(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
        file => drop(file?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?),
    }
    Ok(bytes)
}
