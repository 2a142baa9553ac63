# shellcheck shell=bash
# What the node and companion suites share.

# need_node MAJOR MINOR: puts Node 22 on the PATH, unless the one there is at least this new.
need_node() {
  local have
  have=$(node --version 2>/dev/null) || have=v0
  printf 'v%s.%s\n%s\n' "$1" "$2" "$have" | sort --check=quiet --version-sort && return
  if [[ ! -x $TOOLS/node22/bin/npm ]]; then
    command -v micromamba >/dev/null || skip "this suite needs Node $1.$2, or micromamba to install it."
    micromamba create --quiet --yes --prefix "$TOOLS/node22" --channel conda-forge nodejs=22 >/dev/null
  fi
  export PATH=$TOOLS/node22/bin:$PATH
}

install_locked() {
  [[ node_modules/.package-lock.json -nt package-lock.json ]] ||
    npm ci --no-audit --no-fund --prefer-offline --loglevel=error
}

# on_own_network COMMAND...: runs it where this machine is 192.0.2.1, and nothing else can be reached.
on_own_network() {
  if [[ ${CI:-} != true ]] && ! unshare --net ip link &>/dev/null; then
    echo "The tests on a network of their own are left out: they need root, unshare and ip."
    return
  fi
  unshare --net sh -c 'ip link add near type veth peer name far && ip address add 192.0.2.1/24 dev near &&
    ip link set near up && ip link set far up && ip link set lo up && exec "$@"' sh "$@"
}

# Builds the WebAssembly, and names it for the package's build.
need_wasm() {
  export DECKWIRE_WASM=$CARGO_TARGET_DIR/wasm32-unknown-unknown/web/deckwire_web.wasm
  [[ -n ${DECKWIRE_PREBUILT:-} ]] || (
    source bindings/uniffi/tests/toolchains.sh
    need_cross_rust
    cargo build --locked --profile web -p deckwire-web --target wasm32-unknown-unknown
  )
}

# Builds the workspace's binaries, and the package with a debug addon and the WebAssembly.
need_node_package() {
  need_binaries
  need_wasm
  [[ -z ${DECKWIRE_PREBUILT:-} ]] || export DECKWIRE_ADDON=$DECKWIRE_BIN_DIR/libdeckwire_node.so
  (cd bindings/node && install_locked && npm run --silent build -- --debug)
}
