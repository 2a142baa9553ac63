//! One agent's process and connection, as an ordered stream of [`Event`]s.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use agent_client_protocol::v1::schema::{
    ReadTextFileRequest, ReadTextFileResponse, RequestPermissionRequest, SessionNotification,
};
use agent_client_protocol::v1::{ConnectionTo, Responder};
use agent_client_protocol::{
    Agent, Client, Error as Refusal, ErrorCode, JsonRpcRequest, UntypedMessage,
    is_incoming_transport_closed, on_receive_notification, on_receive_request,
};
use deckwire_world::mask;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, OptionFuture};
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot};

use super::pipes::Pipes;
use super::{files, permission};
use crate::common::process::Process;

const MAX_EVENTS: usize = 64;

pub(in crate::driven) enum Event {
    Update(Box<SessionNotification>),
    Permission(Box<RequestPermissionRequest>, permission::Reply),
    Elicitation(Value, Responder),
    Reply(Purpose, Result<Value, Trouble>),
}

impl Event {
    /// Cancels it, if it is a request.
    pub(super) fn turn_away(self) {
        match self {
            Self::Permission(_, reply) => permission::cancel(reply),
            Self::Elicitation(_, reply) => cancel_form(reply),
            Self::Update(_) | Self::Reply(..) => {}
        }
    }
}

pub(super) fn cancel_form(reply: Responder) {
    let _ = reply.respond(json!({ "action": "cancel" }));
}

/// Why a request was sent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::driven) enum Purpose {
    SignIn,
    Open,
    Turn,
    Close,
}

/// Why a request failed.
pub(in crate::driven) struct Trouble {
    pub(super) text: String,
    pub(super) wants_sign_in: bool,
}

impl Trouble {
    pub(super) fn other(text: String) -> Self {
        Self { text, wants_sign_in: false }
    }

    fn of(error: &Refusal) -> Self {
        let data = match &error.data {
            Some(Value::String(text)) => text.clone(),
            data => data.as_ref().map(Value::to_string).unwrap_or_default(),
        };
        let text = mask::line(&format!("{} {}", error.message, uncoloured(&data)), 300);
        Self { text, wants_sign_in: error.code == ErrorCode::AUTH_REQUIRED }
    }

    pub(super) fn with_mend(self) -> String {
        let mend =
            if self.wants_sign_in { "; sign in with the agent's own command first" } else { "" };
        self.text + mend
    }
}

/// VT Code words its errors for a terminal.
fn uncoloured(text: &str) -> String {
    let mut parts = text.split("\u{1b}[");
    let plain = parts.next();
    plain
        .into_iter()
        .chain(parts.map(|part| part.split_once('m').map_or(part, |(_, rest)| rest)))
        .collect()
}

/// Replies are read untyped, since agents put their model and their tokens outside the schema.
pub(super) fn message(method: &str, params: Value) -> UntypedMessage {
    UntypedMessage { method: method.to_owned(), params }
}

pub(super) struct Link {
    /// Runs the connection while it is polled, and is `None` once that has ended.
    running: Option<BoxFuture<'static, ()>>,
    connection: ConnectionTo<Agent>,
    events: mpsc::Receiver<Event>,
    sender: mpsc::Sender<Event>,
    pipes: Arc<Pipes>,
    /// `None` for an agent that is only overheard.
    process: Option<Process>,
}

impl Link {
    /// `readable` is the folder whose files the agent may read through the link.
    pub(super) async fn open(
        (process, stdin, stdout): (Process, ChildStdin, ChildStdout),
        readable: Option<PathBuf>,
    ) -> io::Result<Self> {
        Self::over(Some(process), stdin, stdout, readable).await
    }

    pub(super) async fn over(
        process: Option<Process>,
        stdin: impl AsyncWrite + Send + Unpin + 'static,
        stdout: impl AsyncRead + Send + Unpin + 'static,
        readable: Option<PathBuf>,
    ) -> io::Result<Self> {
        let (pipes, lines) = Pipes::open(stdin, stdout);
        let (sender, events) = mpsc::channel(MAX_EVENTS);
        let [updates, permissions, forms] = [(); 3].map(|()| sender.clone());
        let output = pipes.clone();
        let (hand_over, connection) = oneshot::channel();
        let mut running = Client
            .v1()
            .on_receive_notification(
                async move |update: SessionNotification, _| {
                    let _ = updates.send(Event::Update(Box::new(update))).await;
                    Ok(())
                },
                on_receive_notification!(),
            )
            .on_receive_request(
                async move |request: RequestPermissionRequest, responder, _| {
                    let _ = permissions.send(Event::Permission(Box::new(request), responder)).await;
                    Ok(())
                },
                on_receive_request!(),
            )
            .on_receive_request(
                async move |request: ReadTextFileRequest,
                            reply: Responder<ReadTextFileResponse>,
                            _| {
                    let Some(folder) = &readable else {
                        return reply.respond_with_error(Refusal::method_not_found());
                    };
                    if output.is_backed_up() {
                        let why = "earlier replies have not been read";
                        return reply.respond_with_error(Refusal::internal_error().data(why));
                    }
                    let text = files::read(folder, &request).await;
                    output.will_write(text.as_ref().map_or(0, String::len));
                    reply.respond_with_result(text.map(ReadTextFileResponse::new))
                },
                on_receive_request!(),
            )
            // Left alone, the library would park the rest, and the agent would wait for ever.
            .on_receive_request(
                async move |request: UntypedMessage, responder: Responder, _| {
                    if request.method != "elicitation/create" {
                        return responder.respond_with_error(Refusal::method_not_found());
                    }
                    let _ = forms.send(Event::Elicitation(request.params, responder)).await;
                    Ok(())
                },
                on_receive_request!(),
            )
            .on_receive_notification(
                async |_: UntypedMessage, _| Ok(()),
                on_receive_notification!(),
            )
            .connect_with(lines, async |link: ConnectionTo<Agent>| {
                let _ = hand_over.send(link.clone());
                link.incoming_closed().await;
                Ok(())
            })
            .map(drop)
            .boxed();
        let connection = tokio::select! {
            Ok(connection) = connection => connection,
            () = &mut running => {
                let why = pipes.offence.get().map_or("it ended at once", String::as_str);
                return Err(io::Error::other(why));
            }
        };
        Ok(Self { running: Some(running), connection, events, sender, pipes, process })
    }

    pub(super) fn pid(&self) -> Option<u32> {
        self.process.as_ref()?.id()
    }

    /// The next event, or `None` once the agent has ended or broken a rule. Safe to cancel.
    pub(super) async fn next(&mut self) -> Option<Event> {
        while let Some(running) = &mut self.running {
            let silent = OptionFuture::from(self.process.as_mut().map(Process::fallen_silent));
            tokio::select! {
                biased;
                event = self.events.recv() => return event,
                () = running => self.running = None,
                Some(()) = silent => self.running = None,
            }
        }
        self.events.try_recv().ok()
    }

    /// Why [`next`](Self::next) has ended.
    pub(super) async fn why_ended(&mut self) -> String {
        match (self.pipes.offence.get(), &mut self.process) {
            (None, Some(process)) => process.why_silent().await,
            (offence, _) => offence.cloned().unwrap_or_default(),
        }
    }

    /// Makes a request before the session has a row. Updates meanwhile replay history, and are dropped.
    pub(super) async fn call<R: JsonRpcRequest>(
        &mut self,
        request: R,
    ) -> Result<R::Response, Trouble> {
        let method = request.method().to_owned();
        let mut reply = self.connection.send_request(request).block_task().boxed();
        loop {
            tokio::select! {
                biased;
                reply = &mut reply => match reply {
                    Ok(reply) => return Ok(reply),
                    Err(_) if self.pipes.offence.get().is_some() => break,
                    Err(error) if is_incoming_transport_closed(&error) => break,
                    Err(error) => {
                        let trouble = Trouble::of(&error);
                        let text = format!("The agent failed at {method}: {}", trouble.text);
                        return Err(Trouble { text, ..trouble });
                    }
                },
                event = self.next() => match event {
                    Some(event) => event.turn_away(),
                    None => break,
                },
            }
        }
        Err(Trouble::other(self.why_ended().await))
    }

    /// Sends a request. Its reply comes after all the updates that the agent sent before it.
    pub(super) fn send(&self, purpose: Purpose, request: UntypedMessage) {
        let events = self.sender.clone();
        // Sending fails only on a connection that has ended, which `next` reports.
        let _ = self.connection.send_request(request).on_receiving_result(async move |reply| {
            if !reply.as_ref().is_err_and(is_incoming_transport_closed) {
                let reply = reply.map_err(|error| Trouble::of(&error));
                let _ = events.send(Event::Reply(purpose, reply)).await;
            }
            Ok(())
        });
    }

    pub(super) fn notify(&self, notification: UntypedMessage) {
        let _ = self.connection.send_notification(notification);
    }

    /// Closes the agent's input, and ends it and its children.
    pub(super) async fn close(&mut self) {
        self.running = None;
        OptionFuture::from(self.process.as_mut().map(Process::stop)).await;
    }

    /// Closes, and gives `reason` with the agent's last words.
    pub(super) async fn close_with(&mut self, reason: &str) -> String {
        self.close().await;
        let reason = self.pipes.stray.explain(reason);
        let Some(process) = &mut self.process else { return reason };
        process.explain(&reason).await
    }
}
