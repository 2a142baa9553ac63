"""The `deckwire` command, in a scratch home and under limits that a runaway would hit."""

import resource

import pytest
from kit import Home

MEMORY_CAP = 256 << 20
# Processor time, so a busy machine does not reach it.
CPU_CAP_SEC = 60


@pytest.fixture
def home(tmp_path):
    with Home(tmp_path) as home:
        home.limits = {resource.RLIMIT_DATA: MEMORY_CAP, resource.RLIMIT_CPU: CPU_CAP_SEC}
        yield home
