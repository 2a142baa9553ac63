//! What stands in for the certificate in a build without the feature `tls`.

use std::path::Path;
use std::sync::Arc;

use tokio::net::TcpStream;

use super::Stream;
use crate::Error;

#[derive(Clone)]
pub(crate) struct Certificate {
    pub(crate) pin: Arc<str>,
}

impl Certificate {
    pub(crate) fn open(_: &Path) -> Result<Option<Self>, Error> {
        Ok(None)
    }

    pub(super) async fn accept(&self, tcp: TcpStream) -> Result<Box<dyn Stream>, TcpStream> {
        Err(tcp)
    }
}
