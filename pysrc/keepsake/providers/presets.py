"""The chat servers that people commonly use, and how each departs from OpenAI's API."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from keepsake.providers.wire import authorization, clean_key, is_local, is_loopback

# What Ollama and LM Studio start with on most machines.
LOCAL_CONTEXT_TOKENS = 4096
# Few hosted models take less.
HOSTED_CONTEXT_TOKENS = 32_768
_FORMER_LLAMA_CPP_PORT = 8080


@dataclass(frozen=True)
class Preset:
    key: str
    name: str
    url: str
    needs_key: bool
    hint: str
    """How to get it ready for Keepsake."""
    token_bound: str = "max_tokens"
    """The field that limits a reply's length."""
    context_tokens: int = LOCAL_CONTEXT_TOKENS
    """What its models take, unless it or the user says otherwise."""
    loaded_models_path: str = ""
    """Where it lists the models that are running, with the sizes that they were given."""
    without_thinking: Mapping[str, object] = field(default_factory=dict)
    """The fields that ask for an answer with no reasoning before it."""


OLLAMA = Preset(
    "ollama",
    "Ollama",
    "http://127.0.0.1:11434/v1",
    needs_key=False,
    hint="Start it with “ollama serve”. If this page is not served from this device, add the "
    "page's address to OLLAMA_ORIGINS.",
    loaded_models_path="/api/ps",
    without_thinking={"reasoning_effort": "none"},
)
LM_STUDIO = Preset(
    "lm-studio",
    "LM Studio",
    "http://127.0.0.1:1234/v1",
    needs_key=False,
    hint="Start it with “lms server start --cors”, or switch on Enable CORS in its settings.",
    loaded_models_path="/api/v0/models",
)
LLAMA_CPP = Preset(
    "llama-cpp",
    "llama.cpp",
    "http://127.0.0.1:9931/v1",
    needs_key=False,
    hint="Start it with “llama-server -m model.gguf”, and wait until the model has loaded. "
    "Versions from before October 2026 listen on port 8080.",
    without_thinking={"chat_template_kwargs": {"enable_thinking": False}},
)
OPENAI = Preset(
    "openai",
    "OpenAI",
    "https://api.openai.com/v1",
    needs_key=True,
    hint="Create a key at platform.openai.com/api-keys.",
    token_bound="max_completion_tokens",  # Its reasoning models refuse max_tokens.
    context_tokens=128_000,
)
ANTHROPIC = Preset(
    "anthropic",
    "Anthropic",
    "https://api.anthropic.com/v1",
    needs_key=True,
    hint="Create a key in the Claude Console, under API keys.",
    context_tokens=200_000,
)
OPENROUTER = Preset(
    "openrouter",
    "OpenRouter",
    "https://openrouter.ai/api/v1",
    needs_key=True,
    hint="Create a key at openrouter.ai/keys.",
    context_tokens=HOSTED_CONTEXT_TOKENS,
)

PRESETS = (OLLAMA, LM_STUDIO, LLAMA_CPP, OPENAI, ANTHROPIC, OPENROUTER)

_ANTHROPIC_HEADERS = {
    "anthropic-version": "2023-06-01",
    "anthropic-dangerous-direct-browser-access": "true",
}


def preset_at(url: str) -> Preset | None:
    """A hosted service is known by its host, and a local server by its port."""
    address = urlsplit(url)
    for preset in PRESETS:
        usual = urlsplit(preset.url)
        if usual.port is None and address.hostname == usual.hostname:
            return preset
        if usual.port is not None and address.port == usual.port:
            return preset
    # On another machine it is anybody's port.
    is_former = address.port == _FORMER_LLAMA_CPP_PORT and is_loopback(address.hostname or "")
    return LLAMA_CPP if is_former else None


def usual_context_size(url: str) -> int:
    if preset := preset_at(url):
        return preset.context_tokens
    return LOCAL_CONTEXT_TOKENS if is_local(urlsplit(url).hostname or "") else HOSTED_CONTEXT_TOKENS


def chat_headers(url: str, key: str) -> dict[str, str]:
    extra = _ANTHROPIC_HEADERS if preset_at(url) is ANTHROPIC else {}
    return {"Content-Type": "application/json", **authorization(key), **extra}


def models_request(url: str, key: str) -> tuple[str, dict[str, str]]:
    """The address and the headers that list a server's models."""
    if preset_at(url) is ANTHROPIC:
        # This is its own API, not the compatible one: the key has its own header, and it pages.
        return f"{url}/models?limit=1000", {"x-api-key": clean_key(key), **_ANTHROPIC_HEADERS}
    return f"{url}/models", authorization(key)


def token_bound(url: str) -> str:
    preset = preset_at(url)
    return preset.token_bound if preset else Preset.token_bound
