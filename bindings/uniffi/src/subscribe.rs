//! Subscriptions. Each ends when its object is freed.

use std::sync::{Arc, Mutex, PoisonError};

use deckwire::{DeckEvent, DeckState, Events, States};

use crate::call::{Cancel, Failure, Held, run};

/// Exports an object whose `next` gives each item of a subscription, and none at its end.
macro_rules! subscription {
    ($name:ident($source:ty) -> $item:ty, $own:expr) => {
        #[derive(uniffi::Object)]
        pub(crate) struct $name {
            source: tokio::sync::Mutex<$source>,
            _held: Held,
        }

        impl From<$source> for $name {
            fn from(source: $source) -> Self {
                Self { source: source.into(), _held: Held::new() }
            }
        }

        #[uniffi::export]
        impl $name {
            async fn next(self: Arc<Self>, cancel: Cancel) -> Result<Option<$item>, Failure> {
                run(cancel, async move { Ok(self.source.lock().await.next().await.map($own)) })
                    .await
            }
        }
    };
}

subscription!(NativeStates(States) -> DeckState, Arc::unwrap_or_clone);
subscription!(NativeEvents(Events) -> DeckEvent, std::convert::identity);

/// The state that a caller was last given, so that an unchanged one need not cross again.
pub(crate) struct Given<T>(Mutex<Option<Arc<T>>>);

impl<T: Clone> Given<T> {
    pub(crate) fn nothing() -> Self {
        Self(Mutex::new(None))
    }

    pub(crate) fn if_changed(&self, now: Arc<T>) -> Option<T> {
        let before = self.0.lock().unwrap_or_else(PoisonError::into_inner).replace(now.clone());
        before.is_none_or(|before| !Arc::ptr_eq(&before, &now)).then(|| T::clone(&now))
    }
}
