//! Clients, their calls and their subscriptions. All data crosses as JSON.

use std::path::PathBuf;

use deckwire_host::{self as host, Runtime};
use pyo3::prelude::*;

use crate::bell::Bell;
use crate::raise;

#[pyclass(frozen, module = "deckwire._native")]
pub(crate) struct Client(host::Client);

#[pymethods]
impl Client {
    #[new]
    fn new(kind: &str, options: &str) -> PyResult<Self> {
        let open = |runtime| host::Client::open(&runtime, kind, options);
        Runtime::shared().and_then(open).map(Self).map_err(raise)
    }

    fn state(&self, have: u32) -> PyResult<Option<String>> {
        self.0.state(have).map_err(raise)
    }

    fn timeline(&self, have: u32) -> PyResult<Option<String>> {
        self.0.timeline(have).map_err(raise)
    }

    fn watch(&self, bell: &Bell) -> PyResult<Watch> {
        self.0.watch(&bell.host).map(Watch).map_err(raise)
    }

    fn events(&self, bell: &Bell) -> PyResult<EventQueue> {
        self.0.events(&bell.host).map(EventQueue).map_err(raise)
    }

    fn call(&self, name: &str, args: &str, bell: &Bell) -> PyResult<Call> {
        self.0.call(name, args, &bell.host).map(Call::of).map_err(raise)
    }
}

#[pyclass(frozen, module = "deckwire._native")]
pub(crate) struct Reader(host::Reader);

#[pymethods]
impl Reader {
    #[new]
    fn new(store: PathBuf, options: &str) -> PyResult<Self> {
        let open = |runtime| host::Reader::new(&runtime, store, options);
        Runtime::shared().and_then(open).map(Self).map_err(raise)
    }

    fn call(&self, name: &str, args: &str, bell: &Bell) -> PyResult<Call> {
        self.0.call(name, args, &bell.host).map(Call::of).map_err(raise)
    }
}

#[pyfunction]
pub(crate) fn call_function(name: &str, args: &str, bell: &Bell) -> PyResult<Call> {
    let start = |runtime| host::call_function(&runtime, name, args, &bell.host);
    Runtime::shared().and_then(start).map(Call::of).map_err(raise)
}

#[pyclass(module = "deckwire._native")]
pub(crate) struct Call(Option<host::Call>);

impl Call {
    fn of(call: host::Call) -> Self {
        Self(Some(call))
    }
}

#[pymethods]
impl Call {
    fn result(&self) -> PyResult<Option<String>> {
        self.0.as_ref().and_then(host::Call::result).transpose().map_err(raise)
    }

    fn take_progress(&self) -> Option<String> {
        self.0.as_ref()?.take_progress()
    }

    /// A traceback keeps the object alive, so its drop would come too late.
    fn cancel(&mut self) {
        self.0 = None;
    }
}

#[pyclass(frozen, module = "deckwire._native")]
pub(crate) struct Watch(host::Watch);

#[pymethods]
impl Watch {
    fn is_over(&self) -> bool {
        self.0.is_over()
    }
}

#[pyclass(frozen, module = "deckwire._native")]
pub(crate) struct EventQueue(host::EventQueue);

#[pymethods]
impl EventQueue {
    fn take(&self) -> PyResult<Option<String>> {
        self.0.take().map_err(raise)
    }

    fn is_over(&self) -> bool {
        self.0.is_over()
    }
}
