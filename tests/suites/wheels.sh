# shellcheck shell=bash
# Each way to install the Python package. All are debug builds.
source bindings/python/tests/tools.sh
source bindings/uniffi/tests/toolchains.sh
need_binaries
need_python_tools
package=$ROOT/bindings/python
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export MATURIN_PEP517_ARGS="--profile dev --strip" PYO3_NO_PYTHON=1

# installs PYTHON ARGUMENT…: pip's arguments must give a working package in a new environment.
installs() {
  local venv
  venv=$(mktemp -d -p "$work")
  "$1" -m venv --without-pip "$venv"
  shift
  (cd "$work" && pip --python "$venv/bin/python" install --quiet --no-cache-dir "$@")
  "$venv/bin/python" "$package/tests/smoke.py" "$venv"
}

echo "--- the wheel, on this Python and on the oldest"
(cd "$package" && maturin build --locked --profile dev --strip --out "$work/dist")
installs python3 --no-index "$work"/dist/deckwire-*-cp310-abi3-*.whl
install_once "$TOOLS/python-3.10" from_conda "$TOOLS/python-3.10" python=3.10
installs "$TOOLS/python-3.10/bin/python" --no-index "$work"/dist/*.whl

echo "--- the sdist"
(cd "$package" && maturin sdist --out "$work/dist")
installs python3 "$work"/dist/*.tar.gz

echo "--- from git"
commit_copy "$work/repo"
installs python3 "git+file://$work/repo#subdirectory=bindings/python"
