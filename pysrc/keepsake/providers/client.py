"""Asking an OpenAI-compatible server for a reply, or for its models."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from functools import partial
from math import inf

import msgspec
from msgspec import Struct

from keepsake.errors import ServiceError, UnreachableError
from keepsake.model.records import Connection
from keepsake.ports import Http, Response
from keepsake.providers import failures, presets
from keepsake.providers.replies import ReplyReader
from keepsake.providers.thinking import Delta
from keepsake.providers.wire import decode_json, read_body

FIRST_TEXT_SECONDS = 300.0
"""A local server may have to load its model, and a hosted one may reason in silence."""

STALL_SECONDS = 120.0
"""Between pieces of text. Keep-alive comments are no progress."""

SHORT_ANSWER_SECONDS = 15.0
"""For a list of models, or the body of an error."""

RETRY_WAITS_SECONDS = (0.5, 2.0)
"""One for each retry, where the server names no time."""

_MAX_THINKING_TOKENS = 8192
_NO_REASONING = {"reasoning_effort": "none"}
_MAX_ERROR_BYTES = 65_536
_MAX_MODEL_LIST_BYTES = 16 * 2**20


class PromptMessage(Struct, frozen=True):
    role: str
    content: str


class _Model(Struct):
    id: str


class _ModelList(Struct):
    data: list[_Model] | None
    """Ollama sends null while it has no model."""


def stream_reply(
    http: Http, connection: Connection, messages: Sequence[PromptMessage]
) -> AsyncGenerator[Delta, None]:
    """The reply as it comes. Cancelling the task, or closing the generator, ends the request."""
    return _with_retries(http, connection, _body(connection, messages, {}))


async def complete(
    http: Http,
    connection: Connection,
    messages: Sequence[PromptMessage],
    *,
    max_tokens: int,
    room: int = 0,
    patience: float = inf,
) -> str:
    """The whole answer without its reasoning. It streams too, so that a stall is noticed.

    Reasoning counts against `max_tokens`. A model that thinks them away is asked once more, to
    think less and with all the `room` that its context has left. `patience` is the longest silence
    to wait through, in seconds, where that is less than for a reply.
    """
    preset, bound = presets.preset_at(connection.url), presets.token_bound(connection.url)
    direct = preset.without_thinking if preset else {}
    ask = partial(_answer_with, http, connection, messages, patience)
    with suppress(failures.OutOfTokensError):
        return await ask({bound: max_tokens}, direct)
    roomy = {bound: max(max_tokens, min(room, _MAX_THINKING_TOKENS))}
    return await ask(roomy, direct or _NO_REASONING)


async def _answer_with(
    http: Http,
    connection: Connection,
    messages: Sequence[PromptMessage],
    patience: float,
    fields: Mapping[str, object],
    optional: Mapping[str, object],
) -> str:
    """A server that refuses the `optional` fields is asked without them."""
    body = _body(connection, messages, {**fields, **optional})
    try:
        deltas = [delta async for delta in _with_retries(http, connection, body, patience)]
    except failures.BadRequestError:
        if not optional:
            raise
        return await _answer_with(http, connection, messages, patience, fields, {})
    if deltas[-1].is_cut and any(delta.reasoning for delta in deltas):
        raise failures.OutOfTokensError
    return "".join(delta.text for delta in deltas if not delta.reasoning)


async def list_models(http: Http, connection: Connection) -> list[str]:
    url, headers = presets.models_request(connection.url, connection.api_key)
    listing = decode_json(await fetch(http, url, headers), _ModelList)
    if listing is None:
        raise failures.not_a_chat_server()
    return sorted({model.id for model in listing.data or ()}, key=str.casefold)


async def fetch(http: Http, url: str, headers: Mapping[str, str]) -> bytes:
    """What a server says of itself or its models."""
    deadline = _after(SHORT_ANSWER_SECONDS)
    async with _answer(http, url, headers, None, deadline) as response, _before(deadline):
        return await read_body(response, _MAX_MODEL_LIST_BYTES)


def _body(
    connection: Connection, messages: Sequence[PromptMessage], extra: Mapping[str, object]
) -> bytes:
    fields = {"model": connection.model, "messages": messages, "stream": True, **extra}
    # Pasted text can hold half a surrogate pair, which no server accepts.
    return json.dumps(fields, default=msgspec.to_builtins, ensure_ascii=False).encode(
        errors="replace"
    )


async def _with_retries(
    http: Http, connection: Connection, body: bytes, patience: float = inf
) -> AsyncGenerator[Delta, None]:
    for usual_wait in (*RETRY_WAITS_SECONDS, None):
        has_shown_text = False
        try:
            async with aclosing(_attempt(http, connection, body, patience)) as deltas:
                async for delta in deltas:
                    has_shown_text = True
                    yield delta
            return
        except failures.TransientError as error:
            if has_shown_text or usual_wait is None:
                raise
            await asyncio.sleep(usual_wait if error.wait is None else error.wait)


async def _attempt(
    http: Http, connection: Connection, body: bytes, patience: float
) -> AsyncGenerator[Delta, None]:
    url = f"{connection.url}/chat/completions"
    headers = presets.chat_headers(connection.url, connection.api_key)
    reader = ReplyReader()
    deadline = _after(min(FIRST_TEXT_SECONDS, patience))
    async with _answer(http, url, headers, body, deadline) as response:
        chunks = response.chunks()
        while not reader.done:
            # A timeout must not span a yield, where it would cancel the caller's own work.
            async with _before(deadline):
                chunk = await anext(chunks, None)
            if chunk is None:
                break
            for delta in reader.feed(chunk):
                yield delta
                deadline = _after(min(STALL_SECONDS, patience))
    for delta in reader.finish():
        yield delta


@asynccontextmanager
async def _answer(
    http: Http, url: str, headers: Mapping[str, str], body: bytes | None, deadline: float
) -> AsyncIterator[Response]:
    """A successful response whose headers came before the deadline."""
    request = http.request("POST" if body else "GET", url, headers=headers, body=body)
    async with AsyncExitStack() as stack:
        async with _before(deadline):
            try:
                response = await stack.enter_async_context(request)
            except UnreachableError:
                raise failures.unreachable(url) from None
        if response.status != 200:
            wording = await _wording(response)
            raise failures.refusal(response.status, wording, response.header("Retry-After"))
        yield response


async def _wording(refusal: Response) -> str:
    """The body of an error, or nothing if it does not arrive."""
    with suppress(ServiceError):
        async with _before(_after(SHORT_ANSWER_SECONDS)):
            return (await read_body(refusal, _MAX_ERROR_BYTES)).decode(errors="replace")
    return ""


def _after(seconds: float) -> float:
    return asyncio.get_running_loop().time() + seconds


@asynccontextmanager
async def _before(deadline: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout_at(deadline):
            yield
    except TimeoutError:
        raise failures.stalled() from None
