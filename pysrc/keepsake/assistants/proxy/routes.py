"""Everything under /v1/ goes to the provider that is fixed for the caller's token."""

from collections.abc import Callable
from functools import partial

import httpx
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from keepsake.assistants.proxy.apis import APIS, ChatApi, ModelReply
from keepsake.assistants.proxy.bodies import decoded, encoded
from keepsake.assistants.proxy.exchanges import ProxiedAssistant
from keepsake.assistants.proxy.forwarding import ForwardedResponse, path_of, provider_request
from keepsake.assistants.proxy.refusals import refusal
from keepsake.assistants.proxy.replies import ReplyListener
from keepsake.assistants.service.access import LocalService, token_of
from keepsake.errors import KeepsakeError, PrivacyError
from keepsake.hosts.native.http import client_for
from keepsake.model.records import Assistant

_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]
_NO_UPSTREAM = "This key has no provider. Run `keepsake connect NAME --upstream URL` for one."


def proxy_routes(service: LocalService) -> list[Route]:
    return [Route("/v1/{path:path}", Proxy(service).answer, methods=_METHODS)]


class Proxy:
    """What it keeps between requests goes when the vault is locked."""

    def __init__(self, service: LocalService) -> None:
        self._service = service
        self._clients: dict[str, httpx.AsyncClient] = {}
        self._assistants: dict[str, ProxiedAssistant] = {}

    async def answer(self, request: Request) -> Response:
        try:
            return await self._forward(request)
        except (KeepsakeError, HTTPException) as error:
            return refusal(request, error)

    async def _forward(self, request: Request) -> Response:
        await self._service.assistant(request, even_paused=True)
        api = APIS.get(path_of(request)) if request.method == "POST" else None
        data = await request.body()
        # The vault may have been locked while the body came.
        vault, assistant = await self._service.assistant(request, even_paused=True)
        if (provider := vault.assistants.upstream(assistant)) is None:
            raise PrivacyError(_NO_UPSTREAM)
        client, proxied = self._state_of(assistant, provider.url)
        # A pause takes away the memory, and leaves the program its provider.
        is_read = api and not assistant.paused
        body = decoded(data, request.headers.get("content-encoding")) if is_read else None
        listen = message = None
        vault.deliveries.note(assistant.id, [])
        if (
            api
            and body
            and (exchange := await proxied.read(vault.memory_for(assistant), api, body))
        ):
            if message := await proxied.memory_message(exchange):
                api.add_memory(body, message)
                data = encoded(body)
            listen = partial(_listener, api, partial(proxied.observe, exchange))
        sent = provider_request(
            request, provider, token_of(request), data, is_rewritten=bool(message)
        )
        return ForwardedResponse(client, sent, listen)

    def _state_of(
        self, assistant: Assistant, url: str
    ) -> tuple[httpx.AsyncClient, ProxiedAssistant]:
        """The HTTP client and the state for an assistant. Both are kept: connecting is slow."""
        holder = self._service.holder
        if url not in self._clients:
            self._clients[url] = client_for(url)
            if holder.held:
                holder.held.resources.push_async_callback(self._close, url)
        if assistant.id not in self._assistants:
            self._assistants[assistant.id] = ProxiedAssistant(holder.spawn)
        return self._clients[url], self._assistants[assistant.id]

    async def _close(self, url: str) -> None:
        self._assistants.clear()
        await self._clients.pop(url).aclose()


def _listener(
    api: ChatApi, on_end: Callable[[ModelReply], None], headers: httpx.Headers
) -> ReplyListener:
    return ReplyListener(api, headers.get("content-encoding"), on_end)
