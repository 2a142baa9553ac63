# shellcheck shell=bash
# The Python package, its manual and the status signs. `wheels` tests how the package installs.
need_binaries
need_python_tools
need_packages fonts-dejavu-core fonts-noto-cjk iproute2
package=$ROOT/bindings/python signs=$ROOT/examples/status-sign work=$CARGO_TARGET_DIR/python
export RUFF_CACHE_DIR=$work/ruff MYPY_CACHE_DIR=$work/mypy

echo "--- generated files, ruff"
"$DECKWIRE_BIN_DIR/deckwire-typegen" --check
ruff check .
ruff format --check .

rm -rf "$work/site"
stage_python_package "$work/site"

echo "--- mypy, stubtest"
(cd "$package" && mypy)
(cd "$work" && python -m mypy.stubtest deckwire)
python tests/api/list_python.py | check_api python

echo "--- the API reference"
python "$package/scripts/reference.py" "$CARGO_TARGET_DIR/reference/python"

echo "--- the package, the manual and the signs"
python_test -c "$package/pyproject.toml" "$package/tests" "$signs/tests"

adapter="python bindings/python/tests/adapter.py"
side_by_side "scenarios $adapter blocking && scenarios $adapter aio" "conformance $adapter blocking --log"
