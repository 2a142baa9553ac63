# shellcheck shell=bash
# What the packaging scripts share.

UNIFFI=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
TARGET_DIR=${CARGO_TARGET_DIR:-$UNIFFI/../../target}
VERSION=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$UNIFFI/../../Cargo.toml")
export TARGET_DIR VERSION
# uniffi reads a library's symbols, so the scripts strip it only afterwards.
export CARGO_PROFILE_RELEASE_STRIP=debuginfo

fail() {
  echo "$*" >&2
  exit 1
}

# Cargo reads its settings from where it runs, not from where the manifest is.
in_workspace() {
  (cd "$UNIFFI" && CARGO_TARGET_DIR=$TARGET_DIR "$@")
}

# Writes FOLDER/THIRD-PARTY-NOTICES.txt for the native library.
write_notices() {
  "$UNIFFI/../../cli/packages/notices.py" "$1" deckwire-uniffi
}

# run_uniffi swift|kotlin LIBRARY OUT_FOLDER
run_uniffi() {
  [[ -f $2 ]] || fail "There is no library at $2. Build it with: cargo build -p deckwire-uniffi"
  local bindgen=$TARGET_DIR/debug/deckwire-bindgen
  [[ -n ${DECKWIRE_PREBUILT:-} && -x $bindgen ]] ||
    in_workspace cargo build --locked --quiet -p deckwire-bindgen --features generate
  "$bindgen" "$@" "$UNIFFI/bindgen/config.toml"
}

# write_swift_plumbing LIBRARY: the module DeckwireNative, and the header of DeckwireFFI.
write_swift_plumbing() {
  local sources=$UNIFFI/swift/Sources
  run_uniffi swift "$1" "$sources/DeckwireNative"
  cat "$sources"/DeckwireNative/*.h >"$sources/DeckwireFFI/deckwire.h"
  rm "$sources"/DeckwireNative/*.h
}

# Prints the library that $DECKWIRE_LIBRARY names, or builds one for this machine.
host_library() {
  if [[ -n ${DECKWIRE_LIBRARY:-} ]]; then
    echo "$DECKWIRE_LIBRARY"
    return
  fi
  in_workspace cargo build --locked --release -p deckwire-uniffi >&2 || exit
  echo "$TARGET_DIR/release/libdeckwire_uniffi.$([[ $(uname) == Darwin ]] && echo dylib || echo so)"
}
