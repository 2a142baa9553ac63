//! Our hooks in the text of a Claude Code settings file. The rest of the text is not touched.

use deckwire_daemon::HOOK_EVENTS;
use deckwire_protocol::json::is_crowded;
use deckwire_protocol::limits::MAX_JSON_VALUES;
use jsonc_parser::cst::{CstNode, CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, json};
use serde_json::Value;

use super::forward;

/// How each of our commands ends. The comment marks it as ours. `|| true` is for a program that
/// was moved or replaced, since an exit status of 2 would block Claude.
const ENDING: &str = "2>/dev/null || true # deckwire";

/// The text with one hook for each event that runs `forwarder`, or with none of ours if that is
/// `None`. Gives `None` if it is like that already.
pub(super) fn rewrite(text: &str, forwarder: Option<&str>) -> Result<Option<String>, String> {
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
    if forwarder.is_none() && settings.get("hooks").is_none() {
        return Ok(None);
    }
    check_once(&settings, "hooks")?;
    let hooks = settings.object_value_or_create("hooks").ok_or("its `hooks` must be an object.")?;

    let command = |event: &str| Some(format!("{} {event} {ENDING}", forwarder?));
    let mut present = Vec::new();
    for event in hooks.properties() {
        let (Some(name), Some(groups)) = (event.decoded_name(), event.array_value()) else {
            continue;
        };
        let mut wanted = command(&name).filter(|_| HOOK_EVENTS.contains(&name.as_str()));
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
    for &event in HOOK_EVENTS.iter().filter(|event| !present.iter().any(|name| name == *event)) {
        let Some(command) = command(event) else { break };
        check_once(&hooks, event)?;
        let groups = hooks.array_value_or_create(event);
        let groups = groups.ok_or_else(|| format!("its `hooks.{event}` must be a list."))?;
        let timeout = forward::longest_run(event).as_secs();
        groups.append(
            json!({ "hooks": [{ "type": "command", "command": command, "timeout": timeout }] }),
        );
    }
    if root.to_string() == text {
        return Ok(None);
    }
    if let Some(empty) = settings.get("hooks").filter(|_| hooks.properties().is_empty()) {
        empty.remove();
    }
    Ok(Some(root.to_string()))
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
        let command =
            || hook.as_object()?.get("command")?.value()?.as_string_lit()?.decoded_value().ok();
        if let Some(ours) = command().filter(|command| command.ends_with(ENDING))
            && wanted.take_if(|wanted| *wanted == ours).is_none()
        {
            hook.clone().remove();
        }
    }
    !before.is_empty() && hooks.elements().is_empty()
}
