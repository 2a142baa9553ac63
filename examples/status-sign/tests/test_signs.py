"""Each sign runs as its own process against the daemon, with mock pins or a PNG file."""

# The marks around a spelled-out character are meant.
# ruff: noqa: RUF001

import contextlib
import dataclasses
import functools
import json
import os
import signal
import subprocess
import sys
import unicodedata
from pathlib import Path

import battery_sign
import drawing
import panel
import pytest
from kit import PATIENCE, eventually, python, run, state_where
from PIL import Image, ImageColor

import deckwire

SIGNS = Path(__file__).parents[1]
# Runs the traffic light as it is, and prints the three pins whenever they have all been set.
ON_MOCK_PINS = """
    import runpy, sys
    from gpiozero import Device, TrafficLights
    from gpiozero.pins.mock import MockFactory, MockPWMPin
    Device.pin_factory = pins = MockFactory(pin_class=MockPWMPin)
    plain = TrafficLights.value
    def spied(light, value):
        plain.fset(light, value)
        print([round(pins.pin(number).state, 3) for number in (17, 27, 22)], flush=True)
    TrafficLights.value = property(plain.fget, spied)
    runpy.run_path(sys.argv[1], run_name="__main__")
"""
# The same for the panel, on luma's SSD1306 driver with a bus that prints the commands.
ON_MOCK_BUS = """
    import runpy, sys, warnings
    warnings.filterwarnings("ignore", "Image.Image.getdata", module="luma|PIL")
    from luma.core.interface.serial import noop
    noop.command = lambda bus, *command: print(list(command), flush=True)
    sys.path.insert(0, sys.argv[1])
    sys.argv[1:] = ["--display", "ssd1306", "--interface", "noop"]
    runpy.run_module("panel", run_name="__main__")
"""


@pytest.fixture
def daemon(deckwire_daemon):
    deckwire_daemon.add_session("shop")
    return deckwire_daemon


def patch(daemon, what, **fields):
    daemon.operate("PATCH", f"/operator/{what}", fields)


@contextlib.contextmanager
def running(*command, url=None):
    """Gives a function that waits for a line of JSON. SIGTERM must end the process cleanly."""
    environment = os.environ | ({"DECKWIRE_URL": url} if url else {})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=environment, text=True, **pipes) as sign:

        def prints(wanted):
            assert any(json.loads(line) == wanted for line in sign.stdout), sign.stderr.read()

        signal.signal(signal.SIGALRM, lambda *_: sign.kill())
        signal.alarm(2 * PATIENCE)
        try:
            yield prints
        finally:
            sign.terminate()
            errors = sign.communicate()[1]
            signal.alarm(0)
        assert (sign.returncode, errors) == (0, "")


def test_the_traffic_light_follows_the_agents_and_never_freezes_green(daemon):
    with running(*python(ON_MOCK_PINS, SIGNS / "traffic_light.py"), url=daemon.url) as lamps:
        lamps([0, 0, 1])
        daemon.update_session("shop", state="processing")
        lamps([0, 1, 0])
        daemon.ask("shop", "Allow Bash: make")
        lamps([1, 0, 0])
        dim = {"enabled": True, "mode": "min", "level": 20}
        patch(daemon, "display", displayOn=False, dim=dim)
        lamps([0.2, 0, 0])
        daemon.restart()
        lamps([0, 0, 1])
        # A laptop that sleeps closes nothing. It only falls silent.
        daemon.process.send_signal(signal.SIGSTOP)
        lamps([0.05, 0.05, 0.05])
        daemon.process.send_signal(signal.SIGCONT)
        lamps([0, 0, 1])


def band_of(png):
    with contextlib.suppress(FileNotFoundError), Image.open(png) as picture:
        return picture.getpixel((picture.width - 1, 0))


def test_the_panel_keeps_a_png_up_to_date_and_leaves_it_offline(daemon, tmp_path):
    png = tmp_path / "panel.png"
    with running(sys.executable, SIGNS / "panel.py", "--png", png):
        eventually(lambda: band_of(png) == ImageColor.getrgb(panel.GREEN))
        daemon.ask("shop", "Allow Bash: make")
        eventually(lambda: band_of(png) == ImageColor.getrgb(panel.RED))
        patch(daemon, "display", displayOn=False, dim={"enabled": True, "mode": "off"})
        eventually(lambda: band_of(png) == (0, 0, 0))
        patch(daemon, "display", displayOn=True)
        eventually(lambda: band_of(png) == ImageColor.getrgb(panel.RED))
    assert band_of(png) == ImageColor.getrgb(panel.GREY)


def test_the_panel_dims_a_luma_display_with_the_host(daemon):
    set_contrast, switch_off = 0x81, 0xAE
    with running(*python(ON_MOCK_BUS, SIGNS)) as commands:
        commands([set_contrast, 255])
        dim = {"enabled": True, "mode": "min", "level": 20}
        patch(daemon, "display", displayOn=False, dim=dim)
        commands([set_contrast, 51])
        patch(daemon, "display", dim=dim | {"mode": "off"})
        commands([switch_off])


@pytest.fixture
def written(monkeypatch):
    """Every line that reaches a picture."""
    lines, plain = [], panel.Canvas("1", (1, 1), "black").pen.__class__.text

    def spied(pen, place, line, *more, **options):
        lines.append(line)
        plain(pen, place, line, *more, **options)

    monkeypatch.setattr("PIL.ImageDraw.ImageDraw.text", spied)
    return lines


def test_the_panel_names_who_waits_and_shows_the_gauges(daemon, written):
    patch(daemon, "usage", fiveHourPercent=41)
    daemon.ask("shop", "Allow Bash: make")
    with deckwire.Sign() as deck:
        state = state_where(deck, lambda state: state.prompts and state.gauges)
    panel.draw(state, (320, 240), "RGB")
    assert written == ["1 WAITING", "shop", "Allow Bash: make", "claude 5h", "41%"]
    written.clear()
    panel.draw(dataclasses.replace(state, prompts=state.prompts * 3), (128, 32), "1")
    assert written == ["3 WAITING", "shop, shop, shop"]
    written.clear()
    panel.draw(deck.state, (320, 240), "RGB")
    assert (written[0], written[-1], "shop" in written) == ("OFFLINE", "41%?", False)


@pytest.mark.parametrize(
    ("question", "with_room", "on_one_line"),
    [
        ("ls #\nrm -rf ~", ["ls #↵", "rm -rf ~"], "shop: ls #↵rm -rf ~"),
        ("cat \u202egpj.hs", ["cat ‹U+202E›gpj.hs"], "shop: cat ‹U+202E›gpj.hs"),
        ("\x1b[8mrm  a", ["‹ESC›[8mrm␣␣a"], "shop: ‹ESC›[8mrm␣␣a"),
    ],
)
def test_the_panel_hides_nothing_of_a_question(daemon, written, question, with_room, on_one_line):
    daemon.ask("shop", question)
    with deckwire.Sign() as deck:
        state = state_where(deck, lambda state: state.prompts)
    panel.draw(state, (320, 240), "RGB")
    assert written[2:] == with_room
    panel.draw(state, (256, 24), "1")
    assert written[-1] == on_one_line


def test_the_panel_marks_its_own_cuts_and_the_daemons(daemon, written):
    daemon.ask("shop", "x" * 120)
    with deckwire.Sign() as deck:
        state = state_where(deck, lambda state: state.prompts)
    panel.draw(state, (320, 240), "RGB")
    assert "".join(written[2:]).replace("↪", "") == "x" * 120 + "… (possibly cut)"
    for size in (128, 64), (128, 32):
        panel.draw(state, size, "1")
        assert written[-1].endswith("x…")


@pytest.mark.parametrize(("size", "mode"), [((320, 240), "RGB"), ((128, 32), "1")])
def test_the_panel_draws_korean_names(daemon, size, mode):
    daemon.ask("shop", "Allow Bash: make")
    with deckwire.Sign() as deck:
        state = state_where(deck, lambda state: state.prompts)

    def picture(name):
        prompt = dataclasses.replace(state.prompts[0], project_name=name)
        return panel.draw(dataclasses.replace(state, prompts=[prompt]), size, mode).tobytes()

    # A font without these letters would draw the same box for each.
    assert len({picture(name) for name in ("가게", "가방", "나게", "")}) == 4
    # A Mac's folder names come decomposed.
    assert picture(unicodedata.normalize("NFD", "가게")) == picture("가게")


def test_korean_keeps_its_marks_and_stays_in_its_box(written):
    canvas = drawing.Canvas("L", (200, 20), "black")
    canvas.text((0, 0, 100, 20), "삭제↵" + "가" * 40, "white")
    assert (written[:2], written[-1]) == (["삭제", "↵"], "…")
    assert drawing.runs("삭제↵", 20)[1][1].getname()[0] == "DejaVu Sans"
    assert 80 < canvas.image.getbbox()[2] <= 100


def test_a_missing_korean_font_is_named_once(monkeypatch, capsys):
    monkeypatch.setattr(drawing, "CJK_FONTS", ["missing.ttf"])
    monkeypatch.setattr(drawing, "font", functools.cache(drawing.font.__wrapped__))
    drawing.Canvas("1", (128, 12), "black").text((0, 0, 128, 12), "가게 나라", "white")
    assert capsys.readouterr().err.count("fonts-nanum") == 1


@pytest.mark.parametrize("deckwire_daemon", [["--scenario", "demo"]], indirect=True)
def test_the_battery_sign_credits_its_weather_offline(deckwire_daemon, tmp_path, written, capsys):
    daemon, store, png = deckwire_daemon, tmp_path / "store", tmp_path / "sign.png"
    battery_sign.wake(store, png)
    state = deckwire.Reader(store).state()
    credit = [state.attribution.attribution_text, state.attribution.attribution_url]
    assert [line.removesuffix(" (modified)") for line in written[1:3]] == credit
    assert [line for line in written if line.startswith("Demo Bay")]

    daemon.stop()
    written.clear()
    assert battery_sign.wake(store, png) > 0
    assert {"OFFLINE", credit[1]} <= set(written)
    assert "No daemon" in capsys.readouterr().err

    written.clear()
    battery_sign.draw(dataclasses.replace(state, weather_stale=True), is_offline=True)
    assert "The forecast is out of date" in written
    assert not [line for line in written if "°" in line]


def test_the_battery_sign_marks_a_break_once_and_counts_what_has_no_room(tmp_path, written):
    glance = deckwire.Glance(wrapup=("ls #\nrm", "ls #↵rm", *"abcdefghijklmnop"))
    state = dataclasses.replace(deckwire.Reader(tmp_path / "store").state(), glance=glance)
    battery_sign.draw(state, is_offline=False)
    assert written[1:] == ["ls #↵rm", "ls #↵rm", *"abcdefghijk", "… and 5 more"]


def test_the_battery_sign_sleeps_for_as_long_as_the_feed_says(daemon, tmp_path, monkeypatch):
    where = ["--store", str(tmp_path / "store"), "--png", str(tmp_path / "sign.png")]
    asked = daemon.operate("GET", "/feed")["nextPullSec"]
    printed = int(run([sys.executable, SIGNS / "battery_sign.py", *where, "--once"]))
    assert asked - PATIENCE <= printed <= asked

    def sleep(seconds):
        raise SystemExit(seconds)

    monkeypatch.setattr("time.sleep", sleep)
    monkeypatch.setattr("sys.argv", ["battery_sign.py", *where])
    with pytest.raises(SystemExit) as slept:
        battery_sign.main()
    monkeypatch.undo()
    assert asked - PATIENCE <= slept.value.code <= asked


def test_the_manifest_declares_what_the_signs_offer(daemon):
    live, portable = json.loads((SIGNS / "agentdeck-surface.json").read_text())["profiles"]
    assert portable["capabilities"] == battery_sign.CAPABILITIES
    with deckwire.Sign() as deck:
        assert set(live["capabilities"]) == set(deck.wait_until_live(PATIENCE).capabilities)
