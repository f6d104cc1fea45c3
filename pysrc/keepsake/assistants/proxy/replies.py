"""Reading a model's reply from the bytes that pass by."""

import json
from collections.abc import Callable
from contextlib import suppress

from starlette.exceptions import HTTPException

from keepsake.assistants.proxy.apis import ChatApi, ModelReply
from keepsake.assistants.proxy.bodies import Inflater, at
from keepsake.errors import ServiceError
from keepsake.providers.sse import EventParser

_UNREADABLE = (HTTPException, ServiceError, ValueError, RecursionError)


class ReplyListener:
    """It never raises: what it cannot read still reaches the client, and is not recorded."""

    def __init__(
        self, api: ChatApi, encoding: str | None, on_end: Callable[[ModelReply], None]
    ) -> None:
        self.reply = ModelReply()
        self._on_end: Callable[[ModelReply], None] | None = on_end
        self._api = api
        self._events = EventParser()
        self._whole = bytearray()
        self._is_stream: bool | None = None
        self._inflater: Inflater | None = None
        with suppress(HTTPException):
            self._inflater = Inflater(encoding)

    def feed(self, chunk: bytes) -> None:
        if self._inflater is None:
            return
        try:
            self._read(self._inflater.feed(chunk))
        except _UNREADABLE:
            self._inflater = None
        # A client may send its next request as soon as it has seen the last event.
        if self.reply.is_complete:
            self.end()

    def end(self) -> None:
        """Report what has come, unless that has been done."""
        if self._whole and self._inflater:
            with suppress(*_UNREADABLE):
                self._api.read_whole(json.loads(self._whole), self.reply)
        on_end, self._on_end, self._inflater = self._on_end, None, None
        if on_end:
            on_end(self.reply)

    def _read(self, plain: bytes) -> None:
        if self._is_stream is None and plain.strip():
            # Some servers give a stream the wrong content type.
            self._is_stream = not plain.lstrip().startswith(b"{")
        if not self._is_stream:
            self._whole += plain if self._is_stream is False else b""
            return
        for data in self._events.feed(plain):
            if data == "[DONE]":
                self.reply.is_complete = True
                continue
            with suppress(json.JSONDecodeError):
                event = json.loads(data)
                if at(event, "error") or at(event, "type") in ("error", "response.failed"):
                    raise ServiceError("The reply broke off.")
                self._api.read_event(event, self.reply)
