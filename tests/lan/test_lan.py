"""The daemon on a network. Run by `tests/run lan`, inside a new network namespace.

That namespace is the daemon's machine. A second one, joined to it by a veth pair, is a device.
"""

# ruff: noqa: PT009

import contextlib
import hashlib
import http.client
import http.server
import json
import os
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from pathlib import Path

DECKWIRE = os.environ["DECKWIRE_BIN"]
HOST, DEVICE = "192.0.2.1", "192.0.2.2"
# A second address of the device, which the daemon takes for another peer.
GUESSER = "192.0.2.3"
NOBODY = 65534
ON_LAN = ("--allow-lan",)
CONFORM = Path(DECKWIRE).with_name("deckwire-conform")
on_device = []


def sh(*command):
    subprocess.run(command, check=True)


def setUpModule():
    if len(socket.if_nameindex()) > 1 and subprocess.check_output(["ip", "-o", "addr"]).strip():
        sys.exit("These tests need a network namespace of their own. Run `tests/run lan`.")
    # The device's namespace lasts as long as this process keeps its pipe open.
    device = subprocess.Popen(
        ["unshare", "--net", "sh", "-c", "echo; exec cat"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    unittest.addModuleCleanup(device.communicate)
    device.stdout.readline()
    on_device.extend(["nsenter", "--net", "--target", str(device.pid)])
    sh("ip", "link", "add", "lan", "type", "veth", "peer", "name", "lan", "netns", str(device.pid))
    for machine, address in [([], HOST), (on_device, DEVICE)]:
        sh(*machine, "ip", "addr", "add", f"{address}/24", "dev", "lan")
        for interface in ["lo", "lan"]:
            sh(*machine, "ip", "link", "set", interface, "up")
    sh(*on_device, "ip", "addr", "add", f"{GUESSER}/24", "dev", "lan")


def from_device(helper, *args):
    """Runs one of this file's helpers on the device."""
    return json.loads(
        subprocess.check_output([*on_device, sys.executable, __file__, helper, *args])
    )


def fetch(method, path, scheme="https", body=None, source=DEVICE):
    options = {"timeout": 30, "source_address": (source, 0)}
    if scheme == "https":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        connection = http.client.HTTPSConnection(HOST, 9120, context=context, **options)
    else:
        connection = http.client.HTTPConnection(HOST, 9120, **options)
    with contextlib.closing(connection):
        # The Host that a local caller would send, so that only the peer's address tells them apart.
        connection.request(method, path, body, headers={"Host": "127.0.0.1:9120"})
        response = connection.getresponse()
        return response.status, json.loads(response.read())


def guess(wrong_code):
    """The statuses that one peer gets for wrong codes, and then for wrong tokens."""
    body = json.dumps({"code": wrong_code})
    codes = [fetch("POST", "/pair", body=body, source=GUESSER)[0] for _ in range(6)]
    return codes, [fetch("GET", f"/feed?token={n:032}", source=GUESSER)[0] for n in range(31)]


class Squatter(http.server.BaseHTTPRequestHandler):
    """Says that it is the daemon, and notes what it is sent."""

    def do_GET(self):
        self.server.heard.append(f"{self.requestline}\n{self.headers}")
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(self.server.health).encode())

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


def count_served(attempts):
    held = []
    for _ in range(int(attempts)):
        connection = http.client.HTTPConnection(HOST, 9120, timeout=30)
        with contextlib.suppress(OSError):
            connection.request("GET", "/health")
            reply = connection.getresponse()
            if b"daemon_full" not in reply.read():
                held.append(connection)
    return len(held)


def ask_by_mdns():
    """The raw reply to a query that is written here, by no mDNS library."""
    query = (
        bytes.fromhex("000000000001000000000000") + b"\x0a_agentdeck\x04_tcp\x05local\0\0\x0c\0\1"
    )
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
        udp.bind(("", 5353))
        group = socket.inet_aton("224.0.0.251") + socket.inet_aton(DEVICE)
        udp.setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP, group)
        udp.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_IF, socket.inet_aton(DEVICE))
        udp.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_LOOP, 0)
        udp.settimeout(1)
        for _ in range(30):
            udp.sendto(query, ("224.0.0.251", 5353))
            with contextlib.suppress(TimeoutError):
                packet = udp.recv(9000)
                if packet[2] & 0x80:
                    return packet.decode("latin-1")
    return ""


def scan(lines, folder):
    """What a barcode reader makes of a QR code that is drawn in half blocks."""
    rows = [[block in dark for block in line] for line in lines for dark in ["▀█", "▄█"]]
    pixels = "\n".join(
        " ".join("1 1 1 1" if on else "0 0 0 0" for on in row) for row in rows for _ in range(4)
    )
    image = folder / "qr.pbm"
    image.write_text(f"P1 {4 * len(rows[0])} {4 * len(rows)}\n{pixels}\n")
    return subprocess.check_output(
        ["zbarimg", "--raw", "-q", image], text=True, stderr=subprocess.DEVNULL
    ).strip()


class Lan(unittest.TestCase):
    def setUp(self):
        self.home = self.new_home()
        self.device_home = self.new_home()

    def new_home(self):
        home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.addCleanup(self.deckwire, "down", home=home)
        return home

    def deckwire(self, *args, home=None, machine=(), status=0, program=DECKWIRE):
        """Gives the output, or with another status the errors too."""
        env = {"HOME": str(home or self.home), "PATH": os.environ["PATH"]}
        ran = subprocess.run(
            [*machine, program, *args],
            env=env,
            capture_output=True,
            text=True,
            timeout=90,
            check=False,
        )
        self.assertEqual(ran.returncode, status, ran)
        return (ran.stdout + ran.stderr if status else ran.stdout).rstrip("\n")

    def device(self, *args, **options):
        return self.deckwire(*args, home=self.device_home, machine=on_device, **options)

    def token(self):
        return (self.home / ".deckwire/auth-token").read_text().strip()

    def pinned(self, port=9120):
        pem = (self.home / ".deckwire/tls.pem").read_text()
        der = ssl.PEM_cert_to_DER_cert("".join(pem.partition(ssl.PEM_FOOTER)[:2]))
        return f"wss://{HOST}:{port}?pin={hashlib.sha256(der).hexdigest()}"

    def offer(self):
        return json.loads(self.deckwire("pair", "--json"))

    def gate(self):
        prompts = json.loads(self.deckwire("status", "--json"))["prompts"]
        return next(prompt for prompt in prompts if prompt["sessionId"] == "gate")

    def test_by_default_no_other_machine_can_connect_or_sees_an_advert(self):
        self.assertEqual(self.deckwire("up"), "ws://127.0.0.1:9120")
        self.device("status", "--url", HOST, "--token", self.token(), status=4)
        self.assertEqual(self.device("browse"), "")

    def test_a_device_finds_the_daemon_pairs_by_code_and_answers_a_gate(self):
        self.deckwire("up", "--", *ON_LAN, "--scenario", "approvals")
        deadline, found = time.monotonic() + 60, ""
        while not found and time.monotonic() < deadline:
            found = self.device("browse", "--json", "--for", "2")
        url = json.loads(found)["urls"][0]
        self.assertEqual(url, f"ws://{HOST}:9120")
        self.assertIn("--clear-text", self.device("status", "--url", url, status=4))

        code = self.offer()["code"]
        self.assertRegex(code, r"^\d{8}$")
        paired = self.device("pair", code, "--url", url)
        self.assertTrue(paired.startswith(f"{self.pinned()}&token=dec3c0de"), paired)
        prompts = json.loads(self.device("status", "--json", "--url", paired))["prompts"]
        gate = next(prompt for prompt in prompts if prompt["sessionId"] == "gate")
        self.assertEqual(self.device("allow", gate["requestId"], "--url", paired), "cleared")

        self.deckwire("rotate-token")
        self.device("status", "--url", paired, status=5)

    def test_a_saved_daemon_is_found_on_a_new_port_and_its_successor_gets_no_client(self):
        self.deckwire("up", "--", *ON_LAN)
        self.device("pair", self.offer()["code"], "--url", HOST, "--save", "studio")
        self.deckwire("down")
        other = self.new_home()
        self.deckwire("up", "--", *ON_LAN, home=other)
        self.device("status", "--daemon", "studio", status=4)

        # The first is a port that daemons fall back to. Only its advert leads to the second.
        for port in ["9125", "41000"]:
            self.deckwire("up", "--port", port, "--", *ON_LAN)
            self.device("status", "--daemon", "studio")
            self.assertIn(self.pinned(port), self.device("daemons", "list"))
            self.deckwire("down")

    def test_a_pairing_from_when_all_had_the_owners_token_moves_to_tls(self):
        token, daemon_id = "0123456789abcdef" * 2, "fedcba9876543210" * 2
        saved = {"name": "studio", "url": f"ws://{HOST}:9120", "token": token}
        saved |= {"daemonId": daemon_id, "dataDir": None}
        for home in [self.home, self.device_home]:
            (home / ".deckwire").mkdir(0o700)
        (self.home / ".deckwire/auth-token").write_text(f"{token}\n")
        (self.home / ".deckwire/daemon-id").write_text(f"{daemon_id}\n")
        file = self.device_home / ".deckwire/pairings.json"

        # It moves after the change to TLS, and in the last two rounds before it.
        for port, is_old in [("9120", True), ("41000", False), ("9125", True), ("41001", True)]:
            if is_old:
                file.write_text(json.dumps({"format": 1, "daemons": [saved]}))
            self.deckwire("up", "--port", port, "--", *ON_LAN, "--scenario", "approvals")
            answer = ("answer", self.gate()["fingerprint"], "allow")
            self.assertEqual(self.device(*answer, "--daemon", "studio"), "cleared")
            self.device("reader", "sync", "--daemon", "studio")
            self.assertEqual(
                json.loads(file.read_text())["daemons"], [saved | {"url": self.pinned(port)}]
            )
            self.assertNotEqual(self.token(), token)
            self.deckwire("down")

    def test_clear_text_is_refused_with_the_flag_that_admits_it(self):
        self.deckwire("up", "--", *ON_LAN)
        offer = self.offer()
        token = offer["urls"][0].partition("token=")[2]
        for request in [
            ("GET", f"/feed?token={token}", "http"),
            ("GET", f"/health?token={token}", "http"),
            ("POST", "/pair", "http", json.dumps({"code": offer["code"]})),
        ]:
            status, reply = from_device("fetch", *request)
            self.assertEqual(status, 403, request)
            self.assertIn("--clear-text", reply["message"])
        for url in [offer["urls"][0], f"{HOST}?token={token}"]:
            self.assertIn("--clear-text", self.device("daemon", url, program=CONFORM, status=1))

    def test_with_that_flag_a_plain_client_pairs_by_six_digits_for_a_token_of_its_own(self):
        self.deckwire("up", "--", *ON_LAN, "--clear-text")
        offer = self.offer()
        self.assertRegex(offer["code"], r"^\d{6}$")
        self.assertTrue(offer["urls"][0].startswith(f"ws://{HOST}:9120?token="))
        body = json.dumps({"code": offer["code"], "name": "sign"})
        token = from_device("fetch", "POST", "/pair", "http", body)[1]["token"]
        self.assertNotEqual(token, self.token())
        feed = ("fetch", "GET", f"/feed?token={token}", "http")
        self.assertEqual(from_device(*feed)[0], 200)
        self.device("daemon", f"{HOST}?token={token}", "--case", "auth", program=CONFORM)
        self.deckwire("devices", "revoke", "sign")
        self.assertEqual(from_device(*feed)[0], 401)

    def test_one_peers_wrong_codes_and_tokens_do_not_stop_another(self):
        self.deckwire("up", "--", *ON_LAN)
        code = self.offer()["code"]
        codes, tokens = from_device("guess", f"{(int(code) + 1) % 10**8:08}")
        self.assertEqual((codes, tokens), ([401] * 5 + [429], [401] * 30 + [429]))
        self.assertEqual(from_device("fetch", "GET", f"/feed?token={'0' * 32}")[0], 401)
        self.device("status", "--url", self.device("pair", code, "--url", HOST))
        self.deckwire("status")

    def test_a_second_user_gets_nothing_from_the_first_and_starts_a_daemon_of_their_own(self):
        first = self.deckwire("up", "--", "--scenario", "approvals")
        gate, home = self.gate(), self.new_home()
        # The build may be in a folder that only its owner can enter.
        program = shutil.copy(DECKWIRE, home)
        os.chown(home, NOBODY, NOBODY)
        user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]

        def second(*args, status=0):
            return self.deckwire(*args, home=home, machine=user, program=program, status=status)

        commands = [
            ("status",),
            ("answer", gate["fingerprint"], "allow"),
            ("pair",),
            ("session", "create", "--project", "theirs", "--", "true"),
        ]
        for command in commands:
            second(*command, status=5)
        self.assertEqual((first, second("up")), ("ws://127.0.0.1:9120", "ws://127.0.0.1:9121"))
        for command in commands:
            second("--url", first, *command, status=5)
        self.assertEqual(json.loads(second("status", "--json"))["sessions"], [])
        self.assertIn("ws://127.0.0.1:9121?token=", second("pair"))

        self.assertEqual(self.gate()["fingerprint"], gate["fingerprint"])
        self.assertNotIn("theirs", self.deckwire("session", "list"))
        self.assertEqual(list((self.home / ".deckwire/devices").iterdir()), [])

    def test_what_takes_the_port_of_a_killed_daemon_gets_no_token_and_is_not_believed(self):
        self.deckwire("up")
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", 9120)) as connection:
            connection.request("GET", f"/health?token={self.token()}")
            health = json.load(connection.getresponse())
        os.kill(health["pid"], signal.SIGKILL)
        deadline, server = time.monotonic() + 60, None
        while not server and time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                server = http.server.ThreadingHTTPServer(("127.0.0.1", 9120), Squatter)
        self.enterContext(server)
        server.heard = []
        without_pid = {name: value for name, value in health.items() if name != "pid"}
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)

        for server.health in [health, without_pid, {"status": "ok", "mode": "daemon"}]:
            for command in ["status", "session list", "reader sync"]:
                self.assertIn("No daemon runs", self.deckwire(*command.split(), status=4))
        self.assertEqual(self.deckwire("up"), "ws://127.0.0.1:9121")
        self.assertEqual({request.split()[1] for request in server.heard}, {"/health"})
        self.assertNotIn(self.token(), "".join(server.heard))

    def test_the_advert_holds_no_token_and_can_be_switched_off(self):
        self.deckwire("up", "--", *ON_LAN)
        advert = from_device("ask_by_mdns")
        self.assertIn("agent=daemon", advert)
        self.assertNotIn("token", advert)
        self.assertNotIn(self.token(), advert)

        self.deckwire("down")
        self.deckwire("up", "--", *ON_LAN, "--no-advertise")
        self.assertEqual(self.device("browse"), "")

    def test_the_qr_code_scans_as_the_pairing_url_of_the_bound_address(self):
        self.deckwire("up", "--", "--bind", HOST, "--allow-lan")
        drawing = [line for line in self.deckwire("pair").split("\n") if line.startswith(" ")]
        url = scan(drawing, self.home)
        self.assertTrue(url.startswith(f"{self.pinned()}&token=dec3c0de"), url)
        self.device("status", "--url", url)
        self.assertIn("agent=daemon", from_device("ask_by_mdns"))

    def test_even_with_the_owners_token_another_machine_is_not_the_operator(self):
        self.deckwire("up", "--", *ON_LAN)
        for method, route in [
            ("GET", "/console"),
            ("GET", "/operator/pairing"),
            ("GET", "/operator/portable"),
            ("POST", "/operator/sessions"),
            ("POST", "/operator/shutdown"),
            ("POST", "/pair/open"),
            ("POST", "/esp32/ota"),
        ]:
            status, reply = from_device("fetch", method, f"{route}?token={self.token()}")
            self.assertEqual(status, 403, route)
            self.assertIn("machine", reply["error"], route)
        self.assertEqual(from_device("fetch", "GET", "/feed")[0], 401)
        self.assertEqual(from_device("fetch", "GET", f"/feed?token={self.token()}")[0], 200)
        health = from_device("fetch", "GET", "/health")[1]
        self.assertEqual((health["authRequired"], health.get("pid")), (True, None))

    def test_one_device_gets_32_connections_and_gets_them_back(self):
        self.deckwire("up", "--", *ON_LAN)
        self.assertEqual(from_device("count_served", "40"), 32)
        self.device("status", "--url", self.offer()["urls"][0])

    def test_serve_falls_back_to_port_9139_and_clients_find_it_there(self):
        holders = [
            self.enterContext(socket.create_server(("127.0.0.1", port)))
            for port in range(9120, 9140)
        ]
        self.deckwire("serve", status=1)
        self.deckwire("up", status=4)

        holders[-1].close()
        env = {"HOME": str(self.home)}
        daemon = self.enterContext(
            subprocess.Popen(
                [DECKWIRE, "serve"],
                env=env,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                text=True,
            )
        )
        self.addCleanup(daemon.kill)
        self.assertEqual(daemon.stdout.readline(), "listening on ws://127.0.0.1:9139\n")
        self.assertEqual(self.deckwire("up"), "ws://127.0.0.1:9139")
        self.assertIn("token", self.deckwire("status", home=self.new_home(), status=5))

        daemon.terminate()
        self.assertEqual(daemon.wait(), 0)
        self.assertFalse((self.home / ".deckwire/daemon.json").exists())


if __name__ == "__main__":
    helpers = {helper.__name__: helper for helper in [fetch, guess, count_served, ask_by_mdns]}
    if sys.argv[1:] and sys.argv[1] in helpers:
        print(json.dumps(helpers[sys.argv[1]](*sys.argv[2:])))
    else:
        unittest.main(verbosity=2)
