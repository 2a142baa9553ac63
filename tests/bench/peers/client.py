"""`client.py deckwire|picows|websockets URL`: a client as clients.py describes one.

Each imports only its own libraries, since memory is measured too.
"""

import sys

seen, gate = 0, None


def show(request_id, _seconds):
    global seen, gate
    seen += 1
    if request_id and request_id != gate:
        print(seen, flush=True)
        seen, gate = 0, request_id


def with_deckwire(url):
    import deckwire

    with deckwire.Sign(url, keep_socket=True) as deck:
        for state in deck.states():
            rows = state.sessions
            show(rows and rows[0].request_id, sum([row.elapsed_sec or 0 for row in rows]))


def with_websockets(url):
    import asyncio
    import json

    from websockets.asyncio.client import connect

    async def follow():
        async with connect(url, compression=None, max_size=None, proxy=None) as socket:
            async for frame in socket:
                message = json.loads(frame)
                if message["type"] == "sessions_list":
                    roster = message["sessions"]
                    seconds = sum([row.get("elapsedSec", 0) for row in roster])
                    show(roster and roster[0].get("requestId"), seconds)

    asyncio.run(follow())


def with_picows(url):
    import asyncio

    import msgspec
    import picows

    texts = "id projectName agentType state modelName startedAt controlMode cwd currentTask goal"
    fields = dict.fromkeys([*texts.split(), "question", "requestId", "activity"], str)
    fields |= dict.fromkeys(["port", "pid", "totalTokens", "elapsedSec"], int)
    fields |= {"alive": bool, "contextPercent": float, "lastActivityAt": float}
    row = msgspec.defstruct("Row", [(name, kind | None, None) for name, kind in fields.items()])
    message = msgspec.defstruct("Message", [("type", str), ("sessions", list[row], [])])
    decode = msgspec.json.Decoder(message).decode

    class Listener(picows.WSListener):
        def on_ws_frame(self, transport, frame):
            if frame.msg_type == picows.WSMsgType.TEXT:
                message = decode(frame.get_payload_as_memoryview())
                if message.type == "sessions_list":
                    rows = self.roster = message.sessions
                    show(rows and rows[0].requestId, sum([row.elapsedSec or 0 for row in rows]))

    async def follow():
        transport, _ = await picows.ws_connect(Listener, url)
        await transport.wait_disconnected()

    asyncio.run(follow())


globals()[f"with_{sys.argv[1]}"](sys.argv[2])
