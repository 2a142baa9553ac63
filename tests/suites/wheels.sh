# shellcheck shell=bash
# Each way to install the Python package. All are debug builds.
source bindings/python/tests/tools.sh
prepare_for_wheels
export MATURIN_PEP517_ARGS="--profile dev --strip" PYO3_NO_PYTHON=1

# installs PYTHON ARGUMENT…: pip's arguments must give a working package in a new environment.
installs() {
  local venv
  venv=$(mktemp -d -p "$WORK")
  "$1" -m venv --without-pip "$venv"
  shift
  (cd "$WORK" && pip --python "$venv/bin/python" install --quiet --no-cache-dir "$@")
  "$venv/bin/python" "$PACKAGE/tests/smoke.py" "$venv"
}

echo "--- the wheel, on this Python and on the oldest"
cli/packages/notices.py "$PACKAGE/src/deckwire" deckwire-python
(cd "$PACKAGE" && maturin build --locked --profile dev --strip --out "$WORK/dist")
installs python3 --no-index "$WORK"/dist/deckwire-*-cp310-abi3-*.whl
install_once "$TOOLS/python-3.10" from_conda "$TOOLS/python-3.10" python=3.10
installs "$TOOLS/python-3.10/bin/python" --no-index "$WORK"/dist/*.whl

echo "--- the test kit, with its daemon from a wheel and nothing on PATH"
strip -o "$WORK/deckwire" "$DECKWIRE_BIN"
cli/packages/pack.sh wheel "$WORK/dist" "linux_$(uname -m)=$WORK/deckwire"
for wheel in "$WORK"/dist/*.whl; do python3 -m zipfile --list "$wheel" | grep -F THIRD-PARTY-NOTICES.txt; done
python3 -m venv --without-pip "$WORK/kit"
pip --python "$WORK/kit/bin/python" install --quiet pytest
pip --python "$WORK/kit/bin/python" install --quiet --no-index --find-links "$WORK/dist" 'deckwire[testing]'
# shellcheck disable=SC2016 # They are Markdown's fences.
sed -n '/^```python$/,/^```$/{/^```/!p}' docs/testing.md >"$WORK/test_kit.py"
(cd "$WORK" && env -i kit/bin/python -m pytest -q test_kit.py)

echo "--- the sdist"
(cd "$PACKAGE" && maturin sdist --out "$WORK/dist")
installs python3 "$WORK"/dist/*.tar.gz

echo "--- from git"
commit_copy "$WORK/repo"
installs python3 "git+file://$WORK/repo#subdirectory=bindings/python"
