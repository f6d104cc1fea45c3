"""Running a coroutine so that a seed alone decides what happens."""

import asyncio
import random
import selectors
from unittest.mock import patch

_SECONDS_PER_TURN = 0.001


class _NeverWaits(selectors.SelectSelector):
    """Lets time pass by counting it. So it serves no socket and no thread."""

    seconds = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "Every task waits for another."
        self.seconds += max(timeout, _SECONDS_PER_TURN)
        return []


class _SimulatedLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self._clock = _NeverWaits()
        super().__init__(self._clock)

    def time(self):
        return self._clock.seconds


def run_seeded(work, seed):
    """Ids, salts, keys and pauses come from the seed, and the machine's speed orders no timers."""
    chance = random.Random(f"secrets {seed}")
    with (
        patch.multiple("secrets", token_bytes=chance.randbytes, randbelow=chance.randrange),
        asyncio.Runner(loop_factory=_SimulatedLoop) as runner,
    ):
        return runner.run(work)
