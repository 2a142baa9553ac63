//! Reading the cards and the weather of a scenario.

use std::collections::HashSet;

use deckwire_protocol::limits::is_identity_token;
use deckwire_protocol::portable::{CardChoice, ModuleKind};
use deckwire_world::scripted::{Hour, SKIES, ScriptedCard, ScriptedWeather, Sky};

use super::node::{Node, Parsed};

/// What a Pocket reader holds of a choice's id. It also keeps a card's id within 71 bytes.
const MAX_ID_LEN: usize = 31;
const MAX_CHOICES: usize = 3;
/// Limit (the daemon's tools): A scenario's cards.
const MAX_SCRIPTED_CARDS: usize = 32;
const MAX_PERIOD_HOURS: u32 = 48;
/// Limit (the daemon's tools): A scenario's periods of weather.
const MAX_PERIODS: usize = 1000;

pub(super) fn cards(list: Node<'_>) -> Parsed<Vec<ScriptedCard>> {
    let mut ids = HashSet::new();
    let cards = list.list(|node| card(node, &mut ids))?;
    if cards.len() > MAX_SCRIPTED_CARDS {
        return Err(list.mistake(format!("a scenario has at most {MAX_SCRIPTED_CARDS} cards")));
    }
    Ok(cards)
}

fn card(node: Node<'_>, ids: &mut HashSet<String>) -> Parsed<ScriptedCard> {
    let table = node.table("a card", &["id", "kind", "title", "question", "context", "choices"])?;
    let id = new_id(table.required("id", "\"lunch\"")?, ids)?;
    let kind =
        table.required("kind", "\"nudge\"")?.one_of(&["thread", "pulse", "nudge", "quest"])?;
    let kind = ModuleKind::from(kind.as_str());
    let mut choice_ids = HashSet::new();
    let choices =
        table.or_default("choices", |list| list.list(|node| read_choice(node, &mut choice_ids)))?;
    let counts = match kind {
        ModuleKind::Nudge | ModuleKind::Quest => 1..=MAX_CHOICES,
        _ => 0..=0,
    };
    if !counts.contains(&choices.len()) {
        return Err(
            node.mistake("a nudge or a quest has 1 to 3 choices; a thread or a pulse has none")
        );
    }
    Ok(ScriptedCard {
        id: format!("module:{kind}:{id}"),
        kind,
        title: words(table.required("title", "\"LUNCH\"")?)?,
        question: words(table.required("question", "\"Where to?\"")?)?,
        context: table.or_default("context", |list| list.list(Node::text))?,
        choices,
    })
}

fn read_choice(node: Node<'_>, ids: &mut HashSet<String>) -> Parsed<CardChoice> {
    let table = node.table("a choice", &["id", "label", "intent"])?;
    let mut choice = CardChoice::default();
    choice.id = new_id(table.required("id", "\"park\"")?, ids)?;
    choice.label = words(table.required("label", "\"The park\"")?)?;
    let intent = table.optional("intent", |node| node.one_of(&["affirm", "deny", "neutral"]))?;
    choice.intent = intent.as_deref().map(Into::into);
    Ok(choice)
}

fn new_id(node: Node<'_>, taken: &mut HashSet<String>) -> Parsed<String> {
    let id = node.text()?;
    if !is_identity_token(&id, MAX_ID_LEN) {
        return Err(node.must_be("1 to 31 letters, digits, dots, dashes or underscores"));
    }
    if !taken.insert(id.clone()) {
        return Err(node.mistake(format!("the id {id:?} is used twice; change one")));
    }
    Ok(id)
}

fn words(node: Node<'_>) -> Parsed<String> {
    let text = node.text()?;
    let is_blank = text.chars().all(|letter| letter.is_whitespace() || letter.is_control());
    if is_blank { Err(node.must_be("some text")) } else { Ok(text) }
}

pub(super) fn weather(node: Node<'_>) -> Parsed<ScriptedWeather> {
    let table = node.table("the weather", &["place", "periods"])?;
    let periods = table.required("periods", "[{ hours = 3, temp = 12, sky = \"cloudy\" }]")?;
    if periods.list(Ok)?.len() > MAX_PERIODS {
        return Err(periods.must_be(&format!("a list of at most {MAX_PERIODS} periods")));
    }
    let hours = periods.list(period)?.concat();
    if hours.is_empty() {
        return Err(periods.must_be("a list of at least one period"));
    }
    Ok(ScriptedWeather { place: table.optional("place", Node::text)?, hours })
}

/// The hours of one period.
fn period(node: Node<'_>) -> Parsed<Vec<Hour>> {
    let table = node.table("a period", &["hours", "temp", "sky", "mm"])?;
    let hours = table.required("hours", "3")?.whole(1..=MAX_PERIOD_HOURS)?;
    let temp_c = table.required("temp", "12")?.number(-100.0..=100.0)?;
    let sky = table.required("sky", "\"cloudy\"")?.one_of(&SKIES.map(|(word, _)| word))?;
    let mm = table.or_default("mm", |mm| mm.number(0.0..=2000.0))? / f64::from(hours);
    Ok(vec![Hour { temp_c, sky: Sky::of(&sky), mm }; hours as usize])
}

#[cfg(test)]
mod tests {
    use crate::Scenario;

    #[test]
    fn a_scenario_card_that_a_reader_could_not_use_is_refused() {
        let choices = "choices = [{ id = 'a', label = 'A' }, { id = 'a', label = 'B' }]";
        for (fields, complaint) in [
            ("id = 'x'\nkind = 'dot'".to_owned(), "`kind` cannot be"),
            ("id = 'x y'\nkind = 'pulse'".to_owned(), "`id` must be"),
            ("id = 'x'\nkind = 'nudge'".to_owned(), "1 to 3 choices"),
            (format!("id = 'x'\nkind = 'nudge'\n{choices}"), "used twice"),
        ] {
            let card = Scenario::parse(
                "test",
                &format!("[[card]]\ntitle = 'T'\nquestion = 'Q'\n{fields}"),
            );
            assert!(card.unwrap_err().to_string().contains(complaint), "{fields}");
        }
    }

    #[test]
    fn a_bad_period_is_named() {
        for (periods, complaint) in [
            ("", "at least one period"),
            ("{ hours = 1, temp = 1, sky = 'hail' }", "`sky` cannot be \"hail\""),
            ("{ hours = 0, temp = 1, sky = 'fog' }", "`hours` must be"),
            ("{ hours = 1, temp = nan, sky = 'fog' }", "`temp` must be"),
        ] {
            let error = Scenario::parse("test", &format!("weather.periods = [{periods}]"));
            assert!(error.unwrap_err().to_string().contains(complaint), "{periods}");
        }
    }
}
