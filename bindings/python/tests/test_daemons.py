import os
import shutil
import subprocess
from pathlib import Path

import pytest
from kit import PATIENCE, python, run

import deckwire


def test_a_daemon_is_spawned_once_and_then_attached_to(home):
    program = os.environ["DECKWIRE_BIN"]
    try:
        first = deckwire.attach_or_spawn(program, port=0, args=["--scenario", "demo"])
        second = deckwire.attach_or_spawn(program, data_dir=home)
        assert (first.spawned, second.spawned, first.daemon) == (True, False, second.daemon)
        with deckwire.Sign(first.daemon.address.url) as deck:
            assert deck.wait_until_live(PATIENCE).sessions
    finally:
        subprocess.run([program, "down"], capture_output=True, timeout=PATIENCE)


def test_a_missing_daemon_or_program_is_an_error_with_its_code(tmp_path):
    with pytest.raises(deckwire.Unreachable):
        deckwire.find_local()
    with pytest.raises(deckwire.Error) as failure:
        deckwire.attach_or_spawn(tmp_path / "missing", port=0)
    assert failure.value.code == "spawn_failed"


def test_a_pairing_code_is_traded_for_a_token_of_its_own(serve):
    daemon = serve("--require-token")
    code = daemon.call("POST /pair/open")["code"]
    with pytest.raises(deckwire.Error) as failure:
        deckwire.pair(daemon.url, f"{(int(code) + 1) % 10**6:06}", "Door sign")
    assert failure.value.code == "pairing_wrong_code"
    paired = deckwire.pair(daemon.url, code, "Door sign")
    assert paired.token not in (None, daemon.token)
    with deckwire.Sign(paired.url, token=paired.token) as deck:
        deck.wait_until_live(PATIENCE)


@pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("ip"), reason="needs root and iproute2")
def test_a_daemon_on_a_network_of_our_own_is_found_and_pinned_by_eight_digits():
    network = """
        ip link set lo up
        ip link add near type veth peer name far
        ip address add 192.168.77.1/24 dev near
        ip link set near up
        ip link set far up
        exec "$@"
    """
    code = """
    import deckwire
    from daemon_fixtures import Daemon
    from kit import eventually
    daemon = Daemon(["--bind", "0.0.0.0", "--allow-lan"])
    try:
        address = eventually(lambda: deckwire.browse(0.5))[0].addresses[0]
        print(address.host, daemon.url.endswith(f":{address.port}"), address.token)
        code = daemon.call("POST /pair/open")["code"]
        paired = deckwire.pair(address.url, code, "Door sign")
        with deckwire.Sign(paired.url, token=paired.token) as deck:
            print(len(code), "?pin=" in paired.url, deck.wait_until_live(60).link)
    finally:
        daemon.stop()
    """
    inner = python(code)
    command = ["unshare", "--net", "sh", "-ec", network, "sh", *inner]
    assert run(command, cwd=Path(__file__).parent) == "192.168.77.1 True None\n8 True live\n"
