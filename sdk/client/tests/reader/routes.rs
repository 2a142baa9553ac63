//! Addresses, redirects and tokens.

use deckwire::reader::{Reader, ReaderOptions};
use deckwire::{ErrorCode, Options};
use wiremock::ResponseTemplate;

use super::rig::{Fake, Rig, TOKEN, code, dead_end, pocket, query};

fn redirect_to(fake: &Fake) -> ResponseTemplate {
    ResponseTemplate::new(307).insert_header("location", format!("{}/feed", fake.server.uri()))
}

/// A reader whose daemon has a second loopback address, on the same port.
#[cfg(target_os = "linux")]
async fn dual_homed() -> (Rig, Fake) {
    let rig = Rig::unsynced(ReaderOptions::new().identity(pocket())).await;
    let second = Fake::on(&format!("127.0.0.2:{}", rig.fake.server.address().port())).await;
    (rig, second.unwrap())
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_redirect_is_followed_and_remembered_until_its_route_fails() {
    let (rig, wifi) = dual_homed().await;
    rig.fake.next("/feed", redirect_to(&wifi));
    rig.reader.sync().await.unwrap();
    let followed = wifi.take().remove(0);
    assert_eq!(query(&followed, "token").unwrap(), TOKEN);
    assert_eq!(followed.headers["agentdeck-board"], "xteink_x4");
    rig.fake.take();

    let reader = rig.reopen().await.unwrap();
    reader.dismiss("nudge").await.unwrap();
    reader.sync().await.unwrap();
    assert_eq!((rig.fake.take_routes().len(), wifi.take_routes().len()), (0, 2));

    wifi.next("/outbox", ResponseTemplate::new(200).set_body_string("<html>A printer</html>"));
    reader.dismiss("session:idle").await.unwrap();
    assert_eq!(reader.sync().await.unwrap().results.len(), 1);
    reader.sync().await.unwrap();
    assert_eq!(rig.fake.take_routes(), ["/outbox", "/feed", "/feed"]);
    assert_eq!(wifi.take_routes(), ["/outbox"]);
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn redirects_in_a_circle_end() {
    let (rig, wifi) = dual_homed().await;
    for _ in 0..9 {
        rig.fake.next("/feed", redirect_to(&wifi));
        wifi.next("/feed", redirect_to(&rig.fake));
    }
    assert_eq!(code(rig.reader.sync().await), ErrorCode::RedirectRefused);
    assert!(wifi.take().len() <= 2);
}

#[tokio::test]
async fn a_redirect_to_another_port_gets_nothing() {
    let (rig, other) = (Rig::new().await, Fake::on("127.0.0.1:0").await.unwrap());
    rig.fake.next("/feed", redirect_to(&other));
    assert_eq!(code(rig.reader.sync().await), ErrorCode::RedirectRefused);
    assert!(other.take().is_empty());
}

#[tokio::test]
async fn an_ipv6_zone_is_dialled_and_kept_out_of_the_request() {
    let Ok(fake) = Fake::on("[::1]:0").await else { return eprintln!("no IPv6 loopback here") };
    let (rig, port) = (Rig::new().await, fake.server.address().port());
    rig.reader.set_url(&format!("[::1%251]:{port}")).unwrap();
    rig.reader.sync().await.unwrap();
    assert_eq!(fake.take()[0].headers["host"], format!("[::1]:{port}"));
}

#[tokio::test]
async fn each_address_is_tried_and_a_token_stays_with_its_own() {
    let (rig, other) = (Rig::new().await, Fake::on("127.0.0.1:0").await.unwrap());
    let (nowhere, _socket) = dead_end();
    let by_name = rig.fake.url().replace("127.0.0.1", "localhost");
    let options = ReaderOptions::from(Options::new().urls([nowhere, by_name.clone()]));
    let reader = Reader::open(rig.path("store"), options).await.unwrap();
    reader.dismiss("nudge").await.unwrap();
    assert_eq!(reader.sync().await.unwrap().results[0].attempts, 1);

    for (fake, url, token) in [
        (&other, &*other.server.uri(), None),
        (&rig.fake, by_name.split('?').next().unwrap(), Some(TOKEN)),
    ] {
        reader.set_urls([url]).unwrap();
        reader.sync().await.unwrap();
        assert_eq!(query(&fake.take().pop().unwrap(), "token").as_deref(), token);
    }
    assert!(!format!("{reader:?} {:?}", rig.options).contains(TOKEN));
}
