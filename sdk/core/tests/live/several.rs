//! Several daemons in one view, news of prompts, and the wait for a review.

use std::sync::Arc;

use deckwire_core::{
    Action, Answer, DeckEvent, Disconnect, ErrorCode, LinkState, Reply, RosterChange, Status, View,
};
use deckwire_protocol::Profile;
use deckwire_protocol::json::Overlay;
use serde_json::json;

use crate::sim::{Sim, gate, row, secs, with};

fn two() -> ([Sim; 2], View) {
    let profile = Profile::CompanionControl;
    let mut sims =
        [1, 2].map(|nonce| Sim::offering(profile.clone(), profile.capabilities(), nonce));
    sims[1].address = "127.0.0.1:41001".parse().unwrap();
    let view = View::of_several(&[("laptop", &sims[0].machine), ("server", &sims[1].machine)]);
    sims.iter_mut().for_each(Sim::connect);
    (sims, view.unwrap())
}

fn update(view: &mut View, sims: &[Sim]) -> Vec<String> {
    let news = sims.iter().enumerate().flat_map(|(at, sim)| view.update(at, &sim.state()));
    news.map(|event| match event {
        DeckEvent::PromptOpened { prompt, .. } => format!("+{}", prompt.session_id),
        DeckEvent::PromptEnded { prompt, .. } => format!("-{}", prompt.session_id),
        other => panic!("{other:?}"),
    })
    .collect()
}

#[test]
fn twins_on_two_daemons_stay_apart_and_each_answer_goes_to_its_own() {
    let (mut sims, mut view) = two();
    sims[1].roster([gate("s1", "r1")]);
    update(&mut view, &sims);
    sims[0].roster([with(gate("s1", "r1"), json!({ "daemon": "server", "stale": true }))]);
    update(&mut view, &sims);
    let state = view.state().clone();
    let rows: Vec<_> =
        state.sessions.iter().map(|it| (&*it.id, it.daemon.as_deref(), it.stale)).collect();
    assert_eq!(rows, [("laptop/s1", Some("laptop"), None), ("server/s1", Some("server"), None)]);
    assert_ne!(state.prompts[0].serial, state.prompts[1].serial);
    for (prompt, own) in state.prompts.iter().zip([1, 0]) {
        let named = Action::AnswerNamed(prompt.fingerprint.as_deref().unwrap(), Answer::Allow);
        assert_eq!(view.route(named).unwrap().0, [own]);
        assert_eq!(
            view.route(Action::Answer(prompt.ticket.unwrap(), Answer::Allow)).unwrap().0,
            [own]
        );
        assert_eq!(
            view.route(Action::Escape(&prompt.session_id)),
            Ok((vec![own], Action::Escape("s1")))
        );
    }
    assert_eq!(view.route(Action::Escape("s1")).unwrap_err().code(), &ErrorCode::UnknownSession);
    assert_eq!(view.route(Action::ClearFocus).unwrap().0, [0, 1]);
}

#[test]
fn a_fingerprint_takes_the_live_route_to_a_daemon_that_is_named_twice() {
    let profile = Profile::CompanionControl;
    let mut sims =
        [1, 2].map(|nonce| Sim::offering(profile.clone(), profile.capabilities(), nonce));
    let mut view =
        View::of_several(&[("lan", &sims[0].machine), ("vpn", &sims[1].machine)]).unwrap();
    for sim in &mut sims {
        sim.connect();
        sim.roster([gate("s1", "r1")]);
    }
    sims[0].disconnect(Disconnect::Closed(None));
    update(&mut view, &sims);
    let [lan, vpn] = [0, 1].map(|at| sims[at].state().prompts[0].fingerprint.clone().unwrap());
    assert_eq!(lan, vpn);
    let (route, action) = view.route(Action::AnswerNamed(&vpn, Answer::Allow)).unwrap();
    assert_eq!(route, [1]);
    assert!(sims[1].call(action).is_ok());
}

#[test]
fn one_daemons_silence_marks_only_its_rows() {
    let (mut sims, mut view) = two();
    sims[0].roster([gate("s1", "r1")]);
    sims[1].roster([row("s1", "processing")]);
    update(&mut view, &sims);
    let before = view.state().clone();
    sims[0].pass(21.0);
    update(&mut view, &sims);
    let state = view.state().clone();
    assert_eq!((&state.link, &state.status), (&LinkState::Live, &Status::Working));
    assert_eq!(state.reason.as_deref(), Some("laptop: The daemon has gone quiet."));
    let statuses: Vec<_> = state.sessions.iter().map(|row| Status::of(row)).collect();
    assert_eq!(statuses, [Status::Offline, Status::Working]);
    assert!(Arc::ptr_eq(&before.sessions[1], &state.sessions[1]));
    assert_eq!(state.prompts[0].ticket, None);

    sims[1].disconnect(Disconnect::Closed(None));
    update(&mut view, &sims);
    assert_eq!((&view.state().link, &view.state().status), (&LinkState::Offline, &Status::Offline));
}

#[test]
fn a_prompt_is_announced_once_however_often_it_is_listed_or_the_link_drops() {
    let mut sims = [Sim::controller()];
    let mut view = View::of_one(&sims[0].machine);
    view.announce_prompts();
    sims[0].roster([gate("a", "r1")]);
    assert_eq!(update(&mut view, &sims), ["+a"]);
    sims[0].disconnect(Disconnect::Closed(None));
    assert_eq!(update(&mut view, &sims), [""; 0]);
    sims[0].open();
    sims[0].roster([gate("a", "r1"), gate("b", "r2")]);
    assert_eq!(update(&mut view, &sims), [""; 0], "it has no fingerprint yet");
    sims[0].welcome(Profile::CompanionControl.capabilities());
    assert_eq!(update(&mut view, &sims), ["+b"]);
    assert_eq!(view.news_so_far().len(), 2);
    sims[0].roster([gate("a", "r3")]);
    assert_eq!(update(&mut view, &sims), ["-a", "-b", "+a"]);
}

#[test]
fn a_wait_for_a_review_ends_with_its_own_verdict_or_says_why_not() {
    let verdict = |id| json!({ "type": "review_result", "sessionId": id, "risk": "low" });
    let mut sim = Sim::controller();
    sim.roster([row("a", "idle"), row("b", "idle")]);
    let start = |sim: &mut Sim| sim.call(Action::ReviewAndWait("a", secs(5.0))).unwrap();
    let call = start(&mut sim);
    sim.receive(verdict("a"));
    assert_eq!(sim.sent(), [json!({ "type": "review_run", "sessionId": "a" })]);
    sim.receive(verdict("b"));
    sim.roster([row("a", "idle")]);
    assert_eq!(sim.reply(call), None);
    sim.receive(verdict("a"));
    assert!(matches!(sim.reply(call), Some(Ok(Reply::Review(it))) if it.session_id == "a"));

    let mut ends_in = |code, cause: &dyn Fn(&mut Sim)| {
        let call = start(&mut sim);
        sim.sent();
        cause(&mut sim);
        assert_eq!(sim.reply(call), Some(Err(code)));
    };
    let failure = json!({ "type": "review_status", "sessionId": "a", "status": "error" });
    ends_in(ErrorCode::ReviewFailed, &|sim| sim.receive(failure.clone()));
    ends_in(ErrorCode::Timeout, &|sim| sim.pass(5.0));
    ends_in(ErrorCode::ConnectionLost, &|sim| _ = sim.disconnect(Disconnect::Closed(None)));
}

#[test]
fn a_view_that_uses_its_memory_again_shows_each_daemons_rows_and_changes_no_held_state() {
    let (mut sims, mut view) = two();
    let (mut chance, mut held, mut edited) = (fastrand::Rng::with_seed(28), Vec::new(), 0);
    let mut rosters = [(); 2].map(|()| Vec::from_iter(["a", "b", "c"].map(|id| row(id, "idle"))));
    let mut lately = Vec::new();
    for turn in 0..2000 {
        let (at, place) = (chance.usize(..2), chance.usize(..3));
        let (rows, id) = (&mut rosters[at], format!("s{turn}"));
        match chance.u8(..20) {
            0 => rows.swap(0, place),
            1 => rows[place] = row(&id, "idle"),
            2 => {
                sims[at].disconnect(Disconnect::Closed(None));
            }
            3 => rows[place]["alive"] = json!(chance.bool()),
            4 if sims[at].machine.is_connected() => {
                sims[at].receive(json!({ "type": "usage_update", "fiveHourPercent": turn % 100 }));
            }
            5..9 => {
                let state = chance.choice(["idle", "processing", "awaiting_option", "odd"]);
                rows[place]["state"] = json!(state);
            }
            _ => {
                let field = chance.choice(["activity", "goal", "projectName"]).unwrap();
                rows[place][field] = json!(chance.bool().then_some(id));
            }
        }
        if !sims[at].machine.is_connected() && chance.bool() {
            sims[at].connect();
        }
        if sims[at].machine.is_connected() {
            sims[at].receive(json!({ "type": "sessions_list", "sessions": rows }));
        }
        if chance.u8(..5) == 0 {
            continue;
        }
        // A held roster would keep the view from using its memory again.
        let before = chance.bool().then(|| view.state().sessions.clone());
        update(&mut view, &sims);
        let state = view.state();
        if let Some(old) = before
            && let Some(RosterChange::Edits(edits)) = state.sessions.change_since(&old)
        {
            for (at, row) in state.sessions.iter().enumerate() {
                let said = edits.iter().find(|it| it.0 == at).map_or(0, |it| it.1);
                assert_eq!(row.differences(&old[at]) & !said, 0, "in turn {turn}");
            }
            edited += edits.len();
        }
        let own = sims.each_ref().map(Sim::state);
        assert!(state.daemons.iter().map(|it| &it.link).eq(own.iter().map(|it| &it.link)));
        assert_eq!(state.prompts.len(), own.iter().map(|it| it.prompts.len()).sum::<usize>());
        if own[0].link == LinkState::Live && own[0].usage.is_some() {
            assert_eq!(state.usage, own[0].usage, "in turn {turn}");
        }
        let mut wanted = Vec::new();
        for (name, own) in ["laptop", "server"].into_iter().zip(sims.each_ref().map(Sim::state)) {
            for row in &own.sessions {
                let mut row = (**row).clone();
                (row.id, row.daemon) = (format!("{name}/{}", row.id), Some(name.into()));
                row.stale = (own.link != LinkState::Live).then_some(true);
                wanted.push(Arc::new(row));
            }
        }
        assert_eq!(*state.sessions, wanted, "in turn {turn}");
        let slots = state.slots.iter().filter_map(|it| Some((it.session_id.as_ref()?, &it.status)));
        assert_eq!(slots.clone().count(), wanted.len());
        for (id, status) in slots {
            assert_eq!(*status, Status::of(state.session(id).unwrap()), "in turn {turn}");
        }
        let count = |status| wanted.iter().filter(|it| Status::of(it) == status).count() as u32;
        let counted =
            state.agents.iter().fold((0, 0), |n, it| (n.0 + it.working, n.1 + it.waiting));
        assert_eq!(counted, (count(Status::Working), count(Status::Input)));
        // Some states come free again, after one change or after several.
        lately.retain(|_| chance.bool());
        lately.extend(chance.bool().then(|| state.clone()));
        if chance.u8(..10) == 0 {
            held.push((state.clone(), format!("{state:?}")));
        }
    }
    assert!(edited > 100, "{edited}");
    assert!(held.iter().all(|(state, then)| format!("{state:?}") == *then));
}

#[test]
fn a_caller_that_holds_the_state_before_makes_the_view_copy_no_slots() {
    let (mut sims, mut view) = two();
    let (mut before, mut memories) = (view.state().clone(), Vec::new());
    for turn in 0..12 {
        sims[turn % 2].roster([row("a", ["idle", "processing"][turn / 2 % 2])]);
        let current = view.state().clone();
        update(&mut view, &sims);
        assert_ne!(std::mem::replace(&mut before, current), *view.state());
        let id = view.state().slots[0].session_id.as_ref().unwrap();
        // Were its memory freed, this would take it.
        memories.push((id.as_ptr(), id.clone()));
    }
    assert_eq!(memories[11].0, memories[8].0);
}
