//! What Claude shows when our command is its status line.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use deckwire::display_text_within;
use serde_json::Value;
use tokio::io::AsyncWriteExt;

use super::file::json_in;
use super::shell::{self, RUNNING};
use super::{STATUS_LINE, programs, scope};

/// The marks of the status lines that ours has started in this refresh, on the way to this process.
fn running() -> String {
    std::env::var(RUNNING).unwrap_or_default()
}

/// Whether a status line that ours ran has called ours again, as a tool that wraps ours does.
pub(super) fn is_nested() -> bool {
    !running().is_empty()
}

fn command_in(file: &Path) -> Option<String> {
    Some(json_in(file)[STATUS_LINE]["command"].as_str()?.to_owned())
}

/// The person's own status line, from the first of the files `beneath` that has one. It is looked
/// up each time, since they may change it after installing.
pub(super) fn own(beneath: &[PathBuf], input: &Value) -> Option<String> {
    let project = input["workspace"]["project_dir"].as_str().map(PathBuf::from);
    let files = scope::project_settings(&project.unwrap_or_default());
    // Claude has started this one itself, so if it is not ours, it has called ours.
    let outermost = files.into_iter().chain(scope::user_settings()).find_map(|it| command_in(&it));
    let own = beneath.iter().find_map(|file| Some(shell::own_part(&command_in(file)?)?.to_owned()));
    own.filter(|own| Some(own) != outermost.as_ref() && !running().contains(&shell::mark_of(own)))
}

pub(super) async fn run(own: &str, input: &[u8]) -> std::io::Result<()> {
    let running = format!("{} {}", running(), shell::mark_of(own));
    let mut shell = programs::shell(own).env(RUNNING, running).stdin(Stdio::piped()).spawn()?;
    if let Some(mut stdin) = shell.stdin.take() {
        // A command need not read its input.
        let _ = stdin.write_all(input).await;
    }
    shell.wait().await.map(drop)
}

/// For a person who has no status line. Any status line hides Claude's hint, so this repeats it.
pub(super) fn plain(input: &Value, has_arrived: bool) -> String {
    let model = input["model"]["display_name"].as_str().map(|name| display_text_within(name, 40));
    let used = |name: &str, gauge: &Value| {
        Some(format!("{name} {:.0}%", gauge["used_percentage"].as_f64()?))
    };
    let parts = [
        model,
        used("context", &input["context_window"]),
        used("5h", &input["rate_limits"]["five_hour"]),
        used("7d", &input["rate_limits"]["seven_day"]),
        Some(format!("Deckwire {}", if has_arrived { "on" } else { "off" })),
        Some("? for shortcuts".to_owned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
