"""The download of a model that most users never need: its state, and who waits for it."""

import asyncio
import time
from collections.abc import Callable
from enum import StrEnum

from keepsake.errors import ServiceError
from keepsake.ports import DownloadedEmbedder, DownloadProgress

# Spares a run of calls without a network one failed download each.
_RETRY_AFTER_SECONDS = 60.0


class DownloadState(StrEnum):
    IDLE = "idle"
    RUNNING = "running"
    CANCELLED = "cancelled"
    FAILED = "failed"
    DONE = "done"


class ModelDownload:
    def __init__(
        self,
        embedder: DownloadedEmbedder,
        *,
        on_change: Callable[[], None],
        on_done: Callable[[], None],
    ) -> None:
        self.state = DownloadState.IDLE
        self.size = embedder.download_bytes
        self.progress = DownloadProgress(0, self.size)
        self.failure: ServiceError | None = None
        self._embedder = embedder
        self._on_change = on_change
        self._on_done = on_done
        self._task: asyncio.Task[None] | None = None
        self._failed_at = 0.0

    async def ensure(self, *, wait: bool) -> bool:
        """Whether the model is on this device. If not, download it, unless the user said no."""
        if self.state is not DownloadState.DONE and await self._is_stored_meanwhile():
            self._finish(DownloadState.DONE)
        retry_is_due = time.monotonic() - self._failed_at > _RETRY_AFTER_SECONDS
        if self.state is DownloadState.IDLE or (
            self.state is DownloadState.FAILED and retry_is_due
        ):
            self.start()
        if wait and self._task and self.state is DownloadState.RUNNING:
            await asyncio.wait([self._task])
        return self.state is DownloadState.DONE

    def start(self) -> None:
        if self.state not in (DownloadState.RUNNING, DownloadState.DONE):
            self.state, self.failure = DownloadState.RUNNING, None
            self._task = asyncio.create_task(self._run())
            self._on_change()

    def cancel(self) -> None:
        if self.state not in (DownloadState.CANCELLED, DownloadState.DONE):
            self.state, self.failure = DownloadState.CANCELLED, None
            if self._task:
                self._task.cancel()
            self._on_change()

    def fail(self, failure: ServiceError) -> None:
        self.failure, self._failed_at = failure, time.monotonic()
        self._finish(DownloadState.FAILED)

    async def aclose(self) -> None:
        self.cancel()
        if self._task:
            await asyncio.wait([self._task])

    async def _is_stored_meanwhile(self) -> bool:
        """Another account, tab or program may have downloaded it."""
        at_rest = (DownloadState.IDLE, DownloadState.CANCELLED)
        return self.state in at_rest and await self._embedder.is_stored() and self.state in at_rest

    async def _run(self) -> None:
        try:
            await self._embedder.download(self._report)
        except ServiceError as failure:
            self.fail(failure)
        else:
            self._finish(DownloadState.DONE)

    def _report(self, progress: DownloadProgress) -> None:
        if progress != self.progress:
            self.progress = progress
            self._on_change()

    def _finish(self, state: DownloadState) -> None:
        self.state = state
        self._on_change()
        if state is DownloadState.DONE:
            self._on_done()
