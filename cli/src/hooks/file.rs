//! Reading a settings file, and replacing it in one step.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 4 * 1024 * 1024;
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(super) struct SettingsFile {
    /// Where it really is, so that a link into a dotfiles repository stays a link.
    path: PathBuf,
    /// Empty if there is no file yet.
    pub(super) text: String,
    has_mark: bool,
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
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or("it is not UTF-8 text. Save it as UTF-8.")?;
        let unmarked = text.strip_prefix(BYTE_ORDER_MARK);
        Ok(Self { path, has_mark: unmarked.is_some(), text: unmarked.unwrap_or(&text).to_owned() })
    }

    pub(super) fn replace(&self, text: &str) -> Result<(), String> {
        self.write(text).map_err(|cause| format!("it cannot be written: {cause}"))
    }

    fn write(&self, text: &str) -> io::Result<()> {
        let mark = if self.has_mark { BYTE_ORDER_MARK } else { "" };
        let folder = self.path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        if let Ok(old) = fs::metadata(&self.path) {
            if old.permissions().readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            draft.as_file().set_permissions(old.permissions())?;
        }
        write!(draft, "{mark}{text}")?;
        draft.as_file().sync_all()?;
        // Claude Code writes here too, each time that someone allows a tool for good.
        if contents(&self.path)? != format!("{mark}{}", self.text).as_bytes() {
            return Err(io::Error::other("another program has just changed it; try again"));
        }
        draft.persist(&self.path).map(drop).map_err(|failure| failure.error)
    }
}

fn contents(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match File::open(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
        file => drop(file?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?),
    }
    Ok(bytes)
}
