//! `deckwire-host` as Node-API classes. `src/native.ts` describes them, and nothing else uses them.
//!
//! An error's message is the host's JSON.

// napi's macros write public items of their own.
#![allow(missing_docs)]

use deckwire_host as host;
use napi::bindgen_prelude::Function;
use napi::threadsafe_function::ThreadsafeFunctionCallMode;
use napi::{Env, Error, Result};
use napi_derive::napi;

fn thrown(error: host::Error) -> Error {
    Error::from_reason(host::error_json(&error))
}

/// Something that queues a callback on the event loop, and keeps the loop alive until it is dropped.
struct Ringing<T>(Option<(T, host::Bell)>);

impl<T> Ringing<T> {
    fn start(
        on_ring: Function<(), ()>,
        start: impl FnOnce(&host::Bell) -> std::result::Result<T, host::Error>,
    ) -> Result<Self> {
        let on_ring = on_ring.build_threadsafe_function().build()?;
        let bell = host::Bell::new(move || {
            on_ring.call((), ThreadsafeFunctionCallMode::NonBlocking);
        });
        Ok(Self(Some((start(&bell).map_err(thrown)?, bell))))
    }

    /// Whatever happens after this rings again.
    fn look(&self) -> Option<&T> {
        let (ringing, bell) = self.0.as_ref()?;
        bell.reset();
        Some(ringing)
    }
}

/// One for each Node environment. It ends before its worker does.
#[napi]
pub struct Thread(host::Runtime);

#[napi]
impl Thread {
    #[napi(constructor)]
    pub fn new(env: Env) -> Result<Self> {
        let runtime = host::Runtime::start().map_err(thrown)?;
        env.add_env_cleanup_hook(runtime.clone(), |runtime| runtime.stop())?;
        Ok(Self(runtime))
    }

    #[napi]
    pub fn call(&self, name: String, args: String, on_ring: Function<(), ()>) -> Result<Call> {
        Ringing::start(on_ring, |bell| host::call_function(&self.0, &name, &args, bell)).map(Call)
    }
}

#[napi]
pub struct Client(host::Client);

#[napi]
impl Client {
    #[napi(constructor)]
    pub fn new(thread: &Thread, class: String, options: String) -> Result<Self> {
        host::Client::open(&thread.0, &class, &options).map(Self).map_err(thrown)
    }

    #[napi]
    pub fn state(&self, have: u32) -> Result<Option<String>> {
        self.0.state(have).map_err(thrown)
    }

    #[napi]
    pub fn timeline(&self, have: u32) -> Result<Option<String>> {
        self.0.timeline(have).map_err(thrown)
    }

    #[napi]
    pub fn watch(&self, on_ring: Function<(), ()>) -> Result<Watch> {
        Ringing::start(on_ring, |bell| self.0.watch(bell)).map(Watch)
    }

    #[napi]
    pub fn events(&self, on_ring: Function<(), ()>) -> Result<EventQueue> {
        Ringing::start(on_ring, |bell| self.0.events(bell)).map(EventQueue)
    }

    #[napi]
    pub fn call(&self, name: String, args: String, on_ring: Function<(), ()>) -> Result<Call> {
        Ringing::start(on_ring, |bell| self.0.call(&name, &args, bell)).map(Call)
    }
}

#[napi]
pub struct Reader(host::Reader);

#[napi]
impl Reader {
    #[napi(constructor)]
    pub fn new(thread: &Thread, store: String, options: String) -> Result<Self> {
        host::Reader::new(&thread.0, store.into(), &options).map(Self).map_err(thrown)
    }

    #[napi]
    pub fn call(&self, name: String, args: String, on_ring: Function<(), ()>) -> Result<Call> {
        Ringing::start(on_ring, |bell| self.0.call(&name, &args, bell)).map(Call)
    }
}

#[napi]
pub struct Watch(Ringing<host::Watch>);

#[napi]
impl Watch {
    #[napi]
    pub fn is_over(&self) -> bool {
        self.0.look().is_none_or(host::Watch::is_over)
    }

    #[napi]
    pub fn stop(&mut self) {
        self.0 = Ringing(None);
    }
}

#[napi]
pub struct EventQueue(Ringing<host::EventQueue>);

#[napi]
impl EventQueue {
    #[napi]
    pub fn is_over(&self) -> bool {
        self.0.look().is_none_or(host::EventQueue::is_over)
    }

    #[napi]
    pub fn take(&self) -> Result<Option<String>> {
        self.0.look().map_or(Ok(None), host::EventQueue::take).map_err(thrown)
    }

    #[napi]
    pub fn stop(&mut self) {
        self.0 = Ringing(None);
    }
}

#[napi]
pub struct Call(Ringing<host::Call>);

#[napi]
impl Call {
    #[napi]
    pub fn result(&self) -> Result<Option<String>> {
        self.0.look().and_then(host::Call::result).transpose().map_err(thrown)
    }

    #[napi]
    pub fn take_progress(&self) -> Option<String> {
        self.0.look()?.take_progress()
    }

    #[napi]
    pub fn stop(&mut self) {
        self.0 = Ringing(None);
    }
}
