"""Chooses who embeds a text: the gateway where that is allowed and works, else this device."""

import time
from collections.abc import Callable, Sequence

from keepsake.embedding.gateway import GatewayClient, GatewayInfo
from keepsake.errors import ServiceError, TokenError
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.ports import Embedder, Vectors

# Spares a run of saves the wait for a gateway that hangs.
_RETRY_AFTER_SECONDS = 3.0


class Router:
    def __init__(self, device: Embedder, gateway: GatewayClient | None) -> None:
        self.device_model = device.model
        self.gateway = gateway
        self.known: GatewayInfo | None = None
        """What the gateway last said of itself; None before that, and while it is down."""
        self.failure: ServiceError | None = None
        """Why the gateway is down."""
        self.dimensions: dict[str, int] = {}
        """Of each model's latest vectors from a gateway."""
        self.device_failed = False
        self.on_status: list[Callable[[], None]] = []
        self._device = device
        self._failed_at = 0.0

    @property
    def gateway_is_down(self) -> bool:
        return self.failure is not None

    @property
    def needs_token(self) -> bool:
        return isinstance(self.failure, TokenError)

    def use(self, gateway: GatewayClient | None) -> None:
        self.gateway, self.known, self.failure = gateway, None, None
        self._announce()

    async def check_gateway(self) -> GatewayInfo | None:
        if (gateway := self.gateway) is None:
            return None
        try:
            self._note(gateway, await gateway.describe())
        except ServiceError as failure:
            self._note(gateway, failure=failure)
        return self.known

    async def route(self, level: Level) -> GatewayInfo | None:
        """The gateway as it is this moment, if it may have text of this level."""
        if not privacy.gateway_may_embed(level, privacy.Retention.NO_STORE):
            return None
        if self.failure and time.monotonic() - self._failed_at < _RETRY_AFTER_SECONDS:
            return None
        info = await self.check_gateway()
        return info if info and privacy.gateway_may_embed(level, info.retention) else None

    async def by_gateway(
        self, texts: Sequence[str], level: Level, route: GatewayInfo
    ) -> Vectors | None:
        # The route may describe a gateway that the user has replaced since.
        if (gateway := self.gateway) is None or route != self.known:
            return None
        if not privacy.gateway_may_embed(level, route.retention):
            return None
        try:
            vectors = await gateway.embed(texts, model=route.model, level=level)
        except ServiceError as failure:
            self._note(gateway, failure=failure)
            return None
        if self.dimensions.get(route.model) != vectors.shape[1]:
            self.dimensions[route.model] = vectors.shape[1]
            self._announce()
        return vectors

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

    async def prepare_device(self) -> None:
        """Load the on-device model ahead of need."""
        await self.on_device(["ready"])

    def _note(
        self,
        gateway: GatewayClient,
        info: GatewayInfo | None = None,
        failure: ServiceError | None = None,
    ) -> None:
        if gateway is not self.gateway:
            return
        changed = info != self.known or type(failure) is not type(self.failure)
        self.known, self.failure = info, failure
        if failure:
            self._failed_at = time.monotonic()
        if changed:
            self._announce()

    def _announce(self) -> None:
        for listener in self.on_status:
            listener()
