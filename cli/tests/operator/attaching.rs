use std::fs;
use std::io::Write;
use std::net::TcpListener;

use deckwire::ErrorCode;
use deckwire::{Launch, attach_or_spawn};
use serde_json::{Value, json};

use crate::kit::{DECKWIRE, Home, Served, port_of};

/// Answers every connection with one JSON body, for as long as the test process lives.
fn listener_saying(body: Value) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = std::io::Read::read(&mut stream, &mut [0; 1024]);
            let _ = write!(stream, "HTTP/1.0 200 OK\r\n\r\n{body}");
        }
    });
    port
}

#[test]
fn eight_processes_that_start_at_once_end_with_one_daemon() {
    let home = Home::new();
    let starters = [(); 8].map(|()| home.start(&["up", "--port", "0", "--json"]));
    let replies = starters.map(|starter| starter.finish().json());
    assert!(replies.iter().all(|reply| (&reply["url"], &reply["pid"]) == (&replies[0]["url"], &replies[0]["pid"])), "{replies:?}");
    assert_eq!(replies.iter().filter(|reply| reply["spawned"] == true).count(), 1);

    assert_eq!(home.json(&["status"])["link"], "live");
    assert_eq!(home.json(&["down"])["stopped"], true);
    assert_eq!(home.json(&["down"])["stopped"], false);
}

#[test]
fn a_client_never_spawns_unless_it_is_asked_to() {
    let home = Home::new();
    assert_eq!(home.run(&["status"]).status, 4);
    assert_eq!(home.run(&["session", "list"]).status, 4);
    assert_eq!(fs::read_dir(home.path()).unwrap().count(), 0);
}

#[test]
fn a_stale_or_half_written_announcement_is_harmless() {
    let stranger = listener_saying(json!({ "hello": "world" }));
    let stale = json!({ "port": stranger, "pid": std::process::id() }).to_string();
    for announcement in [r#"{"port":4"#, "", &stale] {
        let home = Home::new();
        fs::write(home.file("daemon.json"), announcement).unwrap();
        assert_eq!(home.json(&["down"])["stopped"], false);
        let url = home.ok(&["up", "--port", "0", "--", "--scenario", "approvals"]);
        assert_eq!(home.json(&["status", "--url", &url])["sessions"][0]["id"], "gate");
    }
}

#[test]
fn a_listener_that_is_no_daemon_is_a_hard_error() {
    let home = Home::new();
    let mute = TcpListener::bind("127.0.0.1:0").unwrap();
    for port in [mute.local_addr().unwrap().port(), listener_saying(json!({ "mode": "bridge" }))] {
        home.run(&["up", "--port", &port.to_string()]).fails(4, "is no daemon");
    }
    assert!(!home.file("daemon.log").exists());
}

#[test]
fn up_attaches_to_any_compatible_daemon_and_down_stops_only_ours() {
    let (home, neighbour) = (Home::new(), Home::new());
    let Served { url, process: _theirs, .. } = neighbour.serve("--no-require-token");
    let real = listener_saying(json!({ "status": "ok", "mode": "daemon", "pid": 1 })).to_string();
    for port in [port_of(&url), &real] {
        let attached = home.json(&["up", "--port", port]);
        assert_eq!(
            (port_of(attached["url"].as_str().unwrap()), &attached["spawned"]),
            (port, &json!(false))
        );
        assert_eq!(home.json(&["down"])["stopped"], false);
        home.run(&["down", "--url", &format!("127.0.0.1:{port}")]).fails(3, "left alone");

        fs::write(home.file("daemon.json"), format!(r#"{{"port":{port},"pid":1}}"#)).unwrap();
        home.run(&["down"]).fails(3, "left alone");
        fs::remove_file(home.file("daemon.json")).unwrap();
    }
    assert_eq!(neighbour.json(&["status"])["link"], "live");
    assert_eq!(home.ok(&["up", "--url", &url]), url);
    home.run(&["up", "--url", &url, "--port", &real]).fails(2, "--url");
    home.run(&["session", "list", "--url", &format!("127.0.0.1:{real}")])
        .fails(4, "not Deckwire's");
    home.run(&["pair", "--url", &format!("127.0.0.1:{real}")]).fails(4, "`agentdeck qr`");
}

#[test]
fn down_ends_serve_cleanly() {
    let home = Home::new();
    let Served { url, process: daemon, .. } = home.serve("--require-token");
    assert_eq!(home.ok(&["down"]), format!("stopped {url}"));
    assert_eq!(daemon.finish().status, 0);
}

#[tokio::test]
async fn the_sdk_spawns_once_gets_the_token_and_says_why_a_spawn_failed() {
    let home = Home::new();
    let launch = |program| Launch::new(program).port(0).data_dir(home.path());
    let ours = launch(DECKWIRE);
    for (launch, words) in [
        (launch("./no-such-program"), "Cannot run"),
        (ours.clone().args(["--scenario", "crwod"]), "did you mean `crowd`"),
    ] {
        let error = attach_or_spawn(launch).await.unwrap_err();
        assert!(
            *error.code() == ErrorCode::SpawnFailed && error.message().contains(words),
            "{error}"
        );
    }

    let first = attach_or_spawn(ours.clone()).await.unwrap();
    let second = attach_or_spawn(ours.port(first.daemon.address.port())).await.unwrap();
    assert_eq!((first.spawned, second.spawned), (true, false));
    assert!(
        second.daemon.address.token().is_some() && second.daemon.address == first.daemon.address
    );
}
