# shellcheck shell=bash
# The edit loop: formatting, generated files, and the Rust tests of the clients and the daemon's
# live half, with a short run of the simulation. CI runs all of them in other suites.
cargo fmt --all --check
DECKWIRE_SEEDS=0..200 cargo_test --lib --bins --test live --test reader --test simulation
cargo_test --test client --test daemon --test commands -- live:: reader::
"$CARGO_TARGET_DIR/debug/deckwire-typegen" --check
