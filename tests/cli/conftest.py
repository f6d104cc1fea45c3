import pytest

from keepsake.storage import credentials
from tests.support.terminal import Terminal


@pytest.fixture
def slow_terminal(tmp_path):
    """A terminal whose vault other processes can open too."""
    terminal = Terminal(tmp_path)
    terminal.recovery_key = terminal.json("init")["recovery_key"]
    return terminal


@pytest.fixture
def cheap_passphrases(monkeypatch):
    """Each command unlocks, and at full cost that would be most of these tests' time."""
    monkeypatch.setattr(credentials, "_FLOOR", credentials.Cost(memory_kib=8, passes=1, lanes=1))


@pytest.fixture
def terminal(cheap_passphrases, slow_terminal):
    return slow_terminal
