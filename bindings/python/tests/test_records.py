import copy
import dataclasses
import inspect
import json
import pickle
import typing

import pytest
from kit import PATIENCE, python, run, state_where

import deckwire
from deckwire import LinkState, Status


def test_an_enum_is_its_text():
    assert Status("idle") is Status.IDLE
    assert {"idle": 1}[Status.IDLE] == 1
    assert f"{Status.IDLE}|{Status.IDLE:>6}|{Status.IDLE!r}" == "idle|  idle|Status.IDLE"
    assert json.dumps(Status.IDLE) == '"idle"'


def test_an_unknown_value_is_kept_and_acts_as_no_known_one():
    later = LinkState("hibernating")
    assert (later, later.value, later.is_known) == ("hibernating", "hibernating", False)
    assert repr(later) == "LinkState('hibernating')"
    assert later not in list(LinkState)
    assert pickle.loads(pickle.dumps(later)) == copy.deepcopy(later) == LinkState("hibernating")


def test_a_row_keeps_a_state_that_this_version_does_not_know(daemon):
    daemon.add_shop("s2", agentType="robot")
    with deckwire.Sign(daemon.url) as deck:
        row = deck.wait_until_live(PATIENCE).sessions[1]
    assert isinstance(row.agent_type, deckwire.AgentType)
    assert (row.agent_type, row.agent_type.is_known) == ("robot", False)


def test_a_state_is_frozen_throughout_and_can_be_hashed_and_pickled(daemon):
    daemon.gate("Which?", options=["a", "b"])
    with deckwire.Controller(daemon.url) as deck:
        state = state_where(deck, lambda state: state.prompts)
    with pytest.raises(dataclasses.FrozenInstanceError):
        state.prompts[0].options[0].label = "c"
    assert {state} == {pickle.loads(pickle.dumps(state))}


def test_to_dict_gives_what_the_command_line_prints(daemon, pytestconfig):
    daemon.gate("Which?", options=["a", "b"])
    daemon.call("PATCH usage", fiveHourPercent=41.5)
    with deckwire.Sign(daemon.url) as deck:
        ours = state_where(deck, lambda state: state.prompts and state.gauges).to_dict()
    command = [daemon.process.args[0], "status", "--json", "--profile", "display-only/v1"]
    theirs = json.loads(run(command))
    for state in (ours, theirs):
        state["sessions"][0].pop("elapsedSec", None)
    assert list(ours) == list(theirs)
    for key in ("link", "status", "sessions", "prompts", "agents", "slots", "gauges"):
        assert ours[key] == theirs[key]


def test_the_type_of_every_field_can_be_resolved():
    named = {**vars(deckwire), **vars(deckwire.wire)}
    records = [kind for kind in named.values() if dataclasses.is_dataclass(kind)]
    assert len(records) > 40
    assert all(typing.get_type_hints(record) for record in records)


def test_a_repr_shows_only_what_is_there():
    row = deckwire.Session(id="s1", project_name="shop", state=deckwire.SessionState.IDLE, pid=0)
    assert repr(row) == "Session(id='s1', project_name='shop', pid=0, state=SessionState.IDLE)"


def test_a_wire_record_is_one_level_down():
    assert not hasattr(deckwire, "RateWindow")
    assert issubclass(deckwire.wire.RateWindow, deckwire.Record)


def test_prompt_text_takes_a_lone_surrogate_and_needs_no_limit():
    assert deckwire.prompt_lines("a\nb\udc80", 8) == ("a↵", "b\ufffd")
    assert not deckwire.is_possibly_cut("x" * 120, "the rest\udc80")


def test_an_address_keeps_its_token_out_of_its_repr():
    address = deckwire.parse_address("ws://127.0.0.1:9120?token=hunter2")
    assert (address.url, address.token) == ("ws://127.0.0.1:9120", "hunter2")
    assert "hunter2" not in repr(address)


def test_display_text_drops_escapes_and_fits_its_columns():
    assert deckwire.display_text("\x1b[31mred\x1b[0m\nline") == "red line"
    assert deckwire.display_text("abcdefgh", 5) == "abcd…"
    assert deckwire.display_text("a\udc80b") == "a\ufffdb"


def test_an_exception_keeps_its_code_across_processes():
    error = pickle.loads(pickle.dumps(deckwire.Timeout("Too late.", "timeout")))
    assert isinstance(error, TimeoutError)
    assert (str(error), error.code) == ("Too late.", deckwire.ErrorCode.TIMEOUT)


def test_both_flavours_have_the_same_calls_and_all_are_documented():
    for name in deckwire.aio.__all__:
        blocking, awaited = getattr(deckwire, name), getattr(deckwire.aio, name)
        methods = {method for method in dir(awaited) if not method.startswith("_")}
        assert methods == {method for method in dir(blocking) if not method.startswith("_")}
        for documented in (blocking, *(getattr(blocking, method) for method in methods)):
            assert inspect.getdoc(documented)


def test_a_blocking_program_does_not_import_asyncio():
    assert run(python("import deckwire, sys; print('asyncio' in sys.modules)")) == "False\n"
