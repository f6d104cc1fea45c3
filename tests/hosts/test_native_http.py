import pytest

from keepsake.errors import UnreachableError
from keepsake.hosts.native.http import NativeHttp
from keepsake.providers.wire import read_body
from tests.support.chat_server import ChatServer, Reply


async def post(http, url):
    async with http.request("POST", url, headers={}, body=b"{}") as response:
        await read_body(response, 1000)
        return response.status


async def test_no_redirect_is_followed_and_no_cookie_kept():
    http = NativeHttp()
    with ChatServer() as server:
        server.queue(Reply(status=307, headers={"Location": "/moved", "Set-Cookie": "id=1"}))
        assert [await post(http, server.url), await post(http, server.url)] == [307, 200]
    assert [request.headers["Cookie"] for request in server.requests] == [None, None]


async def test_a_request_for_this_device_goes_through_no_proxy(monkeypatch):
    with ChatServer() as server, ChatServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        await post(NativeHttp(), server.url)
    assert (len(server.requests), proxy.requests) == (1, [])


async def test_a_cut_body_is_unreachable():
    with ChatServer(Reply(cut=True)) as server, pytest.raises(UnreachableError):
        await post(NativeHttp(), server.url)


@pytest.mark.parametrize(
    "url", ["", "no-scheme", "ftp://127.0.0.1", "http://[", "http://127.0.0.1:99999"]
)
async def test_a_malformed_address_is_unreachable(url):
    with pytest.raises(UnreachableError):
        await post(NativeHttp(), url)
