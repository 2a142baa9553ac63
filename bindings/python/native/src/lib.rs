//! `deckwire._native`: the host's handles as Python classes. `_native.pyi` describes them.
//!
//! Nothing here waits, and no Rust thread ever enters the interpreter: news comes as a byte on a
//! socket, on which Python waits by itself. So signals, cancellation and exit are Python's own.

mod bell;
mod handles;
mod logs;

use deckwire_host::Error;
use pyo3::prelude::*;

/// The package's own exception for an error.
fn raise(error: Error) -> PyErr {
    Python::attach(|py| {
        let kind = error.kind();
        let details = (kind.as_str(), error.code().as_str(), error.message());
        py.import("deckwire._errors")
            .and_then(|errors| errors.call_method1("from_native", details))
            .map_or_else(|failure| failure, PyErr::from_value)
    })
}

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::bell::Bell;
    #[pymodule_export]
    use crate::handles::{Call, Client, EventQueue, Reader, Watch, call_function};
    #[pymodule_export]
    use crate::logs::take_logs;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(_module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::logs::collect();
        Ok(())
    }
}
