"""The adapters of CPython, gathered."""

import platform
from datetime import datetime

from keepsake.hosts.native.age import NativeAge
from keepsake.hosts.native.cipher import NativeCipher
from keepsake.hosts.native.http import NativeHttp
from keepsake.hosts.native.model import native_embedder
from keepsake.hosts.native.multilingual import native_multilingual
from keepsake.hosts.native.recogniser import NativeRecogniser
from keepsake.ports import Host


class SystemClock:
    def now(self) -> datetime:
        return datetime.now().astimezone()


def native_host() -> Host:
    return Host(
        NativeCipher(),
        native_embedder(),
        native_multilingual(),
        NativeHttp(),
        SystemClock(),
        NativeAge(),
        NativeRecogniser(),
        platform.node() or "Computer",
    )
