"""A daemon that writes frames which were encoded beforehand, so that it is never the slow side."""

import contextlib
import itertools
import json
import socket
import threading
import time

from rig import Process
from websockets.frames import Frame, Opcode
from websockets.server import ServerProtocol

_serials = itertools.count(1)


def encode(message):
    text = json.dumps(message, separators=(",", ":"), ensure_ascii=False)
    return Frame(Opcode.TEXT, text.encode()).serialize(mask=False)


def frames(rows, count, every_row):
    """Rosters that each differ from the last. The final one has a new gate in its first row."""
    encoded = []
    for left in reversed(range(count)):
        serial = next(_serials)
        changed = [{**row, "elapsedSec": serial} if every_row else row for row in rows]
        state = ("idle", "processing")[serial % 2]
        changed[0] = {**rows[0], "elapsedSec": serial, "state": state}
        if not left:
            changed[0] |= {"state": "awaiting_permission", "requestId": f"gate-{serial}"}
        encoded.append(encode({"type": "sessions_list", "sessions": changed}))
    return encoded


class Replay:
    """One client's socket. It gets a welcome for whatever it offers, and pongs."""

    def __init__(self, connection):
        self.connection, self.protocol = connection, ServerProtocol()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.writing = threading.Lock()
        while not (events := self._receive()):
            pass
        self.protocol.send_response(self.protocol.accept(events[0]))
        self.write(self.protocol.data_to_send())
        threading.Thread(target=self._converse, daemon=True).start()

    def write(self, encoded, pause=0.0):
        for frame in encoded:
            with self.writing:
                self.connection.sendall(frame)
            if pause:
                time.sleep(pause)

    def _receive(self):
        if not (data := self.connection.recv(1 << 16)):
            raise ConnectionResetError
        self.protocol.receive_data(data)
        return self.protocol.events_received()

    def _converse(self):
        with contextlib.suppress(OSError):
            while True:
                for frame in self._receive():
                    if frame.opcode == Opcode.TEXT:
                        offer = json.loads(frame.data)["surface"]["profiles"][0]
                        welcome = {"type": "surface_welcome", "protocol": 1, "profile": offer["id"]}
                        self.write([encode(welcome | offer)])
                self.write(self.protocol.data_to_send())


@contextlib.contextmanager
def serving(command):
    """Starts a client, with the URL as its last argument."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        url = f"ws://127.0.0.1:{listener.getsockname()[1]}"
        with Process(*command, url) as client, listener.accept()[0] as connection:
            yield client, Replay(connection)
