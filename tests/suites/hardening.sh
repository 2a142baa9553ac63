# shellcheck shell=bash
# The daemon and its clients under strain.

# Oversized and costly input under a memory cap, and a search of every output for tokens.
inputs() {
  need_binaries
  need_python_tools
  python_test --rootdir tests/hardening tests/hardening
}
part inputs

# A thousand clients under restarts and dropped links. DECKWIRE_SOAK_DAEMONS=N makes it longer.
soak() {
  ulimit -n 4096 2>/dev/null || skip "the soak needs 4,096 file descriptors."
  cargo_test --tests -- --ignored --nocapture --test-threads 1 soak_
}
part soak
