import base64

import numpy as np
import pytest

from keepsake.embedding import gateway as client_module
from keepsake.embedding.gateway import GatewayClient, GatewayInfo
from keepsake.embedding.minilm import DIMENSIONS, MODEL, MULTILINGUAL_MODEL
from keepsake.errors import PrivacyError, ServiceError, UnreachableError
from keepsake.hosts.native.http import NativeHttp
from keepsake.hosts.native.model import native_embedder
from keepsake.model.levels import Level
from keepsake.model.privacy import Retention
from tests.support.chat_server import ChatServer, Reply
from tests.support.gateway import RecordingGateway
from tests.support.servers import dead_url


@pytest.fixture
def gateway():
    with RecordingGateway() as running:
        yield running


def client_of(server, token=""):
    return GatewayClient(NativeHttp(), server.url, token)


async def test_the_gateway_and_the_device_give_the_same_vectors(gateway):
    texts = ["Tea at five.", "", "half a pair \ud83d", "far too long".ljust(100_000)]
    remote = await client_of(gateway).embed(texts, model=MODEL, level=Level.PRIVATE)
    assert np.allclose(remote, await native_embedder().embed(texts), atol=1e-6)
    assert [request.level for request in gateway.requests] == ["private"]


async def test_many_texts_go_in_batches_and_keep_their_order(gateway):
    texts = [f"note {number}" for number in range(140)] + ["long".ljust(30_000)] * 3
    vectors = await client_of(gateway).embed(texts, model=MODEL, level=Level.ANONYMOUS)
    assert [len(request.texts) for request in gateway.requests] == [128, 14, 1]
    assert np.allclose(vectors[135], (await native_embedder().embed([texts[135]]))[0], atol=1e-6)


async def test_no_texts_make_no_request(gateway):
    vectors = await client_of(gateway).embed([], model=MODEL, level=Level.PRIVATE)
    assert (vectors.shape, gateway.requests) == ((0, DIMENSIONS), [])


@pytest.mark.parametrize("level", [Level.CONFIDENTIAL, Level.ENCRYPTED])
async def test_the_highest_levels_never_leave(gateway, level):
    with pytest.raises(PrivacyError):
        await client_of(gateway).embed(["secret"], model=MODEL, level=level)
    assert gateway.texts == []


async def test_a_change_of_model_is_noticed_and_described(gateway):
    client = client_of(gateway)
    assert await client.describe() == GatewayInfo(
        MODEL, Retention.NO_STORE, forwards=False, offered=frozenset({MULTILINGUAL_MODEL})
    )
    gateway.use_upstream("other", dimensions=DIMENSIONS, no_store=False)
    with pytest.raises(ServiceError, match="changed its model"):
        await client.embed(["tea"], model=MODEL, level=Level.ANONYMOUS)
    assert await client.describe() == GatewayInfo("other", Retention.UNKNOWN, forwards=True)


async def test_a_model_may_not_change_its_dimension(gateway):
    client = client_of(gateway)
    gateway.use_upstream("other", dimensions=64)
    assert (await client.embed(["tea"], model="other", level=Level.PRIVATE)).shape == (1, 64)
    gateway.use_upstream("other", dimensions=32)
    with pytest.raises(ServiceError, match="wrong dimension"):
        await client.embed(["tea"], model="other", level=Level.PRIVATE)


async def test_a_gateway_that_comes_back_is_used_again(gateway):
    client = client_of(gateway)
    gateway.down()
    with pytest.raises(ServiceError, match="503"):
        await client.describe()
    gateway.up()
    assert (await client.describe()).model == MODEL


async def test_a_stopped_gateway_is_unreachable():
    with pytest.raises(UnreachableError, match="Check that it is running"):
        await GatewayClient(NativeHttp(), dead_url()).describe()


async def test_a_slow_gateway_is_given_up(gateway, monkeypatch):
    monkeypatch.setattr(client_module, "DEADLINE_SECONDS", 0.05)
    gateway.slow(60)
    with pytest.raises(UnreachableError):
        await client_of(gateway).embed(["tea"], model=MODEL, level=Level.PRIVATE)


async def test_the_token_is_sent():
    with RecordingGateway(token="the-right-token") as gateway:
        await client_of(gateway, " the-right-token\n").embed(
            ["a"], model=MODEL, level=Level.PRIVATE
        )
        with pytest.raises(ServiceError, match="token"):
            await client_of(gateway, "wrong").embed(["a"], model=MODEL, level=Level.PRIVATE)


def answer(*rows):
    data = [{"index": index, "embedding": row} for index, row in enumerate(rows)]
    return Reply(json={"model": MODEL, "data": data})


GOOD = [1.0] * DIMENSIONS
NOT_A_NUMBER = base64.b64encode(np.full(DIMENSIONS, np.nan, "<f4").tobytes()).decode()


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply("marker", status=429, headers={"Retry-After": "60"}), "busy"),
        (Reply("marker", status=500), "status 500"),
        (Reply(chunks=[b'{"data": ['], cut=True), "did not answer"),
        (Reply(chunks=[b"<html>marker</html>"]), "other than embeddings"),
        (Reply(chunks=[b'{"x":' + b"[" * 100_000]), "other than embeddings"),
        (Reply(chunks=[b" " * 2**20]), "too large"),
        (answer(GOOD), "wrong number"),
        (answer(GOOD, [1.0]), "wrong dimension"),
        (answer([1.0], [1.0]), "wrong dimension"),
        (answer([], []), "wrong dimension"),
        (answer(GOOD, "marker!"), "damaged"),
        (answer(GOOD, NOT_A_NUMBER), "not finite"),
        (answer(GOOD, [1e300] * DIMENSIONS), "not finite"),
        (answer(GOOD, [0.0] * DIMENSIONS), "zero"),
    ],
)
async def test_a_bad_answer_is_named_and_not_retried(reply, cause):
    with ChatServer(reply) as server, pytest.raises(ServiceError, match=cause) as raised:
        await client_of(server).embed(["a", "b"], model=MODEL, level=Level.PRIVATE)
    assert len(server.requests) == 1
    assert "marker" not in str(raised.value)


async def test_another_kind_of_server_is_not_taken_for_a_gateway():
    with ChatServer() as server, pytest.raises(ServiceError, match="no gateway"):
        await client_of(server).describe()
