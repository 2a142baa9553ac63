//! The figures in the input of Claude's status line: tokens, cost, context and rate limits.

use deckwire_world::narrator::Narrator;
use serde_json::Value;

use crate::common::meter::{Meter, Spent};

pub(super) struct Reading {
    /// Read and written. An older Claude gives the session's, and a newer one its latest reply's.
    tokens: [u64; 2],
    /// What tells the latest reply from the one before, if `tokens` are only its own.
    of_reply: Option<[u64; 3]>,
    cost_usd: f64,
    context_percent: Option<f64>,
    pub(super) rate_limits: Value,
}

impl Reading {
    pub(super) fn of(body: &Value) -> Self {
        let count = |value: &Value| value.as_u64().unwrap_or(0);
        let percent = |of: &Value| Some(of["used_percentage"].as_f64()?.clamp(0.0, 100.0));
        let context = &body["context_window"];
        let tokens =
            ["total_input_tokens", "total_output_tokens"].map(|name| count(&context[name]));
        let latest_input =
            ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"]
                .map(|name| count(&context["current_usage"][name]));
        let is_of_reply = tokens[0] == latest_input.into_iter().fold(0, u64::saturating_add);
        Self {
            tokens,
            of_reply: is_of_reply
                .then(|| [tokens[0], tokens[1], count(&body["prompt_cache"]["requests"])]),
            cost_usd: body["cost"]["total_cost_usd"].as_f64().unwrap_or(0.0),
            context_percent: percent(context),
            rate_limits: body["rate_limits"].clone(),
        }
    }
}

#[derive(Default)]
pub(super) struct Gauges {
    meter: Meter,
    spent: Spent,
    latest_reply: Option<[u64; 3]>,
}

impl Gauges {
    /// Readings can overtake each other, so no total ever falls.
    pub(super) fn take(&mut self, reading: &Reading, narrator: &Narrator) {
        let is_new =
            std::mem::replace(&mut self.latest_reply, reading.of_reply) != reading.of_reply;
        let totals = [&mut self.spent.input_tokens, &mut self.spent.output_tokens];
        for (total, tokens) in totals.into_iter().zip(reading.tokens) {
            let is_more = reading.of_reply.is_some() && is_new;
            *total = if is_more { total.saturating_add(tokens) } else { tokens.max(*total) };
        }
        self.spent.cost_usd = self.spent.cost_usd.max(reading.cost_usd);
        self.meter.report(&narrator.world, self.spent);

        let tokens = self.spent.input_tokens.saturating_add(self.spent.output_tokens);
        narrator.update(|row| {
            row.total_tokens = i64::try_from(tokens).ok().filter(|tokens| *tokens > 0);
            row.context_percent = reading.context_percent;
        });
    }
}
