# shellcheck shell=bash
# The conformance runner against our manifests, daemon and Rust SDK, and against broken ones.
need_command curl curl
need_command jq jq
need_binaries
conform=$DECKWIRE_BIN_DIR/deckwire-conform
manifest=tests/conformance/sdk-manifest.json
reports=$CARGO_TARGET_DIR/conformance
rm -rf "$reports" && mkdir -p "$reports"

stop_daemons() {
  touch "$SCRATCH/stop"
  # Again and again, since a daemon may be in the middle of a restart.
  while [[ -n $(jobs -rp) ]]; do
    cat "$SCRATCH"/*/daemon.json 2>/dev/null | jq .pid | xargs -r kill 2>/dev/null || true
    sleep 0.2
  done
}
trap stop_daemons EXIT

# serve NAME FLAG…: starts a daemon that comes back when the driver stops it; sets $url and the token.
serve() {
  local home=$SCRATCH/$1 port=0
  shift
  mkdir "$home"
  while [[ ! -e $SCRATCH/stop ]] && "$DECKWIRE_BIN" serve --data-dir "$home" --port "$port" "$@" >>"$home/out" 2>>"$home/log"; do
    port=$(sed -n '1s/.*://p' "$home/out")
  done &
  until grep -qs '^listening' "$home/out"; do
    kill -0 $! 2>/dev/null || { cat "$home/log" >&2 && return 1; }
    sleep 0.1
  done
  url=$(sed -n '1s/.* //p' "$home/out")
  DECKWIRE_TOKEN=$(<"$home/auth-token")
  export DECKWIRE_TOKEN
}

# expect NAME STATUS TEST ARGUMENT…: runs the runner, and checks its status and, with jq, its report.
expect() {
  local name=$1 expected=$2 test=$3 status=0
  local ids='def ids(r): [.cases[] | select(.result == r) | .id] | unique;'
  shift 3
  "$conform" --report "$reports/$name.json" --markdown "$reports/$name.md" "$@" >"$reports/$name.txt" || status=$?
  echo "$name: $(tail -n 1 "$reports/$name.txt")"
  if ((status != expected)) || ! jq -e "$ids .totals.passed > 0 and ($test)" "$reports/$name.json" >/dev/null; then
    grep -v '^passed' "$reports/$name.txt"
    echo "$name: expected exit status $expected, and a report with: $test" >&2
    return 1
  fi
  if [[ -n ${DECKWIRE_TOKEN:-} ]] && grep -lF "$DECKWIRE_TOKEN" "$reports/$name".*; then
    echo "$name: the token is in those reports" >&2
    return 1
  fi
}

for file in examples/*/agentdeck-surface.json "$manifest"; do
  expect "${file//\//-}" 0 '.warnings == []' manifest "$file"
done

# These mostly wait, so they run side by side.
runs=()
driven=(--driver tests/conformance/driver.sh --manifest "$manifest")
export DECKWIRE_SUPERVISED=1

expect rust-client 0 '.totals.skipped == 0 and (.profiles | length) == 4' \
  client --manifest "$manifest" -- "$DECKWIRE_BIN_DIR/deckwire-adapter" &
runs+=($!)

serve ours --scenario demo --manifest "$manifest"
expect our-daemon 0 '.mode == "negotiated" and .daemon.name == "deckwire" and (.profiles | length) == 4
  and ids("skipped") == ["ota.present-adverts"]' daemon "$url" "${driven[@]}" &
runs+=($!)

serve swift --like swift --scenario demo --manifest "$manifest"
expect like-swift 0 '.mode == "negotiated"' daemon "$url" "${driven[@]}" &
runs+=($!)

# Its Outbox cannot answer OpenCode.
serve node --like node --scenario demo --manifest "$manifest"
expect like-node 1 '(ids("failed") | map(ltrimstr("capabilities.")))
  == ["decide", "escape", "events", "feed", "interrupt", "prompt", "queries", "review", "select",
      "outbox.gate", "outbox.idempotent", "outbox.restart"]' daemon "$url" "${driven[@]}" &
runs+=($!)

serve legacy --like legacy
expect like-legacy 0 '.mode == "legacy" and (ids("passed") | index("legacy.baseline") and all(startswith("negotiation") | not))' \
  daemon "$url" &
runs+=($!)

serve ledgerless --like 1.0.15
expect like-1.0.15 1 '.mode == "legacy" and ids("failed") == ["outbox.prompt-once"]' daemon "$url" "${driven[@]}" &
runs+=($!)

# With no driver, a waiting gate and staged firmware are as they were, and no agent was sent anything.
serve untouched
operator() { curl -sS --fail-with-body --noproxy '*' --oauth2-bearer "$DECKWIRE_TOKEN" "http://${url#ws://}$1" "${@:2}"; }
session=$(DECKWIRE_URL=$url tests/conformance/driver.sh session)
operator "/operator/sessions/$session/prompts" -d '{"question":"Allow Bash: make"}' >/dev/null
echo 'CrossPoint version: 2.0.0' >"$SCRATCH/firmware"
DECKWIRE_URL=$url tests/conformance/driver.sh stage "$SCRATCH/firmware" io.pocketdaily.reader xteink_x3 stable >/dev/null
world() { operator /operator/sessions | jq -c 'del(.sessions[].elapsedSec)' && operator /operator/timeline; }
before=$(world)
paired=$("$DECKWIRE_BIN" pair --json --url "$url" | jq -r '.urls[0]')
expect no-driver 0 '(ids("passed") | index("ota.present-adverts")) and (ids("skipped") | index("control.decide"))' daemon "$paired"
[[ $(world) == "$before" ]] || { echo "A run with no driver changed the daemon: $before became $(world)" >&2 && exit 1; }

for run in "${runs[@]}"; do wait "$run"; done

for id in $(jq -r '.cases[].id' "$reports/our-daemon.json" "$reports/rust-client.json" | sort -u); do
  grep -qF "\`$id\`" docs/reference/conformance-cases.md || { echo "docs/reference/conformance-cases.md does not list the case $id" >&2 && exit 1; }
done

"$DECKWIRE_BIN_DIR/deckwire-mutants"
