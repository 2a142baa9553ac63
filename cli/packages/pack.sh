#!/usr/bin/env bash
# Packs built `deckwire` programs as `deckwire-cli`, which the test kits find and users install
# without Rust.
#
#   pack.sh npm OUT SYSTEM=PROGRAM…     SYSTEM as Node names it, such as linux-x64
#   pack.sh wheel OUT TAG=PROGRAM       TAG such as manylinux2014_x86_64; needs Python's `wheel`
set -euo pipefail
kind=$1 out=$(mkdir -p "$2" && cd "$2" && pwd) here=$(dirname "$0") work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
shift 2
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$here/../../Cargo.toml")
summary="The deckwire command: a control surface and the reference daemon"

# place PROGRAM FOLDER
place() {
  mkdir -p "$2" && cp "$1" "$2" && chmod +x "$2"/*
}

case $kind in
  npm)
    for pair in "$@"; do place "${pair#*=}" "$work/bin/${pair%%=*}"; done
    cp "$here"/{index.js,run.js} "$here/../../LICENSE" "$work"
    "$here/notices.py" "$work" deckwire-cli
    printf '{"name": "deckwire-cli", "version": "%s", "description": "%s", "license": "MIT", "bin": {"deckwire": "run.js"}}\n' \
      "$version" "$summary" >"$work/package.json"
    (cd "$work" && npm pack --silent --pack-destination "$out")
    ;;
  wheel)
    place "${1#*=}" "$work/deckwire_cli-$version.data/scripts"
    info=$work/deckwire_cli-$version.dist-info
    mkdir -p "$info/licenses" && cp "$here/../../LICENSE" "$info/licenses"
    python "$here/notices.py" "$info/licenses" deckwire-cli
    printf 'Metadata-Version: 2.4\nName: deckwire-cli\nVersion: %s\nSummary: %s\nLicense-Expression: MIT\nLicense-File: LICENSE\nLicense-File: THIRD-PARTY-NOTICES.txt\n' \
      "$version" "$summary" >"$info/METADATA"
    printf 'Wheel-Version: 1.0\nGenerator: pack.sh\nRoot-Is-Purelib: false\nTag: py3-none-%s\n' "${1%%=*}" >"$info/WHEEL"
    python -m wheel pack --dest-dir "$out" "$work"
    ;;
  *) echo "Name npm or wheel." >&2 && exit 2 ;;
esac
