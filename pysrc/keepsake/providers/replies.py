"""Reads the body of a chat completion, streamed or whole. No I/O: bytes in, deltas out."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from keepsake.errors import ServiceError
from keepsake.providers import failures
from keepsake.providers.sse import EventParser
from keepsake.providers.thinking import Delta, ThinkingSplitter
from keepsake.providers.wire import decode_json

MAX_REPLY_CHARACTERS = 1_000_000
"""With its reasoning. Twice what the largest output limits, of 128,000 tokens, allow."""

MAX_BODY_BYTES = 128 * 2**20
"""A streamed token comes with some 300 bytes of JSON."""

_TOO_LONG = "The reply grew far too long and was stopped. Retry, or choose another model."


class _ContentPart(Struct):
    text: str = ""


class _ChoiceContent(Struct):
    content: str | list[_ContentPart] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None

    @property
    def answer(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content)
        return self.content or self.refusal or ""


class _Choice(Struct):
    delta: _ChoiceContent | None = None
    message: _ChoiceContent | None = None
    finish_reason: str | None = None
    error: dict[str, Any] | str | None = None


class _Completion(Struct):
    choices: list[_Choice] | None = None
    error: dict[str, Any] | str | None = None


class ReplyReader:
    """The first byte tells a whole answer from a stream: servers mislabel both."""

    def __init__(self) -> None:
        self.done = False
        """The server has said that nothing more will come."""
        self._finished = False
        self._is_cut = False
        self._is_whole: bool | None = None
        self._whole = bytearray()
        self._events = EventParser()
        self._thinking = ThinkingSplitter()
        self._bytes = 0
        self._characters = 0
        self._has_choices = False
        self._has_answer = False

    def feed(self, chunk: bytes) -> Iterator[Delta]:
        self._bytes += len(chunk)
        if self._bytes > MAX_BODY_BYTES:
            raise ServiceError(_TOO_LONG)
        if self._is_whole is None and chunk.strip():
            self._is_whole = chunk.lstrip().startswith(b"{")
        if self._is_whole:
            self._whole += chunk
        else:
            yield from self._read_events(chunk, failures.not_a_chat_server())

    def finish(self) -> Iterator[Delta]:
        """Call when the body has ended. Raises unless it held a complete reply."""
        if self._is_whole:
            yield from self._read(bytes(self._whole), failures.not_a_chat_server())
        else:
            # Some servers leave out the blank line after their last event.
            yield from self._read_events(b"\n\n", failures.cut_short())
        yield from self._note(self._thinking.finish())
        if not self._has_choices and not self.done:
            raise failures.not_a_chat_server()
        if not (self._is_whole or self.done or self._finished):
            raise failures.cut_short()
        if not self._has_answer and self._is_cut:
            raise failures.OutOfTokensError
        if not self._has_answer:
            raise ServiceError("The model gave no answer. Retry, or choose another model.")
        if self._is_cut:
            yield Delta("", is_cut=True)

    def _read_events(self, chunk: bytes, if_unreadable: ServiceError) -> Iterator[Delta]:
        for event in self._events.feed(chunk):
            self.done = self.done or event.strip() == "[DONE]"
            if not self.done:
                yield from self._read(event.encode(), if_unreadable)

    def _read(self, data: bytes, if_unreadable: ServiceError) -> Iterator[Delta]:
        completion = decode_json(data, _Completion)
        if completion is None:
            raise if_unreadable
        if completion.error:
            raise _reported(completion.error)
        if completion.choices:
            self._has_choices = True
            yield from self._read_choice(completion.choices[0])

    def _read_choice(self, choice: _Choice) -> Iterator[Delta]:
        content = choice.delta or choice.message or _ChoiceContent()
        # A server that sends both fields puts the same text in each.
        if reasoning := content.reasoning or content.reasoning_content:
            yield from self._note([Delta(reasoning, reasoning=True)])
        yield from self._note(self._thinking.feed(content.answer))
        if choice.error or choice.finish_reason == "error":
            raise _reported(choice.error or "")
        if choice.finish_reason == "content_filter":
            raise ServiceError(
                "The provider's content filter stopped the reply. Reword the prompt."
            )
        self._is_cut = self._is_cut or choice.finish_reason == "length"
        self._finished = self._finished or bool(choice.finish_reason)

    def _note(self, deltas: list[Delta]) -> Iterator[Delta]:
        for delta in deltas:
            self._characters += len(delta.text)
            if self._characters > MAX_REPLY_CHARACTERS:
                raise ServiceError(_TOO_LONG)
            self._has_answer = self._has_answer or not delta.reasoning
            yield delta


def _reported(error: dict[str, Any] | str) -> ServiceError:
    """An error inside a 200. Its code, where that is a number, is the status it would have had."""
    code = error.get("code") if isinstance(error, dict) else None
    return failures.refusal(code if code in range(400, 600) else None, str(error))
