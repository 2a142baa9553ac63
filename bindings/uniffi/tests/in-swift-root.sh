#!/usr/bin/env bash
# Runs a command in the chroot at $SWIFT_ROOT, or right here if this machine has its own Swift.
# The mounts are private to the command, and end with it.
set -euo pipefail
if command -v swift >/dev/null; then exec "$@"; fi
if [[ ${1:-} != --unshared ]]; then exec unshare --mount --propagation private "$0" --unshared "$@"; fi
shift

mount -t proc proc "$SWIFT_ROOT/proc"
mount --rbind /dev "$SWIFT_ROOT/dev"
for folder in "${TMPDIR:-/tmp}" "$ROOT" "$CARGO_TARGET_DIR"; do
  mkdir -p "$SWIFT_ROOT$folder"
  mount --bind "$folder" "$SWIFT_ROOT$folder"
done
exec chroot "$SWIFT_ROOT" /usr/bin/env --chdir "$PWD" HOME=/root PATH=/usr/bin:/bin "$@"
