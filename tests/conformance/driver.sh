#!/usr/bin/env bash
# The conformance driver for Deckwire's reference daemon; see docs/conformance.md. Needs curl and jq.
# `restart` stops the daemon, so it is supported only when DECKWIRE_SUPERVISED=1 says that something
# will start it again, as `while deckwire serve --port 9120; do :; done` does.
set -euo pipefail

# call METHOD PATH [BODY]
call() {
  curl --silent --show-error --fail-with-body --noproxy '*' --max-time 90 --request "$1" \
    --header @<(echo "Authorization: Bearer ${DECKWIRE_TOKEN:-}") \
    --header 'Content-Type: application/json' ${3:+--data-binary "$3"} "http://${DECKWIRE_URL#ws://}$2"
}

pid() {
  call GET /health 2>/dev/null | jq -e .pid
}

verb=$1
shift
case $verb in
  session)
    # OpenCode's is the one kind of row with gates, questions and prompts on every imitation.
    call POST /operator/sessions '{"projectName":"conformance","agentType":"opencode"}' | jq -r .id
    ;;
  remove)
    call DELETE "/operator/sessions/$1"
    ;;
  gate | question)
    body=$(jq -n '$ARGS.positional | {question: .[0], options: .[1:], timeoutSec: 60}' --args "${@:2}")
    call POST "/operator/sessions/$1/ask" "$body" | jq -r '.answer // .status'
    ;;
  tool)
    call POST /operator/timeline "$(jq -n '{type: "tool_request", raw: "Bash requested", toolEvent: true, $sessionId}' --arg sessionId "$1")"
    ;;
  usage-stale)
    call PATCH /operator/usage "{\"usageStale\":$1}"
    ;;
  stage)
    call POST /esp32/ota "$(jq -n '$ARGS.positional
      | {stage: true, firmwarePath: .[0], productId: .[1], target: .[2], board: .[2], updateChannel: .[3]}' --args "$@")"
    ;;
  restart)
    [[ ${DECKWIRE_SUPERVISED:-} == 1 ]] || exit 77
    old=$(pid)
    call POST /operator/shutdown
    until new=$(pid) && [[ $new != "$old" ]]; do sleep 0.1; done
    ;;
  *)
    exit 77
    ;;
esac
