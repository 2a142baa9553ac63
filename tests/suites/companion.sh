# shellcheck shell=bash
# The Companion module: packaged by Companion's tools, and driven through its host library.
# shellcheck source=bindings/node/test/common.sh
source bindings/node/test/common.sh
need_node 22 20
if ((EUID == 0)); then need_command ip iproute2; fi
need_node_package

cd examples/companion-module || exit
install_locked
npm run --silent lint
npm run --silent package
node_test npm test
on_own_network node test/run.mjs lan.mjs
