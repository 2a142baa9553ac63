# shellcheck shell=bash
# Checks, with the oldest supported compiler, that the code compiles without a warning for systems
# that cannot run here.
need_cross_rust
# A folder of its own, so that it never holds the lock that the other suites need.
CARGO_TARGET_DIR+=/checks

grep -qx "rust-version = \"${CROSS_RUST%.*}\"" Cargo.toml || {
  echo "Cargo.toml's rust-version is not the one that this suite proves."
  exit 1
}

# check CARGO-FLAG…: clippy is there to deny warnings in our crates alone. Its own lints differ
# between releases, and are the lint suite's.
check() {
  cargo clippy --locked "$@" -- -A clippy::all -D warnings
}

echo "--- the live half needs no C compiler"
crates=$(cargo tree --locked --edges normal,build --prefix none "${CROSS_TARGETS[@]/#/--target=}" --target=x86_64-unknown-linux-gnu -p deckwire)
if grep -E '^(cc|cmake) ' <<<"$crates"; then exit 1; fi

# The C of SQLite and ring needs each system's own headers. A check links nothing, so cargo is told
# that both are built already.
export LIBSQLITE3_SYS_USE_PKG_CONFIG=1
ring=$(cargo pkgid --locked ring)
ring=${ring##*@}
phones=() desktops=()
for target in "${CROSS_TARGETS[@]}"; do
  flags=(--target "$target" --config "target.$target.ring_core_${ring//./_}_.rustc-link-lib=[]")
  case $target in
    *-darwin | *-windows-*) desktops+=("${flags[@]}") ;;
    *) phones+=("${flags[@]}") ;;
  esac
done

echo "--- the library under Swift and Kotlin, with the reader and TLS, for iOS and Android"
check "${phones[@]}" -p deckwire-uniffi

echo "--- every crate, for macOS and Windows"
check "${desktops[@]}" --workspace

echo "--- a build for Windows has the C runtime linked in"
RUSTC_BOOTSTRAP=1 cargo rustc -Zunstable-options --print cfg --target x86_64-pc-windows-msvc |
  grep -x 'target_feature="crt-static"'
