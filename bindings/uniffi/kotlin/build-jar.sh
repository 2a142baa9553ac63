#!/usr/bin/env bash
# Makes OUT/deckwire-VERSION.jar for the JVM, with the native library of this machine inside.
set -euo pipefail
# shellcheck source=bindings/uniffi/kotlin/compile.sh
source "$(dirname "$0")/compile.sh"
(($# == 1)) || fail "Usage: $0 OUT_FOLDER"

# JNA looks for a library in the folder that it names after the platform.
case "$(uname -sm)" in
  "Linux x86_64") platform=linux-x86-64 ;;
  "Linux aarch64") platform=linux-aarch64 ;;
  "Darwin x86_64") platform=darwin-x86-64 ;;
  "Darwin arm64") platform=darwin-aarch64 ;;
  *) fail "This script knows Linux and macOS on x86-64 and arm64, but this is $(uname -sm)." ;;
esac

library=$(host_library)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$1" "$work/$platform" "$work/META-INF/deckwire"
cp "$library" "$work/$platform/"
strip -S -x "$work/$platform"/*
cp "$UNIFFI/../../LICENSE" "$work/META-INF/LICENSE.deckwire"
write_notices "$work/META-INF/deckwire"

# The JVM warns on standard output, where callers expect the path alone.
compile_classes "$library" "$work/classes.jar" >&2
jar --update --file "$work/classes.jar" -C "$work" "$platform" -C "$work" META-INF >&2
mv "$work/classes.jar" "$1/deckwire-$VERSION.jar"
echo "$1/deckwire-$VERSION.jar"
