"""Chooses who embeds a text: the gateway where that is allowed and works, else this device."""

import time
from collections.abc import Callable, Sequence

from keepsake.embedding.gateway import GatewayClient, GatewayInfo
from keepsake.errors import ServiceError
from keepsake.memory import privacy
from keepsake.memory.levels import Level
from keepsake.ports import Embedder, Vectors

# Spares a run of saves the wait for a gateway that hangs.
_RETRY_AFTER_SECONDS = 3.0


class Router:
    def __init__(self, device: Embedder, gateway: GatewayClient | None) -> None:
        self.device_model = device.model
        self.gateway = gateway
        self.known: GatewayInfo | None = None
        """What the gateway last said of itself; None before that, and while it is down."""
        self.device_failed = False
        self.on_status: list[Callable[[], None]] = []
        self._device = device
        self._failed_at: float | None = None

    @property
    def gateway_is_down(self) -> bool:
        return self._failed_at is not None

    async def check_gateway(self) -> GatewayInfo | None:
        if self.gateway is None:
            return None
        try:
            self._set_known(await self.gateway.describe())
        except ServiceError:
            self._set_known(None)
        return self.known

    async def route(self, level: Level) -> GatewayInfo | None:
        """The gateway as it is this moment, if it may have text of this level."""
        if not privacy.gateway_may_embed(level, privacy.Retention.NO_STORE):
            return None
        if self._failed_at and time.monotonic() - self._failed_at < _RETRY_AFTER_SECONDS:
            return None
        info = await self.check_gateway()
        return info if info and privacy.gateway_may_embed(level, info.retention) else None

    async def by_gateway(
        self, texts: Sequence[str], level: Level, route: GatewayInfo
    ) -> Vectors | None:
        if self.gateway is None or not privacy.gateway_may_embed(level, route.retention):
            return None
        try:
            return await self.gateway.embed(texts, model=route.model, level=level)
        except ServiceError:
            self._set_known(None)
            return None

    async def on_device(self, texts: Sequence[str]) -> Vectors | None:
        """None if the model cannot run; keywords then carry recall alone."""
        try:
            vectors = await self._device.embed(texts)
        except ServiceError:
            vectors = None
        if self.device_failed != (vectors is None):
            self.device_failed = vectors is None
            self._announce()
        return vectors

    def _set_known(self, info: GatewayInfo | None) -> None:
        changed = info != self.known or self.gateway_is_down != (info is None)
        self.known = info
        self._failed_at = None if info else time.monotonic()
        if changed:
            self._announce()

    def _announce(self) -> None:
        for listener in self.on_status:
            listener()
