import asyncio
import time
from email.utils import formatdate

import pytest
from msgspec.structs import replace

from keepsake.errors import InvalidInputError, ServiceError, UnreachableError
from keepsake.hosts.native.http import NativeHttp
from keepsake.model.levels import Level
from keepsake.model.records import Connection
from keepsake.providers import client, failures
from keepsake.providers.client import PromptMessage, complete, list_models, stream_reply
from tests.support.chat_server import DEFAULT_REPLY, DONE, MODELS, ChatServer, Reply, delta, event
from tests.support.servers import dead_url

HTTP = NativeHttp()
PROMPT = [PromptMessage("user", "Hello")]
OVERLOADED = event({"error": {"code": 503, "message": "overloaded"}})


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(client, "RETRY_WAITS_SECONDS", (0, 0))
    with ChatServer() as running:
        yield running


@pytest.fixture
def connection(server):
    return Connection(id="c", name="Local", url=server.url, model="small", level=Level.PRIVATE)


async def reply_from(connection, messages=PROMPT):
    return "".join([delta.text async for delta in stream_reply(HTTP, connection, messages)])


async def test_a_request_holds_only_the_model_and_the_messages(server, connection):
    assert await reply_from(connection) == DEFAULT_REPLY
    [request] = server.requests
    messages = [{"role": "user", "content": "Hello"}]
    assert request.body == {"model": "small", "messages": messages, "stream": True}
    assert (request.path, request.headers["Authorization"]) == ("/v1/chat/completions", None)


async def test_complete_is_bounded_and_drops_the_reasoning(server, connection):
    server.queue("<think>Let me see.</think> []")
    assert await complete(HTTP, connection, PROMPT, max_tokens=50) == "[]"
    assert server.requests[0].body["max_tokens"] == 50


async def test_half_a_surrogate_pair_does_not_stop_a_prompt(server, connection):
    await reply_from(connection, [PromptMessage("user", "é\ud83d")])
    assert server.requests[0].text == "é?"


async def test_a_pasted_key_is_trimmed(server, connection):
    await reply_from(replace(connection, api_key=" Bearer sk-1\n"))
    assert server.requests[0].headers["Authorization"] == "Bearer sk-1"


@pytest.mark.parametrize("key", ["sk-1\r\nX: y", "sk-…abc", "sk-1\u200b", "sk 1"])
async def test_a_key_that_no_header_can_carry_is_refused(server, connection, key):
    with pytest.raises(InvalidInputError, match="Copy it again"):
        await reply_from(replace(connection, api_key=key))
    assert server.requests == []


@pytest.mark.parametrize(
    "failure",
    [*(Reply(status=status) for status in (408, 409, 429, 500, 529)), Reply(chunks=[OVERLOADED])],
)
async def test_a_passing_failure_is_retried(server, connection, failure):
    server.queue(failure, failure)
    assert await reply_from(connection) == DEFAULT_REPLY


async def test_retries_end(server, connection):
    server.script = Reply(status=503)
    with pytest.raises(ServiceError, match="status 503"):
        await reply_from(connection)
    assert len(server.requests) == 3


async def test_the_servers_wait_replaces_the_usual_one(server, connection, monkeypatch):
    monkeypatch.setattr(client, "RETRY_WAITS_SECONDS", (3600,))
    server.queue(Reply(status=429, headers={"Retry-After": "0"}))
    assert await asyncio.wait_for(reply_from(connection), 30) == DEFAULT_REPLY


def test_retry_after_holds_seconds_or_a_date():
    date = formatdate(time.time() + 10, usegmt=True)
    assert failures.refusal(429, "", "7").wait == 7
    assert 0 < failures.refusal(429, "", date).wait <= 10
    assert failures.refusal(429, "", "soon").wait is None


def test_a_retry_date_without_a_zone_is_in_gmt(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EAST-9")
        time.tzset()
        patch.setattr(time, "time", lambda: 86_400)
        wait = failures.refusal(429, "", "Fri Jan  2 00:00:07 1970").wait
    time.tzset()
    assert wait == 7


@pytest.mark.parametrize(
    ("failure", "advice"),
    [
        (Reply("marker", status=400), "refused the request"),
        (Reply("marker exceeds the available context size", status=400), "Start a new chat"),
        (Reply("Incorrect key marker", status=401), "did not accept the key"),
        (Reply("model 'marker' not found", status=404), "does not have this model"),
        (Reply("marker", status=404), "end in /v1"),
        (Reply("insufficient_quota", status=429), "no credit"),
        (Reply(status=429, headers={"Retry-After": "90"}), "in 90 seconds"),
        (Reply(status=308, headers={"Location": "/moved"}), "has moved"),
        (Reply("marker" * 100_000, status=403), "denied access"),
        (Reply(chunks=[delta(content="marker"), OVERLOADED]), "status 503"),
        (Reply("marker", cut=True), "connection broke"),
        (Reply(chunks=[delta(content="marker")]), "connection broke"),
    ],
)
async def test_other_failures_say_what_to_do_and_are_not_retried(
    server, connection, failure, advice
):
    server.queue(failure)
    with pytest.raises(ServiceError, match=advice) as raised:
        await reply_from(connection)
    assert len(server.requests) == 1
    assert "marker" not in str(raised.value)


async def test_a_stopped_server_is_unreachable(connection):
    with pytest.raises(UnreachableError, match="No answer came"):
        await reply_from(replace(connection, url=dead_url()))


@pytest.mark.parametrize(
    "stall", [Reply(delay=60), Reply(hang=True), Reply(chunks=[b": ping\n\n"] * 3000, pause=0.02)]
)
async def test_a_stall_is_given_up(server, connection, monkeypatch, stall):
    monkeypatch.setattr(client, "FIRST_TEXT_SECONDS", 0.3)
    monkeypatch.setattr(client, "STALL_SECONDS", 0.05)
    server.queue(stall)
    with pytest.raises(UnreachableError, match="stopped answering"):
        await reply_from(connection)


async def test_the_end_marker_ends_a_reply_though_the_connection_stays_open(server, connection):
    server.queue(Reply(chunks=[delta(content="Yes."), DONE], hang=True))
    assert await reply_from(connection) == "Yes."


async def test_cancelling_ends_the_request(server, connection):
    server.queue(Reply("Once", hang=True))
    deltas = stream_reply(HTTP, connection, PROMPT)
    assert (await anext(deltas)).text == "Once"
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(anext(deltas), 0.01)
    assert server.requests[0].abandoned.wait(10)


async def test_closing_the_stream_ends_the_request(server, connection):
    server.queue(Reply(hang=True))
    deltas = stream_reply(HTTP, connection, PROMPT)
    await anext(deltas)
    await deltas.aclose()
    assert server.requests[0].abandoned.wait(10)


async def test_models_are_listed(server, connection):
    assert await list_models(HTTP, connection) == list(MODELS)
    server.models_reply = Reply(json={"object": "list", "data": None})
    assert await list_models(HTTP, connection) == []


@pytest.mark.parametrize(
    ("reply", "advice"), [(Reply(status=401), "key"), (Reply(chunks=[b"<html>"]), "compatible")]
)
async def test_a_failed_listing_says_why(server, connection, reply, advice):
    server.models_reply = reply
    with pytest.raises(ServiceError, match=advice):
        await list_models(HTTP, connection)
