#!/usr/bin/env bash
# Zips the XCFramework into OUT. OUT/tagged gets what a release's commit adds: the generated sources,
# since SwiftPM runs no generator, and a root Package.swift that names the zip's URL and checksum.
set -euo pipefail
# shellcheck source=bindings/uniffi/common.sh
source "$(dirname "$0")/../common.sh"
(($# == 3)) || fail "Usage: $0 XCFRAMEWORK URL_OF_THE_FOLDER_THAT_WILL_HOLD_THE_ZIP OUT_FOLDER"
[[ -f $1/Info.plist ]] || fail "$1 is no XCFramework. Make one with build-xcframework.sh."
[[ $2 =~ ^https://[A-Za-z0-9._~:/%+-]+$ ]] || fail "$2 is not a plain https URL, which SwiftPM needs."

zip=DeckwireFFI.xcframework.zip
mkdir -p "$3/tagged/bindings/uniffi/swift"
cp -R "$UNIFFI/swift/Sources" "$3/tagged/bindings/uniffi/swift"
write_notices "$3"
python3 -m zipfile --create "$3/$zip" "$1" "$3/THIRD-PARTY-NOTICES.txt" "$UNIFFI/../../LICENSE"
checksum=$(shasum -a 256 "$3/$zip" | cut -d' ' -f1)
manifest=$(sed "s|^\(let release: .*\) = .*|\1 = (\"${2%/}/$zip\", \"$checksum\")|" "$UNIFFI/../../Package.swift")
printf '%s\n' "$manifest" >"$3/tagged/Package.swift"
