//! The types that callers see: those of the SDK that the glue takes or gives.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use uniffi_bindgen::interface::{self, AsType, Type};
use uniffi_bindgen::{BindgenLoader, BindgenPaths, GlobalConfig};

const GLUE: &str = "deckwire_uniffi";

/// The records that callers make. A field that is added to one must come last and be optional.
const INPUTS: [&str; 5] =
    ["CuePolicy", "FrameRequest", "QuietHours", "ReaderIdentity", "Telemetry"];

pub(crate) struct Model {
    pub(crate) crates: BTreeSet<String>,
    pub(crate) items: Vec<Item>,
}

pub(crate) struct Item {
    pub(crate) home: String,
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) shape: Shape,
}

pub(crate) enum Shape {
    Record(Vec<Field>),
    /// Text with its known values: an open enum, or with none an opaque value such as a ticket.
    Text(Vec<Case>),
}

pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) doc: String,
    pub(crate) kind: Kind,
}

pub(crate) enum Kind {
    Bool,
    U32,
    U64,
    I64,
    F64,
    String,
    Bytes,
    Optional(Box<Kind>),
    List(Box<Kind>),
    Named(String),
}

pub(crate) struct Case {
    pub(crate) text: String,
    pub(crate) doc: String,
}

impl Model {
    pub(crate) fn read(library: &str) -> Result<Self> {
        let loader = BindgenLoader::new(BindgenPaths::default(), GlobalConfig::default());
        let crates = loader.load_cis(library.into(), loader.load_metadata(library.into())?)?;
        let named = |name: &str| crates.iter().find(|found| found.crate_name() == name);

        let glue = named(GLUE).context("this is not Deckwire's library")?;
        let mut wanted: Vec<Type> = glue.iter_external_types().cloned().collect();
        let mut seen = BTreeSet::new();
        let mut items = BTreeMap::new();
        while let Some(next) = wanted.pop() {
            let (Some(name), Some(path)) = (next.name(), next.module_path()) else { continue };
            if !seen.insert(name.to_owned()) {
                continue;
            }
            let home = path.split("::").next().unwrap_or(path);
            let definitions = named(home).with_context(|| format!("{home} has no metadata"))?;
            let (doc, shape) = if let Some(record) = definitions.get_record_definition(name) {
                wanted.extend(record.iter_types().cloned());
                let fields = record.fields().iter().map(Field::read).collect::<Result<_>>();
                let fields = fields.with_context(|| format!("in {name}"))?;
                (record.docstring().unwrap_or_default(), Shape::Record(fields))
            } else if let Some(text) =
                definitions.get_custom_type_definition(name).filter(|c| c.builtin == Type::String)
            {
                let mut parts = text.docstring().unwrap_or_default().split("\n@case\n");
                (parts.next().unwrap_or_default(), Shape::Text(parts.map(Case::read).collect()))
            } else {
                // An enum with data stays internal, and each package wraps it by hand.
                let variants = definitions.get_enum_definition(name);
                wanted.extend(variants.iter().flat_map(|found| found.iter_types()).cloned());
                wanted.extend(next.iter_nested_types().cloned());
                continue;
            };
            let item = Item { home: home.into(), name: name.into(), doc: doc.into(), shape };
            items.insert(item.name.clone(), item);
        }
        Ok(Self {
            crates: crates.iter().map(|found| found.crate_name().to_owned()).collect(),
            items: items.into_values().collect(),
        })
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &Item> {
        self.items.iter().filter(|item| matches!(item.shape, Shape::Text(_)))
    }

    pub(crate) fn records_of(&self, home: &str) -> impl Iterator<Item = &Item> {
        (self.items.iter())
            .filter(move |item| item.home == home && matches!(item.shape, Shape::Record(_)))
    }
}

impl Item {
    pub(crate) fn is_input(&self) -> bool {
        INPUTS.contains(&self.name.as_str())
    }
}

impl Field {
    fn read(field: &interface::Field) -> Result<Self> {
        Ok(Self {
            name: field.name().into(),
            doc: field.docstring().unwrap_or_default().into(),
            kind: Kind::read(&field.as_type()).with_context(|| format!("in {}", field.name()))?,
        })
    }
}

impl Kind {
    fn read(rust: &Type) -> Result<Self> {
        Ok(match rust {
            Type::Boolean => Self::Bool,
            Type::UInt32 => Self::U32,
            Type::UInt64 => Self::U64,
            Type::Int64 => Self::I64,
            Type::Float64 => Self::F64,
            Type::String => Self::String,
            Type::Bytes => Self::Bytes,
            Type::Optional { inner_type } => Self::Optional(Self::read(inner_type)?.into()),
            Type::Sequence { inner_type } => Self::List(Self::read(inner_type)?.into()),
            Type::Custom { builtin, .. } if **builtin != Type::String => Self::read(builtin)?,
            Type::Custom { name, .. } | Type::Record { name, .. } => Self::Named(name.clone()),
            other => bail!("a record cannot hold {other:?}; use another type, or add it to Kind"),
        })
    }
}

impl Case {
    fn read(lines: &str) -> Self {
        let (text, doc) = lines.split_once('\n').unwrap_or((lines, ""));
        Self { text: text.into(), doc: format!("`{text}`. {doc}") }
    }

    /// The words of its constant. Only a later major version needs to be named.
    pub(crate) fn words(&self) -> &str {
        self.text.trim_end_matches("/v1")
    }
}

/// An enum with data stays internal, and leaves its name to the package's own, open type.
pub(crate) fn plumbing_name(rust_name: &str) -> &str {
    if rust_name == "DeckEvent" { "NativeEvent" } else { rust_name }
}
