# shellcheck shell=bash
# The Rust tests named `cjk_*`, which draw Korean and Japanese with the host's fonts.
need_packages fonts-noto-cjk
cargo_test --tests -- --ignored cjk_
