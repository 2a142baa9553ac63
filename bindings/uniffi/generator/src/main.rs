//! Writes the generated half of the Swift or Kotlin package, from the native library's metadata.
//!
//! uniffi's own output is all public, and a new field or case in it would break callers: its
//! records have positional constructors and its enums are exhaustive. So uniffi writes only the
//! plumbing, which is made internal, and the types that callers see are declared here.

mod kotlin;
mod model;
mod source;
mod swift;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};
use uniffi_bindgen::bindings::{GenerateOptions, TargetLanguage, generate};

use crate::model::Model;

const HEADER: &str = "// Generated from Deckwire's Rust types. Edits will be lost.\n";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [language, library, out] = arguments.as_slice() else {
        bail!("Usage: deckwire-generator swift|kotlin LIBRARY OUT_FOLDER");
    };
    let model = Model::read(library).with_context(|| format!("reading {library}"))?;
    let scratch = format!("{out}/.uniffi");
    let run_uniffi = |language, config: String| {
        let config_file = format!("{scratch}/uniffi.toml");
        fs::create_dir_all(&scratch)?;
        fs::write(&config_file, config)?;
        generate(GenerateOptions {
            languages: vec![language],
            source: library.into(),
            out_dir: scratch.as_str().into(),
            config_override: Some(config_file.into()),
            ..GenerateOptions::default()
        })
    };
    let files = match language.as_str() {
        "swift" => {
            run_uniffi(TargetLanguage::Swift, swift::config(&model))?;
            swift::files(&model, Path::new(&scratch))?
        }
        "kotlin" => {
            run_uniffi(TargetLanguage::Kotlin, kotlin::config(&model))?;
            kotlin::files(&model, Path::new(&scratch))?
        }
        other => bail!("There is no generator for {other}. Name swift or kotlin."),
    };
    for (name, text) in files {
        let (path, text) = (Path::new(out).join(name), format!("{HEADER}{text}"));
        // An untouched file spares an incremental build.
        if fs::read_to_string(&path).ok().as_ref() != Some(&text) {
            fs::create_dir_all(path.parent().context("a file has a folder")?)?;
            fs::write(&path, text)?;
        }
    }
    Ok(fs::remove_dir_all(scratch)?)
}
