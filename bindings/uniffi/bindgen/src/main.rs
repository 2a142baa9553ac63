//! Writes uniffi's plumbing for Swift or Kotlin, as uniffi makes it.

use std::error::Error;

use uniffi_bindgen::bindings::{GenerateOptions, TargetLanguage, generate};

const USAGE: &str = "Usage: deckwire-bindgen swift|kotlin LIBRARY OUT_FOLDER CONFIG";

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [language, library, out, config] = arguments.as_slice() else { return Err(USAGE.into()) };
    let language = match language.as_str() {
        "swift" => TargetLanguage::Swift,
        "kotlin" => TargetLanguage::Kotlin,
        _ => return Err(USAGE.into()),
    };
    Ok(generate(GenerateOptions {
        languages: vec![language],
        source: library.into(),
        out_dir: out.into(),
        config_override: Some(config.into()),
        ..GenerateOptions::default()
    })?)
}
