# shellcheck shell=bash
# The Companion module: packaged by Companion's tools, and driven through its host library.
need_node 22 20
need_node_package

cd examples/companion-module || exit
install_locked
npm run --silent lint
npm run --silent package
node_test npm test

lan() { on_own_network node test/run.mjs lan.mjs; }
part lan
