# shellcheck shell=bash
# Pairing, mDNS, the LAN's limits and the default ports, between two network namespaces.
need_root "making network namespaces"
unshare --net true 2>/dev/null || skip "this machine does not allow network namespaces."
need_command ip iproute2
need_command zbarimg zbar-tools
need_command python3 python3
need_binaries
unshare --net python3 tests/lan/test_lan.py
