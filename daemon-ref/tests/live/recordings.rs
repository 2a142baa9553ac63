use std::fs;
use std::path::Path;

use deckwire_daemon::{Ask, Fault, Like, RecordError, Recorder, Recording};
use deckwire_protocol::{TimelineKind, json};
use tokio::net::TcpStream;

use super::rig::*;

async fn replaying(file: &Path, like: Option<Like>) -> Rig {
    let recording = Recording::load(file).unwrap().with_speed(1000.0).unwrap();
    Rig::with(|config| (config.replay, config.like) = (Some(recording), like)).await
}

async fn recorder(rig: &Rig) -> Result<Recorder<TcpStream>, RecordError> {
    let stream = TcpStream::connect(("127.0.0.1", rig.port())).await.unwrap();
    Recorder::connect(stream, &format!("{}/?token={}", rig.url(), rig.token().expose())).await
}

#[tokio::test]
async fn a_recording_has_the_public_frames_unmended_and_no_token() {
    let real = Rig::with(|config| {
        (config.like, config.faults) = (Some(Like::Node), vec![Fault::HalfEmoji])
    })
    .await;
    let token = real.token().expose().to_owned();
    let _gate = real.world().ask("s1", Ask::gate(&format!("Allow Bash: echo {token} "))).unwrap();
    real.world().note("s1", TimelineKind::ChatStart, "open ws://other?token=0123456789abcdef0123");
    let mut recorder = recorder(&real).await.unwrap();
    let mut lines = String::new();
    while !lines.contains("sessions_list") {
        lines += &(soon(recorder.next_line()).await.unwrap() + "\n");
    }
    for secret in [&token, "0123456789abcdef", "state_update"] {
        assert!(!lines.contains(secret), "{lines}");
    }

    let file = real.folder.path().join("recording.jsonl");
    fs::write(&file, lines).unwrap();
    let replay = replaying(&file, None).await;
    let mut client = replay.negotiated(CONTROL, &["sessions.read", "permission.decide"]).await;
    assert_eq!(client.kinds_until("connection").await, ["connection"]);
    let roster = client.try_text().await.unwrap();
    assert!(roster.contains(&format!(r#"echo {} \ud83d""#, "0".repeat(32))), "{roster}");
    assert_eq!(replay.verdict(&mut client, decide("r1", "allow")).await, "undelivered");
}

#[tokio::test]
async fn a_recorder_knows_both_forms_of_refusal() {
    let rig = Rig::with(|config| config.faults = vec![Fault::Refuse4001]).await;
    assert_eq!(recorder(&rig).await.unwrap().next_line().await, Err(RecordError::Unauthorized));
    rig.set_fault(Fault::Refuse401, true);
    assert_eq!(recorder(&rig).await.unwrap_err(), RecordError::Unauthorized);
}

#[test]
fn a_bad_line_of_a_recording_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("r.jsonl");
    for bad in [
        r#"{"t_ms":1,"dir":"in","frame":{"ty"#,
        r#"{"t_ms":1e300,"dir":"in","frame":{}}"#,
        r#"{"t_ms":1,"dir":"up","frame":{}}"#,
    ] {
        fs::write(
            &file,
            format!("\u{feff}{{\"t_ms\":0,\"dir\":\"in\",\"frame\":{{}}}}\r\n\r\n{bad}"),
        )
        .unwrap();
        let error = Recording::load(&file).unwrap_err().to_string();
        assert!(error.contains("r.jsonl:3: "), "{error}");
    }
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn shared_captures_replay_byte_for_byte() {
    let captures =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/captures")).unwrap();
    let captures: Vec<_> =
        captures.map(|file| file.unwrap().path()).filter(|path| path.is_file()).collect();
    assert!(!captures.is_empty());
    for capture in captures {
        let rig = replaying(&capture, Some(Like::Legacy)).await;
        let mut client = rig.connect().await;
        for line in fs::read_to_string(&capture).unwrap().lines() {
            if json::field(line, "dir") == Some(r#""in""#) {
                assert_eq!(client.try_text().await.unwrap(), json::field(line, "frame").unwrap());
            }
        }
    }
}
