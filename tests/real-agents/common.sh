# shellcheck shell=bash
# What the real-agents suites share.
# shellcheck source=bindings/node/test/common.sh
source bindings/node/test/common.sh

# need_real_agents AGENT…: installs these agents of agents.json, and chooses them for the tests.
need_real_agents() {
  [[ $(uname -sm) == "Linux x86_64" ]] || skip "the pinned agents are built for Linux on x86_64."
  need_root "making namespaces"
  need_command ip iproute2
  need_command unshare util-linux
  need_command tmux tmux
  need_command tcpdump tcpdump
  unshare --net --pid --fork --mount-proc true 2>/dev/null || skip "this machine does not allow namespaces."
  need_node 22 0
  node tests/real-agents/install.js "$@"
  export REAL_AGENTS="$*"
}

# offline COMMAND…: runs it with only loopback, and with process ids of its own, so that agents can
# neither phone home nor see other programs. Whatever it leaves running ends with it.
offline() {
  unshare --net --pid --fork --mount-proc --kill-child bash -c 'ip link set lo up && "$@"; exit' - "$@"
}

# run_real_agents [NODE FLAGS…] FILE…: Node counts a file without tests as a pass, so this looks for
# a test of each chosen agent.
run_real_agents() {
  local agent command=(offline node --test --test-reporter spec --test-concurrency 1 "$@")
  for agent in $REAL_AGENTS; do command=(must_run_tests "✔ $agent: " "${command[@]}"); done
  "${command[@]}"
}
