//! The addresses that one call tries: where a redirect led, then those that the caller gave.

use deckwire_core::Retry;
use deckwire_core::reader::{Reply, Request, Route, redirect_target};

use super::Reader;
use super::http::Failure;
use crate::retry::Delays;
use crate::{Address, Error, ErrorCode, local};

const FACT: &str = "route";
const MAX_REDIRECTS: u32 = 2;
/// How often a daemon that is starting or handing over is asked again.
const MAX_RETRIES: u32 = 2;

pub(super) struct Routes<'a> {
    reader: &'a Reader,
    daemon: Address,
    /// Where a redirect says that `daemon` is best reached.
    via: Option<Address>,
    /// Further addresses to try, last first.
    others: Vec<Address>,
    saved: Option<Route>,
    redirects: u32,
    retries: u32,
    delays: Delays,
}

impl<'a> Routes<'a> {
    pub(super) async fn find(reader: &'a Reader) -> Result<Self, Error> {
        let book = reader.book().clone();
        let saved: Option<Route> = reader.read(|tables, _| tables.fact(FACT)).await?;
        let preferred = |daemon: &Address| saved.as_ref()?.for_daemon(daemon);
        let mut others = book.candidates();
        others.sort_by_key(|address| (address.token().is_none(), preferred(address).is_none()));
        others.reverse();
        let daemon = match others.pop() {
            Some(address) => address,
            None => {
                // Looked up on every call, to follow a daemon that restarts on another port.
                let found =
                    local::find_local(reader.0.connection.data_dir.as_deref()).await?.http_address;
                let token = book.local_token().or(found.token()).map(str::to_owned);
                found.with_token(token.as_deref())
            }
        };
        let via = preferred(&daemon);
        Ok(Self {
            reader,
            daemon,
            via,
            others,
            saved,
            redirects: 0,
            retries: 0,
            delays: Delays::new(),
        })
    }

    /// One exchange on the present route. A redirect fails it, so that its caller decides anew
    /// what may be sent; [`recover`](Self::recover) then says to go on.
    pub(super) async fn send(&mut self, request: &Request) -> Result<Reply, Failure> {
        let to = self.via.as_ref().unwrap_or(&self.daemon);
        let mut may_have_arrived = false;
        let send = async {
            may_have_arrived = true;
            self.reader.0.http.send(to, request).await
        };
        let sent = self.reader.0.pause.unless_suspended(send).await;
        let reply = sent.map_err(|error| Failure { error, may_have_arrived })??;
        let may_have_arrived = !reply.is_turned_away();
        let checked = if reply.status == 307 { self.redirect(&reply) } else { reply.check() };
        checked.map(|()| reply).map_err(|error| Failure { error, may_have_arrived })
    }

    /// Moves on after a failure, and says whether to try again.
    pub(super) async fn recover(&mut self, error: &Error) -> bool {
        match error.code() {
            ErrorCode::Unknown(code) if code == REDIRECTED => true,
            ErrorCode::Cancelled => false,
            ErrorCode::Unavailable if self.retries < MAX_RETRIES => {
                self.retries += 1;
                tokio::time::sleep(self.delays.next(Retry::Backoff { reset: false })).await;
                true
            }
            // On another network a remembered address may be anybody's, and answer anything.
            _ if self.via.take().is_some() => {
                self.remember().await;
                true
            }
            ErrorCode::Unreachable | ErrorCode::ConnectionLost | ErrorCode::Incompatible => {
                self.others.pop().map(|next| self.daemon = next).is_some()
            }
            _ => false,
        }
    }

    /// Gets one reply that `accept` can use, on whichever route gives one.
    pub(super) async fn fetch<T>(
        &mut self,
        request: &Request,
        accept: impl Fn(Reply) -> Result<T, Error>,
    ) -> Result<T, Error> {
        loop {
            match self.send(request).await.map_err(|failure| failure.error).and_then(&accept) {
                Ok(accepted) => {
                    (self.redirects, self.retries) = (0, 0);
                    self.remember().await;
                    return Ok(accepted);
                }
                Err(error) if self.recover(&error).await => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Saves the present route as the preferred one.
    pub(super) async fn remember(&mut self) {
        let route = self.via.as_ref().map(|via| Route::new(&self.daemon, via));
        if route != self.saved {
            self.saved = route.clone();
            // Without it, the next call is only redirected again.
            let _ = self.reader.write(move |tables, _| tables.set_fact(FACT, &route)).await;
        }
    }

    fn redirect(&mut self, reply: &Reply) -> Result<(), Error> {
        let target = redirect_target(reply)?;
        self.redirects += 1;
        if self.redirects > MAX_REDIRECTS {
            let message = format!(
                "{} keeps redirecting to {}, which does not serve this reader. Check that the \
                 daemon can be reached there.",
                reply.from.http_url(""),
                target.http_url("")
            );
            return Err(Error::new(ErrorCode::RedirectRefused, message));
        }
        self.via = Some(target);
        Err(Error::new(ErrorCode::Unknown(REDIRECTED.into()), "The daemon redirects."))
    }
}

/// The code of a redirect that is to be followed. No caller of the reader sees it.
const REDIRECTED: &str = "redirected";
