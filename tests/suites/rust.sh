# shellcheck shell=bash
# Every Rust test that needs neither root nor outside data.
cargo_test
