#!/usr/bin/env bash
# Packs classes and JNI_FOLDER/ABI/*.so as an AAR. It refuses a library that 16 KB devices cannot load.
set -euo pipefail
# shellcheck source=bindings/uniffi/common.sh
source "$(dirname "$0")/../common.sh"
(($# == 3)) || fail "Usage: $0 CLASSES_JAR JNI_FOLDER OUT_FOLDER"

for library in "$2"/*/*.so; do
  alignments=$("${READELF:-readelf}" --program-headers --wide "$library" | awk '$1 == "LOAD" { print $NF }')
  for alignment in ${alignments:-0}; do
    ((alignment >= 16384)) || fail "$library is not aligned to 16 KB. Link it with -z max-page-size=16384."
  done
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$UNIFFI"/kotlin/android/* "$UNIFFI/../../LICENSE" "$work/"
write_notices "$work"
cp "$1" "$work/classes.jar"
cp -R "$2" "$work/jni"
touch "$work/R.txt"
mkdir -p "$3"
jar --create --no-manifest --file "$3/deckwire-$VERSION.aar" -C "$work" . >&2
echo "$3/deckwire-$VERSION.aar"
