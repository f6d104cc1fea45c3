import pytest

from keepsake.errors import InvalidInputError
from keepsake.providers import failures, presets
from keepsake.providers.addresses import normalize_url


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("localhost:11434", "http://localhost:11434/v1"),
        (" 127.0.0.1:1234/v1/ \n", "http://127.0.0.1:1234/v1"),
        ("[::1]:8080", "http://[::1]:8080/v1"),
        ("192.168.1.20:8000/v1/models", "http://192.168.1.20:8000/v1"),
        ("studio.local:1234", "http://studio.local:1234/v1"),
        ("http://localhost:11434/api/chat", "http://localhost:11434/v1"),
        ("api.openai.com", "https://api.openai.com/v1"),
        ('"HTTPS://API.OpenAI.com/v1/chat/completions/"', "https://api.openai.com/v1"),
        ("https://api.anthropic.com/v1/messages", "https://api.anthropic.com/v1"),
        ("openrouter.ai/", "https://openrouter.ai/api/v1"),
        ("llm.example:8443/Team/openai#top", "https://llm.example:8443/Team/openai"),
        *((preset.url, preset.url) for preset in presets.PRESETS),
    ],
)
def test_an_address_is_read_as_people_type_it(typed, url):
    assert normalize_url(typed) == url
    assert normalize_url(url) == url


@pytest.mark.parametrize(
    "typed",
    [
        "",
        "my server",
        "http://",
        "http:/localhost",
        "file:///models",
        "javascript:alert(1)",
        "localhost:99999",
        "http://[::1",
        "http://local\nhost",
        "https://ana:secret@llm.example",
        "https://llm.example/v1?key=secret",
    ],
)
def test_anything_else_is_refused_without_being_quoted(typed):
    with pytest.raises(InvalidInputError) as raised:
        normalize_url(typed)
    assert "secret" not in str(raised.value)


def test_only_anthropic_gets_its_headers():
    direct = "anthropic-dangerous-direct-browser-access"
    having = [p for p in presets.PRESETS if direct in presets.chat_headers(p.url, "key")]
    _, listing = presets.models_request(presets.ANTHROPIC.url, "key")
    assert having == [presets.ANTHROPIC]
    assert (listing["x-api-key"], listing[direct]) == ("key", "true")


def test_openai_has_its_own_name_for_the_token_bound():
    assert presets.token_bound(presets.OPENAI.url) == "max_completion_tokens"
    assert presets.token_bound("https://api.openai.com.llm.example/v1") == "max_tokens"


@pytest.mark.parametrize(
    ("url", "hint"),
    [
        ("http://localhost:11434/v1", "OLLAMA_ORIGINS"),
        ("http://192.168.1.20:1234/v1", "--cors"),
        ("http://127.0.0.1:8080/v1", "llama-server"),
        ("http://127.0.0.1:9931/v1", "llama-server"),
        ("http://127.0.0.1:9931/v1", "Local Network Access"),
        ("http://localhost:5000/v1", "Safari"),
        ("http://llm.example/v1", "https://"),
        ("https://openrouter.ai/api/v1", "internet connection"),
        ("https://llm.example:8080/v1", "Check the address"),
    ],
)
def test_silence_is_explained_for_each_kind_of_server(url, hint):
    assert hint in str(failures.unreachable(url))
