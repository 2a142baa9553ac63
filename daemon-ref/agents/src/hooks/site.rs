//! Where a hooked tool call runs, and what it finds there.

use std::path::Path;

use deckwire_protocol::json;
use serde::Deserialize;
use serde_json::Value;

use super::MAX_HOOK_BYTES;
use crate::common::approval::Approval;
use crate::common::change::{MAX_COMPARED_BYTES, OnDisk};
use crate::common::request::Request;

/// The field that `hooks forward` adds. The daemon reads no file on a hook's word.
const FILE: &str = "deckwire_file";

pub(super) struct Site {
    /// The tool's name as it came.
    tool: String,
    folder: String,
    file: Option<OnDisk>,
}

impl Site {
    pub(super) fn of(hook: &Value) -> Self {
        let text = |name: &str| hook[name].as_str().unwrap_or_default().to_owned();
        let file = OnDisk::deserialize(&hook[FILE]).ok();
        Self { tool: text("tool_name"), folder: text("cwd"), file }
    }

    /// `home` is the session's own folder.
    pub(super) fn approval(self, input: &Value, home: &str) -> Approval {
        let Self { tool, folder, file } = self;
        Request { tool: &tool, input, file, folder: &folder, home, ..Request::default() }.approval()
    }
}

/// A `PermissionRequest` for an edit, with the file that it changes added. Claude says neither
/// whether that file exists nor what is around the change.
#[doc(hidden)]
pub fn hook_with_file(hook: &str) -> Option<String> {
    json::text(json::field(hook, "tool_name")?)
        .filter(|tool| *tool == "Edit" || *tool == "Write")?;
    let path = json::text(json::field(json::field(hook, "tool_input")?, "file_path")?)?;
    let path = Some(Path::new(&*path)).filter(|path| path.is_absolute())?;
    let file = serde_json::to_string(&OnDisk::at(path, MAX_COMPARED_BYTES)).ok()?;
    let hook = format!(r#"{},"{FILE}":{file}}}"#, hook.trim_end().strip_suffix('}')?);
    (hook.len() <= MAX_HOOK_BYTES).then_some(hook)
}
