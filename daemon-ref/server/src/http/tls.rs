//! The daemon's own certificate, which pairings pin.

use std::io;
use std::path::Path;
use std::sync::Arc;

use deckwire_core::trust::pin_of;
use deckwire_world::{Error, folder};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::NoServerSessionStorage;
use tokio_rustls::rustls::{ServerConfig, crypto};
use tokio_rustls::server::TlsStream;

use super::Stream;

/// The certificate and its key together, so that no crash leaves one without the other.
const FILE: &str = "tls.pem";

/// What the library keeps for a peer that reads slowly: one record.
const SEND_BUFFER_BYTES: usize = 16 * 1024;

#[derive(Clone)]
pub struct Certificate {
    pub pin: Arc<str>,
    pub(crate) der: Arc<[u8]>,
    acceptor: TlsAcceptor,
}

impl Certificate {
    /// The stored one, or a new one if there is none yet.
    pub fn open(data_dir: &Path) -> Result<Option<Self>, Error> {
        let path = data_dir.join(FILE);
        if !path.exists() {
            let made = rcgen::generate_simple_self_signed(["deckwire".to_owned()]);
            let made = made.map_err(|why| Error::file(&path)(io::Error::other(why)))?;
            let pem = made.cert.pem() + &made.signing_key.serialize_pem();
            folder::write_private(&path, pem.as_bytes())?;
        }
        Self::read(folder::read_text(&path, 1)?.as_bytes()).map(Some).ok_or_else(|| {
            Error::Invalid(format!(
                "{} does not hold a certificate and its key; restore it, or delete it and pair \
                 each device on another machine again",
                path.display()
            ))
        })
    }

    fn read(pem: &[u8]) -> Option<Self> {
        let certificate = CertificateDer::from_pem_slice(pem).ok()?;
        let (pin, der) = (pin_of(&certificate).into(), certificate[..].into());
        #[allow(deprecated)]
        let provider = crypto::ring::default_provider();
        let mut config = (ServerConfig::builder_with_provider(provider.into()))
            .with_safe_default_protocol_versions()
            .ok()?
            .with_no_client_auth()
            .with_single_cert(vec![certificate], PrivateKeyDer::from_pem_slice(pem).ok()?)
            .ok()?;
        // A client that never reads a ticket would reset the connection as it closes.
        (config.session_storage, config.send_tls13_tickets) =
            (Arc::new(NoServerSessionStorage {}), 0);
        Some(Self { pin, der, acceptor: Arc::new(config).into() })
    }

    pub(super) async fn accept(&self, tcp: TcpStream) -> Result<Box<dyn Stream>, TcpStream> {
        let accept =
            self.acceptor.accept_with(tcp, |it| it.set_buffer_limit(Some(SEND_BUFFER_BYTES)));
        // Boxed, or every connection's task would be as large as a handshake.
        match Box::pin(accept.into_fallible()).await {
            Ok(stream) => Ok(Box::new(stream)),
            Err((_, tcp)) => Err(tcp),
        }
    }
}

impl Stream for TlsStream<TcpStream> {
    fn tcp(&self) -> &TcpStream {
        self.get_ref().0
    }

    fn refuse(&self) {}
}
