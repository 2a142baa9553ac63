//! What must hold of each parser, whatever its input. A check that fails panics.

#![allow(clippy::unwrap_used)]

mod live;
mod reader;
mod text;

pub use live::frames;
pub use reader::{feed, packs};
pub use text::{addresses, scenarios, surrogates};

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    /// A finding joins the seeds, and so stays a test.
    #[test]
    fn every_seed_passes_its_check() {
        let seeds = |target: &str| {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(target);
            let files = fs::read_dir(folder).unwrap().map(|file| fs::read(file.unwrap().path()));
            let files: Vec<_> = files.map(Result::unwrap).collect();
            assert!(!files.is_empty(), "{target} has no seed");
            files
        };
        for (target, check) in [
            ("addresses", super::addresses as fn(&str)),
            ("feed", super::feed),
            ("frames", super::frames),
            ("scenarios", super::scenarios),
            ("surrogates", super::surrogates),
        ] {
            seeds(target).iter().for_each(|seed| check(str::from_utf8(seed).unwrap()));
        }
        seeds("packs").iter().for_each(|seed| super::packs(seed));
    }
}
