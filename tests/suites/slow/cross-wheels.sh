# shellcheck shell=bash
# The Python package's wheels for other machines, as debug builds.
# DECKWIRE_WHEELS names some of them: aarch64 armv7 armv6 musl.
need_binaries
need_python_tools
PACKAGE=$ROOT/bindings/python

need_cross_rust
need_packages qemu-user musl mmdebstrap debian-archive-keyring
need_rust_part src rust-src

# unpacks TARGET PLATFORM: builds a wheel, which pip must accept for that platform.
unpacks() {
  # The variable is set for every target, so that they share their build scripts and macros.
  RUSTC_BOOTSTRAP=1 "$PACKAGE/scripts/build-wheel.sh" --debug "$SCRATCH/$1" "$1"
  pip install --quiet --root-user-action ignore --no-index --no-compile --only-binary :all: \
    --platform "$2" --target "$SCRATCH/$2" --find-links "$SCRATCH/$1" deckwire
}

debian_python() {
  mmdebstrap --quiet --variant=extract --arch="$2" \
    --include=python3.11-minimal,libpython3.11-stdlib bookworm "$1" "$(debian_mirror)"
}

# runs PLATFORM DEBIAN-ARCHITECTURE EMULATOR…
runs() {
  echo "--- $1, on Debian's $2 Python under ${*:3}"
  local root=$TOOLS/python-$2
  install_once "$root" debian_python "$root" "$2"
  PYTHONHOME=$root/usr PYTHONPATH=$SCRATCH/$1 \
    "${@:3}" -L "$root" "$root/usr/bin/python3.11" "$PACKAGE/tests/smoke.py" "$SCRATCH/$1"
}

check_aarch64() {
  need_rust_part aarch64-unknown-linux-gnu rust-std-aarch64-unknown-linux-gnu
  unpacks aarch64-unknown-linux-gnu manylinux2014_aarch64
  runs manylinux2014_aarch64 arm64 qemu-aarch64
}

check_armv7() {
  unpacks armv7-unknown-linux-gnueabihf manylinux2014_armv7l
  runs manylinux2014_armv7l armhf qemu-arm
}

check_armv6() {
  unpacks arm-unknown-linux-gnueabihf linux_armv6l
  local module=$SCRATCH/linux_armv6l/deckwire/_native.abi3.so
  diff <(readelf --arch-specific "$module" | sed -nE 's/.*Tag_(CPU_arch|THUMB_ISA_use|FP_arch|Advanced_SIMD_arch|ABI_VFP_args): //p') \
    <(printf '%s\n' v6 Thumb-1 VFPv2 'VFP registers')
  diff <(readelf --version-info "$module" | grep -o 'GLIBC_[0-9.]*' | sort -V | tail -n 1) <(echo GLIBC_2.17)
  runs linux_armv6l armhf qemu-arm

  # Debian's hard-float Python needs ARMv7, so the Pi Zero's CPU gets the soft-float one, and the module
  # is relabelled for its loader. No instruction changes. Floats that cross to Python or libm are garbled.
  LC_ALL=C sed -i 's/ld-linux-armhf\.so\.3/ld-linux.so.3\x00\x00\x00\x00\x00\x00/' "$module"
  printf '\2' | dd of="$module" bs=1 seek=37 conv=notrunc status=none
  runs linux_armv6l armel qemu-arm -cpu arm1176
}

check_musl() {
  echo "--- musl: with no Python for it here, its loader must find all but Python's own symbols"
  unpacks x86_64-unknown-linux-musl musllinux_1_2_x86_64
  local module=$SCRATCH/musllinux_1_2_x86_64/deckwire/_native.abi3.so
  /lib/ld-musl-x86_64.so.1 --list "$module" >/dev/null 2>"$SCRATCH/unresolved" || true
  grep -q ': PyErr_Restore: symbol not found' "$SCRATCH/unresolved"
  if grep -Ev ': _?Py\w+: symbol not found' "$SCRATCH/unresolved"; then exit 1; fi
}

for wheel in ${DECKWIRE_WHEELS:-aarch64 armv7 armv6 musl}; do "check_$wheel"; done
