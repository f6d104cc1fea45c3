"""Receiving one model's answer, until it ends, fails or the user stops it."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass, field

from keepsake.errors import KeepsakeError
from keepsake.model.records import Connection, Outcome
from keepsake.ports import Http
from keepsake.providers.client import PromptMessage, stream_reply


@dataclass
class PartialReply:
    """An answer as far as it has come."""

    reply_id: str = ""
    """The turn that it is stored as."""
    text: str = ""
    thinking: bool = False
    outcome: Outcome | None = None
    """None until it is over."""
    error: str = ""
    is_cut: bool = False
    members: list["PartialReply"] = field(default_factory=list)
    """In Fusion, the answers that it is merged from."""


class Streams:
    """The requests made for one reply. Stopping ends them all."""

    def __init__(self, http: Http, on_text: Callable[[], None]) -> None:
        self._http = http
        self._on_text = on_text
        self._stopped = asyncio.Event()

    @property
    def are_stopped(self) -> bool:
        return self._stopped.is_set()

    def stop(self) -> None:
        self._stopped.set()

    async def receive(
        self, connection: Connection, request: list[PromptMessage], into: PartialReply
    ) -> None:
        into.outcome, into.error = await self._until_stopped(connection, request, into)
        self._on_text()

    async def _until_stopped(
        self, connection: Connection, request: list[PromptMessage], into: PartialReply
    ) -> tuple[Outcome, str]:
        if self.are_stopped:
            return Outcome.STOPPED, ""
        streaming = asyncio.create_task(self._stream(connection, request, into))
        stopping = asyncio.create_task(self._stopped.wait())
        try:
            await asyncio.wait([streaming, stopping], return_when=asyncio.FIRST_COMPLETED)
            if not streaming.done():
                return Outcome.STOPPED, ""
            streaming.result()
        except KeepsakeError as error:
            return Outcome.FAILED, str(error)
        finally:
            streaming.cancel()
            stopping.cancel()
        return Outcome.COMPLETED, ""

    async def _stream(
        self, connection: Connection, request: list[PromptMessage], into: PartialReply
    ) -> None:
        async with aclosing(stream_reply(self._http, connection, request)) as deltas:
            async for delta in deltas:
                into.thinking, into.is_cut = delta.reasoning, delta.is_cut
                if not delta.reasoning:
                    into.text += delta.text
                self._on_text()
