# shellcheck shell=bash
# The Python package's wheels for other machines, as debug builds.
source bindings/python/tests/tools.sh
prepare_for_wheels

need_cross_rust
need_packages qemu-user musl mmdebstrap debian-archive-keyring
sysroot=$(rustc --print sysroot)
if [[ ! -d $sysroot/lib/rustlib/src || ! -d $sysroot/lib/rustlib/aarch64-unknown-linux-gnu ]]; then
  micromamba install --quiet --yes --freeze-installed --prefix "$sysroot" --channel conda-forge \
    "rust-src=$CROSS_RUST" "rust-std-aarch64-unknown-linux-gnu=$CROSS_RUST" >/dev/null
fi

# unpacks TARGET PLATFORM: builds a wheel, which pip must accept for that platform.
unpacks() {
  # The variable is set for every target, so that they share their build scripts and macros.
  RUSTC_BOOTSTRAP=1 "$PACKAGE/scripts/build-wheel.sh" --debug "$WORK/$1" "$1"
  pip install --quiet --root-user-action ignore --no-index --no-compile --only-binary :all: \
    --platform "$2" --target "$WORK/$2" --find-links "$WORK/$1" deckwire
}

debian_python() {
  local mirror
  apt-get update -qq
  # shellcheck disable=SC2016 # apt expands it.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  mmdebstrap --quiet --variant=extract --arch="$2" \
    --include=python3.11-minimal,libpython3.11-stdlib bookworm "$1" "$mirror"
}

# runs TARGET PLATFORM DEBIAN-ARCHITECTURE EMULATOR
runs() {
  echo "--- $1, on Debian's Python under qemu"
  unpacks "$1" "$2"
  local root=$TOOLS/python-$3
  install_once "$root" debian_python "$root" "$3"
  PYTHONHOME=$root/usr PYTHONPATH=$WORK/$2 \
    "$4" -L "$root" "$root/usr/bin/python3.11" "$PACKAGE/tests/smoke.py" "$WORK/$2"
}

runs aarch64-unknown-linux-gnu manylinux2014_aarch64 arm64 qemu-aarch64
runs armv7-unknown-linux-gnueabihf manylinux2014_armv7l armhf qemu-arm

echo "--- musl: with no Python for it here, its loader must find all but Python's own symbols"
unpacks x86_64-unknown-linux-musl musllinux_1_2_x86_64
module=$WORK/musllinux_1_2_x86_64/deckwire/_native.abi3.so
/lib/ld-musl-x86_64.so.1 --list "$module" >/dev/null 2>"$WORK/unresolved" || true
grep -q ': PyErr_Restore: symbol not found' "$WORK/unresolved"
if grep -Ev ': _?Py\w+: symbol not found' "$WORK/unresolved"; then exit 1; fi
