# shellcheck shell=bash
# Each way to install the Python package. All are debug builds.
need_binaries
need_python_tools
PACKAGE=$ROOT/bindings/python
export MATURIN_PEP517_ARGS="--profile dev --strip" PYO3_NO_PYTHON=1

# installs PYTHON ARGUMENT…: pip's arguments must give a working package in a new environment.
installs() {
  local venv
  venv=$(mktemp -d -p "$SCRATCH")
  "$1" -m venv --without-pip "$venv"
  shift
  (cd "$SCRATCH" && pip --python "$venv/bin/python" install --quiet --no-cache-dir "$@")
  "$venv/bin/python" "$PACKAGE/tests/smoke.py" "$venv"
}

echo "--- the wheel, on this Python and on the oldest"
cli/packages/notices.py "$PACKAGE/src/deckwire" deckwire-python
(cd "$PACKAGE" && maturin build --locked --profile dev --strip --out "$SCRATCH/dist")
installs python3 --no-index "$SCRATCH"/dist/deckwire-*-cp310-abi3-*.whl
need_conda python-3.10 python=3.10
installs "$TOOLS/python-3.10/bin/python" --no-index "$SCRATCH"/dist/*.whl

echo "--- the test kit, with its daemon from a wheel and nothing on PATH"
strip -o "$SCRATCH/deckwire" "$DECKWIRE_BIN"
cli/packages/pack.sh wheel "$SCRATCH/dist" "linux_$(uname -m)=$SCRATCH/deckwire"
for wheel in "$SCRATCH"/dist/*.whl; do python3 -m zipfile --list "$wheel" | grep -F THIRD-PARTY-NOTICES.txt; done
python3 -m venv --without-pip "$SCRATCH/kit"
pip --python "$SCRATCH/kit/bin/python" install --quiet pytest
pip --python "$SCRATCH/kit/bin/python" install --quiet --no-index --find-links "$SCRATCH/dist" 'deckwire[testing]'
# shellcheck disable=SC2016 # They are Markdown's fences.
sed -n '/^```python$/,/^```$/{/^```/!p}' docs/testing.md >"$SCRATCH/test_kit.py"
(cd "$SCRATCH" && env -i kit/bin/python -m pytest -q test_kit.py)

echo "--- the sdist"
(cd "$PACKAGE" && maturin sdist --out "$SCRATCH/dist")
installs python3 "$SCRATCH"/dist/*.tar.gz

echo "--- from git"
commit_copy "$SCRATCH/repo"
installs python3 "git+file://$SCRATCH/repo#subdirectory=bindings/python"
