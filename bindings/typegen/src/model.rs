//! The few shapes that our records have, read from their JSON Schemas.
//!
//! A shape that is not here stops the generator, so that no field silently loses its type.

use serde_json::{Map, Value};

/// The fields that released records have gained. Code that builds such a record does not name them,
/// so they are optional in TypeScript and have a default in Python.
const ADDED: &[(&str, &[&str])] = &[
    ("Card", &["fingerprint"]),
    ("DeckState", &["daemons"]),
    ("Prompt", &["fingerprint", "headline", "possiblyCut", "promptId", "daemon"]),
    ("Prompt", &["detail", "isWhole", "brief", "asker"]),
    ("ShownPrompt", &["showing", "unseen"]),
];

pub(crate) struct Definition {
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) shape: Shape,
}

pub(crate) enum Shape {
    /// Text with these known values. Others may come.
    OpenEnum(Vec<String>),
    Record(Vec<Field>),
    /// Records that one constant field tells apart, each with its doc comment.
    Union(Vec<(String, Vec<Field>)>),
    Alias(Type),
}

pub(crate) struct Field {
    /// Its name in JSON.
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) kind: Type,
    pub(crate) presence: Presence,
    pub(crate) is_added: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Presence {
    Always,
    /// Always there, and perhaps null.
    Nullable,
    /// Perhaps left out, and never null.
    Optional,
}

pub(crate) enum Type {
    Text,
    Integer,
    Number,
    Boolean,
    /// A list of numbers in JSON.
    Bytes,
    /// The tag of a union's case.
    Constant(String),
    List(Box<Type>),
    /// An object with any keys.
    Map(Box<Type>),
    Named(String),
}

/// The definitions, by name.
pub(crate) fn read(schemas: &Map<String, Value>) -> Vec<Definition> {
    let definition = |(name, schema): (&String, &Value)| Definition {
        name: name.clone(),
        doc: doc(schema),
        shape: shape(name, schema),
    };
    let mut definitions: Vec<_> = schemas.iter().map(definition).collect();
    definitions.sort_by(|a, b| a.name.cmp(&b.name));
    definitions
}

fn shape(name: &str, schema: &Value) -> Shape {
    if let Some(cases) = schema["oneOf"].as_array() {
        Shape::Union(cases.iter().map(|case| (doc(case), fields(name, case))).collect())
    } else if let Some(values) = schema["examples"].as_array() {
        Shape::OpenEnum(values.iter().filter_map(Value::as_str).map(String::from).collect())
    } else if schema["type"] == "object" {
        Shape::Record(fields(name, schema))
    } else {
        Shape::Alias(kind(schema).0)
    }
}

/// Those that are always there come first, in Rust's order. The rest follow by name.
fn fields(record: &str, schema: &Value) -> Vec<Field> {
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let rank = |name: &str| required.iter().position(|listed| listed == name);
    let field = |(name, schema): (&String, &Value)| {
        let (kind, nullable) = kind(schema);
        let presence = match rank(name) {
            None => Presence::Optional,
            Some(_) if nullable => Presence::Nullable,
            Some(_) => Presence::Always,
        };
        let is_added = ADDED.iter().any(|(of, added)| *of == record && added.contains(&&**name));
        Field { name: name.clone(), doc: doc(schema), kind, presence, is_added }
    };
    let properties = schema["properties"].as_object();
    let mut fields: Vec<_> =
        properties.unwrap_or_else(|| panic!("{schema} is no record")).iter().map(field).collect();
    fields.sort_by_key(|field| (rank(&field.name).unwrap_or(usize::MAX), field.name.clone()));
    fields
}

/// The type, and whether it may be null.
pub(crate) fn kind(schema: &Value) -> (Type, bool) {
    if let Some([inner, null]) = schema["anyOf"].as_array().map(Vec::as_slice)
        && null["type"] == "null"
    {
        return (kind(inner).0, true);
    }
    if let Some(name) = schema["$ref"].as_str().and_then(|path| path.strip_prefix("#/$defs/")) {
        return (Type::Named(name.into()), false);
    }
    if let Some(tag) = schema["const"].as_str() {
        return (Type::Constant(tag.into()), false);
    }
    let (name, nullable) = match schema["type"].as_array().map(Vec::as_slice) {
        Some([name, null]) if null == "null" => (name, true),
        _ => (&schema["type"], false),
    };
    let inner = |key: &str| Box::new(kind(&schema[key]).0);
    let kind = match name.as_str() {
        Some("string") => Type::Text,
        Some("integer") => Type::Integer,
        Some("number") => Type::Number,
        Some("boolean") => Type::Boolean,
        Some("array") if schema["items"]["format"] == "uint8" => Type::Bytes,
        Some("array") => Type::List(inner("items")),
        Some("object") => Type::Map(inner("additionalProperties")),
        _ => panic!("the generator does not know the shape of {schema}"),
    };
    (kind, nullable)
}

/// A doc comment, without rustdoc's links.
fn doc(schema: &Value) -> String {
    let mut parts = schema["description"].as_str().unwrap_or_default().split("`]");
    let first = parts.next().unwrap_or_default().to_owned();
    let doc = parts.fold(first, |doc, rest| {
        let after_target = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        doc + "`" + after_target.map_or(rest, |(_, rest)| rest)
    });
    doc.replace("[`", "`")
}
