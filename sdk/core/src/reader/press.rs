//! From a press to an entry of the Outbox.
//!
//! The daemons' Outbox route checks little, so everything is checked here.

use deckwire_protocol::limits::MAX_PROMPT_CHARS;
use deckwire_protocol::portable::{FeedCard, ModuleKind, OutboxAction, OutboxDecision};
use deckwire_protocol::{Capability, Decision};

use super::card::{self, CardBlock, MAX_CARD_ID, MAX_REFERENCE, Ways, is_sendable};
use super::clock::Anchor;
use super::deck::Hidden;
use super::outbox::History;
use super::{Deck, Entry, Fresh, MAX_PENDING_DECISIONS, Memory, Reading, Settings};
use crate::control::proof::is_living;
use crate::control::route::is_observed;
use crate::control::steering::check_takes_text;
use crate::error::{Error, ErrorCode};
use crate::text::{check_text, display_text_within};

/// Limit (portable readers): A typed answer.
const MAX_RESPONSE_CHARS: usize = 512;
/// Daemons accept it on their own cards without listing it.
const LATER: &str = "later";

/// What a person did with a card.
#[derive(Clone, Debug, PartialEq)]
pub enum Press {
    /// Allow or deny a gate.
    Decide(Decision),
    /// Choose the option with this wire index.
    Select(u32),
    /// Answer a question with text.
    Respond(String),
    /// Choose the choice with this id.
    Choose(String),
    /// Send text to the card's session. It answers nothing, so the card stays.
    Prompt(String),
    /// Put the card away.
    Dismiss,
}

impl Memory {
    /// Checks a press, hides its card and gives the entry to save. `pending` entries wait already.
    ///
    /// `named` is the card's ticket. A press that answers nothing may name the card's id instead.
    pub fn press(
        &mut self,
        settings: &Settings,
        named: &str,
        press: &Press,
        pending: u32,
        now: &Reading,
        fresh: Fresh<'_>,
    ) -> Result<Entry, Error> {
        settings.require(&Capability::OutboxPush)?;
        let (at, card) = self.deck.pressed_card(named, press)?;
        // Daemons drop a decision whose content they have seen, so each carries a nonce.
        let mut decision = OutboxDecision {
            card_id: card.card_id.clone(),
            request_id: Some(fresh()),
            ..OutboxDecision::default()
        };
        let (answer, expires_at) = match press {
            Press::Dismiss => {
                decision.action = OutboxAction::Dismiss;
                (None, None)
            }
            Press::Prompt(text) => {
                check_text("prompt", text, MAX_PROMPT_CHARS)?;
                decision.action = OutboxAction::SendPrompt;
                decision.session_id = Some(self.deck.prompt_target(&card)?);
                decision.text = Some(text.clone());
                (Some(text.clone()), None)
            }
            _ => {
                let ways = self.deck.ways(at, &card, settings, self.time(now));
                let ways = ways.map_err(|block| block.refusal())?;
                decision.question = card::whole_question(&self.deck.held(at).json);
                (Some(fill_answer(&mut decision, &card, ways, press)?), self.deck.deadline(&card))
            }
        };
        if pending >= MAX_PENDING_DECISIONS {
            let message = "Nothing was recorded: 10,000 decisions already wait. Sync first.";
            return Err(Error::new(ErrorCode::OutboxFull, message));
        }
        let is_prompt = decision.action == OutboxAction::SendPrompt;
        let held = self.deck.held(at);
        if !is_prompt {
            held.hidden = Some(Hidden::Pending);
        }
        let ticket = (!is_prompt).then(|| held.ticket.clone());
        let asked = card.session.and_then(|session| session.question);
        self.notes.rest = None;
        Ok(Entry {
            body: serde_json::to_string(&decision).expect("a decision has only string keys"),
            card_id: decision.card_id,
            action: decision.action,
            ticket,
            question: asked.or(card.module.map(|module| module.question)).filter(|_| !is_prompt),
            answer,
            recorded: Anchor { server_ms: self.earliest_time(now), at: now.clone() },
            expires_at,
            lifetime_ms: settings.prompt_lifetime_ms.filter(|_| is_prompt),
            history: History::new(self.notes.owner.as_ref().and_then(|owner| owner.run)),
        })
    }
}

impl Deck {
    fn pressed_card(&mut self, named: &str, press: &Press) -> Result<(usize, FeedCard), Error> {
        let (at, card) = match (self.find_ticket(named), press) {
            (Some(found), _) => found,
            (None, Press::Prompt(_) | Press::Dismiss) => self.find(named).ok_or_else(|| {
                let message = "The deck has no such card, or it has changed. Show the cards again.";
                Error::new(ErrorCode::UnknownCard, message)
            })?,
            (None, _) => {
                let message = "The card that was shown has changed or gone, so nothing was \
                               recorded. Show the current card and answer with its ticket.";
                return Err(Error::new(ErrorCode::Expired, message));
            }
        };
        let card = card.clone();
        if self.held(at).hidden.is_some() && !matches!(press, Press::Prompt(_)) {
            let message = "This card was already answered or dismissed.";
            return Err(Error::new(ErrorCode::AlreadyAnswered, message));
        }
        if !is_sendable(&card.card_id, MAX_CARD_ID) {
            return Err(CardBlock::Malformed.refusal());
        }
        Ok((at, card))
    }

    /// The session that a prompt on this card would go to.
    pub(super) fn prompt_target(&self, card: &FeedCard) -> Result<String, Error> {
        let about = || card.module.as_ref()?.session_id.clone();
        let id = card.session.as_ref().map(|session| session.id.clone()).or_else(about);
        let id = id.filter(|id| is_sendable(id, MAX_REFERENCE)).ok_or_else(|| {
            Error::new(
                ErrorCode::UnknownSession,
                "This card is about no session. Name one that is.",
            )
        })?;
        let row = card
            .session
            .as_ref()
            .or_else(|| self.find(&format!("session:{id}"))?.1.session.as_ref());
        match row {
            Some(session) if !is_living(session) => Err(CardBlock::SessionDead.refusal()),
            Some(session) => check_takes_text(session, 0).map(|()| id),
            None => Ok(id),
        }
    }
}

/// Writes an answer into `decision`, and gives it in words.
fn fill_answer(
    decision: &mut OutboxDecision,
    card: &FeedCard,
    ways: Ways,
    press: &Press,
) -> Result<String, Error> {
    let proof = match (ways, press) {
        (Ways::Session(proof), _) => proof,
        (Ways::Choices, Press::Choose(id)) => return fill_choice(decision, card, id),
        (Ways::Choices, _) => return Err(wrong_kind("has choices. Choose one by its id")),
    };
    decision.session_id = card.session.as_ref().map(|session| session.id.clone());
    decision.prompt_id = card.session.as_ref().and_then(|session| session.prompt_id.clone());
    match (press, proof.gate, proof.question) {
        (Press::Decide(verdict), Some(gate), _) => {
            decision.action = OutboxAction::PermissionDecision;
            // The gate needs the nonce's place. Ledgers count `choiceId` too, and gates ignore it.
            decision.choice_id = decision.request_id.replace(gate);
            decision.decision = Some(*verdict);
            Ok(if *verdict == Decision::Allow { "allow" } else { "deny" }.into())
        }
        (Press::Select(index), _, Some(question)) => {
            let mut options = card.session.iter().flat_map(|it| it.options.iter().flatten());
            let option = options.find(|it| it.index == *index && question.indexes.contains(index));
            let option = option.ok_or_else(|| {
                let listed = &question.indexes;
                let message =
                    format!("The card has no option {index}. Its indexes are {listed:?}.");
                Error::new(ErrorCode::UnknownOption, message)
            })?;
            decision.action = OutboxAction::SelectOption;
            decision.index = Some(*index);
            Ok(option.label.clone())
        }
        (Press::Respond(_), _, Some(_))
            if decision.prompt_id.is_none() && card.session.as_ref().is_some_and(is_observed) =>
        {
            Err(wrong_kind("takes no text on this daemon. Select one of its options by index"))
        }
        (Press::Respond(value), _, Some(_)) => {
            check_text("response", value, MAX_RESPONSE_CHARS)?;
            decision.action = OutboxAction::Respond;
            decision.value = Some(value.clone());
            Ok(value.clone())
        }
        (_, Some(_), _) => Err(wrong_kind("is a gate. Allow or deny it")),
        (_, None, _) => Err(wrong_kind("is a question. Select one of its options by index")),
    }
}

fn fill_choice(decision: &mut OutboxDecision, card: &FeedCard, id: &str) -> Result<String, Error> {
    let choices = || card.module.iter().flat_map(|module| module.choices.iter().flatten());
    let can_wait = (card.module.as_ref())
        .is_some_and(|module| matches!(module.module, ModuleKind::Nudge | ModuleKind::Quest));
    let label = choices().find(|choice| choice.id == id).map(|choice| choice.label.clone());
    let label =
        label.or_else(|| (can_wait && id == LATER).then(|| LATER.into())).ok_or_else(|| {
            let ids: Vec<_> = choices().map(|choice| choice.id.as_str()).collect();
            let ids = display_text_within(&ids.join(", "), 300);
            Error::new(
                ErrorCode::UnknownOption,
                format!("The card has no such choice. It has {ids}."),
            )
        })?;
    decision.action = OutboxAction::CardChoice;
    decision.choice_id = Some(id.to_owned());
    Ok(label)
}

fn wrong_kind(what: &str) -> Error {
    Error::new(ErrorCode::WrongKind, format!("This card {what}."))
}
