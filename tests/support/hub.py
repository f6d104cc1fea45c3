"""A model hub on loopback with the real files, for a user who has downloaded nothing yet."""

import asyncio
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from huggingface_hub import constants, hf_hub_download
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from keepsake.hosts.native.multilingual_files import FOLDER_VARIABLE, REPOSITORY, REVISION
from tests.support.servers import serving

_CHUNK_BYTES = 4_000_000


@cache
def hub_file(name):
    return Path(hf_hub_download(REPOSITORY, name, revision=REVISION))


class Hub:
    """`requests` holds each file's name and the byte from which it was asked for."""

    def __init__(self):
        self.requests = []
        self.status = 200
        self.files = {name: hub_file(name) for name in ("tokenizer.json", "model.safetensors")}
        self.slow_from = None
        """Past this byte, a file only trickles."""

    async def __call__(self, scope, receive, send):
        name = scope["path"].rpartition("/")[2]
        asked = Request(scope).headers.get("Range", "bytes=0-")
        start = int(asked.removeprefix("bytes=").removesuffix("-"))
        self.requests.append((name, start))
        response = StreamingResponse(self._chunks(name, start), 206 if start else 200)
        await (response if self.status == 200 else Response(None, self.status))(
            scope, receive, send
        )

    async def _chunks(self, name, start):
        with self.files[name].open("rb") as file:
            file.seek(start)
            while True:
                is_slow = self.slow_from is not None and file.tell() >= self.slow_from
                if not (chunk := file.read(1 if is_slow else _CHUNK_BYTES)):
                    return
                yield chunk
                await asyncio.sleep(0.05 if is_slow else 0)


@contextmanager
def local_hub(monkeypatch, folder):
    hub = Hub()
    with serving(hub) as url, monkeypatch.context() as patch:
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        patch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        patch.setattr(constants, "HF_HUB_CACHE", str(folder / "hub"))
        patch.setenv(FOLDER_VARIABLE, str(folder / "models"))
        yield hub
        hub.slow_from = None
