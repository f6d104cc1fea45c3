"""The browser's adapters, put together."""

from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from keepsake.embedding.minilm import MiniLM
from keepsake.hosts.browser.age import BrowserAge
from keepsake.hosts.browser.bridge import bridge
from keepsake.hosts.browser.cipher import BrowserCipher
from keepsake.hosts.browser.http import BrowserHttp
from keepsake.hosts.browser.model import BrowserRuntime
from keepsake.hosts.browser.multilingual import BrowserMultilingual
from keepsake.hosts.browser.recogniser import BrowserRecogniser
from keepsake.ports import Host

# A second window waits in the model's worker, so that it never idles between two messages.
_EMBEDDING_LANES = 2


class BrowserClock:
    def __init__(self) -> None:
        self._zone = _local_zone()

    def now(self) -> datetime:
        return datetime.now(self._zone)


def _local_zone() -> tzinfo:
    try:
        return ZoneInfo(bridge.timeZone())
    except ZoneInfoNotFoundError:
        # Only the browser's own zone is installed, and only if the build knew it.
        return timezone(timedelta(minutes=bridge.utcOffsetMinutes()))


def browser_host() -> Host:
    return Host(
        cipher=BrowserCipher(),
        embedder=MiniLM(BrowserRuntime(), lanes=_EMBEDDING_LANES),
        multilingual=BrowserMultilingual(lanes=_EMBEDDING_LANES),
        http=BrowserHttp(),
        clock=BrowserClock(),
        age=BrowserAge(),
        recogniser=BrowserRecogniser(),
    )
