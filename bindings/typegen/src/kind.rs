//! How each language spells the kinds of argument in `bindings/host/src/kind.rs`.

/// A type, perhaps with ` = DEFAULT`, and how to pass a value of it, which `{}` stands for.
#[derive(Clone, Copy)]
pub(crate) struct Spelling(pub(crate) &'static str, &'static str);

pub(crate) struct Kind {
    pub(crate) name: &'static str,
    /// The type. After a `?`, the argument may be left out.
    pub(crate) node: &'static str,
    pub(crate) python: Spelling,
    pub(crate) swift: Spelling,
    pub(crate) kotlin: Spelling,
}

macro_rules! kinds {
    ($($name:ident: $node:literal, $($spelt:literal $(as $pass:literal)?),+;)*) => {
        const KINDS: &[Kind] = &[$({
            let [python, swift, kotlin] = [$(Spelling($spelt, [$($pass,)? "{}"][0])),+];
            Kind { name: stringify!($name), node: $node, python, swift, kotlin }
        }),*];
    };
}

// TypeScript, Python, Swift and Kotlin. The first two may be empty where each package has its own.
kinds! {
    Text: "string", "str", "String", "String";
    Drawn: "string", "str" as "well_formed({})", "String", "String";
    MaybeDrawn: "?string | null", "str | None = None" as "well_formed({})",
        "String? = nil", "String? = null";
    Ticket: "Ticket", "Ticket | None", "Ticket" as "{}.rawValue", "Ticket" as "{}.rawValue";
    Shown: "string", "str | None", "String", "String";
    Answer: "Answer", "Answer", "Answer" as "{}.native", "Answer" as "{}.native";
    Token: "string | null", "str", "String", "String";
    Folder: "string", "StrPath", "String", "String";
    Urls: "readonly string[]", "Iterable[str]" as "url_list({})", "[String]", "List<String>";
    MaybeFolder: "", "", "String? = nil", "String? = null";
    Names: "readonly string[]", "Iterable[str]" as "url_list({})", "[String]", "List<String>";
    MaybeAgent: "?AgentFamily", "str | None = None",
        "AgentFamily?" as "{}?.rawValue", "AgentFamily?" as "{}?.rawValue";
    Button: "ScreenButton", "str",
        "ScreenButton" as "{}.rawValue", "ScreenButton" as "{}.rawValue";
    Steps: "number", "int", "Int32", "Int";
    Capabilities: "readonly Capability[]", "Iterable[str]",
        "[Capability]" as "{}.map { $0.rawValue }", "List<Capability>" as "{}.map { it.rawValue }";
    Identity: "Identity", "Identity", "Identity" as "{}.native", "Identity" as "{}.native()";
    ReaderIdentity: "ReaderIdentity", "ReaderIdentity",
        "ReaderIdentity" as "{}.native", "ReaderIdentity" as "{}.native()";
    Flag: "boolean", "bool", "Bool", "Boolean";
    Count: "number", "int", "UInt32", "UInt";
    Id: "number", "int", "Int64", "Long";
    Cells: "number", "int", "Int" as "{}.cells", "Int" as "{}.cells";
    MaybeCells: "?number", "int | None = None",
        "Int? = nil" as "{}?.cells", "Int? = null" as "{}?.cells";
    Span: "number", "float" as "{} * 1000", "Duration" as "{}.milliseconds", "Duration" as "{}.millis";
    Timeout: "number", "float | None = None" as "milliseconds({})",
        "Duration" as "{}.milliseconds", "Duration" as "{}.millis";
    CuePolicy: "", "",
        "CuePolicy = CuePolicy()" as "{}.native", "CuePolicy = CuePolicy()" as "{}.native()";
    Frame: "", "",
        "FrameRequest = FrameRequest()" as "{}.native", "FrameRequest = FrameRequest()" as "{}.native()";
}

impl Kind {
    pub(crate) fn named(name: &str) -> &'static Self {
        let found = KINDS.iter().find(|kind| kind.name == name);
        found.unwrap_or_else(|| panic!("`{name}` is no kind. Add it to {}.", file!()))
    }

    /// An argument's name in JSON, in snake case.
    pub(crate) fn key(&self, name: &str) -> String {
        if matches!(self.name, "Span" | "Timeout") { format!("{name}_ms") } else { name.into() }
    }
}

impl Spelling {
    pub(crate) fn pass(self, value: &str) -> String {
        self.1.replace("{}", value)
    }

    /// In Swift and Kotlin, for a value that may be absent.
    pub(crate) fn pass_optional(self, value: &str) -> String {
        self.1.replace("{}.", "{}?.").replace("{}", value)
    }
}
