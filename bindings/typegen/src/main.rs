//! `deckwire-typegen LANGUAGE` prints the SDK's records as that language's types.
//!
//! Each binding commits the output, and its suite fails when the two differ.

mod model;
mod python;
mod typescript;

use std::process::ExitCode;

use deckwire_core::reader::{
    Cues, DownloadKind, DownloadProgress, GlanceFrame, ReaderState, SyncReport,
};
use deckwire_core::{DeckEvent, DeckState, ErrorCode, ErrorKind, Outcome};
use schemars::generate::SchemaSettings;

/// Everything that crosses to another language. What these refer to comes with them.
fn definitions() -> Vec<model::Definition> {
    let mut schemas = SchemaSettings::draft2020_12().for_serialize().into_generator();
    schemas.subschema_for::<DeckState>();
    schemas.subschema_for::<DeckEvent>();
    schemas.subschema_for::<Outcome>();
    schemas.subschema_for::<ErrorCode>();
    schemas.subschema_for::<ErrorKind>();
    schemas.subschema_for::<ReaderState>();
    schemas.subschema_for::<SyncReport>();
    schemas.subschema_for::<Cues>();
    schemas.subschema_for::<GlanceFrame>();
    schemas.subschema_for::<DownloadKind>();
    schemas.subschema_for::<DownloadProgress>();
    model::read(schemas.definitions())
}

fn main() -> ExitCode {
    let text = match std::env::args().nth(1).as_deref() {
        Some("python") => python::write(&definitions()),
        Some("typescript") => typescript::write(&definitions()),
        _ => {
            eprintln!("Usage: deckwire-typegen python|typescript");
            return ExitCode::from(2);
        }
    };
    print!("{text}");
    ExitCode::SUCCESS
}
