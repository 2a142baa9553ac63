//! A bell that rings by writing a byte to a socket.

use std::io::Write;
use std::net::TcpStream;
#[cfg(unix)]
use std::os::fd::RawFd as RawSocket;
#[cfg(windows)]
use std::os::windows::io::RawSocket;
use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;

/// It has no socket until somebody has to wait, since most calls are over at once.
#[pyclass(frozen, module = "deckwire._native")]
pub(crate) struct Bell {
    pub(crate) host: deckwire_host::Bell,
    socket: Arc<OnceLock<TcpStream>>,
}

#[pymethods]
impl Bell {
    #[new]
    fn new() -> Self {
        let socket = Arc::<OnceLock<TcpStream>>::default();
        let own_socket = socket.clone();
        Self { host: deckwire_host::Bell::new(move || wake(&own_socket)), socket }
    }

    /// Takes over the writing end of a non-blocking socket pair. Rust owns it from then on, so a
    /// late ring cannot reach a descriptor that has been closed and used again.
    #[allow(unsafe_code)]
    fn attach(&self, socket: RawSocket) {
        // SAFETY: the package passes `socket.detach()`, an open socket that has no other owner.
        // `TcpStream` only calls `send` on it, which suits any stream socket.
        #[cfg(unix)]
        let socket = unsafe { std::os::fd::FromRawFd::from_raw_fd(socket) };
        #[cfg(windows)]
        let socket = unsafe { std::os::windows::io::FromRawSocket::from_raw_socket(socket) };
        let _ = self.socket.set(socket);
    }

    fn reset(&self) {
        self.host.reset();
    }

    fn wake(&self) {
        wake(&self.socket);
    }
}

fn wake(socket: &OnceLock<TcpStream>) {
    if let Some(mut socket) = socket.get() {
        // A full socket wakes its reader anyway, and a closed one has none.
        let _ = socket.write(&[1]);
    }
}
