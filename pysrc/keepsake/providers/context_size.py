"""How many tokens a server's model takes in one request, where the server tells."""

import asyncio

from msgspec import Struct

from keepsake.errors import ServiceError
from keepsake.model.records import Connection
from keepsake.ports import Http
from keepsake.providers import presets
from keepsake.providers.client import fetch
from keepsake.providers.wire import authorization, decode_json

MIN_CONTEXT_TOKENS = 1024
MAX_CONTEXT_TOKENS = 100_000_000

# A prompt waits for the answer, and goes without it.
_PATIENCE_SECONDS = 3.0


class _SizedModel(Struct):
    """Each kind of server has its own name for the size."""

    id: str = ""
    name: str = ""
    owned_by: str | None = None
    loaded_context_length: int | None = None  # LM Studio
    context_length: int | None = None  # Ollama, OpenRouter, Together
    max_model_len: int | None = None  # vLLM, SGLang
    max_input_tokens: int | None = None  # Anthropic
    context_window: int | None = None  # Groq

    @property
    def size(self) -> int | None:
        local = self.loaded_context_length or self.context_length or self.max_model_len
        return local or self.max_input_tokens or self.context_window


class _SizedModels(Struct):
    data: list[_SizedModel] | None = None
    models: list[_SizedModel] | None = None


class _LlamaSlot(Struct):
    n_ctx: int


class _Properties(Struct):
    """The answer of llama.cpp's /props."""

    default_generation_settings: _LlamaSlot


async def told_context_size(http: Http, connection: Connection) -> int | None:
    """None if the server does not say. Ollama and LM Studio say only once the model is loaded."""
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            size = await _ask(http, connection)
    except (ServiceError, TimeoutError):
        return None
    return size if size and MIN_CONTEXT_TOKENS <= size <= MAX_CONTEXT_TOKENS else None


async def _ask(http: Http, connection: Connection) -> int | None:
    preset, origin = presets.preset_at(connection.url), connection.url.removesuffix("/v1")
    url, headers = presets.models_request(connection.url, connection.api_key)
    if preset and preset.loaded_models_path:
        url = origin + preset.loaded_models_path
    listing = decode_json(await fetch(http, url, headers), _SizedModels)
    models = (listing.data or listing.models or []) if listing else []
    names = {connection.model, f"{connection.model}:latest"}
    if size := next((each.size for each in models if {each.id, each.name} & names), None):
        return size
    if any(each.owned_by == "llamacpp" for each in models):
        headers = authorization(connection.api_key)
        answer = await fetch(http, f"{origin}/props", headers)
        if properties := decode_json(answer, _Properties):
            return properties.default_generation_settings.n_ctx
    return None
