//! The records as Python: frozen dataclasses and string enums.

use crate::api::Api;
use crate::code::{join, pascal, prefixed};
use crate::model::{Case, Definition, Field, Presence, Shape, Type, is_wire, tag};

const HEADER: &str = r#""""The SDK's records."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

from ._record import OpenEnum, Record
"#;

/// Without slots, a record holds only the fields that it has, and is copied in one step.
const DATACLASS: &str = "@dataclass(frozen=True, kw_only=True, repr=False)";

/// A top-level name, and the code that defines it.
type Item = (String, String);

pub(super) fn write(api: &Api) -> String {
    let items: Vec<Item> = api.given().flat_map(items).collect();
    let top = items.iter().filter(|(name, _)| !is_wire(name));
    let names = join(top.map(|(name, _)| format!("    \"{name}\",\n")), "");
    let code: String = items.iter().map(|(_, code)| format!("\n\n{code}")).collect();
    format!("{HEADER}\n__all__ = [\n{names}]\n{code}")
}

pub(super) fn wire(api: &Api) -> String {
    let names = || api.given_names().filter(|name| is_wire(name));
    format!(
        "{}\nfrom ._records import {}\n\n__all__ = [{}]\n",
        docstring("Parts of the daemon's messages, which a surface seldom needs to name.", 0),
        join(names().map(String::from), ", "),
        join(names().map(|name| format!("\"{name}\"")), ", "),
    )
}

fn items(Definition { name, doc, shape, .. }: &Definition) -> Vec<Item> {
    let code = match shape {
        Shape::OpenEnum(cases) => {
            let member =
                |it: &Case| format!("    {} = \"{}\"\n", it.name().to_uppercase(), it.text);
            let members: String = cases.iter().map(member).collect();
            format!("class {name}(OpenEnum):\n{}\n{members}", docstring(doc, 4))
        }
        Shape::Record(fields) => record(name, "Record", doc, fields),
        Shape::Union(cases) => return union(name, doc, cases),
        // A type of its own keeps a request id from being passed for a ticket.
        Shape::Opaque => format!("class {name}(str):\n{}\n    __slots__ = ()\n", docstring(doc, 4)),
    };
    vec![(name.into(), code)]
}

/// A base class and a subclass for each case, so that a new case breaks no annotation.
fn union(name: &str, doc: &str, cases: &[(String, Vec<Field>)]) -> Vec<Item> {
    let key = tag(&cases[0].1).0;
    let base = format!(
        "class {name}(Record):\n{}\n    __slots__ = ()\n    _tag = \"{key}\"\n    {key}: ClassVar[str]\n",
        docstring(doc, 4)
    );
    let case = |(doc, fields): &(String, Vec<Field>)| {
        let case = pascal(tag(fields).1) + name.trim_start_matches("Deck");
        let code = record(&case, name, doc, fields);
        (case, code)
    };
    std::iter::once((name.into(), base)).chain(cases.iter().map(case)).collect()
}

fn record(name: &str, base: &str, doc: &str, fields: &[Field]) -> String {
    let fields: String = fields.iter().map(field).collect();
    format!("{DATACLASS}\nclass {name}({base}):\n{}\n{fields}", docstring(doc, 4))
}

fn field(field: &Field) -> String {
    let (name, annotation) = (snake(&field.name), kind(&field.kind));
    let declaration = match (&field.kind, field.presence) {
        (Type::Constant(tag), _) => format!("{name}: ClassVar[str] = \"{tag}\""),
        (Type::Bytes, Presence::Always) => format!("{name}: bytes = field(repr=False)"),
        (_, Presence::Always) => format!("{name}: {annotation}"),
        (_, Presence::Nullable) => format!("{name}: {annotation} | None"),
        (_, Presence::Optional) => format!("{name}: {annotation} | None = None"),
    };
    format!("    {declaration}\n{}", docstring(&field.doc, 4))
}

pub(super) fn kind(of: &Type) -> String {
    match of {
        Type::Text | Type::Constant(_) => "str".into(),
        Type::U32 | Type::U64 | Type::I64 => "int".into(),
        Type::Number => "float".into(),
        Type::Boolean => "bool".into(),
        Type::Bytes => "bytes".into(),
        Type::List(item) => format!("tuple[{}, ...]", kind(item)),
        Type::Named(name) => name.clone(),
    }
}

/// The package finds a field's key again by the opposite rule, so that must give the key back.
fn snake(key: &str) -> String {
    let mut name = String::new();
    for letter in key.chars() {
        name.extend(letter.is_ascii_uppercase().then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    assert_eq!(pascal(&name)[1..], key[1..], "the key is not in camel case");
    name
}

pub(super) fn docstring(doc: &str, indent: usize) -> String {
    let pad = " ".repeat(indent);
    let doc = doc.replace('\\', "\\\\").replace('"', "\\\"");
    match doc.lines().count() {
        0 => String::new(),
        1 => format!("{pad}\"\"\"{doc}\"\"\"\n"),
        _ => format!("{pad}\"\"\"{}{pad}\"\"\"\n", prefixed(&pad, &doc).trim_start()),
    }
}
