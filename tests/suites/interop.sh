# shellcheck shell=bash
# The shared scenarios, from Rust. Each binding's suite plays them from its own language.
need_binaries
scenarios "$DECKWIRE_BIN_DIR/deckwire-adapter"
