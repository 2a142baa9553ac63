# shellcheck shell=bash
# Checks, with the oldest supported compiler, that the SDK compiles for systems that cannot run here.
source bindings/uniffi/tests/toolchains.sh
need_cross_rust

grep -qx "rust-version = \"${CROSS_RUST%.*}\"" Cargo.toml || {
  echo "Cargo.toml's rust-version is not the one that this suite proves."
  exit 1
}

echo "--- the live half needs no C compiler"
TARGET_CC=false cargo check --locked --target aarch64-apple-ios -p deckwire

# The C of SQLite and ring needs each system's own headers. A check links nothing, so cargo is told
# that both are built already.
echo "--- all of the Rust, with the reader and TLS, for ${CROSS_TARGETS[*]}"
ring=$(cargo pkgid --locked ring)
ring=${ring##*@}
flags=()
for target in "${CROSS_TARGETS[@]}"; do
  flags+=(--target "$target" --config "target.$target.ring_core_${ring//./_}_.rustc-link-lib=[]")
done
LIBSQLITE3_SYS_USE_PKG_CONFIG=1 cargo check --locked "${flags[@]}" -p deckwire-uniffi
