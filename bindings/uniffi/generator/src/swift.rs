//! The generated Swift.

use std::fs;
use std::path::Path;

use anyhow::Result;
use heck::ToLowerCamelCase;

use crate::model::{Case, Field, Item, Kind, Model, Shape, plumbing_name};
use crate::source::{doc_lines, map_words, remove_declaration};

const KEYWORDS: &str = "as break case catch class continue default defer do else enum extension \
    false for func guard if import in init inout internal is let nil operator private protocol \
    public repeat return self static struct subscript super switch throw true try var where while";

pub(crate) fn config(model: &Model) -> String {
    let mut config = String::from(
        "[defaults.bindings.swift]\nffi_module_name = 'DeckwireFFI'\ngenerate_module_map = false\n",
    );
    for Item { name, .. } in model.texts() {
        config += &format!(
            "custom_types.{name} = {{ lift = '{name}(rawValue: {{}})', lower = '{{}}.rawValue' }}\n"
        );
    }
    for name in &model.crates {
        config += &format!("[crates.{name}.bindings.swift]\nffi_module_filename = '{name}'\n");
    }
    config
}

/// The files, by their paths under the package's `Sources`.
pub(crate) fn files(model: &Model, uniffi_output: &Path) -> Result<Vec<(String, String)>> {
    let types: String = model.items.iter().map(declare).collect();
    let types = format!("import Foundation\n{types}");
    let mut files = vec![("Deckwire/Generated/Types.swift".into(), types)];
    let mut header = String::new();
    for name in &model.crates {
        header += &fs::read_to_string(uniffi_output.join(format!("{name}.h")))?;
        let mut plumbing = fs::read_to_string(uniffi_output.join(format!("{name}.swift")))?;
        for Item { name: record, .. } in model.records_of(name) {
            remove_declaration(&mut plumbing, &format!("public struct {record}:"))?;
            plumbing = plumbing.replace(&format!("\nextension {record}: Sendable {{}}"), "");
        }
        files.push((format!("Deckwire/Generated/{name}.swift"), make_internal(&plumbing)));
    }
    files.push(("DeckwireFFI/deckwire.h".into(), header));
    Ok(files)
}

fn make_internal(plumbing: &str) -> String {
    let plumbing = plumbing
        .replace("\nimport DeckwireFFI", "\ninternal import DeckwireFFI")
        .replace("public ", "")
        .replace("open class ", "final class ")
        .replace("open func ", "func ");
    map_words(&plumbing, plumbing_name)
}

fn declare(item: &Item) -> String {
    let (conformances, members) = match &item.shape {
        Shape::Record(fields) => ("Hashable, Sendable", record(fields, item.is_input())),
        Shape::Text(cases) => {
            ("RawRepresentable, Hashable, Sendable, Codable, CustomStringConvertible", text(cases))
        }
    };
    let doc = doc_lines(&item.doc, "///");
    format!("\n{doc}public struct {}: {conformances} {{\n{members}}}\n", item.name)
}

/// Swift's own memberwise initializer is internal, so a new field breaks no caller.
fn record(fields: &[Field], is_input: bool) -> String {
    let (mut members, mut parameters, mut assignments) = (String::new(), Vec::new(), String::new());
    for field in fields {
        let (name, kind) = (identifier(&field.name), spell(&field.kind));
        let binding = if is_input { "var" } else { "let" };
        members += &member(&field.doc, &format!("{binding} {name}: {kind}"));
        parameters.push(match field.kind {
            Kind::Optional(_) => format!("{name}: {kind} = nil"),
            Kind::Bool => format!("{name}: {kind} = false"),
            _ => format!("{name}: {kind}"),
        });
        assignments += &format!("        self.{name} = {name}\n");
    }
    if is_input {
        members += &member("", &format!("init({}) {{\n{assignments}    }}", parameters.join(", ")));
    }
    members
}

fn text(cases: &[Case]) -> String {
    let mut members = member("", "let rawValue: String")
        + &member("", "init(rawValue: String) { self.rawValue = rawValue }")
        + &member("", "var description: String { rawValue }");
    for case in cases {
        let (constant, text) = (identifier(case.words()), &case.text);
        members += &member(&case.doc, &format!("static let {constant} = Self(rawValue: {text:?})"));
    }
    members
}

fn member(doc: &str, declaration: &str) -> String {
    format!("{}    public {declaration}\n", doc_lines(doc, "    ///"))
}

fn identifier(words: &str) -> String {
    let name = words.to_lower_camel_case();
    if KEYWORDS.split(' ').any(|keyword| keyword == name) { format!("`{name}`") } else { name }
}

fn spell(kind: &Kind) -> String {
    match kind {
        Kind::Bool => "Bool".into(),
        Kind::U32 => "UInt32".into(),
        Kind::U64 => "UInt64".into(),
        Kind::I64 => "Int64".into(),
        Kind::F64 => "Double".into(),
        Kind::String => "String".into(),
        Kind::Bytes => "Data".into(),
        Kind::Optional(inner) => format!("{}?", spell(inner)),
        Kind::List(inner) => format!("[{}]", spell(inner)),
        Kind::Named(name) => name.clone(),
    }
}
