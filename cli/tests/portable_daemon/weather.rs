//! The weather flags, against a mock of the service that speaks HTTPS.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use serde_json::json;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::{ServerConfig, ServerConnection, StreamOwned, crypto};

use crate::kit::{DECKWIRE, Home};

/// Answers one request, and gives its head. Nothing is read from a client that rejects the mock.
/// As a proxy, it first takes a request for a tunnel, which is then the head's first line.
fn answer_once(listener: &TcpListener, tls: ServerConfig, is_proxy: bool) -> Vec<String> {
    let head_of = |stream: &mut dyn Read| {
        let lines = BufReader::new(stream).lines().map_while(Result::ok);
        lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>()
    };
    let (mut tcp, mut head) = (listener.accept().unwrap().0, Vec::new());
    if is_proxy {
        head.push(head_of(&mut tcp).remove(0));
        tcp.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
    }
    let connection = ServerConnection::new(Arc::new(tls)).unwrap();
    let mut stream = StreamOwned::new(connection, tcp);
    head.extend(head_of(&mut stream));
    let body = json!({ "properties": { "timeseries": [{
        "time": "2999-01-01T00:00:00Z",
        "data": { "instant": { "details": { "air_temperature": 21.6 } } },
    }]}})
    .to_string();
    let reply = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    let _ = stream.write_all(reply.as_bytes()).and_then(|()| stream.flush());
    head
}

#[test]
fn the_forecast_comes_over_https_from_a_trusted_server_only_and_by_the_proxy_if_one_is_set() {
    let [ours, another] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap());
    for (trusted, is_served, is_proxied) in
        [(&ours, true, false), (&ours, true, true), (&another, false, false)]
    {
        let folder = Home::new();
        std::fs::write(folder.file("trusted.pem"), trusted.cert.pem()).unwrap();
        let key = PrivateKeyDer::try_from(ours.signing_key.serialize_der()).unwrap();
        #[allow(deprecated, reason = "the product uses ring too")]
        let tls = ServerConfig::builder_with_provider(crypto::ring::default_provider().into())
            .with_safe_default_protocol_versions()
            .and_then(|tls| {
                tls.with_no_client_auth().with_single_cert(vec![ours.cert.der().clone()], key)
            })
            .unwrap();
        let [service, proxy] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let flags = format!(
            "--scenario demo --weather -33.8688,151.2093 --weather-contact ops@example.org \
             --weather-place Sydney --weather-time-zone Australia/Sydney --weather-url https://{}/compact",
            service.local_addr().unwrap()
        );
        let listener = if is_proxied { &proxy } else { &service }.try_clone().unwrap();
        let mock = thread::spawn(move || answer_once(&listener, tls, is_proxied));

        let mut deckwire = folder.program(DECKWIRE);
        deckwire.env("SSL_CERT_FILE", "trusted.pem");
        deckwire.env("HTTPS_PROXY", format!("http://{}", proxy.local_addr().unwrap()));
        deckwire.env("NO_PROXY", if is_proxied { "example.org" } else { "127.0.0.1" });
        let feed = folder.serve_by(deckwire, &flags).get("/feed");
        let weather = &feed["glance"]["weather"];
        if is_served {
            assert_eq!((&weather["tempC"], &weather["place"]), (&json!(22), &json!("Sydney")));
            assert_eq!(weather["timeZone"], "Australia/Sydney");
            let head = mock.join().unwrap();
            assert_eq!(head[0].starts_with("CONNECT 127.0.0.1:"), is_proxied);
            assert_eq!(
                head[usize::from(is_proxied)],
                "GET /compact?lat=-33.869&lon=151.209 HTTP/1.1"
            );
        } else {
            assert!(weather.is_null(), "not even the scenario's weather stands in: {weather}");
            assert!(mock.join().unwrap().is_empty());
        }
    }
}
