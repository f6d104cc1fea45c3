"""The browser's adapters, put together."""

from keepsake.embedding.minilm import MiniLM
from keepsake.hosts.browser.age import BrowserAge
from keepsake.hosts.browser.cipher import BrowserCipher
from keepsake.hosts.browser.clock import BrowserClock
from keepsake.hosts.browser.http import BrowserHttp
from keepsake.hosts.browser.model import BrowserRuntime
from keepsake.hosts.browser.multilingual import BrowserMultilingual
from keepsake.ports import Host

# A second window waits in the model's worker, so that it never idles between two messages.
_EMBEDDING_LANES = 2


def browser_host() -> Host:
    return Host(
        cipher=BrowserCipher(),
        embedder=MiniLM(BrowserRuntime(), lanes=_EMBEDDING_LANES),
        multilingual=BrowserMultilingual(lanes=_EMBEDDING_LANES),
        http=BrowserHttp(),
        clock=BrowserClock(),
        age=BrowserAge(),
    )
