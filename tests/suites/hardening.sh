# shellcheck shell=bash
# Oversized and costly input under a memory cap, and a search of every output for tokens.
source bindings/python/tests/tools.sh
need_binaries
need_python_tools
pytest -q -p no:cacheprovider --rootdir tests/hardening tests/hardening
