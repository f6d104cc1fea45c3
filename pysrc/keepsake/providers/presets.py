"""The chat servers that people commonly use, and how each departs from OpenAI's API."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from keepsake.providers.wire import authorization, clean_key, is_loopback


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


OLLAMA = Preset(
    "ollama",
    "Ollama",
    "http://127.0.0.1:11434/v1",
    needs_key=False,
    hint="Start it with “ollama serve”. If this page is not served from this device, add the "
    "page's address to OLLAMA_ORIGINS.",
)
LM_STUDIO = Preset(
    "lm-studio",
    "LM Studio",
    "http://127.0.0.1:1234/v1",
    needs_key=False,
    hint="Start it with “lms server start --cors”, or switch on Enable CORS in its settings.",
)
LLAMA_CPP = Preset(
    "llama-cpp",
    "llama.cpp",
    "http://127.0.0.1:8080/v1",
    needs_key=False,
    hint="Start it with “llama-server -m model.gguf”, and wait until the model has loaded.",
)
OPENAI = Preset(
    "openai",
    "OpenAI",
    "https://api.openai.com/v1",
    needs_key=True,
    hint="Create a key at platform.openai.com/api-keys.",
    token_bound="max_completion_tokens",  # Its reasoning models refuse max_tokens.
)
ANTHROPIC = Preset(
    "anthropic",
    "Anthropic",
    "https://api.anthropic.com/v1",
    needs_key=True,
    hint="Create a key in the Claude Console, under API keys.",
)
OPENROUTER = Preset(
    "openrouter",
    "OpenRouter",
    "https://openrouter.ai/api/v1",
    needs_key=True,
    hint="Create a key at openrouter.ai/keys.",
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
        # 8080 is anybody's port on another machine.
        nearby = preset is not LLAMA_CPP or is_loopback(address.hostname or "")
        if usual.port is not None and address.port == usual.port and nearby:
            return preset
    return None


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
