"""Values and files as keyboards, locales, chats and editors hand them over."""

import json
import re
import socket
import unicodedata
from pathlib import Path

import pytest
from test_replies import replying

SIGN = Path(__file__).parents[2] / "examples/status-sign/agentdeck-surface.json"


def test_a_decomposed_name_is_shown_as_the_composed_one_and_its_id_is_kept(home):
    name = "한글 프로젝트"
    decomposed = unicodedata.normalize("NFD", name)
    home.serve()
    session = decomposed.replace(" ", "-")
    home.ok("session", "create", "--project", decomposed, "--id", session)
    home.ok("reader", "sync")
    shown = home.ok("reader", "show")
    assert (shown.count(f"{name}: idle"), f"session:{session}  {name}" in shown) == (2, True), shown
    assert f"{session}  {name}" in home.ok("status")
    assert home.ok("session", "list").startswith(session)
    assert home.ok("session", "create", "--project", decomposed).startswith("한글-프로젝트-")


@pytest.mark.parametrize("command", ["status", "doctor", "reader sync", "session list"])
def test_a_pasted_token_or_address_works(home, command):
    home.serve()
    at, token = f"127.0.0.1:{home.port}", home.token()
    for flags in [
        ("--url", at, "--token", f'"{token}"'),
        ("--url", f"“{at}”,", "--token", f"Bearer {token}\u200b"),
        ("--url", f"ws://{at}?token={token}."),
        ("--url", f"console at http://{at}/console?token={token}"),
    ]:
        home.ok(*command.split(), *flags)
    status, said = home.run(*command.split(), "--url", at, "--token", token[:-1] + "…")
    assert (status, "character 32 is" in said, token[:-1] in said) == (5, True, False), said


def test_a_pasted_code_pairs(home):
    home.serve()
    code = json.loads(home.call("POST", "/pair/open"))["code"]
    typed = "".join(chr(0xFF10 + int(digit)) for digit in code)
    paired = home.ok("pair", f"{typed[:3]} {typed[3:]}。", "--url", home.url)
    assert paired.startswith(f"{home.url}?token=dec3c0de")
    home.ok("status", "--url", paired)


def test_a_number_in_local_notation_is_refused_or_read_aloud(home):
    with replying("{}") as mock:
        weather = ("--weather-contact", "a@example.org", "--weather-url", f"http://{mock}/")
        said = home.ends(0, "up", "--port", "0", "--", "--weather", "59,91", *weather)
        assert "latitude 59 and longitude 91. If that was a decimal comma" in said
        status, said = home.run("serve", "--port", "0", "--weather", "59,91;10,74", *weather)
        assert (status, "decimal commas" in said) == (2, True), said
    assert "is read as 3.6" in home.ends(0, "reader", "show", "--prompt-lifetime", "3.600")
    assert home.run("reader", "show", "--prompt-lifetime", "3,5")[0] == 2


@pytest.mark.parametrize("products", [None, [], ["display-only/v1"]])
def test_a_manifest_that_passes_the_checker_works_on_both_sides(home, products):
    manifest = json.loads(SIGN.read_text())
    if products is not None:
        product = {"productId": "org.example.sign", "name": "Sign"}
        manifest["products"] = [product | {"defaultProfile": profile} for profile in products]
    (home.path / "m.json").write_text(json.dumps(manifest))
    assert home.run("manifest", "m.json", program="deckwire-conform")[0] == 0
    home.serve("--manifest", "m.json")
    home.ok("reader", "sync", "--manifest", "m.json", "--board", "pi")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"t_ms":"1,5","dir":"in","frame":{}}', "its `t_ms` is no number"),
        ('{"t_ms":1,"dir":"In","frame":{}}', "its `dir` is neither"),
        ('[{"t_ms":1,"dir":"in","frame":{}}]', "one JSON list"),
        ('{"t_ms":1,"dir":"in","frame":{}}\r' * 2, "end in CR alone"),
        ("```jsonl", "not a plain JSON object"),
    ],
)
def test_a_bad_recording_is_refused_with_its_cause(home, text, cause):
    (home.path / "r.jsonl").write_text(text)
    status, said = home.run("serve", "--port", "0", "--replay", "r.jsonl")
    assert (status, cause in said) == (2, True), said


@pytest.mark.parametrize("damage", ["{not json", "", '{"port":1}', None])
def test_a_daemon_is_found_and_stopped_whatever_became_of_its_file(home, damage):
    daemon, file = home.serve(), home.path / "daemon.json"
    file.unlink() if damage is None else file.write_text(damage)
    home.ok("status")
    assert "harmless" not in home.ends(0, "doctor")
    assert home.ok("up", "--port", "0") == home.url
    assert home.ok("down") == f"stopped {home.url}"
    assert daemon.wait(120) == 0


def test_down_fails_while_a_daemon_that_it_cannot_find_runs(home):
    home.serve()
    for file in ["daemon.json", "daemon.lock"]:
        (home.path / file).write_text("{not json")
    for command in ["down", "doctor"]:
        status, said = home.run(command)
        assert (status, "daemon.json does not lead to it" in said) == (4, True), said


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize("ip", ["127.0.0.9", "::1"])
def test_a_daemon_on_another_loopback_address_is_found_and_stopped(home, ip):
    if ip == "::1" and not has_ipv6():
        pytest.skip("this machine has no IPv6 loopback")
    url = home.ok("up", "--port", "0", "--", "--bind", ip)
    assert ip in url
    for command in ["status", "doctor", "reader sync", "session list", f"up --url {url}"]:
        home.ok(*command.split())
    assert home.ok("down") == f"stopped {url}"


def test_the_weather_can_be_in_fahrenheit_while_the_wire_keeps_celsius(home):
    dry, wet = (f"{{hours=1, temp=20, sky={sky}}}" for sky in ["'fair'", "'rain', mm=12.7"])
    (home.path / "s.toml").write_text(f"weather.periods = [{dry}, {wet}]")
    home.serve("--scenario", "s.toml", "--units", "imperial")
    weather = json.loads(home.call("GET", "/feed"))["glance"]["weather"]
    assert (weather["tempC"], weather["rain"]["amountMm"]) == (20, 12.7)
    assert weather["cues"][0]["detail"].endswith("about 0.50 in")
    home.ok("reader", "sync")
    for flags, shown in [((), "20 °C"), (("--units", "fahrenheit"), "68 °F")]:
        assert re.search(rf"weather +{shown}", home.ok("reader", "show", *flags))
