# shellcheck shell=bash
# Pairing, TLS, mDNS and the LAN's limits between two network namespaces, and who gets the default ports.
need_root "making network namespaces"
unshare --net true 2>/dev/null || skip "this machine does not allow network namespaces."
need_command ip iproute2
need_command zbarimg zbar-tools
need_command python3 python3
need_binaries
unshare --net python3 tests/lan/test_lan.py
