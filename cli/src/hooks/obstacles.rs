//! What keeps Claude Code from running hooks that are in its settings.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use deckwire_protocol::text::decode;
use serde_json::Value;

use super::file::json_in;
use super::{programs, scope};

/// What was found, and its mend.
pub(super) type Fault = (String, String);

/// Each makes Claude start without hooks.
const VARIABLES: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];

const JUDGED_WITHIN: Duration = Duration::from_secs(20);

/// The settings and variables that switch hooks off for a Claude that is started in `project`.
pub(super) fn switches(project: &Path, is_recent: bool) -> Vec<Fault> {
    let read = |file: PathBuf| (json_in(&file), file.display().to_string());
    let managed: Vec<_> = scope::managed_settings().into_iter().map(read).collect();
    let of_project = scope::project_settings(project).map(read);
    let of_user: Vec<_> = scope::user_settings().into_iter().map(read).collect();
    let strongest = |pointer: &str, others: &[&[(Value, String)]]| {
        let mut layers = managed.iter().chain(others.iter().copied().flatten()).enumerate();
        layers.find_map(|(at, (all, file))| {
            Some((all.pointer(pointer)?.clone(), file.clone(), at < managed.len()))
        })
    };
    let (all, users_only) = ([&of_project[..], &of_user], [&of_user[..]]);
    let fault = |name: &str, file: &str, is_managed: bool| {
        let mend = if is_managed { "Ask your administrator to remove it." } else { "Remove it." };
        (format!("{name} in {file} switches them off"), mend.to_owned())
    };

    let mut faults = Vec::new();
    for (name, among) in [
        ("disableAllHooks", &all[..]),
        ("allowManagedHooksOnly", &[]),
        ("strictPluginOnlyCustomization", &[]),
    ] {
        if let Some((value, file, is_managed)) = strongest(&format!("/{name}"), among)
            && (value == true || value.as_array().is_some_and(|it| it.contains(&"hooks".into())))
        {
            faults.push(fault(name, &file, is_managed));
        }
    }
    for name in VARIABLES {
        // A recent Claude does not let a project set these.
        match strongest(&format!("/env/{name}"), if is_recent { &users_only } else { &all }) {
            Some((value, file, is_managed)) => {
                faults.extend(is_on(&value).then(|| fault(name, &file, is_managed)));
            }
            None if std::env::var(name).is_ok_and(|value| is_on(&value.into())) => {
                faults.push((format!("the variable {name} switches them off"), "Unset it.".into()));
            }
            None => {}
        }
    }
    faults
}

fn is_on(value: &Value) -> bool {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
    matches!(text.trim(), "1" | "true" | "yes" | "on")
}

/// Claude skips a whole file for one setting of the wrong type, and only it knows the types. This
/// gives what `claude doctor` says of `file`, which Claude must trust.
pub(super) async fn invalid_setting(file: &Path, project: &Path) -> Option<String> {
    // Claude acts on the settings of its folder, and the user's own need no project.
    let empty = tempfile::tempdir().ok()?;
    let folder =
        if scope::user_settings().is_some_and(|it| it == file) { empty.path() } else { project };
    let mut claude = tokio::process::Command::new(programs::find("claude")?);
    claude.arg("doctor").current_dir(folder).env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    claude.stdin(Stdio::null()).kill_on_drop(true);
    let output = tokio::time::timeout(JUDGED_WITHIN, claude.output()).await.ok()?.ok()?;
    let (text, start) = (decode(&output.stdout).text, format!("- {} › ", file.display()));
    let mut complaints = text.lines().filter_map(|line| line.strip_prefix(&start));
    // Some mistakes cost only their own entry.
    complaints.find(|it| !it.contains("ignored") && !it.contains("skipped")).map(str::to_owned)
}
