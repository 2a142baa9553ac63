//! The tasks behind a client: they dial, move frames and keep time. They decide nothing.

use std::convert::Infallible;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use deckwire_core::{ConnectionId, Deck, Dial, Disconnect, Input, Output};
use futures_util::stream::{FuturesUnordered, SplitStream};
use futures_util::{Sink, SinkExt, StreamExt};
use tokio::sync::{Notify, oneshot, watch};
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::{self, Message};

use crate::dial::{Dialer, Socket, Way};
use crate::shared::{Shared, Wire};
use crate::{Address, request};

const GOODBYE_WITHIN: Duration = Duration::from_millis(500);

/// What the tasks of one client share.
pub(crate) struct Driver {
    pub(crate) shared: Arc<Shared>,
    /// One for each daemon.
    pub(crate) dialers: Vec<Dialer>,
    /// Dropped when the last task has ended.
    pub(crate) _alive: watch::Sender<()>,
}

/// Closes the deck unless its task ends well, so that a stopped runtime or a panic leaves no live
/// state behind.
struct CloseUnlessDone(Option<Arc<Shared>>);

impl Drop for CloseUnlessDone {
    fn drop(&mut self) {
        if let Some(shared) = &self.0 {
            shared.deck(Deck::close);
        }
    }
}

impl Driver {
    /// Runs until the deck is closed.
    pub(crate) fn run(self) -> impl Future<Output = ()> {
        guarded(self.shared.clone(), Arc::new(self).keep_time())
    }

    async fn keep_time(self: Arc<Self>) {
        loop {
            let mut dials = Vec::new();
            let (closed, alarm) = self.shared.with(|inner, now| {
                inner.deck.handle_time(now);
                while let Some(dial) = inner.deck.poll_dial(now) {
                    let (has_output, (_wanted, unwanted)) = (Arc::default(), oneshot::channel());
                    let connection = dial.connection;
                    inner.wires.push(Wire {
                        connection,
                        has_output: Arc::clone(&has_output),
                        _wanted,
                    });
                    dials.push((dial, has_output, unwanted));
                }
                inner.alarm = inner.deck.deadline();
                (inner.deck.is_closed(), inner.alarm)
            });
            if closed {
                return;
            }
            for (dial, has_output, unwanted) in dials {
                let connection = self.clone().connect(dial, has_output, unwanted);
                tokio::spawn(guarded(self.shared.clone(), connection));
            }
            tokio::select! {
                () = self.shared.clock.sleep_until(alarm) => {}
                () = self.shared.alarm_too_late.notified() => {}
            }
        }
    }

    /// One connection, from its dial to its goodbye.
    async fn connect(
        self: Arc<Self>,
        dial: Dial,
        has_output: Arc<Notify>,
        mut unwanted: oneshot::Receiver<()>,
    ) {
        let line = Line { shared: &self.shared, connection: dial.connection };
        let dialer = &self.dialers[dial.daemon];
        let dialled = tokio::select! {
            biased;
            _ = &mut unwanted => return,
            dialled = dialer.dial(&dial) => dialled,
        };
        let (mut socket, address) = match dialled {
            Ok((Way::Socket(socket), address)) => (*socket, address),
            Ok((Way::Polls(source), address)) => {
                line.tell(Input::Polls(&address, source));
                let nowhere = futures_util::sink::drain();
                tokio::select! {
                    biased;
                    _ = unwanted => return,
                    never = line.write(nowhere, &has_output, &address, dialer) => match never {},
                }
            }
            Err(why) => return line.end(why),
        };
        tracing::debug!(%address, "connected");
        line.tell(Input::Opened(&address));
        let (sink, stream) = (&mut socket).split();
        line.end(tokio::select! {
            biased;
            _ = unwanted => Disconnect::Abandoned,
            never = line.write(sink, &has_output, &address, dialer) => match never {},
            why = line.read(stream) => why,
        });
        say_goodbye(socket).await;
    }
}

fn guarded(shared: Arc<Shared>, work: impl Future<Output = ()>) -> impl Future<Output = ()> {
    let guard = CloseUnlessDone(Some(shared));
    async move {
        let mut guard = guard;
        work.await;
        guard.0.take();
    }
}

/// The deck, as one connection sees it.
struct Line<'a> {
    shared: &'a Shared,
    connection: ConnectionId,
}

impl Line<'_> {
    fn tell(&self, input: Input<'_>) {
        self.shared.deck(|deck, now| deck.handle(now, self.connection, input));
    }

    fn end(&self, why: Disconnect) {
        tracing::debug!(?why, "disconnected");
        self.tell(Input::Ended(why));
    }

    async fn read(&self, mut stream: SplitStream<&mut Socket>) -> Disconnect {
        loop {
            match stream.next().await {
                Some(Ok(Message::Text(frame))) => self.tell(Input::Text(&frame)),
                Some(Ok(Message::Binary(_))) => self.tell(Input::Binary),
                Some(Ok(Message::Pong(payload))) => {
                    let number = payload[..].try_into().map(u64::from_be_bytes);
                    self.tell(number.map_or(Input::Heartbeat, Input::Pong));
                }
                Some(Ok(Message::Close(frame))) => {
                    return Disconnect::Closed(frame.map(|frame| frame.code.into()));
                }
                Some(Ok(_)) => self.tell(Input::Heartbeat),
                Some(Err(tungstenite::Error::Capacity(_))) => return Disconnect::Oversized,
                Some(Err(_)) | None => return Disconnect::broken(),
            }
            // Frames that are already buffered would otherwise never let other tasks run.
            tokio::task::coop::consume_budget().await;
        }
    }

    async fn write(
        &self,
        mut sink: impl Sink<Message> + Unpin,
        bell: &Notify,
        to: &Address,
        dialer: &Dialer,
    ) -> Infallible {
        let mut requests = FuturesUnordered::new();
        loop {
            let message = match self.shared.deck(|deck, now| deck.poll_output(now, self.connection))
            {
                Some(Output::Text(frame)) => Message::text(frame),
                Some(Output::Ping(number)) => Message::Ping(number.to_be_bytes().to_vec().into()),
                Some(Output::Request(number, request)) => {
                    requests.push(async move {
                        let reply = request::send(to, &request, dialer.device_id.as_ref()).await;
                        self.tell(Input::Replied(number, reply));
                    });
                    continue;
                }
                None => {
                    tokio::select! {
                        () = bell.notified() => {}
                        Some(()) = requests.next() => {}
                    }
                    continue;
                }
            };
            if sink.send(message).await.is_err() {
                // The reader may still find the close frame that says why, such as a refused token.
                return pending().await;
            }
            self.tell(Input::Written);
        }
    }
}

/// Reads on to the daemon's own close: closing with unread data resets the connection, and the
/// daemon could then lose a command that it has not read yet.
async fn say_goodbye(mut socket: Socket) {
    let goodbye = async {
        let _ = socket.close(None).await;
        while let Some(Ok(_)) = socket.next().await {}
    };
    let _ = timeout(GOODBYE_WITHIN, goodbye).await;
}
