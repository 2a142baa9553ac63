"""What reading a push costs, beside Python's http_ece, which decrypts with OpenSSL.

Each gets the same bodies, and loads its stored keys for each one, as an app does that a push wakes.
"""

import json
import time

import http_ece
from cryptography.hazmat.primitives.asymmetric import ec
from rig import HERE, Process, medians, table

NODE, PYTHON, PEER = "Deckwire, Node", "Deckwire, Python", "http_ece + json"
PRIVATE, AUTH, CURVE = bytes(range(1, 33)), bytes(16), ec.SECP256R1()
KEYS = f"dwpush1.{(PRIVATE + AUTH).hex()}"
HEADLINES = {"A short gate": "Bash: make", "Near the limit": "Bash: " + "make all; " * 180}
CALLS = 200


def _private_key():
    return ec.derive_private_key(int.from_bytes(PRIVATE, "big"), CURVE)


def _body(headline):
    message = {"kind": "prompt", "fingerprint": "f1", "project": "shop", "headline": headline}
    sender, receiver = ec.generate_private_key(CURVE), _private_key().public_key()
    text = json.dumps(message).encode()
    return http_ece.encrypt(text, private_key=sender, dh=receiver, auth_secret=AUTH)


def _plain(body):
    text = http_ece.decrypt(body, private_key=_private_key(), auth_secret=AUTH)
    return json.loads(text)["headline"]


def _timed(read, body):
    before = time.process_time()
    headlines = [read(body) for _ in range(CALLS)]
    return (time.process_time() - before) * 1e6 / CALLS, headlines[-1]


def decrypt():
    # Some other parts run with no package built.
    import deckwire

    bodies = {name: _body(headline) for name, headline in HEADLINES.items()}
    with Process("node", HERE / "peers/decrypt.mjs") as node:

        def in_node(body):
            node.stdin.write(f"{json.dumps([KEYS, body.hex(), CALLS])}\n".encode())
            return json.loads(node.line())

        readers = {
            NODE: in_node,
            PYTHON: lambda body: _timed(lambda it: deckwire.decrypt_push(KEYS, it).headline, body),
            PEER: lambda body: _timed(_plain, body),
        }

        def measure(reader):
            costs = {}
            for name, body in bodies.items():
                costs[name], headline = readers[reader](body)
                assert headline == HEADLINES[name], f"{reader} read {headline!r}"
            return costs

        found = medians(measure, list(readers))
    rows = [[reader, *costs.values()] for reader, costs in found.items()]
    table("CPU µs to decrypt and read a push", ["Reader", *HEADLINES], rows)
    for reader in (NODE, PYTHON):
        for name in HEADLINES:
            measure = f"{reader}, reading a push ({name.lower()}), against {PEER}"
            yield measure, found[reader][name], found[PEER][name], "µs", 0.5
