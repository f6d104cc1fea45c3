import asyncio
from itertools import count

from keepsake import prefetching
from keepsake.prefetching import Prefetched


def counter():
    numbers = count(1)

    async def ask():
        return next(numbers)

    return ask


async def test_a_prefetched_answer_is_used_once_and_only_for_its_key():
    answers, ask = Prefetched(), counter()
    answers.start("a", ask)
    answers.start("a", ask)
    await asyncio.sleep(0)
    assert [await answers.take(key, ask) for key in "baa"] == [2, 1, 3]


async def test_an_old_answer_is_not_used(monkeypatch):
    monkeypatch.setattr(prefetching, "_FRESH_SECONDS", 0)
    answers, ask = Prefetched(), counter()
    answers.start("a", ask)
    await asyncio.sleep(0.01)
    assert await answers.take("a", ask) == 2
