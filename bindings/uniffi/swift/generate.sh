#!/usr/bin/env bash
# Completes this package for Linux, and prints the library to link with.
set -euo pipefail
# shellcheck source=bindings/uniffi/common.sh
source "$(dirname "$0")/../common.sh"

library=$(host_library)
write_swift_plumbing "$library"
echo "$library"
