//! Edits to uniffi's output. They depend on its layout, so its version is pinned.

use anyhow::{Context, Result};

/// Removes the top-level declaration whose first line starts with `opening`.
pub(crate) fn remove_declaration(source: &mut String, opening: &str) -> Result<()> {
    let missing = || format!("uniffi's output has no `{opening}`");
    let start = source.find(&format!("\n{opening}")).with_context(missing)?;
    let length = source[start..].find("\n}\n").with_context(missing)?;
    source.replace_range(start..start + length + "\n}".len(), "");
    Ok(())
}

/// Passes every identifier through `replace`.
pub(crate) fn map_words(source: &str, replace: impl Fn(&str) -> &str) -> String {
    let ends_word = |c: char| !c.is_alphanumeric() && c != '_';
    let mut mapped = String::with_capacity(source.len());
    for piece in source.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        mapped += replace(word);
        mapped += &piece[word.len()..];
    }
    mapped
}

/// A doc comment's lines, without rustdoc's link brackets.
pub(crate) fn doc_lines(doc: &str, prefix: &str) -> String {
    let doc = doc.trim().replace("[`", "`").replace("`]", "`");
    doc.lines().map(|line| format!("{}\n", format!("{prefix} {line}").trim_end())).collect()
}
