//! Finding the daemon, and single requests to it.

use deckwire_core::reader::{Failure, Reply, Request, Routes};

use super::Reader;
use crate::{Address, Error};

impl Reader {
    pub(super) async fn addresses(&self) -> Result<Vec<Address>, Error> {
        let book = self.book().clone();
        let find = self.0.finder.addresses(&book, |local| local.http_address);
        self.0.pause.unless_suspended(find).await?
    }

    pub(super) async fn routes(&self) -> Result<Routes, Error> {
        let saved = self.read(|tables, _| Ok(tables.memory.route.clone())).await?;
        Routes::new(self.addresses().await?, saved.as_ref())
    }

    pub(super) async fn send(&self, to: &Address, request: &Request) -> Result<Reply, Failure> {
        let mut may_have_arrived = false;
        let send = async {
            may_have_arrived = true;
            crate::request::send(to, request, self.0.device_id.as_ref()).await
        };
        let sent = self.0.pause.unless_suspended(send).await;
        sent.map_err(|error| Failure { error, may_have_arrived })?
    }

    /// Gets one reply that `accept` can use, on whichever route gives one.
    pub(super) async fn fetch<T>(
        &self,
        routes: &mut Routes,
        request: &Request,
        accept: impl Fn(Reply) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let before = routes.route();
        routes.renew();
        let outcome = loop {
            let reply = self.send(routes.to(), request).await.map_err(|failure| failure.error);
            let outcome = reply.and_then(|reply| routes.check(reply)).and_then(&accept);
            match outcome.as_ref().err().and_then(|error| routes.recover(error)) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => break outcome,
            }
        };
        let route = routes.route();
        if route != before {
            // Without it, the next call is only redirected again.
            let _ = self
                .write(move |tables, _| {
                    tables.memory.route = route;
                    Ok(())
                })
                .await;
        }
        outcome
    }
}
