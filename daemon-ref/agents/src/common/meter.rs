//! What sessions spend, summed into the daemon's one set of gauges.

use deckwire_world::World;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spent {
    pub(crate) input_tokens: u64,
    pub(crate) output_tokens: u64,
    pub(crate) cost_usd: f64,
}

impl Spent {
    /// Adds to the gauges. One that nothing has added to stays absent.
    pub(crate) fn add_to(self, world: &World) {
        let add = |gauge: &mut Option<i64>, tokens: u64| {
            if let Ok(tokens @ 1..) = i64::try_from(tokens) {
                *gauge = Some(gauge.unwrap_or(0).saturating_add(tokens));
            }
        };
        world.update_usage(|usage| {
            add(&mut usage.input_tokens, self.input_tokens);
            add(&mut usage.output_tokens, self.output_tokens);
            let cost = usage.estimated_cost_usd.unwrap_or(0.0) + self.cost_usd;
            if self.cost_usd > 0.0 && cost.is_finite() {
                usage.estimated_cost_usd = Some(cost);
            }
        });
    }
}

/// One session's running totals, as far as the gauges have them.
#[derive(Debug, Default)]
pub(crate) struct Meter(Spent);

impl Meter {
    /// Adds what is new in `totals`. A total that has fallen is counted on from there.
    pub(crate) fn report(&mut self, world: &World, totals: Spent) {
        let before = std::mem::replace(&mut self.0, totals);
        let more = Spent {
            input_tokens: totals.input_tokens.saturating_sub(before.input_tokens),
            output_tokens: totals.output_tokens.saturating_sub(before.output_tokens),
            cost_usd: totals.cost_usd - before.cost_usd,
        };
        more.add_to(world);
    }

    /// For an agent that totals only its cost, and may start again from nothing when it is reopened.
    #[cfg_attr(not(feature = "acp"), allow(dead_code))]
    pub(crate) fn report_cost(&mut self, world: &World, cost_usd: f64) {
        if cost_usd < self.0.cost_usd {
            self.0 = Spent::default();
        }
        self.report(world, Spent { cost_usd, ..Spent::default() });
    }
}
