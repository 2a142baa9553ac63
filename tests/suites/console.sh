# shellcheck shell=bash
# The daemon's console, in Chromium. With DECKWIRE_SCREENSHOTS=DIR it also saves pictures of it.
need_browser
need_binaries
node_test node --test --test-reporter spec tests/console/all.js
