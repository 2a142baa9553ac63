# shellcheck shell=bash
# The command, built for Windows with MinGW, does its main jobs under Wine.
need_namespaces
need_packages wine wine64 gcc-mingw-w64-x86-64-win32
need_python_tools
need_conda powershell-7 powershell=7
need_cross_rust
need_rust_part src rust-src

target=x86_64-pc-windows-gnu mingw=x86_64-w64-mingw32

echo "--- the build, with a standard library from source, since conda-forge has none for MinGW"
RUSTC_BOOTSTRAP=1 cargo build --locked -Zbuild-std --target $target
# With the main stack that Microsoft's linker gives, which is half of MinGW's.
$mingw-objcopy --strip-all --stack 0x100000 "$CARGO_TARGET_DIR/$target/debug/deckwire.exe" "$SCRATCH/deckwire.exe"
$mingw-gcc -Wall -Werror -shared -o "$SCRATCH/bcryptprimitives.dll" tests/windows/random.c
$mingw-gcc -Wall -Werror -municode -o "$SCRATCH/puppet.exe" tests/windows/puppet.c -lws2_32

echo "--- its imports, by a check that refuses a program with the Visual C++ runtime"
cli/packages/check-needs.sh "$SCRATCH/deckwire.exe"
$mingw-gcc -shared -o "$SCRATCH/VCRUNTIME140.dll" tests/windows/random.c
$mingw-gcc -o "$SCRATCH/needy.exe" -x c - -x none "$SCRATCH/VCRUNTIME140.dll" \
  <<<'int ProcessPrng(); int main() { return ProcessPrng(); }'
if cli/packages/check-needs.sh "$SCRATCH/needy.exe"; then exit 1; fi

echo "--- under Wine, with no network but loopback"
export WINEPREFIX=$SCRATCH/prefix WINDOWS_PROGRAMS=$SCRATCH PWSH=$TOOLS/powershell-7/bin/pwsh
PYTHONPATH=tests/kit unshare --net sh -ec 'ip link set lo up; exec pytest -q -p no:cacheprovider --rootdir tests/windows tests/windows'
