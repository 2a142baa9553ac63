//! TLS: to a daemon whose certificate is pinned, or to a tunnel that the system trusts.

#[cfg(feature = "tls")]
mod config;

use std::io;

#[cfg(feature = "tls")]
pub(crate) use config::{config, is_wrong_certificate};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

use crate::Address;

pub(crate) const IS_BUILT: bool = cfg!(feature = "tls");

/// A stream, with TLS or without.
pub trait Transport: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Transport for T {}

#[cfg(feature = "tls")]
pub(crate) async fn wrap(to: &Address, stream: TcpStream) -> io::Result<Box<dyn Transport>> {
    let host = to.host().split('%').next().unwrap_or_default().to_owned();
    let name = host.try_into().map_err(io::Error::other)?;
    let connector = tokio_rustls::TlsConnector::from(config(to.pin()));
    Ok(Box::new(connector.connect(name, stream).await?))
}

#[cfg(not(feature = "tls"))]
pub(crate) async fn wrap(_: &Address, _: TcpStream) -> io::Result<Box<dyn Transport>> {
    Err(io::Error::other("this build has no `tls` feature"))
}

#[cfg(not(feature = "tls"))]
pub(crate) fn is_wrong_certificate(_: &io::Error) -> bool {
    false
}
