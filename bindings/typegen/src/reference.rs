//! The manual's pages of records and of error codes.

use deckwire_core::ErrorCode;

use crate::api::Api;
use crate::code::join;
use crate::files::Files;
use crate::model::{Case, Definition, Field, Shape, Type, is_wire, tag};

const RECORDS: &str = "# Records

The values that the SDK gives, with their names in JSON and Node. Python and Rust write a field in snake case. A field whose type ends in `?` may be absent or null. A record marked *wire* is one level down: in `Wire` in Swift, and in `wire` elsewhere. Rust has the reader's records in `reader`.

Later versions add fields and values. A value that this version does not know is kept as text, and never acts as a known one. Error codes have [a page of their own](errors.md).
";

const ERRORS: &str = "# Errors

Every error has a `code`, a `kind` and a `message`. Act on the kind, or on the code where you need more. Codes are stable, and later versions add some. A message is safe to log and to show, and may change.
";

pub(crate) fn write(api: &Api, files: &mut Files) {
    let sections = api.given().filter(|it| !it.name.starts_with("Error")).map(section);
    files.put("docs/reference/records.md", &format!("{RECORDS}{}", join(sections, "")));

    let cases = |name: &str| match api.given().find(|it| it.name == name).map(|it| &it.shape) {
        Some(Shape::OpenEnum(cases)) => cases,
        _ => panic!("{name} is an open enum"),
    };
    let group = |kind: &Case| {
        let is_of_kind = |code: &&Case| ErrorCode::from(&*code.text).kind().as_str() == kind.text;
        let codes = cases("ErrorCode").iter().filter(is_of_kind).map(value);
        format!("\n## `{}`\n\n{}\n{}", kind.text, kind.doc, table("Code", codes))
    };
    let groups = join(cases("ErrorKind").iter().map(group), "");
    files.put("docs/reference/errors.md", &format!("{ERRORS}{groups}"));
}

fn section(Definition { name, doc, shape, .. }: &Definition) -> String {
    let body = match shape {
        Shape::Opaque => String::new(),
        Shape::OpenEnum(cases) if cases.iter().any(|case| case.doc.is_empty()) => {
            let listed = cases.iter().map(value).map(|(text, doc)| match doc {
                "" => text,
                _ => format!("{text} ({})", one_line(doc).trim_end_matches('.')),
            });
            format!("\n{}\n", join(listed, ", "))
        }
        Shape::OpenEnum(cases) => table("Value", cases.iter().map(value)),
        Shape::Record(fields) => table("Field", fields.iter().map(|it| (field(it), &*it.doc))),
        Shape::Union(cases) => {
            let rows = cases.iter().map(|(doc, fields)| {
                let own = fields.iter().filter(|it| !matches!(it.kind, Type::Constant(_)));
                (format!("`{}`, with {}", tag(fields).1, join(own.map(field), ", ")), &**doc)
            });
            table(&format!("`{}`", tag(&cases[0].1).0), rows)
        }
    };
    let mark = if is_wire(name) { "*Wire.* " } else { "" };
    format!("\n## {name}\n\n{mark}{}\n{body}", one_line(doc))
}

fn table<'a>(heading: &str, rows: impl Iterator<Item = (String, &'a str)>) -> String {
    let rows =
        rows.map(|(name, doc)| format!("| {name} | {} |\n", one_line(doc).replace('|', "\\|")));
    format!("\n| {heading} | Meaning |\n|---|---|\n{}", join(rows, ""))
}

fn value(case: &Case) -> (String, &str) {
    (format!("`{}`", case.text), &case.doc)
}

fn field(field @ Field { name, property, .. }: &Field) -> String {
    let other = (name != property).then(|| format!(" (`{property}` in Rust, Swift and Kotlin)"));
    let mark = if field.may_be_absent() { "?" } else { "" };
    format!("`{name}`{}: {}{mark}", other.unwrap_or_default(), spell(&field.kind))
}

fn spell(kind: &Type) -> String {
    match kind {
        Type::Text | Type::Constant(_) => "text".into(),
        Type::U32 | Type::U64 | Type::I64 => "integer".into(),
        Type::Number => "number".into(),
        Type::Boolean => "boolean".into(),
        Type::Bytes => "bytes".into(),
        Type::List(item) => spell(item) + "[]",
        Type::Named(name) if name.starts_with("Error") => format!("[{name}](errors.md)"),
        Type::Named(name) => format!("[{name}](#{})", name.to_lowercase()),
    }
}

fn one_line(doc: &str) -> String {
    doc.split_whitespace().collect::<Vec<_>>().join(" ")
}
