//! `cargo run -p deckwire-typegen` writes the packages' generated source: the methods and options
//! from the host's table, the records from core, Python's blocking modules, and the reference
//! pages of records and errors.
//!
//! The output is committed. With `--check` nothing is written, and a stale file is an error.

// As a file and not a dependency, so that generating needs no build of the client.
#[macro_use]
#[path = "../../host/src/table.rs"]
mod table;

mod api;
mod code;
mod files;
mod kind;
mod kotlin;
mod model;
mod python;
mod reference;
mod swift;
mod typescript;

use std::process::ExitCode;

use crate::files::Files;

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let done = match arguments.as_slice() {
        [] => generate().and_then(|files| files.save()),
        [flag] if flag == "--check" => generate().and_then(|files| files.check()),
        _ => Err("Usage: cargo run -p deckwire-typegen [-- --check]".into()),
    };
    done.inspect_err(|problem| eprintln!("{problem}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn generate() -> Result<Files, String> {
    let here = std::env::current_dir().map_err(|error| error.to_string())?;
    let root = (here.ancestors().find(|folder| folder.join("bindings/typegen").is_dir()))
        .ok_or("Run this inside a checkout of Deckwire.")?;
    let (api, mut files) = (api::Api::read(), Files::under(root.into()));
    typescript::write(&api, &mut files);
    python::write(&api, &mut files)?;
    kotlin::write(&api, &mut files);
    swift::write(&api, &mut files);
    reference::write(&api, &mut files);
    Ok(files)
}

#[test]
fn the_generated_source_is_up_to_date() {
    assert_eq!(generate().and_then(|files| files.check()), Ok(()));
}
