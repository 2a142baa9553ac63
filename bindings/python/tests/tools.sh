# shellcheck shell=bash
# What the python and wheels suites share.

export PYTHONDONTWRITEBYTECODE=1 PIP_DISABLE_PIP_VERSION_CHECK=1

# Puts a Python with the packages of requirements.txt first on PATH.
need_python_tools() {
  local folder=$TOOLS/python wanted=$ROOT/bindings/python/tests/requirements.txt
  if ! cmp -s "$wanted" "$folder/requirements.txt"; then
    python3 -m venv "$folder"
    "$folder/bin/pip" install --quiet --requirement "$wanted"
    cp "$wanted" "$folder"
  fi
  export PATH=$folder/bin:$PATH
}

# What building wheels needs. It names the package in $PACKAGE, and a scratch folder in $WORK.
prepare_for_wheels() {
  source bindings/uniffi/tests/toolchains.sh
  need_binaries
  need_python_tools
  # shellcheck disable=SC2034 # The suites read it.
  PACKAGE=$ROOT/bindings/python
  WORK=$(mktemp -d)
  trap 'rm -rf "$WORK"' EXIT
}
