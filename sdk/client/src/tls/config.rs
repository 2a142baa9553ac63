//! Which certificates are trusted.

use std::io;
use std::sync::{Arc, LazyLock};

use deckwire_core::trust::pin_of;
use tokio_rustls::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use tokio_rustls::rustls::crypto::{self, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use tokio_rustls::rustls::{
    CertificateError, ClientConfig, ConfigBuilder, DigitallySignedStruct, Error, RootCertStore,
    SignatureScheme, WantsVerifier,
};

/// With no pin, it trusts the system's roots, or those of `SSL_CERT_FILE`. Phones and bare
/// containers show none to a library, and get Mozilla's. They are read once in a process.
pub(crate) fn config(pin: Option<&str>) -> Arc<ClientConfig> {
    static BY_ROOTS: LazyLock<Arc<ClientConfig>> = LazyLock::new(|| {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        if roots.is_empty() {
            roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
        }
        Arc::new(builder().with_root_certificates(roots).with_no_client_auth())
    });
    let Some(pin) = pin else { return BY_ROOTS.clone() };
    let builder = builder();
    let algorithms = builder.crypto_provider().signature_verification_algorithms;
    let pinned = Arc::new(Pinned { pin: pin.to_owned(), algorithms });
    Arc::new(builder.dangerous().with_custom_certificate_verifier(pinned).with_no_client_auth())
}

fn builder() -> ConfigBuilder<ClientConfig, WantsVerifier> {
    // The alternative, aws-lc, adds post-quantum key exchange but is far harder to cross-compile.
    #[allow(deprecated)]
    let provider = crypto::ring::default_provider();
    ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .expect("ring has cipher suites for both versions")
}

pub(crate) fn is_wrong_certificate(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| {
        matches!(cause.downcast_ref(), Some(Error::InvalidCertificate(_)))
            || cause.downcast_ref().is_some_and(is_wrong_certificate)
    })
}

/// Takes one certificate, under any name and at any date: a daemon moves, and a sign has no clock.
#[derive(Debug)]
struct Pinned {
    pin: String,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let verified = (pin_of(certificate) == self.pin).then(ServerCertVerified::assertion);
        verified.ok_or(CertificateError::ApplicationVerificationFailure.into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
