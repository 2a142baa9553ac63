# shellcheck shell=bash
# Real agents against others' code: the official TypeScript ACP SDK, and the Claude Agent SDK's types.
command -v npm >/dev/null || skip "this suite needs Node 20.19 or later."
(cd tests/agents && npm ci --no-audit --no-fund --prefer-offline --loglevel=error && npx eslint .)
cargo_test --test agents -- --ignored npm_
