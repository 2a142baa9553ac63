//! Readers, live clients, daemons and agents against each other, with no socket and no real clock.
//!
//! The clients are core's own deck and sync, and the daemons run the reference daemon's own decisions:
//! as itself, as Node, as Swift and as 1.0.15. Every fourth schedule has a Claude behind its hooks.
//! `DECKWIRE_SEEDS=FIRST..END` chooses the schedules, and a
//! single seed prints all that happens in it.

#![cfg(test)]

mod claude;
mod host;
mod live;
mod oracle;
mod reader;
mod schedule;
mod stage;

use std::ops::Range;

use deckwire_daemon::Unplugged;

const QUICK_BATCH: Range<u64> = 0..2_000;

/// Names the seed of a schedule that fails.
struct Playing(u64);

impl Drop for Playing {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("To see that schedule, set DECKWIRE_SEEDS={}", self.0);
        }
    }
}

fn seeds() -> Range<u64> {
    let Ok(chosen) = std::env::var("DECKWIRE_SEEDS") else { return QUICK_BATCH };
    let number = |text: &str| text.parse::<u64>().expect("DECKWIRE_SEEDS is SEED or FIRST..END");
    match chosen.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(&chosen)..number(&chosen) + 1,
    }
}

#[tokio::test(start_paused = true)]
async fn both_promises_hold_and_each_outcome_is_true() {
    let (seeds, mut totals) = (seeds(), oracle::Totals::default());
    let mut daemons = [(); 2].map(|()| Unplugged::new(None, 0));
    let is_traced = seeds.start + 1 == seeds.end;
    for seed in seeds.clone() {
        let _playing = Playing(seed);
        schedule::play(seed, &mut daemons, &mut totals, is_traced).await;
    }
    println!("seeds {seeds:?}: {totals:?}");
    let tried = [totals.delivered, totals.prompts_run, totals.hooks_answered, totals.posted];
    assert!(is_traced || !tried.contains(&0), "nothing was tried");
}
