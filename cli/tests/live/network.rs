//! What depends on a process's environment: tokens, proxies, home folders and trusted roots.

use std::sync::Arc;

use deckwire_daemon::{Ask, Like};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::rustls::{ServerConfig, crypto};

use super::rig::Rig;
use crate::kit::run;

#[tokio::test]
async fn the_token_comes_from_any_source_and_reaches_no_output() {
    let rig =
        Rig::new(|config| (config.like, config.require_token) = (Some(Like::Node), Some(true)))
            .await;
    let (url, token) = (rig.daemon.url(), rig.daemon.token());
    let (token, pairing) = (token.expose(), format!("{url}?token={}", token.expose()));
    let wrong = format!("{pairing}0");
    for (args, variable, status) in [
        (&["status"][..], ("UNUSED", ""), 0),
        (&["status", "--url", &url], ("UNUSED", ""), 0),
        (&["status", "--url", &url], ("DECKWIRE_HOME", "/nowhere"), 5),
        (&["status", "--url", &wrong], ("UNUSED", ""), 5),
        (&["status", "--url", &wrong, "--token", token], ("UNUSED", ""), 0),
        (&["status", "--json"], ("DECKWIRE_URL", &pairing), 0),
        (&["--url", &url, "status"], ("DECKWIRE_TOKEN", token), 0),
        (&["status", "--help"], ("DECKWIRE_URL", &pairing), 0),
    ] {
        let ran =
            run(rig.command(args).env(variable.0, variable.1).env("DECKWIRE_LOG", "trace")).await;
        assert_eq!(ran.status, status, "{args:?}");
        assert!(!(ran.out + &ran.err).contains(token));
    }
}

#[tokio::test]
async fn proxy_variables_capture_nothing() {
    let rig = Rig::new(|_| {}).await;
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", proxy.local_addr().unwrap());
    let variables = ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "ALL_PROXY", "all_proxy"];
    assert_eq!(
        run(rig.command(&["status"]).envs(variables.map(|name| (name, &address)))).await.status,
        0
    );
    proxy.set_nonblocking(true).unwrap();
    assert_eq!(proxy.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
}

#[tokio::test]
async fn agentdecks_own_folder_is_searched_unless_a_folder_is_named() {
    let home = tempfile::tempdir().unwrap();
    let rig = Rig::new(|config| {
        (config.data_dir, config.require_token) = (home.path().join(".agentdeck"), Some(true))
    })
    .await;
    let mut unnamed = rig.command(&["status"]);
    assert_eq!(run(unnamed.env("HOME", home.path())).await.status, 4);
    assert_eq!(run(unnamed.env_remove("DECKWIRE_HOME")).await.status, 0);
    let named = ["status", "--data-dir", rig.home.path().to_str().unwrap()];
    assert_eq!(run(rig.command(&named).env("HOME", home.path())).await.status, 4);
}

#[tokio::test]
async fn a_tunnel_is_reached_over_tls_only_if_its_certificate_is_trusted() {
    let rig = Rig::new(|_| {}).await;
    let [own, other] = ["own.pem", "other.pem"].map(|file| {
        let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        std::fs::write(rig.home.path().join(file), made.cert.pem()).unwrap();
        (rig.home.path().join(file), made)
    });
    #[allow(deprecated, reason = "the provider that the SDK uses")]
    let config = ServerConfig::builder_with_provider(crypto::ring::default_provider().into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(
            vec![own.1.cert.der().clone()],
            PrivateKeyDer::Pkcs8(own.1.signing_key.serialize_der().into()),
        );
    let acceptor = TlsAcceptor::from(Arc::new(config.unwrap()));
    let (tunnel, port) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), rig.daemon.port());
    let token = rig.daemon.add_device("phone", deckwire_daemon::Role::Answer).unwrap();
    let url =
        format!("wss://localhost:{}?token={}", tunnel.local_addr().unwrap().port(), token.expose());
    tokio::spawn(async move {
        loop {
            if let Ok(mut outer) = acceptor.accept(tunnel.accept().await.unwrap().0).await {
                let mut inner = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
                let _ = tokio::io::copy_bidirectional(&mut outer, &mut inner).await;
            }
        }
    });

    let _gate = rig.daemon.world().ask("s1", Ask::gate("Allow?").request_id("r1")).unwrap();
    let allow = ["allow", "r1", "--url", &url];
    let sync = ["reader", "sync", "--url", &url];
    for args in [allow, sync] {
        let refused = run(rig.command(&args).env("SSL_CERT_FILE", &other.0)).await;
        assert!(refused.status == 4 && refused.err.contains("certificate"), "{refused:?}");
        assert_eq!(run(rig.command(&args).env("SSL_CERT_FILE", &own.0)).await.status, 0);
    }
    rig.run(&["reader", "prompt", "session:s1", "go"]).await;
    let pushed = run(rig.command(&sync).env("SSL_CERT_FILE", &own.0)).await;
    assert!(pushed.out.contains("applied"), "{pushed:?}");
}
