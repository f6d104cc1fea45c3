import pytest

from tests.support.terminal import Terminal


@pytest.fixture
def slow_terminal(tmp_path):
    """A terminal whose vault other processes can open too."""
    terminal = Terminal(tmp_path)
    terminal.recovery_key = terminal.json("init")["recovery_key"]
    return terminal


@pytest.fixture
def terminal(cheap_passphrases, slow_terminal):
    return slow_terminal
