//! A disk that is full, and a folder that cannot be written.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use super::rig::{Rig, each};
use crate::kit::{DECKWIRE, Ran};

/// Runs `deckwire reader` through a shell's `prefix`.
fn run_after(rig: &Rig, prefix: &str, arguments: &str) -> (i32, String) {
    let script = format!("{prefix} \"$0\" reader --store store {arguments}");
    Ran::from(rig.home.program("sh").args(["-c", &script, DECKWIRE]).output().unwrap()).said()
}

#[test]
fn a_write_that_fails_at_any_size_records_nothing_and_loses_nothing() {
    let rig = Rig::new("");
    let (mut recorded, mut failures) = (Vec::new(), 0);
    // No file may grow past this many blocks, so writes fail in the journal or in the store.
    for blocks in (0..160).step_by(12) {
        let limit = format!("trap '' XFSZ; ulimit -f {blocks}; exec");
        let text = format!("{blocks}{}", "x".repeat(3000));
        rig.ok("prompt session:shop kept");
        recorded.push("kept".to_owned());
        match run_after(&rig, &limit, &format!("prompt session:shop {text}")) {
            (0, _) => recorded.push(text),
            (_, said) => {
                assert!(said.contains("[storage]"), "{said}");
                failures += 1;
            }
        }
        let (status, said) = run_after(&rig, &limit, "sync");
        assert!(status == 0 || said.contains("[storage]"), "{said}");
    }
    assert!(failures > 3);
    rig.ok("sync");
    assert_eq!(each(&rig.show()["results"], "answer"), recorded);
    assert_eq!(rig.effects().len(), recorded.len());
}

#[test]
fn a_read_only_store_is_shown_but_records_and_sends_nothing() {
    let rig = Rig::new("");
    rig.ok("prompt session:shop kept");
    let store = rig.home.file("store");
    let set_mode = |mode| fs::set_permissions(&store, Permissions::from_mode(mode)).unwrap();
    set_mode(0o500);
    // Root writes anywhere, unless it gives up that right.
    let is_root = store.metadata().unwrap().uid() == 0;
    let prefix =
        if is_root { "setpriv --bounding-set=-dac_override --inh-caps=-dac_override" } else { "" };
    let outcomes = ["show", "dismiss session:shop", "sync"].map(|it| run_after(&rig, prefix, it));
    set_mode(0o700);

    let [(0, shown), (1, dismissed), (1, synced)] = &outcomes else { panic!("{outcomes:?}") };
    assert!(
        shown.contains("kept") && dismissed.contains("[storage]") && synced.contains("[storage]")
    );
    assert!(rig.effects().is_empty());
    assert!(each(&rig.show()["cards"], "cardId").contains(&"session:shop".to_owned()));
    rig.ok("sync");
    assert_eq!(rig.effects(), ["kept"]);
}
