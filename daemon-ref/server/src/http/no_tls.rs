//! What stands in for the certificate in a build without the feature `tls`.

use std::path::Path;
use std::sync::Arc;

use deckwire_world::Error;
use tokio::net::TcpStream;

use super::Stream;

#[derive(Clone)]
pub struct Certificate {
    pub pin: Arc<str>,
    pub(crate) der: Arc<[u8]>,
}

impl Certificate {
    pub fn open(_: &Path) -> Result<Option<Self>, Error> {
        Ok(None)
    }

    pub(super) async fn accept(&self, tcp: TcpStream) -> Result<Box<dyn Stream>, TcpStream> {
        Err(tcp)
    }
}
