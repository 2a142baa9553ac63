#!/usr/bin/env bash
# Builds a release wheel for each Linux target, on any Linux machine.
#
#   build-wheel.sh [--debug] FOLDER TARGET…
#
# It needs `pip install maturin wheel ziglang`, and each target's Rust standard library or rust-src.
set -euo pipefail

profile=release
if [[ ${1:-} == --debug ]]; then profile=dev && shift; fi
if (($# < 2)); then
  echo "Usage: build-wheel.sh [--debug] FOLDER TARGET…, such as: dist aarch64-unknown-linux-gnu" >&2
  exit 2
fi
folder=$(realpath -m "$1")
shift
cd "$(dirname "$0")/.."
../../cli/packages/notices.py src/deckwire deckwire-python

for target in "$@"; do
  case $target in
    # There is no manylinux for armv6, so maturin cannot audit it. The flag still picks the old glibc.
    arm-*-linux-gnueabihf) flags=(--compatibility manylinux2014 --auditwheel skip) ;;
    *-linux-musl*) flags=(--compatibility musllinux_1_2) ;;
    *-linux-gnu*) flags=(--compatibility manylinux2014) ;;
    *) echo "$target is not Linux. docs/python.md has the commands for that system." >&2 && exit 2 ;;
  esac
  if [[ ! -d $(rustc --print target-libdir --target "$target") ]]; then
    echo "There is no standard library for $target, so it is built from rust-src."
    export RUSTC_BOOTSTRAP=1
    flags+=(-Z build-std)
  fi
  maturin build --locked --zig --strip --profile "$profile" --target "$target" --out "$folder" "${flags[@]}"
  if [[ $target == arm-*-linux-gnueabihf ]]; then
    # The only tag that pip takes on a Pi Zero.
    wheel tags --remove --platform-tag linux_armv6l "$folder"/deckwire-*manylinux*_armv6l.whl
  fi
done
