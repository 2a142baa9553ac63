//! What `deckwire doctor` says of the hooks that are installed.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use deckwire_protocol::text::decode;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use super::dialect::Dialect;
use super::file::{json_in, text_in};
use super::forward::{TEST_ARRIVED, TEST_FIELD, TEST_LOST};
use super::obstacles::{self, Fault};
use super::version::{OLDEST, Version, WITH_DOCTOR};
use super::{programs, remote, scope, shell};

/// What was found, and what to do about it if anything is wrong.
pub(crate) type Finding = (String, Option<String>);

/// The event whose hook is tried. Without it there is no gate.
const TRIED: &str = "PermissionRequest";
const TRIED_WITHIN: Duration = Duration::from_secs(20);

/// A settings file of Claude's.
struct Place {
    file: PathBuf,
    /// Where the Claude that reads it is started.
    project: PathBuf,
    is_here: bool,
    /// Whether Claude would run its commands without asking first.
    is_trusted: bool,
}

/// Looks in the user's settings, and in those of this folder and of each project that Claude lists.
/// With `expects_some`, it is a finding that this folder has none.
pub(crate) async fn examine(expects_some: bool) -> Vec<Finding> {
    let here = std::env::current_dir().unwrap_or_default();
    let listed = scope::project_list().map(|file| json_in(&file)).unwrap_or_default();
    let listed = listed["projects"].as_object().into_iter().flatten();
    let listed = listed.map(|(path, it)| (path.into(), it["hasTrustDialogAccepted"] == true));
    let projects: BTreeMap<PathBuf, _> =
        [(here.clone(), false)].into_iter().chain(listed).collect();
    let mut places = BTreeMap::new();
    for (project, is_trusted) in &projects {
        places.extend(scope::project_settings(project).map(|file| (file, (project, *is_trusted))));
    }
    places.extend(scope::user_settings().map(|file| (file, (&here, true))));

    let (mut findings, mut version, mut tried) = (Vec::new(), None, HashMap::new());
    let mut has_some_here = false;
    for (file, (project, is_trusted)) in places {
        let Some(text) = Some(text_in(&file)).filter(|text| has_hooks_of_ours(text)) else {
            continue;
        };
        if version.is_none() {
            version = Some(Version::installed().await);
        }
        let place = Place { file, project: project.clone(), is_here: *project == here, is_trusted };
        has_some_here |= place.is_here;
        match examine_place(&place, &text, version.flatten(), &mut tried).await {
            Ok(found) => findings.push((found, None)),
            Err(faults) => findings.extend(faults.into_iter().map(|(it, mend)| (it, Some(mend)))),
        }
    }
    if expects_some && !has_some_here && scope::claude_folder().is_some_and(|it| it.is_dir()) {
        let found = "a Claude Code that is started in this folder has none".to_owned();
        let mend = "Run `deckwire hooks install`, or add --user for every folder.";
        findings.push((found, Some(mend.to_owned())));
    }
    findings
}

/// Each event that has a hook of ours which Claude always runs and waits for, with its command.
fn our_hooks(settings: &Value) -> Vec<(&str, &str)> {
    fn items(list: &Value) -> impl Iterator<Item = &Value> {
        list.as_array().into_iter().flatten()
    }
    let is_for_all = |group: &&Value| matches!(group["matcher"].as_str(), None | Some("" | "*"));
    let is_awaited =
        |hook: &&Value| hook["type"] == "command" && hook["async"] != true && hook["if"].is_null();
    let events = settings["hooks"].as_object().into_iter().flatten();
    let ours = events.filter_map(|(event, groups)| {
        let hooks = items(groups).filter(is_for_all).flat_map(|group| items(&group["hooks"]));
        let mut commands = hooks.filter(is_awaited).filter_map(|hook| hook["command"].as_str());
        Some((event.as_str(), commands.find(|command| shell::is_ours(command))?))
    });
    ours.collect()
}

/// In a file that does not parse, only our mark tells.
fn has_hooks_of_ours(text: &str) -> bool {
    let parsed = serde_json::from_str::<Value>(text);
    parsed.map_or_else(|_| text.contains(shell::MARK), |it| !our_hooks(&it).is_empty())
}

async fn examine_place(
    place: &Place,
    text: &str,
    claude: Option<Version>,
    tried: &mut HashMap<String, String>,
) -> Result<String, Vec<Fault>> {
    let Place { file, project, .. } = place;
    let name = file.display();
    let skipped = |why| (format!("Claude skips those in {name}: {why}"), "Mend the file.".into());
    let settings: Value = serde_json::from_str(text)
        .map_err(|error| vec![skipped(format!("it is not plain JSON: {error}"))])?;
    let hooks = our_hooks(&settings);
    let (mut faults, remark) = examine_file(file, &hooks, claude).await;
    let is_recent = claude >= Some(WITH_DOCTOR);
    for (why, mend) in obstacles::switches(project, is_recent) {
        faults.push((format!("those in {name} do not run: {why}"), mend));
    }
    // Asking Claude takes a second, which is too long for every project.
    if is_recent && place.is_here && place.is_trusted {
        faults.extend(obstacles::invalid_setting(file, project).await.map(skipped));
    }
    if faults.is_empty() {
        faults.extend(try_once(place, &hooks, tried).await);
    }
    faults.is_empty().then(|| format!("a test hook arrived from {name}{remark}")).ok_or(faults)
}

/// `tried` has what each command has answered already.
async fn try_once(
    place: &Place,
    hooks: &[(&str, &str)],
    tried: &mut HashMap<String, String>,
) -> Option<Fault> {
    let name = place.file.display();
    let (_, command) = hooks.iter().find(|(event, _)| *event == TRIED)?;
    // A repository that someone has only cloned may bring any command, with our mark on it.
    if !place.is_trusted && !shell::runs_only_this_program(command, TRIED, programs::dialect()) {
        let found = format!("those in {name} were not tried, as they run another program");
        return Some((found, "Run `deckwire hooks install` in that project.".to_owned()));
    }
    if !tried.contains_key(*command) {
        let said = tokio::time::timeout(TRIED_WITHIN, run_as_claude(command, &place.project)).await;
        tried.insert((*command).to_owned(), said.ok().and_then(Result::ok).unwrap_or_default());
    }
    let said = Some(tried[*command].trim()).filter(|said| *said != TEST_ARRIVED)?;
    let (why, mend) = match said.strip_prefix(TEST_LOST) {
        Some(why) => {
            let folder = shell::paths_in(command).unwrap_or_default().1;
            let folder = folder.display();
            (
                why,
                format!("Run `deckwire up` with the data folder {folder}, and without --no-hooks."),
            )
        }
        None => (
            "their command did not answer as this release does",
            "Run `deckwire hooks install` again.".to_owned(),
        ),
    };
    Some((format!("a test hook from {name} did not arrive: {why}"), mend))
}

/// Gives what the hook printed.
async fn run_as_claude(command: &str, project: &Path) -> std::io::Result<String> {
    let mut shell = programs::shell(command);
    shell.current_dir(project).env("CLAUDE_PROJECT_DIR", project).env_remove("DECKWIRE_SESSION_ID");
    shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut hook = shell.kill_on_drop(true).spawn()?;
    if let Some(mut stdin) = hook.stdin.take() {
        let input = json!({ "hook_event_name": TRIED, TEST_FIELD: true });
        stdin.write_all(input.to_string().as_bytes()).await?;
    }
    Ok(decode(&hook.wait_with_output().await?.stdout).text.into_owned())
}

/// What is wrong with the entries themselves, and a remark on the events that they lack.
async fn examine_file(
    file: &Path,
    hooks: &[(&str, &str)],
    claude: Option<Version>,
) -> (Vec<Fault>, String) {
    let (name, command) = (file.to_string_lossy(), hooks[0].1);
    let is_remote = shell::is_remote(command);
    let dialect = programs::dialect();
    let again = format!(
        "Run `deckwire hooks install --settings {}{}`",
        // Double quotes are the ones that all of Windows' shells know.
        if cfg!(windows) {
            format!("\"{name}\"")
        } else {
            dialect.quoted(file).unwrap_or_default()
        },
        if is_remote { " --remote --url URL" } else { "" }
    );
    let mut faults = Vec::new();

    let known = claude.unwrap_or(OLDEST).events();
    let events: Vec<_> = hooks.iter().map(|(event, _)| *event).collect();
    let unknown: Vec<_> = events.iter().copied().filter(|event| !known.contains(event)).collect();
    let missing: Vec<_> = known.iter().copied().filter(|event| !events.contains(event)).collect();
    // The first release wrote every event. Later ones were told a version, or asked for it.
    let is_from_first_release = !command.contains(" --parent ");
    if !unknown.is_empty() && (claude.is_some() || is_from_first_release) {
        let (who, condition) = match claude {
            Some(version) => (format!("Claude Code {version}"), ""),
            None => (
                "an older Claude Code (`claude --version` did not answer)".to_owned(),
                ", with --claude-version",
            ),
        };
        let found = format!(
            "{name} has {}, which {who} may not know. It can then skip the whole file, deny rules included",
            unknown.join(", ")
        );
        let mend = match claude {
            Some(version) if version < OLDEST => {
                "Update Claude Code, or uninstall them.".to_owned()
            }
            _ => format!("{again}{condition}."),
        };
        faults.push((found, mend));
    } else if is_from_first_release {
        faults.push((format!("those in {name} are from an earlier release"), format!("{again}.")));
    }

    if shell::is_for_powershell(command) != (dialect == Dialect::PowerShell) {
        let found = format!("those in {name} were written for another shell than Claude uses now");
        faults.push((found, format!("{again}.")));
    }
    if let Some((program, data_dir)) = shell::paths_in(command) {
        if !program.is_file() {
            let found = format!("those in {name} run {}, which is gone", program.display());
            faults.push((found, format!("{again}.")));
        }
        match remote::saved(&data_dir).filter(|_| is_remote) {
            Some(daemon) => faults.extend(remote::check(&daemon).await.err().map(|failure| {
                (format!("those in {name} do not reach their daemon"), failure.message)
            })),
            None if is_remote => faults
                .push((format!("those in {name} have lost their address"), format!("{again}."))),
            None => {}
        }
    }
    let needed = OLDEST.events();
    let lost: Vec<_> = missing.iter().copied().filter(|event| needed.contains(event)).collect();
    if faults.is_empty() && !lost.is_empty() {
        let found = format!("{name} lacks {}, or has narrowed it to some calls", lost.join(", "));
        faults.push((found, format!("Run `deckwire hooks uninstall` on it. {again}.")));
    }
    let more = missing.join(", ");
    (faults, if more.is_empty() { more } else { format!("; installing again would add {more}") })
}
