//! The editor of Claude Code's settings is part of the command, which has no library. So its files
//! are compiled here too, beside the little that they need of the rest.

use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;

use self::dialect::Dialect;
use self::editor::{Entries, StatusLine, rewrite};

#[path = "../../../cli/src/hooks/dialect.rs"]
mod dialect;
#[path = "../../../cli/src/hooks/settings.rs"]
mod editor;
#[allow(dead_code)]
#[path = "../../../cli/src/hooks/shell.rs"]
mod shell;

const STATUS_LINE: &str = "statusLine";

mod forward {
    pub(super) fn longest_run(_: &str) -> std::time::Duration {
        std::time::Duration::from_secs(10)
    }
}

pub(crate) mod exit {
    pub(crate) type Done<T> = Result<T, Failure>;

    pub(crate) enum Exit {
        Failed,
    }

    #[derive(Debug)]
    pub(crate) struct Failure;

    impl Failure {
        pub(crate) fn new(_: Exit, _: String) -> Self {
            Self
        }
    }

    impl From<std::io::Error> for Failure {
        fn from(_: std::io::Error) -> Self {
            Self
        }
    }
}

/// Installing gives plain JSON, changes nothing the second time, and touches no other setting.
/// Uninstalling then leaves what it would have left of the original.
pub fn settings(input: &str) {
    static ENTRIES: LazyLock<[Entries; 3]> =
        LazyLock::new(|| [Dialect::Posix, Dialect::GitBash, Dialect::PowerShell].map(entries));
    ENTRIES.iter().for_each(|entries| check(input, entries));
}

fn entries(dialect: Dialect) -> Entries {
    let forwarder = shell::Forwarder::new(dialect, Path::new("my data"), false).unwrap();
    let alone = forwarder.status_line(&[]).unwrap();
    let status_line =
        Some(StatusLine { alone, file: dialect.quoted(Path::new("settings.json")).unwrap() });
    Entries { forwarder, events: vec!["PreToolUse", "Stop"], status_line }
}

fn check(input: &str, entries: &Entries) {
    let Ok(Some(installed)) = rewrite(input, Some(entries)) else { return };
    assert_eq!(rewrite(&installed, Some(entries)), Ok(None));
    let removed = rewrite(&installed, None).unwrap().unwrap();
    let original = rewrite(input, None).unwrap().unwrap_or(input.to_owned());
    assert_eq!(meaning(&removed), meaning(&original));
    assert_eq!(others(&installed), others(input));
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(if text.trim().is_empty() { "{}" } else { text }).unwrap()
}

/// To Claude Code, an empty list of hooks is the same as none.
fn meaning(text: &str) -> (Value, Value, Vec<(String, Value)>) {
    let settings = parsed(text);
    let mut hooks = settings["hooks"].as_object().cloned().unwrap_or_default();
    hooks.retain(|_, groups| groups.as_array().is_none_or(|groups| !groups.is_empty()));
    (others(text), settings[STATUS_LINE].clone(), hooks.into_iter().collect())
}

fn others(text: &str) -> Value {
    let mut settings = parsed(text);
    settings.as_object_mut().unwrap().retain(|key, _| key != "hooks" && key != STATUS_LINE);
    settings
}
