//! Where a daemon is at this moment.

use std::path::PathBuf;

use deckwire_core::AddressBook;

use crate::local::find_local;
use crate::saved::Saved;
use crate::{Address, Error, LocalDaemon, trust};

/// It is asked again before each connection, and so follows a daemon that moves.
#[derive(Clone, Debug)]
pub(crate) struct Finder {
    pub(crate) data_dir: Option<PathBuf>,
    pub(crate) saved: Option<Saved>,
}

impl Finder {
    /// A saved daemon's address, or else the caller's, or else that which `pick` takes of the
    /// local daemon. Each has its token.
    pub(crate) async fn addresses(
        &self,
        book: &AddressBook,
        pick: fn(LocalDaemon) -> Address,
    ) -> Result<Vec<Address>, Error> {
        if let Some(saved) = &self.saved {
            return Ok(vec![saved.find(book).await?]);
        }
        let given = book.candidates();
        if !given.is_empty() {
            let with_token = |address| trust::as_owner(address, self.data_dir.as_deref());
            return Ok(futures_util::future::join_all(given.into_iter().map(with_token)).await);
        }
        let found = pick(find_local(self.data_dir.as_deref()).await?);
        let token = book.local_token().or(found.token()).map(str::to_owned);
        Ok(vec![found.with_token(token.as_deref())])
    }
}
