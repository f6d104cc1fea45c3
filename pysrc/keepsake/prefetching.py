"""Requests that are started a moment before their answers are needed."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

AnswerT = TypeVar("AnswerT")

_FRESH_SECONDS = 0.5


class Prefetched(Generic[AnswerT]):
    """An answer is used once, and only while it is fresh."""

    def __init__(self) -> None:
        self._started: dict[Hashable, asyncio.Task[AnswerT]] = {}

    def start(self, key: Hashable, ask: Callable[[], Coroutine[Any, Any, AnswerT]]) -> None:
        if key not in self._started:
            self._started[key] = task = asyncio.create_task(ask())
            task.get_loop().call_later(_FRESH_SECONDS, self._drop, key, task)

    async def take(self, key: Hashable, ask: Callable[[], Coroutine[Any, Any, AnswerT]]) -> AnswerT:
        return await (self._started.pop(key) if key in self._started else ask())

    def _drop(self, key: Hashable, task: asyncio.Task[AnswerT]) -> None:
        if self._started.get(key) is task:
            self._started.pop(key).cancel()
