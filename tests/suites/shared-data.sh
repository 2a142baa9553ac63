# shellcheck shell=bash
# The Rust tests named `shared_*`, which read real captures and upstream's files.
need_shared_data
cargo_test --tests -- --ignored shared_
