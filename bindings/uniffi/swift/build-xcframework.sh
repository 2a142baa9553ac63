#!/usr/bin/env bash
# Completes this package for iOS, its simulator and macOS. Needs Xcode, and Rust's targets for them.
set -euo pipefail
# shellcheck source=bindings/uniffi/common.sh
source "$(dirname "$0")/../common.sh"
command -v xcodebuild >/dev/null || fail "An XCFramework can be made only on a Mac with Xcode."

# As in Package.swift.
export IPHONEOS_DEPLOYMENT_TARGET=16.0 MACOSX_DEPLOYMENT_TARGET=13.0
package=$UNIFFI/swift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

library=$(host_library)
write_swift_plumbing "$library"
# In a folder of their own, or the module map would collide with that of any other such framework.
mkdir -p "$work/headers"
cp -R "$package/Sources/DeckwireFFI" "$work/headers/"

slices=()
# slice NAME RUST_TARGET…
slice() {
  local folder=$work/$1 target parts=()
  shift
  for target in "$@"; do
    in_workspace cargo rustc --locked --release -p deckwire-uniffi --crate-type staticlib --target "$target"
    parts+=("$TARGET_DIR/$target/release/libdeckwire_uniffi.a")
    # Xcode cannot read the bitcode of a Rust that is newer than itself.
    nm --no-llvm-bc -u "$TARGET_DIR/$target/release/libdeckwire_uniffi.a" | "$package/check-privacy.py"
  done
  mkdir "$folder"
  lipo -create "${parts[@]}" -output "$folder/libdeckwire_uniffi.a"
  slices+=(-library "$folder/libdeckwire_uniffi.a" -headers "$work/headers")
}
slice ios aarch64-apple-ios
slice simulator aarch64-apple-ios-sim x86_64-apple-ios
slice macos aarch64-apple-darwin x86_64-apple-darwin

rm -rf "$package/DeckwireFFI.xcframework"
xcodebuild -create-xcframework "${slices[@]}" -output "$package/DeckwireFFI.xcframework"
