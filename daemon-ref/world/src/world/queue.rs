//! The lasting record of surfaces' prompts, for every kind of agent.
//!
//! A prompt is stored before its sender hears that it was taken, marked before it leaves for the
//! agent, and forgotten once the agent has it. So after a crash it is either sent for the first
//! time, or reported. Sources know a prompt only by its text; equal ones go in order.
//!
//! The queue waits on the disk, so it has a lock of its own, which is taken before the world's.

use std::collections::VecDeque;
use std::time::Duration;

use super::shelf::{Sent, Shelf, Shelved, Stage};
use super::{Press, Refusal, World};
use crate::Error;
use crate::clock::{DAY_MS, HOUR_MS};
use crate::tasks::lock;

/// Limit (the daemon's sessions): Messages queued for all sessions.
const MAX_QUEUED: usize = 1000;
/// Limit (serving readers): Cards about lost messages.
const MAX_NOTICES: usize = 64;
/// Limit (the daemon's sessions): Messages wait this long for their session after a restart. It
/// counts from when they were sent.
const RETURN_WITHIN_MS: i64 = HOUR_MS;
/// Limit (serving readers): A card's life, for a lost message. It counts from when that was sent.
const NOTICE_LASTS_MS: i64 = DAY_MS;
const SWEEP_EVERY: Duration = Duration::from_secs(60);

/// Puts words on a session's timeline. They quote a prompt, so they need a source's mask.
type Teller = fn(&World, &str, &str);

struct Item {
    prompt: Shelved,
    /// Whether it is from an earlier run, and no session has taken it up.
    is_orphan: bool,
}

pub(super) struct Queue {
    /// `None` once the daemon has stopped, when the folder may be another's.
    shelf: Option<Box<dyn Shelf>>,
    /// Oldest first.
    items: Vec<Item>,
    last_number: u64,
    tell: Teller,
    /// Sessions and words, to be told once the lock is free.
    news: Vec<(String, String)>,
}

impl Item {
    fn is(&self, stage: Stage, session_id: &str) -> bool {
        !self.is_orphan && self.prompt.stage == stage && self.prompt.sent.session_id == session_id
    }

    fn is_notice(&self) -> bool {
        matches!(self.prompt.stage, Stage::Unsent | Stage::Unsure)
    }
}

impl Queue {
    fn store(&mut self, sent: Sent) -> Result<u64, Refusal> {
        if self.items.iter().filter(|item| !item.is_notice()).count() >= MAX_QUEUED {
            let why = format!("{MAX_QUEUED} prompts wait for this daemon's agents");
            return Err(Refusal::Undelivered(why));
        }
        let stopping = || Refusal::Undelivered("the daemon is stopping".to_owned());
        self.last_number += 1;
        let prompt = Shelved { number: self.last_number, stage: Stage::Queued, sent };
        (self.shelf.as_mut().ok_or_else(stopping)?.put(&prompt)).map_err(|error| {
            tracing::warn!("a prompt was refused: {error}");
            Refusal::Undelivered("the daemon could not save it; its disk may be full".to_owned())
        })?;
        self.items.push(Item { prompt, is_orphan: false });
        Ok(self.last_number)
    }

    fn find(&self, wanted: impl Fn(&Item) -> bool) -> Vec<u64> {
        self.items.iter().filter(|item| wanted(item)).map(|item| item.prompt.number).collect()
    }

    fn position(&self, number: u64) -> Option<usize> {
        self.items.iter().position(|item| item.prompt.number == number)
    }

    fn queued(&self, session_id: &str, text: &str) -> Option<u64> {
        let is_it = |it: &&Item| it.is(Stage::Queued, session_id) && it.prompt.sent.text == text;
        self.items.iter().find(is_it).map(|item| item.prompt.number)
    }

    /// Moves a prompt on, or forgets it. False if the disk still has it as it was.
    fn shift(&mut self, number: u64, to: Option<Stage>) -> bool {
        let (Some(at), Some(shelf)) = (self.position(number), &mut self.shelf) else {
            return false;
        };
        let prompt = &mut self.items[at].prompt;
        match (shelf.shift(prompt, to), to) {
            (Ok(()), Some(to)) => prompt.stage = to,
            (Ok(()), None) => drop(self.items.remove(at)),
            (Err(error), _) => {
                tracing::warn!("a prompt's file was not changed: {error}");
                if prompt.stage == Stage::Queued {
                    let Sent { session_id, text, .. } = &prompt.sent;
                    let words = "Not sent before the daemon's next start, as its disk failed";
                    self.news.push((session_id.clone(), format!("{words}: {text}")));
                }
                return false;
            }
        }
        true
    }

    /// Gives a prompt up, with a row if there is a `why`. A reader hears of it in its next feed.
    fn lose(&mut self, number: u64, why: Option<&str>) -> bool {
        let Some(at) = self.position(number) else { return false };
        let Shelved { stage, sent, .. } = self.items[at].prompt.clone();
        let (notice, words) = match stage {
            Stage::Queued => (Stage::Unsent, "Not sent"),
            _ => (Stage::Unsure, "Perhaps not sent"),
        };
        if !self.shift(number, sent.decision.is_some().then_some(notice)) {
            return false;
        }
        self.news
            .extend(why.map(|why| (sent.session_id, format!("{words}, {why}: {}", sent.text))));
        for oldest in self.find(Item::is_notice).into_iter().rev().skip(MAX_NOTICES) {
            self.shift(oldest, None);
        }
        true
    }

    fn lose_all(&mut self, why: &str, wanted: impl Fn(&Item) -> bool) {
        for number in self.find(wanted) {
            self.lose(number, Some(why));
        }
    }

    /// Says whether there were any, and all are gone.
    fn forget_all(&mut self, wanted: impl Fn(&Item) -> bool) -> bool {
        let gone: Vec<_> = self.find(wanted).into_iter().map(|it| self.shift(it, None)).collect();
        !gone.is_empty() && !gone.contains(&false)
    }
}

impl World {
    /// Stores prompts from now on, and reads those of the last run. It comes before any session.
    #[doc(hidden)]
    pub fn open_queue(&self, mut shelf: Box<dyn Shelf>, tell: Teller) -> Result<(), Error> {
        let (prompts, last_number) = shelf.load(MAX_QUEUED + MAX_NOTICES)?;
        let items = prompts.into_iter().map(|prompt| Item { prompt, is_orphan: true }).collect();
        *lock(&self.0.queue) =
            Some(Queue { shelf: Some(shelf), items, last_number, tell, news: Vec::new() });
        Ok(())
    }

    /// Leaves every prompt as it is, for the next run. None is sent afterwards.
    #[doc(hidden)]
    pub fn close_queue(&self) {
        self.with_queue(|queue| queue.shelf = None);
    }

    /// `None` where nothing is stored, as on the real daemons.
    fn with_queue<T>(&self, act: impl FnOnce(&mut Queue) -> T) -> Option<T> {
        let (result, news, tell) = {
            let mut queue = lock(&self.0.queue);
            let queue = queue.as_mut()?;
            (act(queue), std::mem::take(&mut queue.news), queue.tell)
        };
        news.iter().for_each(|(session_id, words)| tell(self, session_id, words));
        Some(result)
    }

    pub(super) fn has_queue(&self) -> bool {
        lock(&self.0.queue).is_some()
    }

    /// Stores a press's text for the time of `deliver`, and for good if that takes it.
    pub(super) fn storing<T>(
        &self,
        press: &Press,
        deliver: impl Fn(Result<(), Refusal>) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let Some((session_id, text)) = press.as_prompt() else { return deliver(Ok(())) };
        let stored = self.with_queue(|queue| {
            let stored = self.check_press(press).and_then(|()| {
                queue.store(Sent {
                    session_id: session_id.to_owned(),
                    project: self.session(session_id).unwrap_or_default().project_name,
                    text: text.to_owned(),
                    at: self.now().ms,
                    turn_id: press.turn_name().map(str::to_owned),
                    decision: press.decision.clone(),
                    is_transient: self.is_transient(session_id),
                })
            });
            let outcome = deliver(stored.clone().map(drop));
            if let (Ok(number), Err(_)) = (stored, &outcome) {
                queue.shift(number, None);
            }
            outcome
        });
        stored.unwrap_or_else(|| deliver(Ok(())))
    }

    /// A session is back, and gets the prompts that still waited for it.
    pub(super) fn resume_queue(&self, session_id: &str) -> VecDeque<String> {
        let now = self.now().ms;
        let resume = |Item { prompt: Shelved { stage, sent, .. }, is_orphan }: &mut Item| {
            let is_due = *stage == Stage::Queued
                && sent.session_id == session_id
                && now.saturating_sub(sent.at) < RETURN_WITHIN_MS;
            (is_due && std::mem::take(is_orphan)).then(|| sent.text.clone())
        };
        self.with_queue(|queue| queue.items.iter_mut().filter_map(resume).collect())
            .unwrap_or_default()
    }

    /// The turn ids and texts of a session's queued prompts.
    pub(super) fn queued_turns(&self, session_id: &str) -> Vec<(Option<String>, String)> {
        let turns = self.with_queue(|queue| {
            let queued = queue.items.iter().filter(|item| item.is(Stage::Queued, session_id));
            queued.map(|it| (it.prompt.sent.turn_id.clone(), it.prompt.sent.text.clone())).collect()
        });
        turns.unwrap_or_default()
    }

    /// Whether a queued prompt may leave for its agent. `to` is `None` if that cannot fail.
    pub(super) fn release(&self, session_id: &str, text: &str, to: Option<Stage>) -> bool {
        let release = |queue: &mut Queue| {
            queue.queued(session_id, text).is_some_and(|it| queue.shift(it, to))
        };
        self.with_queue(release).unwrap_or(true)
    }

    /// Whether a queued prompt is now sure never to be sent.
    pub(super) fn give_up(&self, session_id: &str, text: &str) -> bool {
        let give_up = |queue: &mut Queue| {
            queue.queued(session_id, text).is_some_and(|it| queue.lose(it, None))
        };
        self.with_queue(give_up).unwrap_or(true)
    }

    /// The agent has shown that it has the prompt which was handed to it.
    #[doc(hidden)]
    pub fn confirm_turn(&self, session_id: &str) {
        self.with_queue(|queue| queue.forget_all(|item| item.is(Stage::Handed, session_id)));
    }

    /// The agent has said that it will not take the prompt which was handed to it.
    #[doc(hidden)]
    pub fn refuse_turn(&self, session_id: &str) {
        self.with_queue(|queue| {
            for number in queue.find(|item| item.is(Stage::Handed, session_id)) {
                queue.shift(number, Some(Stage::Queued));
                queue.lose(number, Some("as the agent refused it"));
            }
        });
    }

    /// A turn is over, and the agent never showed that it had its prompt.
    pub(super) fn doubt_turn(&self, session_id: &str) {
        let why = "as the agent did not confirm it";
        self.with_queue(|queue| queue.lose_all(why, |item| item.is(Stage::Handed, session_id)));
    }

    pub(super) fn abandon_queue(&self, session_id: &str) {
        let is_open =
            |it: &Item| it.is(Stage::Queued, session_id) || it.is(Stage::Handed, session_id);
        self.with_queue(|queue| queue.lose_all("as the session ended", is_open));
    }

    /// Deletes the text of all that was sent to a session.
    #[doc(hidden)]
    pub fn forget_queue(&self, session_id: &str) {
        self.with_queue(|queue| queue.forget_all(|it| it.prompt.sent.session_id == session_id));
    }

    /// Takes back a reader's prompt from an earlier run, if it is sure not to have left.
    #[doc(hidden)]
    pub fn take_back(&self, decision: &str) -> bool {
        let is_it = |Item { prompt, is_orphan }: &Item| {
            *is_orphan
                && prompt.stage == Stage::Queued
                && prompt.sent.decision.as_deref() == Some(decision)
        };
        self.with_queue(|queue| queue.forget_all(is_it)).unwrap_or(false)
    }

    /// The readers' prompts that were lately lost, oldest first.
    #[doc(hidden)]
    pub fn lost_prompts(&self) -> Vec<Shelved> {
        let notices = self.with_queue(|queue| {
            queue.items.iter().filter(|it| it.is_notice()).map(|it| it.prompt.clone()).collect()
        });
        notices.unwrap_or_default()
    }

    /// Reports what the last run left for no session. It comes after those that are back at once.
    #[doc(hidden)]
    pub fn sweep_queue(&self) {
        let now = self.now().ms;
        let age = |item: &Item| now.saturating_sub(item.prompt.sent.at);
        self.with_queue(|queue| {
            let is_left = |item: &Item, stage| item.is_orphan && item.prompt.stage == stage;
            queue.lose_all("as the daemon stopped", |item| is_left(item, Stage::Handed));
            queue.lose_all("as its session did not come back", |item| {
                is_left(item, Stage::Queued)
                    && (item.prompt.sent.is_transient || age(item) >= RETURN_WITHIN_MS)
            });
            queue.forget_all(|item| item.is_notice() && age(item) >= NOTICE_LASTS_MS);
        });
    }

    #[doc(hidden)]
    pub async fn keep_sweeping_queue(self) {
        loop {
            tokio::time::sleep(SWEEP_EVERY).await;
            self.sweep_queue();
        }
    }
}
