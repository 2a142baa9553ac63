//! Whether a decision still fits the prompt that its reader showed.

use std::time::Duration;

use deckwire_protocol::{AgentType, Decision, OptionKind, Session};
use deckwire_world::{Action, OPENCODE_GATE, Press, Refusal, echoes, is_observed_claude};

use super::decision::{Pick, Pushed};
use crate::Portable;
use crate::activity::Phase;

/// Allows for a reader that rounds `ageSec` up.
const AGE_SLACK: Duration = Duration::from_secs(2);

/// A request id may be used again, so the rest of what the reader says must fit the gate too.
pub(super) fn decide(
    portable: &Portable,
    pushed: &Pushed<'_>,
    gate: Option<Session>,
    action: Action,
) -> Result<Press, Refusal> {
    let Some(gate) = gate else {
        return portable.backend.world.check(&action).and(Err(Refusal::UnknownRequest));
    };
    let is_opencodes = gate.request_id.as_ref().is_some_and(|id| id.starts_with(OPENCODE_GATE));
    if is_opencodes && !portable.imitation.knows_opencode_gates {
        return Err(Refusal::UnknownRequest);
    }
    let echo = pushed.get::<String>("question").filter(|_| portable.imitation.checks_decisions);
    if echo.zip(gate.question.as_ref()).is_some_and(|(echo, shown)| !echoes(&echo, shown)) {
        return Err(Refusal::WrongQuestion);
    }
    check_shown(portable, pushed, &gate)?;
    pinned(portable, pushed.press(action), gate)
}

/// The press on a session's prompt, if it is still the prompt that the reader showed.
pub(super) fn answer(
    portable: &Portable,
    pushed: &Pushed<'_>,
    session_id: String,
    pick: &Pick,
) -> Result<Press, Refusal> {
    let session = portable.backend.world.session(&session_id).ok_or(Refusal::UnknownSession)?;
    if Phase::of(&session) != Phase::Waiting {
        return Err(Refusal::NotWaiting);
    }
    match pushed.get::<String>("question") {
        None if portable.imitation.checks_decisions && pushed.prompt_id.is_none() => {
            return Err(Refusal::Malformed("it must echo the question".to_owned()));
        }
        Some(echo) if Some(&echo) != session.question.as_ref() => {
            return Err(Refusal::WrongQuestion);
        }
        _ => {}
    }
    check_shown(portable, pushed, &session)?;

    let index = match (pick, session.request_id.clone()) {
        (Pick::Index(index), _) => *index,
        (Pick::Value(value), None) => match option_named(&session, value) {
            Some(index) => index,
            None if takes_text(&session) => {
                let action = Action::Prompt { session_id, text: value.clone() };
                return Ok(Press { prompt_id: session.prompt_id, ..action.into() });
            }
            None => return Err(Refusal::NoSuchOption),
        },
        (Pick::Value(value), Some(request_id)) => {
            let decision = match value.trim().to_lowercase().as_str() {
                "y" | "yes" | "allow" => Decision::Allow,
                "n" | "no" | "deny" => Decision::Deny,
                _ => return Err(Refusal::NotAnswerable),
            };
            let action = Action::Decide { session_id: Some(session_id), request_id, decision };
            return pinned(portable, pushed.press(action), session);
        }
    };
    check_route(portable, &session)?;
    let action = Action::Select { session_id, index, question: session.question.clone() };
    pinned(portable, pushed.press(action), session)
}

/// Refuses an option that the imitated daemon would accept, and then lose.
fn check_route(portable: &Portable, session: &Session) -> Result<(), Refusal> {
    let (world, imitation) = (&portable.backend.world, portable.imitation);
    let needs_no_echo = session.tty.is_some()
        || session.app_name.is_some()
        || session.agent_type == Some(AgentType::Openclaw);
    let has_claude_in_focus = || {
        let other = world.focus().filter(|id| *id != session.id);
        other.and_then(|id| world.session(&id)).is_some_and(|row| is_observed_claude(&row))
    };
    let why = if !imitation.delivers_held_options && !needs_no_echo {
        "the Outbox leaves out the echo, which a row with no terminal needs"
    } else if imitation.prefers_focus && is_observed_claude(session) && has_claude_in_focus() {
        "the Outbox sends an option to the Claude session that has the focus"
    } else {
        return Ok(());
    };
    Err(Refusal::Undelivered(why.to_owned()))
}

/// The same words may be asked again. With no id to tell, a press that is older than the prompt
/// was for another.
fn check_shown(portable: &Portable, pushed: &Pushed<'_>, session: &Session) -> Result<(), Refusal> {
    if pushed.prompt_id.is_some() {
        return if pushed.prompt_id == session.prompt_id {
            Ok(())
        } else {
            Err(Refusal::WrongPrompt)
        };
    }
    let press_age = Duration::from_secs(pushed.get::<u32>("ageSec").unwrap_or(0).into());
    let prompt_age = portable.backend.world.prompt_age(&session.id);
    if portable.imitation.checks_decisions
        && prompt_age.is_some_and(|age| age + AGE_SLACK < press_age)
    {
        return Err(Refusal::WrongQuestion);
    }
    Ok(())
}

/// Ties a press to the prompt that was checked, which may be replaced while the claim is written.
fn pinned(portable: &Portable, press: Press, checked: Session) -> Result<Press, Refusal> {
    portable.backend.world.check_press(&press)?;
    Ok(Press { prompt_id: checked.prompt_id, ..press })
}

/// Text can answer only a prompt that has an id.
fn takes_text(session: &Session) -> bool {
    let mut options = session.options.iter().flatten();
    session.prompt_id.is_some() && options.any(|it| it.kind == Some(OptionKind::FreeformInput))
}

/// The one option with this label or shortcut.
fn option_named(session: &Session, value: &str) -> Option<u32> {
    let value = value.trim().to_lowercase();
    let mut named = session.options.iter().flatten().filter(|option| {
        option.kind != Some(OptionKind::FreeformInput)
            && option
                .shortcut
                .iter()
                .chain([&option.label])
                .any(|name| name.to_lowercase() == value)
    });
    named.next().filter(|_| named.next().is_none()).map(|option| option.index)
}
