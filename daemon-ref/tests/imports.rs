//! Imports go one way, so that each part can be read, and changed, without those above it.
#![allow(clippy::unwrap_used)]

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

const BASE: &str = "clock text error tasks patch folder room endpoint";

/// Each part, and what it may import besides the base. A part of the base may import only the
/// ones that come before it. `daemon`, `testing`, `unplugged` and `config` put the parts together.
const PARTS: &[(&str, &str)] = &[
    ("world", ""),
    ("imitation", "world"),
    ("sources", "world"),
    ("sources::agents", "world sources"),
    ("sources::hooks", "world sources::agents"),
    ("sources::driven", "world sources::agents"),
    ("sources::replay", "world sources"),
    ("sources::scenario", "world sources"),
    ("sources::simulated", "world sources::agents sources::driven sources::scenario"),
    ("transports", "world"),
    ("transports::http", "world imitation transports"),
    ("transports::live", "world imitation transports transports::http"),
    ("transports::portable", "world imitation transports transports::http"),
    ("transports::operator", "world transports"),
    ("transports::console", "world imitation transports transports::http"),
    ("transports::lan", "world transports transports::http"),
];

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] });
    files.filter(|file| file.extension().is_some_and(|it| it == "rs")).collect()
}

/// Every path in `source` that starts with `start`, with the braces of `use` spelt out.
fn paths(source: &str, start: &str) -> Vec<String> {
    let mut source = source.to_owned();
    let group = Regex::new(r"([\w:]*)\{([\w:,*\s]*)\}").unwrap();
    let spell = |found: &regex_lite::Captures<'_>| {
        let items = found[2].split(',').map(|item| format!("{}{}", &found[1], item.trim()));
        items.filter(|item| !item.ends_with(':')).collect::<Vec<_>>().join(", ")
    };
    while group.is_match(&source) {
        source = group.replace_all(&source, spell).into_owned();
    }
    let path = Regex::new(&format!(r"\b(?:{start})::[\w:]+")).unwrap();
    path.find_iter(&source).map(|found| found.as_str().to_owned()).collect()
}

fn part_of(path: &[&str]) -> String {
    let two = path[..path.len().min(2)].join("::");
    if PARTS.iter().any(|(part, _)| *part == two) { two } else { path[0].to_owned() }
}

/// The parts that a module imports and may not. `exports` has the paths behind the root's names.
fn trespasses(module: &[&str], source: &str, exports: &HashMap<&str, &str>) -> Vec<String> {
    let part = part_of(module);
    let mut allowed: Vec<&str> = BASE.split(' ').take_while(|base| *base != part).collect();
    allowed.extend(PARTS.iter().filter(|(it, _)| *it == part).flat_map(|(_, may)| may.split(' ')));
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code: Vec<_> = code.lines().filter(|line| !line.trim().starts_with("//")).collect();
    let imported = |path: &String| {
        let path = path.strip_prefix("crate::").map_or_else(
            || {
                let up = path.matches("super::").count();
                [&module[..module.len() - up], &[&path[up * "super::".len()..]]].concat().join("::")
            },
            str::to_owned,
        );
        let path = exports.get(path.split("::").next().unwrap()).copied().unwrap_or(&path);
        part_of(&path.split("::").collect::<Vec<_>>())
    };
    let paths = paths(&code.join("\n"), "crate|super");
    paths.iter().map(imported).filter(|it| *it != part && !allowed.contains(&&**it)).collect()
}

#[test]
fn each_part_imports_only_what_lies_below_it() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let lib = fs::read_to_string(root.join("lib.rs")).unwrap();
    let exported = paths(&lib, "config|daemon|error|imitation|sources|transports|unplugged|world");
    let exports =
        exported.iter().map(|path| (path.rsplit("::").next().unwrap(), &**path)).collect();

    let planted =
        "use super::super::live::Live;\nuse crate::{Config, Scenario, World, sources::driven};";
    assert_eq!(
        trespasses(&["transports", "lan", "code"], planted, &exports),
        ["transports::live", "config", "sources::scenario", "sources::driven"]
    );

    for file in files_in(&root) {
        let name = file.strip_prefix(&root).unwrap().with_extension("");
        let module: Vec<_> =
            name.iter().map(|it| it.to_str().unwrap()).filter(|it| *it != "mod").collect();
        let is_test = module.last().unwrap().ends_with("tests");
        if !is_test && !["lib", "config", "daemon", "testing", "unplugged"].contains(&module[0]) {
            let found = trespasses(&module, &fs::read_to_string(&file).unwrap(), &exports);
            assert!(found.is_empty(), "{} imports {found:?}", file.display());
        }
    }
}
