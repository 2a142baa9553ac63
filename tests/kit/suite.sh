# shellcheck shell=bash
# What suites share. Each runs from the repository's root, with `set -euo pipefail`, and has an
# empty folder of its own in $SCRATCH.

ROOT=$PWD
SKIPPED=77
# Toolchains that a suite installs live here, outside the checkout, and are used again.
TOOLS=${DECKWIRE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/deckwire-tools}
export ROOT TOOLS CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$ROOT/target}
source tests/kit/toolchains.sh

# The command embeds this file, and is built again whenever the variable changes. So it is set in
# every suite: to the file once there is one, and until then to nothing, which leaves the deck out.
WASM=$CARGO_TARGET_DIR/wasm32-unknown-unknown/web/deckwire_web.wasm
export DECKWIRE_WASM=
if [[ -f $WASM ]]; then DECKWIRE_WASM=$WASM; fi

skip() {
  echo "Skipped: $*"
  exit "$SKIPPED"
}

# part FUNCTION: runs one part of a suite. If it fails or is skipped, the suite goes on, and
# tests/run names the part.
part() {
  echo "--- $1"
  set +e
  (
    set -e
    "$1"
  )
  local status=$?
  set -e
  echo "$1 $status" >>"$PARTS"
  ((status == 0)) || echo "--- the part $1 ended with status $status"
}

need_shared_data() {
  [[ -d $ROOT/../shared/captures ]] || skip "this suite reads captures and upstream files from ../shared."
}

need_root() {
  ((EUID == 0)) || skip "$1 needs root."
}

need_namespaces() {
  need_root "making network namespaces"
  need_command ip iproute2
  need_command unshare util-linux
  unshare --net "$@" true 2>/dev/null || skip "this machine does not allow namespaces."
}

# on_own_network COMMAND…: runs it where this machine is 192.0.2.1, and nothing else can be reached.
on_own_network() {
  need_namespaces
  # A link-local address would appear a second later, and Chromium would then drop its requests.
  unshare --net sh -c 'echo 1 >/proc/sys/net/ipv6/conf/default/addr_gen_mode
    ip link add near type veth peer name far && ip address add 192.0.2.1/24 dev near &&
    ip link set near up && ip link set far up && ip link set lo up && exec "$@"' sh "$@"
}

# offline COMMAND…: runs it with only loopback, and with process ids of its own, so that it can
# neither phone home nor see other programs. Whatever it leaves running ends with it.
offline() {
  unshare --net --pid --fork --mount-proc --kill-child bash -c 'ip link set lo up && "$@"; exit' - "$@"
}

# must_run_tests PATTERN COMMAND…: runs a test runner, which must also print a line that matches.
# Runners succeed when a filter or a rename leaves them nothing to run.
must_run_tests() {
  local pattern=$1 log status=0
  shift
  log=$(mktemp)
  "$@" | tee "$log" || status=$?
  if ((status == 0)) && ! grep -Eq "$pattern" "$log"; then
    echo "No test ran: $*" >&2
    status=1
  fi
  rm "$log"
  return "$status"
}

# Every suite builds the same packages and features, so that they share one build.
cargo_test() {
  must_run_tests '^test result: ok\. [1-9]' cargo test --locked --workspace --no-fail-fast "$@"
}

# node_test COMMAND…: a command that runs `node --test`.
node_test() {
  must_run_tests '(ℹ|#) pass [1-9]' "$@"
}

# Node counts a file without tests as a pass, so this looks for a test of each chosen agent.
real_agents_test() {
  # The phone of the push tests.
  need_conda ntfy-2.21 ntfy=2.21
  need_command openssl openssl
  need_python_tools
  stage_python_package "$SCRATCH/site"
  local agent command=(offline node --test --test-reporter spec --test-concurrency 1 tests/real-agents/*.test.js)
  for agent in $REAL_AGENTS; do command=(must_run_tests "✔ $agent: " "${command[@]}"); done
  "${command[@]}"
}

python_test() {
  PYTHONPATH=$ROOT/tests/kit${PYTHONPATH:+:$PYTHONPATH} pytest -q -p no:cacheprovider "$@"
}

# Builds the binaries, unless DECKWIRE_PREBUILT is set, and names them in $DECKWIRE_BIN and
# $DECKWIRE_BIN_DIR.
need_binaries() {
  [[ -z ${RUN_NEEDS_WASM:-} ]] || need_wasm
  [[ -n ${DECKWIRE_PREBUILT:-} ]] || cargo build --locked --workspace --all-targets
  export DECKWIRE_BIN_DIR=$CARGO_TARGET_DIR/debug
  export DECKWIRE_BIN=$DECKWIRE_BIN_DIR/deckwire
}

# Builds the WebAssembly, and names it for the builds of the package and the command.
need_wasm() {
  DECKWIRE_WASM=$WASM
  [[ -n ${DECKWIRE_PREBUILT:-} ]] || (
    need_cross_rust
    cargo build --locked --profile web -p deckwire-web --target wasm32-unknown-unknown
  )
}

# Builds the binaries, and once in a run the npm package, with a debug addon and the WebAssembly.
need_node_package() {
  need_wasm
  need_binaries
  [[ ! -e $SCRATCH/../node-package ]] || return 0
  (cd bindings/node && install_locked && DECKWIRE_ADDON=$(library node) npm run --silent build)
  touch "$SCRATCH/../node-package"
}

# Packs that package, once in a run, and names the file in $DECKWIRE_TARBALL.
need_node_tarball() {
  need_node_package
  local folder=$SCRATCH/../node-tarball
  [[ -d $folder ]] || (mkdir "$folder" && cd bindings/node && npm pack --silent --pack-destination "$folder" >/dev/null)
  DECKWIRE_TARBALL=$(realpath -e "$folder"/*.tgz)
  export DECKWIRE_TARBALL
}

# library CRATE: the path of the shared library that deckwire-CRATE has built.
library() {
  local file=$DECKWIRE_BIN_DIR/libdeckwire_$1
  if [[ -f $file.so ]]; then echo "$file.so"; else echo "$file.dylib"; fi
}

# stage_python_package FOLDER: copies the package's sources there, beside the module that is built.
stage_python_package() {
  mkdir -p "$1"
  cp -R bindings/python/src/deckwire "$1"
  ln -sf "$(library python)" "$1/deckwire/_native.abi3.so"
  python -m compileall -q "$1"
  export PYTHONPATH=$1${PYTHONPATH:+:$PYTHONPATH}
}

# side_by_side COMMAND…: runs each, given as shell text, at the same time. It is for those that
# mostly wait. Their outputs follow each other.
side_by_side() {
  local at pids=() status=0
  for ((at = 1; at <= $#; at++)); do
    eval "${!at}" >"$SCRATCH/side-$at.log" 2>&1 &
    pids[at]=$!
  done
  for ((at = 1; at <= $#; at++)); do
    wait "${pids[at]}" || status=1
    echo "--- ${!at}"
    cat "$SCRATCH/side-$at.log"
  done
  return "$status"
}

# scenarios ADAPTER…: plays the scenarios that all languages share.
scenarios() {
  "$DECKWIRE_BIN_DIR/deckwire-interop" -- "$@"
}

# conformance ADAPTER…: the client's cases of each profile in $MANIFEST, or else of all.
conformance() {
  "$DECKWIRE_BIN_DIR/deckwire-conform" client --manifest "${MANIFEST:-tests/conformance/sdk-manifest.json}" -- "$@"
}

# check_adapter ADAPTER…: both of those.
check_adapter() {
  local words
  printf -v words ' %q' "$@"
  side_by_side "scenarios$words" "conformance$words"
}

# first_example LANGUAGE [PAGE]: the first program in that language in docs/PAGE.md, or in its own page.
first_example() {
  sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{/^\`\`\`\$/q;/^\`\`\`/!p}" "docs/${2:-$1}.md" | grep .
}

# allows_a_gate PROGRAM…: a person types y at the program, slowly enough for the screen to take it.
allows_a_gate() (
  export DECKWIRE_HOME=$SCRATCH/home
  unset DECKWIRE_URL DECKWIRE_TOKEN
  "$DECKWIRE_BIN" up --port 0
  "$@" < <(while sleep 0.5; do echo y; done) &
  surface=$!
  trap 'kill "$surface"; "$DECKWIRE_BIN" down' EXIT
  "$DECKWIRE_BIN" session create --project shop
  diff <("$DECKWIRE_BIN" ask shop "Allow Bash: make" --timeout 120) <(echo allow)
)

# expect_errors FILE COMPILER…: the compiler must report exactly the lines that say "// error".
expect_errors() {
  local file=$1 output
  shift
  echo "--- $file does not compile"
  output=$("$@" "$file" 2>&1) || true
  diff <(grep -n '// error' "$file" | cut -d: -f1) \
    <(sed -n "s|^[^ ]*${file##*/}:\([0-9]*\):[0-9]*: error.*|\1|p" <<<"$output" | sort -nu) ||
    { echo "$output"; return 1; }
}

# check_api NAME: compares the lines on standard input with the snapshot tests/api/NAME.txt.
# A difference fails the part `api`, and the suite goes on.
check_api() {
  local snapshot=$ROOT/tests/api/$1.txt found
  found=$(LC_ALL=C sort -u)
  if [[ -n ${DECKWIRE_UPDATE_API:-} ]]; then printf '%s\n' "$found" >"$snapshot"; fi
  diff -U0 "$snapshot" - <<<"$found" && return
  echo "The public API has changed. If the last release's docs show a name that is gone, keep it: see tests/api/README.md." >&2
  echo "--- the part api ended with status 1"
  echo "api 1" >>"$PARTS"
}

# commit_copy FOLDER: a new repository with the files as they are now, committed here or not.
commit_copy() {
  git init --quiet "$1"
  git --git-dir "$1/.git" --work-tree "$ROOT" add --all
  git -C "$1" -c user.name=test -c user.email=test@example.org commit --quiet --message test
}
