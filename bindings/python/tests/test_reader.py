import asyncio
import datetime
import json
import random
from pathlib import Path

import pytest
from kit import PATIENCE, python, run

import deckwire

POCKET = deckwire.ReaderIdentity(
    "org.example.reader", "1.0.0", "io.pocketdaily.reader", "xteink_x4", "stable"
)
MANIFEST = Path(__file__).parents[3] / "tests" / "conformance" / "sdk-manifest.json"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


def card_where(reader, condition):
    reader.sync()
    return next(card for card in reader.state().cards if condition(card))


def stage_firmware(daemon, folder):
    image, path = random.Random(1).randbytes(300_000), folder / "staged.bin"
    path.write_bytes(image)
    who = {"productId": POCKET.product_id, "board": POCKET.board, "updateChannel": "stable"}
    daemon.call("POST /esp32/ota", target=POCKET.board, stage=True, firmwarePath=str(path), **who)
    return image


def test_a_decision_made_offline_survives_an_abrupt_exit_and_is_applied(daemon, store, dead_url):
    answer = daemon.gate()
    with deckwire.Reader(store, daemon.url) as reader:
        ticket = card_where(reader, lambda card: card.can_decide).ticket
    code = """
    import deckwire, os, sys
    deckwire.Reader(*sys.argv[1:3]).deny(sys.argv[3])
    os._exit(0)
    """
    run(python(code, store, dead_url, ticket))
    with deckwire.Reader(store, dead_url) as reader:
        with pytest.raises(deckwire.Unreachable):
            reader.sync()
        assert [pending.answer for pending in reader.state().outbox] == ["deny"]
        reader.set_url(daemon.url)
        reader.suspend()
        with pytest.raises(deckwire.Error) as suspended:
            reader.sync()
        assert suspended.value.code == "cancelled"
        reader.resume()
        report = reader.sync(battery_percent=80.4, rssi=-60)
        assert [result.status for result in report.results] == [deckwire.DecisionStatus.APPLIED]
        assert reader.results() == report.results
    assert answer() == "deny"


def test_each_kind_of_answer_is_recorded_and_can_be_withdrawn(daemon, store):
    daemon.add_shop("s2", "blog")
    daemon.add_shop("s3", "docs")
    daemon.gate()
    daemon.gate("Which?", "s2", options=["a", "b"])
    presses = {
        "allow": ("can_decide", lambda card: reader.allow(card.ticket)),
        "b": ("can_select", lambda card: reader.select(card.ticket, 1)),
        "neither": ("can_select", lambda card: reader.respond(card.ticket, "neither")),
        "go on": ("can_prompt", lambda card: reader.prompt("session:s3", "go on")),
    }
    with deckwire.Reader(store) as reader:
        for words, (flag, press) in presses.items():
            pending = press(card_where(reader, lambda card, flag=flag: getattr(card, flag)))
            assert pending.answer == words
            assert reader.withdraw(pending.id).status == "withdrawn"
        assert reader.dismiss("session:s1").action == "dismiss"
        with pytest.raises(deckwire.Refused):
            reader.allow(None)
    with pytest.raises(deckwire.Refused, match="closed"):
        reader.state()


def test_a_frame_is_bytes_and_is_saved(serve, store):
    serve("--scenario", "demo")
    with deckwire.Reader(store) as reader:
        assert reader.saved_frame("xteink_x4") is None
        frame = reader.fetch_frame("xteink_x4", size=(200, 128))
        assert (frame.width, type(frame.data), len(frame.data)) == (200, bytes, 25 * 128)
        assert reader.saved_frame("xteink_x4", size=(200, 128)) == frame
        assert reader.fetch_frame("xteink_x4", png=True).data.startswith(b"\x89PNG")
    assert len(repr(frame)) < 200
    assert bytes(json.loads(json.dumps(frame.to_dict()))["data"]) == frame.data


def test_cues_are_those_of_the_state_and_need_leave_to_notify(serve, store):
    serve("--scenario", "demo")
    with deckwire.Reader(store) as reader:
        reader.sync()
        cues = reader.take_cues(quiet_hours=(datetime.time(22), datetime.time(7, 30)))
        assert (cues.showing, cues.notify) == (reader.state().cues, ())
        assert cues.next_sec


def test_a_download_tells_its_progress(daemon, store, tmp_path):
    image, fetched, seen = stage_firmware(daemon, tmp_path), tmp_path / "fetched.bin", []

    async def main():
        async with deckwire.aio.Reader(store, identity=POCKET) as reader:
            assert (await reader.sync()).offers.firmware.size == 300_000
            await reader.download("firmware", fetched, on_progress=seen.append)

    asyncio.run(asyncio.wait_for(main(), PATIENCE))
    assert fetched.read_bytes() == image
    assert seen[-1] == deckwire.DownloadProgress(received=300_000, total=300_000)


def test_a_store_stays_where_it_was_named(daemon, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reader = deckwire.Reader("here")
    monkeypatch.chdir(daemon.data_dir)
    reader.sync()
    assert (tmp_path / "here").is_dir()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_identity_comes_from_a_manifest_however_it_was_saved(tmp_path, encoding):
    saved = tmp_path / "agentdeck-surface.json"
    saved.write_text(MANIFEST.read_text("utf-8"), encoding, newline="\r\n")
    identity = deckwire.ReaderIdentity.from_manifest(saved, board="xteink_x3")
    assert (identity.product_id, identity.update_channel) == ("org.example.deckwire", "stable")
    assert deckwire.Capability.OTA_FEED in identity.capabilities
    saved.write_bytes(b'"caf\xe9"')
    with pytest.raises(deckwire.InvalidArgument, match="not UTF-8"):
        deckwire.ReaderIdentity.from_manifest(saved)
    saved.write_text("{,}")
    with pytest.raises(deckwire.InvalidArgument, match="line 1 column 2"):
        deckwire.ReaderIdentity.from_manifest(saved)


def test_the_inbox_hints_at_a_change_and_ends_with_the_reader(daemon, store, tmp_path):
    with deckwire.Reader(store, identity=POCKET) as reader:
        hints = reader.inbox(timeout=PATIENCE)
        next(hints)
        assert not reader.sync().offers.firmware
        stage_firmware(daemon, tmp_path)
        for _ in hints:
            if reader.sync().offers.firmware:
                reader.close()
    with pytest.raises(deckwire.Refused, match="closed"):
        reader.inbox()


def test_a_daemon_without_an_inbox_says_so(serve, store):
    serve("--like", "node")
    with (
        deckwire.Reader(store, identity=POCKET) as reader,
        pytest.raises(deckwire.Refused) as refusal,
    ):
        next(reader.inbox())
    assert refusal.value.code == "not_granted"
