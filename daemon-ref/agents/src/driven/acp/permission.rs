//! An agent's permission request, as a prompt with options.

use agent_client_protocol::v1::Responder;
use agent_client_protocol::v1::schema::{
    PermissionOption, PermissionOptionKind as Kind, RequestPermissionOutcome as Outcome,
    RequestPermissionResponse, SelectedPermissionOutcome,
};
use deckwire_protocol::{Decision, SessionState};
use deckwire_world::{Answer, Ask, Question};

use super::calls::Asked;
use crate::common::approval::{Approval, option_label};

pub(super) type Reply = Responder<RequestPermissionResponse>;

pub(super) fn cancel(reply: Reply) {
    let _ = reply.respond(RequestPermissionResponse::new(Outcome::Cancelled));
}

pub(in crate::driven) struct Permission {
    pub(super) call: Asked,
    pub(super) approval: Approval,
    pub(super) options: Vec<PermissionOption>,
    pub(super) reply: Reply,
}

impl Permission {
    /// The options on show, by wire index. Some decks send index 0 for their "approve once" key, so
    /// nothing else ever has it.
    fn shown(&self) -> Vec<(u32, &PermissionOption)> {
        let rejects = |option: &PermissionOption| {
            matches!(option.kind, Kind::RejectOnce | Kind::RejectAlways)
        };
        let mut options: Vec<_> = self
            .options
            .iter()
            .filter(|option| self.approval.is_whole || rejects(option))
            .collect();
        options.sort_by_key(|option| option.kind != Kind::AllowOnce);
        let has_once = options.first().is_some_and(|first| first.kind == Kind::AllowOnce);
        (u32::from(!has_once)..).zip(options).collect()
    }

    /// The options that Allow and Deny stand for, if there is no doubt.
    fn gate(&self) -> Option<(&PermissionOption, &PermissionOption)> {
        let only = |kind: Kind| {
            let mut of_kind = self.shown().into_iter().filter(|(_, option)| option.kind == kind);
            of_kind.next().filter(|_| of_kind.next().is_none()).map(|(_, option)| option)
        };
        only(Kind::AllowOnce).zip(only(Kind::RejectOnce))
    }

    pub(super) fn ask(&self) -> Ask {
        let labels: Vec<_> =
            self.shown().into_iter().map(|(index, option)| (index, label(option))).collect();
        let labels: Vec<_> = labels.iter().map(|(index, label)| (*index, label.as_str())).collect();
        let mut question = Question::indexed(&self.approval.question, &labels);
        question.detail.clone_from(&self.approval.detail);
        question.state = Some(SessionState::AwaitingPermission);
        let ask = Ask::group(vec![question]);
        if self.gate().is_some() { ask.also_gate() } else { ask }
    }

    pub(super) fn respond(self, answer: &Answer) {
        let chosen = match answer {
            Answer::Decided(Decision::Allow) => self.gate().map(|(allow, _)| allow),
            Answer::Decided(Decision::Deny) => self.gate().map(|(_, reject)| reject),
            Answer::Chosen(choices) => (self.shown().into_iter())
                .find(|(index, _)| choices.iter().any(|choice| choice.index == *index))
                .map(|(_, option)| option),
            _ => None,
        };
        let outcome = chosen.map_or(Outcome::Cancelled, |option| {
            Outcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone()))
        });
        let _ = self.reply.respond(RequestPermissionResponse::new(outcome));
    }
}

/// The agent's name for an option, made to say so if the choice will last.
fn label(option: &PermissionOption) -> String {
    let name = match option.name.trim() {
        "" if matches!(option.kind, Kind::AllowOnce | Kind::AllowAlways) => "Allow".to_owned(),
        "" => "Reject".to_owned(),
        name => option_label(name),
    };
    let lasts = matches!(option.kind, Kind::AllowAlways | Kind::RejectAlways);
    if lasts && !name.to_lowercase().contains("always") { format!("{name} (always)") } else { name }
}
