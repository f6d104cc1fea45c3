import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import httpx
import numpy as np
import openai
import pytest
from starlette.responses import PlainTextResponse

from keepsake.embedding.minilm import DIMENSIONS, MAX_TEXT_CHARACTERS, MODEL, MULTILINGUAL_MODEL
from keepsake.embedding.protocol import LEVEL_HEADER
from keepsake.errors import InvalidInputError
from keepsake.server import gateway as gateway_module
from keepsake.server import upstream as upstream_module
from keepsake.server.access import Access
from keepsake.server.app import create_app
from keepsake.server.embedding_request import MAX_BODY_BYTES, MAX_TEXTS, MAX_TOTAL_CHARACTERS
from keepsake.server.upstream import Upstream
from tests.support.chat_server import ChatServer, Reply
from tests.support.servers import dead_url, serving

MARKER = "heliotrope-marker"
FRIEND = "https://friend.example"
TOKEN = "a-long-enough-token"


@contextmanager
def calling(access=None, upstream=None, site=None):
    app = create_app(access or Access(), upstream, site=site)
    with serving(app) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture(scope="module")
def gateway():
    with calling(
        Access(hosts=frozenset({"memory.example"}), origins=frozenset({FRIEND}))
    ) as client:
        yield client


def embed(client, texts=MARKER, headers=None, **fields):
    return client.post("/v1/embeddings", json={"input": texts, **fields}, headers=headers)


def two_numbers_each(request):
    rows = [{"index": i, "embedding": [3, 4 + i]} for i in range(len(request.body["input"]))]
    return Reply(json={"model": "renamed", "data": rows[::-1]})


def assert_refused(response, status):
    assert response.status_code == status
    assert response.headers["Cache-Control"] == "no-store"
    assert response.json()["error"]["message"]
    assert MARKER not in response.text


def test_the_official_client_works_with_floats_and_base64(gateway):
    with openai.OpenAI(base_url=str(gateway.base_url.join("/v1")), api_key="unused") as client:
        asked = {"model": "text-embedding-3-small", "input": ["tea", "coffee"]}
        default = client.embeddings.create(**asked)
        floats = client.embeddings.create(**asked, encoding_format="float")
        raw = client.embeddings.create(**asked, encoding_format="base64")
        assert [model.id for model in client.models.list()] == [MODEL, MULTILINGUAL_MODEL]
        with pytest.raises(openai.BadRequestError, match="no empty one"):
            client.embeddings.create(model=MODEL, input="")
    assert (default.model, [row.index for row in default.data]) == (MODEL, [0, 1])
    assert default.usage.total_tokens > 0
    assert isinstance(raw.data[0].embedding, str)
    assert len(floats.data[1].embedding) == DIMENSIONS
    assert np.array_equal(default.data[1].embedding, floats.data[1].embedding)


def test_health_states_the_model_and_what_becomes_of_text(gateway):
    expected = {"status": "ok", "model": MODEL, "forwards": False, "no_store": True}
    expected["other_models"] = {MULTILINGUAL_MODEL: False}
    assert gateway.get("/health").json() == expected | {"token_needed": False}


def test_every_success_is_marked_no_store(gateway):
    for response in (embed(gateway), gateway.get("/health"), gateway.get("/v1/models")):
        assert (response.status_code, response.headers["Cache-Control"]) == (200, "no-store")


@pytest.mark.parametrize("path", ["/", "/v1/chat/completions", "/v1/models/", f"/{MARKER}"])
def test_it_serves_nothing_else(gateway, path):
    assert_refused(gateway.post(path), 404)


@pytest.mark.parametrize(
    "body",
    [
        MARKER.encode(),
        b'{"input": "\xff"}',
        b'{"input": "\\ud83d"}',
        b'{"input": "a", "more": ' + b"[" * 100_000 + b"]" * 100_000 + b"}",
        *(
            json.dumps(fields).encode()
            for fields in (
                {},
                [MARKER],
                {"input": []},
                {"input": [MARKER, ""]},
                {"input": [[1, 2]]},
                {"input": "a", "encoding_format": MARKER},
                {"input": MARKER, "dimensions": 256},
            )
        ),
    ],
    ids=lambda body: repr(body[:40]),
)
def test_a_malformed_request_is_refused_without_being_quoted(gateway, body):
    assert_refused(gateway.post("/v1/embeddings", content=body), 400)


def test_brackets_in_text_are_not_nesting(gateway):
    assert embed(gateway, '\\"[{' * 50).status_code == 200


def test_each_limit_admits_what_it_states_and_no_more():
    count = MAX_TOTAL_CHARACTERS // 1000
    with ChatServer(two_numbers_each) as server, calling(None, Upstream(server.url, "m")) as client:
        for fits, over in (
            (["a"] * MAX_TEXTS, ["a"] * (MAX_TEXTS + 1)),
            ("a" * MAX_TEXT_CHARACTERS, "a" * (MAX_TEXT_CHARACTERS + 1)),
            (["é" * 1000] * count, ["é" * 1000] * count + ["a"]),
        ):
            assert embed(client, fits).status_code == 200
            assert_refused(embed(client, over), 413)
        body = b'{"input": "a"}'.ljust(MAX_BODY_BYTES)
        assert client.post("/v1/embeddings", content=body).status_code == 200
        assert_refused(client.post("/v1/embeddings", content=iter([body, b" "])), 413)


def test_a_full_gateway_turns_callers_away(monkeypatch):
    monkeypatch.setattr(gateway_module, "MAX_REQUESTS_AT_ONCE", 1)
    arrived, released = Event(), Event()

    def hold(request):
        arrived.set()
        released.wait(10)
        return two_numbers_each(request)

    with (
        ChatServer(hold) as server,
        calling(None, Upstream(server.url, "m")) as client,
        ThreadPoolExecutor() as pool,
    ):
        first = pool.submit(embed, client)
        arrived.wait(10)
        assert_refused(embed(client), 429)
        released.set()
        assert (first.result().status_code, embed(client).status_code) == (200, 200)


@pytest.mark.parametrize("host", ["localhost:9", "[::1]:9", "127.0.0.1", "Memory.Example:443"])
def test_loopback_and_configured_hosts_are_served(gateway, host):
    assert gateway.get("/health", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("host", ["other.example", "127.0.0.1.other.example", ""])
def test_other_hosts_are_refused(gateway, host):
    assert_refused(embed(gateway, headers={"Host": host}), 400)


def test_the_site_shares_the_port_and_the_host_check():
    with calling(site=PlainTextResponse("the page")) as client:
        assert client.get("/").text == "the page"
        assert client.get("/health").json()["model"] == MODEL
        assert_refused(client.get("/v1/other"), 404)
        assert_refused(client.get("/", headers={"Host": "other.example"}), 400)


@pytest.mark.parametrize("origin", ["https://other.example", "null", "http://127.0.0.1:1"])
def test_other_pages_are_refused(gateway, origin):
    assert_refused(embed(gateway, headers={"Origin": origin}), 403)


def test_its_own_page_and_configured_pages_are_served(gateway):
    own = str(gateway.base_url).rstrip("/")
    assert embed(gateway, headers={"Origin": own}).status_code == 200
    asking = {
        "Origin": FRIEND,
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": f"authorization, content-type, {LEVEL_HEADER}",
    }
    for response in (gateway.options("/v1/embeddings", headers=asking), embed(gateway, "", asking)):
        assert response.headers["Access-Control-Allow-Origin"] == FRIEND
        assert response.headers["Cache-Control"] == "no-store"


def test_a_token_guards_everything_but_health():
    with calling(Access(token=TOKEN)) as client:
        assert_refused(embed(client), 401)
        assert_refused(client.get("/v1/models"), 401)
        assert_refused(embed(client, headers={"Authorization": "Bearer é".encode()}), 401)
        assert embed(client, headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
        assert client.get("/health").status_code == 200


@pytest.mark.parametrize("token", ["", "short"])
@pytest.mark.parametrize("bind", ["0.0.0.0", "::", "", "memory.example"])
def test_facing_a_network_needs_a_real_token(bind, token):
    with pytest.raises(InvalidInputError, match="needs a token"):
        Access.parse(bind=bind, token=token, hosts=(), origins=())


def test_hosts_and_origins_are_read_as_operators_type_them():
    access = Access.parse(
        bind="0.0.0.0",
        token=TOKEN,
        hosts=("Memory.Example:8737", "https://b.example/"),
        origins=("https://Friend.Example:443/chat/", "localhost:3000"),
    )
    assert access.hosts >= {"memory.example", "b.example"}
    assert access.origins == {FRIEND, "http://localhost:3000"}
    with pytest.raises(InvalidInputError, match="Name each one"):
        Access.parse(bind="::1", token="", hosts=(), origins=("*",))


@pytest.mark.parametrize(
    ("level", "status"), [("confidential", 403), ("encrypted", 403), (MARKER, 400)]
)
def test_the_highest_levels_are_refused(gateway, level, status):
    assert_refused(embed(gateway, headers={LEVEL_HEADER: level}), status)


@pytest.mark.parametrize(
    ("no_store", "forwarded"), [(False, ["anonymous"]), (True, ["anonymous", "private"])]
)
def test_an_upstream_gets_only_the_levels_that_it_may(no_store, forwarded):
    with (
        ChatServer(two_numbers_each) as server,
        calling(None, Upstream(server.url, "m", no_store=no_store)) as client,
    ):
        health = client.get("/health").json()
        for level in ("anonymous", "private", "confidential", "encrypted"):
            embed(client, level, {LEVEL_HEADER: level})
    assert (health["forwards"], health["no_store"]) == (True, no_store)
    assert [request.body["input"][0] for request in server.requests] == forwarded


def test_an_upstream_gets_the_text_and_its_own_key_and_nothing_else():
    with (
        ChatServer(two_numbers_each) as server,
        calling(Access(token=TOKEN), Upstream(server.url, "chosen", "upstream-key")) as client,
    ):
        headers = {"Authorization": f"Bearer {TOKEN}"}
        answer = embed(client, ["a", "b"], headers, model="asked", user="ana").json()
    [request] = server.requests
    assert (request.path, request.body) == (
        "/v1/embeddings",
        {"model": "chosen", "input": ["a", "b"]},
    )
    assert request.headers["Authorization"] == "Bearer upstream-key"
    assert answer["model"] == "chosen"
    assert answer["data"][0]["embedding"] == pytest.approx([0.6, 0.8])


@pytest.mark.parametrize(
    "reply",
    [
        *(Reply(MARKER, status=status) for status in (400, 401, 429, 500)),
        Reply(json={"data": MARKER}),
        Reply(chunks=[b'{"data": '], cut=True),
        Reply(delay=60),
    ],
)
def test_an_upstreams_failure_is_told_without_its_words(reply, monkeypatch):
    monkeypatch.setattr(upstream_module, "DEADLINE_SECONDS", 0.3)
    with ChatServer(reply) as server, calling(None, Upstream(server.url, "m")) as client:
        assert_refused(embed(client), 502)


def test_a_stopped_upstream_is_a_bad_gateway():
    with calling(None, Upstream(dead_url(), "m")) as client:
        assert_refused(embed(client), 502)
