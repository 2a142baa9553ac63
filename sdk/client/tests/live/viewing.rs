use deckwire::{
    Capability, Dashboard, DeckEvent, ErrorCode, LinkState, Mode, Options, PromptBlock, Sign,
    Status, TimelineKind,
};
use deckwire_daemon::protocol::AgentType;
use deckwire_daemon::{Ask, Like};

use super::rig::{Mock, Rig, link, on_socket, soon, until};

#[tokio::test]
async fn a_sign_follows_status_usage_and_dimming_and_can_answer_nothing() {
    for like in [None, Some(Like::Node), Some(Like::Swift)] {
        let rig = Rig::new(|config| config.like = like).await;
        let (sign, world) =
            (Sign::new(rig.options().keep_socket(true)).unwrap(), rig.daemon.world());
        // AgentDeck holds no gate of Claude's.
        world.update_session("s1", |row| row.agent_type = Some(AgentType::CodexCli)).unwrap();
        let state = link(&sign, LinkState::Live).await;
        assert_eq!((&state.mode, &state.status), (&Some(Mode::Negotiated), &Status::Idle));

        let _gate = world.ask("s1", Ask::gate("Allow?")).unwrap();
        world.note("s1", TimelineKind::ChatStart, "private");
        world.update_usage(|usage| usage.five_hour_percent = Some(41.5));
        world.update_display(|display| display.display_on = Some(false));
        let state = until(&sign, |state| {
            state.status == Status::Approval && state.brightness < 100 && !state.gauges.is_empty()
        })
        .await;
        assert_eq!(
            (state.gauges[0].percent, &state.prompts[0].reason),
            (41.5, &Some(PromptBlock::NotGranted))
        );
        assert_eq!(sign.timeline(), []);
        assert_eq!(sign.query_timeline("s1").await.unwrap_err().code(), &ErrorCode::NotGranted);

        rig.daemon.shutdown().await;
        assert_eq!(link(&sign, LinkState::Offline).await.status, Status::Offline);
    }
}

#[tokio::test]
async fn a_dashboard_gets_history_rows_upserts_and_tool_rows() {
    let rig = Rig::new(|_| {}).await;
    let world = rig.daemon.world();
    world.note("s1", TimelineKind::ChatStart, "before");
    let with_tools = Dashboard::new(rig.options()).unwrap();
    let plain = Dashboard::new(
        rig.options().capabilities([Capability::SessionsRead, Capability::TimelineRead]),
    )
    .unwrap();
    let (mut events, mut plain_events) = (with_tools.events(), plain.events());
    for events in [&mut events, &mut plain_events] {
        assert!(matches!(
            soon(events.next()).await,
            Some(DeckEvent::TimelineReplaced { session_id: None, .. })
        ));
    }

    world.note_tool("s1", TimelineKind::ToolRequest, "t1", "Bash requested");
    let mut amended = world.timeline().remove(0);
    amended.raw = "amended".into();
    world.upsert_row(amended);
    assert!(
        matches!(soon(events.next()).await, Some(DeckEvent::TimelineRow { entry, .. }) if entry.tool_event == Some(true))
    );
    for events in [&mut events, &mut plain_events] {
        assert!(matches!(
            soon(events.next()).await,
            Some(DeckEvent::TimelineRow { amended: true, .. })
        ));
    }

    let texts = |rows: Vec<deckwire::TimelineEntry>| {
        rows.into_iter().map(|row| row.raw).collect::<Vec<_>>()
    };
    assert_eq!(texts(with_tools.session_timeline("s1")), ["amended", "Bash requested"]);
    assert_eq!(texts(plain.query_timeline("s1").await.unwrap()), ["amended"]);
    assert_eq!(plain.query_timeline("nobody").await.unwrap(), []);
}

#[tokio::test]
async fn a_slow_subscriber_gets_the_latest_state_and_a_count_of_lost_events() {
    let mock = Mock::new().await;
    let dashboard = Dashboard::new(Options::new().url(&mock.url())).unwrap();
    let (mut states, mut events) = (dashboard.states(), dashboard.events());
    let mut peer = mock.serve().await;
    for step in 1..=300 {
        peer.send(serde_json::json!({ "type": "timeline_event", "entry": { "ts": step, "type": "chat_start" } })).await;
        peer.send(serde_json::json!({ "type": "usage_update", "toolCalls": step })).await;
    }
    let last = until(&dashboard, |state| {
        state.usage.as_ref().is_some_and(|usage| usage.tool_calls == Some(300))
    })
    .await;

    assert_eq!((states.try_next(), states.try_next()), (Some(last), None));
    assert!(matches!(events.try_next(), Some(DeckEvent::Dropped { count: 44, .. })));
    assert_eq!(std::iter::from_fn(|| events.try_next()).count(), 256);
}

#[tokio::test]
async fn closing_or_dropping_a_client_ends_its_socket_and_subscriptions() {
    for explicit in [true, false] {
        let mock = Mock::new().await;
        let sign = Sign::new(on_socket().url(&mock.url())).unwrap();
        let mut peer = mock.serve().await;
        link(&sign, LinkState::Live).await;
        let (mut states, mut events) = (sign.states(), sign.events());
        if explicit {
            sign.close().await;
            assert_eq!(sign.refresh_usage().await.unwrap_err().code(), &ErrorCode::Closed);
        } else {
            drop(sign);
        }
        assert!(peer.next().await.unwrap().is_close());
        assert_eq!(states.next().await.unwrap().link, LinkState::Offline);
        assert_eq!((soon(states.next()).await, soon(events.next()).await), (None, None));
    }
}

#[test]
fn a_client_needs_a_runtime_and_goes_offline_with_it() {
    let options = || Options::new().url("127.0.0.1:1");
    assert!(Sign::new(options()).unwrap_err().message().contains("tokio runtime"));

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (sign, _rig) = runtime.block_on(async {
        let rig = Rig::new(|_| {}).await;
        let sign = Sign::new(rig.options()).unwrap();
        link(&sign, LinkState::Live).await;
        (sign, rig)
    });
    drop(runtime);
    assert_eq!(sign.state().status, Status::Offline);
}
