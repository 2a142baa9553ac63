# shellcheck shell=bash
# Real agents against others' code: the official TypeScript ACP SDK, and the Claude Agent SDK's types.
# shellcheck source=bindings/node/test/common.sh
source bindings/node/test/common.sh
need_node 20 19
(cd tests/agents && install_locked && npx eslint .)
cargo_test --test agents -- --ignored npm_
