//! The records as TypeScript.

use crate::api::Api;
use crate::code::{comment, join, prefixed};
use crate::model::{Definition, Field, Presence, Shape, Type, is_wire};

pub(super) fn write(api: &Api) -> String {
    let level =
        |wire| join(api.given().filter(|it| is_wire(&it.name) == wire).map(definition), "\n");
    format!(
        "
/** A value that this version does not know. It is kept as text, and never acts as a known one. */
type Unknown = string & {{}}

{}
/** Parts of the daemon's messages, which a surface seldom needs to name. */
// eslint-disable-next-line @typescript-eslint/no-namespace
export declare namespace wire {{\n{}}}\n",
        level(false),
        prefixed("  ", &level(true))
    )
}

fn definition(Definition { name, doc, shape, .. }: &Definition) -> String {
    let body = match shape {
        Shape::OpenEnum(cases) => {
            let cases = join(cases.iter().map(|case| format!("\n  | '{}'", case.text)), "");
            format!("export type {name} ={cases}\n  | Unknown\n")
        }
        Shape::Record(fields) => format!("export interface {name} {{\n{}}}\n", members(fields, 2)),
        Shape::Union(cases) => {
            let case = |(doc, fields): &(String, Vec<Field>)| {
                format!("{}  | {{\n{}    }}\n", comment(doc, 2), members(fields, 6))
            };
            format!("export type {name} =\n{}", cases.iter().map(case).collect::<String>())
        }
        // The brand keeps a request id from being passed for a ticket.
        Shape::Opaque => {
            format!("export type {name} = string & {{ readonly __brand: '{name}' }}\n")
        }
    };
    comment(doc, 0) + &body
}

fn members(fields: &[Field], indent: usize) -> String {
    let member = |field: &Field| {
        let mark = if field.presence == Presence::Optional { "?" } else { "" };
        let or_null = if field.presence == Presence::Nullable { " | null" } else { "" };
        let (doc, name, kind) = (comment(&field.doc, indent), &field.name, kind(&field.kind));
        format!("{doc}{:indent$}readonly {name}{mark}: {kind}{or_null}\n", "")
    };
    fields.iter().map(member).collect()
}

pub(super) fn kind(of: &Type) -> String {
    match of {
        Type::Text => "string".into(),
        Type::U32 | Type::U64 | Type::I64 | Type::Number => "number".into(),
        Type::Boolean => "boolean".into(),
        Type::Bytes => "Uint8Array".into(),
        Type::Constant(tag) => format!("'{tag}'"),
        Type::List(item) if matches!(**item, Type::List(_)) => {
            format!("readonly ({})[]", kind(item))
        }
        Type::List(item) => format!("readonly {}[]", kind(item)),
        Type::Named(name) if is_wire(name) => format!("wire.{name}"),
        Type::Named(name) => name.clone(),
    }
}
