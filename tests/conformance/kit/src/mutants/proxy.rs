//! A proxy that makes a sound daemon or client look broken, by changing what passes between them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::body::to_bytes;
use axum::extract::ws::{self, WebSocket, WebSocketUpgrade};
use axum::extract::{FromRequestParts, Query, Request, State};
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::{SinkExt, StreamExt};
use reqwest::Url;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{WebSocketStream, client_async};

use crate::Fallible;

/// What is passing. Each is given as JSON, to be changed in place.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Passing {
    /// A frame from the client. Null drops it.
    Command,
    /// A frame from the daemon. Null drops it.
    Event,
    /// An HTTP request or upgrade: `{path, query, headers, body}`.
    Request,
    /// Its answer: `{request, status, body}`.
    Answer,
    /// A line to the adapter.
    Call,
    /// The value of the adapter's reply.
    Shown,
    /// The error of the adapter's reply. Null hides it.
    Complaint,
}

/// Changes a message, and may keep notes in the last argument.
pub(crate) type Tamper = fn(Passing, &mut Value, &mut Value);

#[derive(Clone)]
pub(crate) struct Saboteur {
    tamper: Tamper,
    notes: Arc<Mutex<Value>>,
}

impl Saboteur {
    pub(crate) fn new(tamper: Tamper) -> Self {
        Self { tamper, notes: Arc::default() }
    }

    pub(crate) fn touch(&self, passing: Passing, message: &mut Value) {
        (self.tamper)(passing, message, &mut self.notes.lock().expect("no mutant panics"));
    }

    fn touch_frame(&self, passing: Passing, text: &str) -> Option<String> {
        let Ok(mut frame) = serde_json::from_str(text) else { return Some(text.to_owned()) };
        self.touch(passing, &mut frame);
        (!frame.is_null()).then(|| frame.to_string())
    }

    /// Stands in front of a loopback port, and gives its own.
    pub(crate) async fn stand_before(&self, port: u16) -> Fallible<u16> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let own_port = listener.local_addr()?.port();
        let handler = async |State((saboteur, port)): State<(Saboteur, u16)>, request: Request| {
            saboteur
                .relay(port, request)
                .await
                .unwrap_or_else(|_| StatusCode::BAD_GATEWAY.into_response())
        };
        tokio::spawn(
            axum::serve(
                listener,
                axum::Router::new().fallback(handler).with_state((self.clone(), port)),
            )
            .into_future(),
        );
        Ok(own_port)
    }

    async fn relay(self, port: u16, request: Request) -> Fallible<Response> {
        let (mut parts, body) = request.into_parts();
        let is_end_to_end = |name: &HeaderName| {
            !["connection", "upgrade", "content-length"].contains(&name.as_str())
                && !name.as_str().starts_with("sec-")
        };
        let headers = parts.headers.iter().filter(|(name, _)| is_end_to_end(name));
        let headers: BTreeMap<_, _> =
            headers.map(|(name, value)| (name.as_str(), value.to_str().ok())).collect();
        let Query(query) = Query::<BTreeMap<String, String>>::try_from_uri(&parts.uri)?;
        let body: Value =
            serde_json::from_slice(&to_bytes(body, 16 << 20).await?).unwrap_or_default();
        let mut request =
            json!({"path": parts.uri.path(), "query": query, "headers": headers, "body": body});
        self.touch(Passing::Request, &mut request);

        let mut url = Url::parse_with_params(
            &format!("http://127.0.0.1:{port}{}", parts.uri.path()),
            pairs(&request["query"]),
        )?;
        let mut headers = HeaderMap::new();
        for (name, value) in pairs(&request["headers"]) {
            headers.insert(HeaderName::try_from(name)?, value.parse()?);
        }
        if let Ok(upgrade) = WebSocketUpgrade::from_request_parts(&mut parts, &()).await {
            url.set_scheme("ws").map_err(|()| "ws is a valid scheme")?;
            let mut dialling = url.as_str().into_client_request()?;
            dialling.headers_mut().extend(headers);
            return match client_async(dialling, TcpStream::connect(("127.0.0.1", port)).await?)
                .await
            {
                Ok((daemon, _)) => {
                    Ok(upgrade
                        .on_upgrade(async move |client| drop(self.pump(client, daemon).await)))
                }
                Err(Error::Http(refusal)) => Ok(refusal.status().into_response()),
                Err(error) => Err(error.into()),
            };
        }

        let outgoing = reqwest::Client::builder()
            .no_proxy()
            .build()?
            .request(parts.method, url)
            .headers(headers);
        let outgoing = if request["body"].is_null() {
            outgoing
        } else {
            outgoing.body(request["body"].to_string())
        };
        let response = outgoing.send().await?;
        let (status, mut headers) = (response.status().as_u16(), response.headers().clone());
        headers.remove("content-length");
        let bytes = response.bytes().await?;
        let mut answer = json!({"request": request, "status": status, "body": serde_json::from_slice::<Value>(&bytes).ok()});
        self.touch(Passing::Answer, &mut answer);
        let bytes =
            if answer["body"].is_null() { bytes } else { answer["body"].to_string().into() };
        Ok((
            StatusCode::from_u16(serde_json::from_value(answer["status"].take())?)?,
            headers,
            bytes,
        )
            .into_response())
    }

    async fn pump(
        &self,
        mut client: WebSocket,
        mut daemon: WebSocketStream<TcpStream>,
    ) -> Fallible<()> {
        loop {
            tokio::select! {
                message = client.recv() => if let ws::Message::Text(text) = message.ok_or("the client left")??
                    && let Some(text) = self.touch_frame(Passing::Command, &text)
                {
                    daemon.send(Message::text(text)).await?;
                },
                message = daemon.next() => match message.ok_or("the daemon left")?? {
                    Message::Text(text) => if let Some(text) = self.touch_frame(Passing::Event, &text) {
                        client.send(ws::Message::text(text)).await?;
                    },
                    Message::Close(frame) => {
                        let frame = frame.map(|frame| ws::CloseFrame { code: frame.code.into(), reason: "".into() });
                        return Ok(client.send(ws::Message::Close(frame)).await?);
                    }
                    _ => {}
                },
            }
        }
    }
}

/// An object's text values. A mutant removes a header or a parameter by making it null.
fn pairs(object: &Value) -> impl Iterator<Item = (&str, &str)> {
    object
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(name, value)| Some((&**name, value.as_str()?)))
}
