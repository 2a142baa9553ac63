//! Our entries in the text of a Claude Code settings file. The rest of the text is not touched.

use deckwire_protocol::json::is_crowded;
use deckwire_protocol::limits::MAX_JSON_VALUES;
use jsonc_parser::cst::{CstNode, CstObject, CstRootNode, CstStringLit};
use jsonc_parser::{ParseOptions, json};
use serde_json::Value;

use super::dialect::Dialect;
use super::shell::{self, AFTER_OWN, Forwarder};
use super::{STATUS_LINE, forward};

/// What an install writes.
pub(super) struct Entries {
    pub(super) forwarder: Forwarder,
    pub(super) events: Vec<&'static str>,
    /// `None` leaves status lines alone.
    pub(super) status_line: Option<StatusLine>,
}

pub(super) struct StatusLine {
    /// The command for a file that has none.
    pub(super) alone: String,
    /// The file's own path, as a word of the shell.
    pub(super) file: String,
}

/// The text with these entries and no others of ours. Gives `None` if it is like that already.
pub(super) fn rewrite(text: &str, entries: Option<&Entries>) -> Result<Option<String>, String> {
    let text = if text.trim().is_empty() { "{}\n" } else { text };
    if is_crowded(text.as_bytes()) {
        return Err(format!(
            "it has over {MAX_JSON_VALUES} values. Check that it is a settings file."
        ));
    }
    // The editor below would accept comments and trailing commas, but Claude Code does not.
    let invalid =
        |error: &dyn std::fmt::Display| format!("it is not plain JSON: {error}. Mend it.");
    serde_json::from_str::<Value>(text).map_err(|error| invalid(&error))?;
    let root =
        CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| invalid(&error))?;
    let settings = root.object_value().ok_or("it must hold one JSON object, in { and }.")?;
    if entries.is_some() || settings.get("hooks").is_some() {
        rewrite_hooks(&settings, entries)?;
    }
    rewrite_status_line(&settings, entries)?;
    Ok(Some(root.to_string()).filter(|edited| edited != text))
}

fn rewrite_hooks(settings: &CstObject, entries: Option<&Entries>) -> Result<(), String> {
    check_once(settings, "hooks")?;
    let hooks = settings.object_value_or_create("hooks").ok_or("its `hooks` must be an object.")?;
    let command = |event: &str| {
        Some(entries.filter(|entries| entries.events.contains(&event))?.forwarder.hook(event))
    };
    let had_events = !hooks.properties().is_empty();
    let mut present = Vec::new();
    for event in hooks.properties() {
        let (Some(name), Some(groups)) = (event.decoded_name(), event.array_value()) else {
            continue;
        };
        let mut wanted = command(&name);
        let is_wanted = wanted.is_some();
        let mut emptied = false;
        for group in groups.elements() {
            if remove_ours(&group, &mut wanted) {
                group.remove();
                emptied = groups.elements().is_empty();
            }
        }
        if is_wanted && wanted.is_none() {
            present.push(name);
        } else if emptied && !is_wanted {
            event.remove();
        }
    }
    for &event in entries.iter().flat_map(|entries| &entries.events) {
        let Some(command) = command(event).filter(|_| !present.iter().any(|name| name == event))
        else {
            continue;
        };
        check_once(&hooks, event)?;
        let groups = hooks.array_value_or_create(event);
        let groups = groups.ok_or_else(|| format!("its `hooks.{event}` must be a list."))?;
        let timeout = forward::longest_run(event).as_secs();
        let hook = match entries.is_some_and(|it| it.forwarder.dialect == Dialect::PowerShell) {
            // Named, or Claude would change to bash on the day that Git is installed.
            true => {
                json!({ "type": "command", "shell": "powershell", "command": command, "timeout": timeout })
            }
            false => json!({ "type": "command", "command": command, "timeout": timeout }),
        };
        groups.append(json!({ "hooks": [hook] }));
    }
    let is_emptied = had_events && hooks.properties().is_empty();
    settings.get("hooks").filter(|_| is_emptied).into_iter().for_each(|hooks| hooks.remove());
    Ok(())
}

/// A person's command is wrapped and unwrapped as it is spelled in the file, escapes and all.
fn rewrite_status_line(settings: &CstObject, entries: Option<&Entries>) -> Result<(), String> {
    check_once(settings, STATUS_LINE)?;
    let wanted = entries.and_then(|it| Some((&it.forwarder, it.status_line.as_ref()?)));
    let Some(property) = settings.get(STATUS_LINE) else {
        if let Some(command) = wanted.map(|(_, line)| line.alone.as_str()) {
            settings.append(STATUS_LINE, json!({ "type": "command", "command": command }));
        }
        return Ok(());
    };
    let Some(literal) = property.value().and_then(|line| command_in(&line)) else {
        return Ok(());
    };
    let (command, raw) = (literal.decoded_value().unwrap_or_default(), literal.raw_value());
    let own = shell::own_part(&command).map(|own| {
        let spelled = &raw[1..raw.len() - 1];
        match shell::unwrapped(spelled, escaped) {
            Some(spelled) => (own, spelled.to_owned()),
            None if own == command => (own, spelled.to_owned()),
            None => (own, escaped(own)),
        }
    });
    let spelled = match (own, wanted) {
        (Some((own, spelled)), Some((forwarder, line))) => {
            let before = forwarder.before_own_status_line(own, &line.file);
            escaped(&before) + &spelled + &escaped(AFTER_OWN)
        }
        (Some((_, spelled)), None) => spelled,
        (None, Some((_, line))) => escaped(&line.alone),
        (None, None) => {
            property.remove();
            return Ok(());
        }
    };
    literal.set_raw_value(format!("\"{spelled}\""));
    Ok(())
}

/// `text` as it is spelled between the quotes of a JSON string.
fn escaped(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn command_in(entry: &CstNode) -> Option<CstStringLit> {
    entry.as_object()?.get("command")?.value()?.as_string_lit()
}

/// Claude Code would read the last of two equal keys, and an edit would go to the first.
fn check_once(object: &CstObject, key: &str) -> Result<(), String> {
    let properties = object.properties();
    match properties.iter().filter(|each| each.decoded_name().as_deref() == Some(key)).count() {
        0 | 1 => Ok(()),
        _ => Err(format!("it has `{key}` twice. Merge the two.")),
    }
}

/// Removes our hooks from a group, but for one that is `wanted`, which it takes. Says whether that
/// emptied the group.
fn remove_ours(group: &CstNode, wanted: &mut Option<String>) -> bool {
    let Some(hooks) = group.as_object().and_then(|group| group.array_value("hooks")) else {
        return false;
    };
    let before = hooks.elements();
    for hook in &before {
        let command = command_in(hook).and_then(|command| command.decoded_value().ok());
        if let Some(ours) = command.filter(|command| shell::is_ours(command))
            && wanted.take_if(|wanted| *wanted == ours).is_none()
        {
            hook.clone().remove();
        }
    }
    !before.is_empty() && hooks.elements().is_empty()
}
