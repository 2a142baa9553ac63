# shellcheck shell=bash
# The Rust tests named `netns_*`, which build small networks in namespaces of their own.
need_root "making network namespaces"
need_command ip iproute2
need_command curl curl
need_command unshare util-linux
unshare --net true 2>/dev/null || skip "this machine does not allow network namespaces."
cargo_test --tests -- --ignored netns_
