# shellcheck shell=bash
# The packed npm package's WebAssembly: in Chromium, with addons forbidden, and in Deno and Bun.
# With DECKWIRE_SCREENSHOTS=DIR it also saves pictures of the example.
# shellcheck source=bindings/node/test/common.sh
source bindings/node/test/common.sh
source bindings/uniffi/tests/toolchains.sh
need_node 20 19
need_node_package
need_command chromium chromium
need_command jq jq
if ((EUID == 0)); then need_command ip iproute2; fi
install_once "$TOOLS/deno-bun" from_conda "$TOOLS/deno-bun" deno=2 bun=1
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
CHROMIUM=$(command -v chromium)
export CHROMIUM PATH=$PATH:$TOOLS/deno-bun/bin DECKWIRE_PACKAGE=$project/node_modules/deckwire

quietly=(--no-package-lock --no-audit --no-fund --ignore-scripts --loglevel error)
npm install --prefix tests/web "${quietly[@]}"
tests/web/node_modules/.bin/eslint --config tests/web/eslint.config.js tests/web examples/web cli/packages
npm install --prefix "$project" "${quietly[@]}" "$project/$(cd bindings/node && npm pack --silent --pack-destination "$project")"
node_test node --test --test-reporter spec tests/web/web.test.js
node_test node --test --test-reporter spec tests/web/trust.test.js
on_own_network node --test --test-reporter spec tests/web/lan.test.js

jq '.profiles |= map(select(.id != "portable-reader/v1")) | del(.products)' tests/conformance/sdk-manifest.json >"$project/live.json"
conform=("$DECKWIRE_BIN_DIR/deckwire-conform" client --manifest "$project/live.json" --)
echo "--- conformance, with addons forbidden"
"${conform[@]}" node --no-addons bindings/node/test/adapter.mjs
echo "--- conformance, in a browser"
"${conform[@]}" node tests/web/adapter.js
