"""A thousand devices waiting on a relay with its default limits, while some of them write.

A delay runs from when a push was due to when another device of that vault has pulled its blob.
"""

import asyncio
import re
import secrets
import statistics
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

from keepsake.server.listening import allow_many_connections
from keepsake.sync.client import RelayClient
from keepsake.sync.protocol import Blob, Pull, Push, Roster, digest, position_after

VAULTS, DEVICES_EACH = 100, 10
PUSHES, PUSHES_PER_SECOND = 400, 20
BLOB_BYTES = 1566
CONNECT_SECONDS = 3
PATIENCE_SECONDS = 120


@dataclass(frozen=True)
class _Answer:
    status: int
    body: bytes

    def header(self, name: str) -> str | None:
        return None

    async def chunks(self) -> AsyncIterator[bytes]:
        yield self.body


class _BareHttp:
    """A thousand httpx clients would measure this process, not the relay."""

    @asynccontextmanager
    async def request(
        self, method: str, url: str, *, headers: Mapping[str, str], body: bytes | None = None
    ) -> AsyncIterator[_Answer]:
        address, body = urlsplit(url), body or b""
        fields = {"Host": address.netloc, "Content-Length": len(body), **headers}
        lines = [f"{method} {address.path} HTTP/1.1", *(f"{k}: {v}" for k, v in fields.items())]
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        try:
            writer.write("\r\n".join([*lines, "", ""]).encode() + body)
            head = await reader.readuntil(b"\r\n\r\n")
            (length,) = re.findall(rb"content-length: (\d+)", head)
            yield _Answer(int(head.split()[1]), await reader.readexactly(int(length)))
        finally:
            writer.close()


class _Crowd:
    def __init__(self) -> None:
        self.delays: list[float] = []
        self.all_delivered = asyncio.Event()
        self._due: dict[bytes, float] = {}
        self._heads: dict[str, int] = {}
        self._writing: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def new_vault(self, urls: Sequence[str]) -> list[RelayClient]:
        vault = secrets.token_hex(16)
        devices = [
            RelayClient(_BareHttp(), urls[number % len(urls)], vault, secrets.token_hex(16))
            for number in range(DEVICES_EACH)
        ]
        roster = Roster(b"keys", [digest(each.token.encode()) for each in devices])
        await devices[0].create(Push(0, b"checkpoint", roster=roster))
        self._heads[vault] = position_after(0, 0)
        return devices

    async def follow(self, device: RelayClient) -> None:
        position = self._heads[device.vault]
        while True:
            if await device.wait(position) != position:
                page = await device.pull(Pull(position, digest(b"keys")))
                position = page.position
                self.delays += [time.perf_counter() - self._due[blob.id] for blob in page.blobs]
                if len(self.delays) == PUSHES * DEVICES_EACH:
                    self.all_delivered.set()

    async def write(self, device: RelayClient, due: float) -> None:
        blob = Blob(secrets.token_bytes(16), secrets.token_bytes(BLOB_BYTES))
        self._due[blob.id] = due
        async with self._writing[device.vault]:
            base = self._heads[device.vault]
            await device.push(Push(base, b"checkpoint", [blob]))
            self._heads[device.vault] = position_after(base, 1)


async def measure_crowd(urls: Sequence[str]) -> dict[str, float]:
    allow_many_connections()
    crowd = _Crowd()
    vaults = [await crowd.new_vault(urls) for _ in range(VAULTS)]
    async with asyncio.timeout(PATIENCE_SECONDS), asyncio.TaskGroup() as tasks:
        followers = [tasks.create_task(crowd.follow(each)) for vault in vaults for each in vault]
        start = time.perf_counter() + CONNECT_SECONDS
        for number in range(PUSHES):
            due = start + number / PUSHES_PER_SECOND
            await asyncio.sleep(due - time.perf_counter())
            tasks.create_task(crowd.write(vaults[number % VAULTS][0], due))
        await crowd.all_delivered.wait()
        for follower in followers:
            follower.cancel()
    percentiles = statistics.quantiles(crowd.delays, n=100)
    return {
        "instances": len(urls),
        "clients": len(followers),
        "deliveries": len(crowd.delays),
        "p50_ms": round(percentiles[49] * 1000, 1),
        "p95_ms": round(percentiles[94] * 1000, 1),
    }
