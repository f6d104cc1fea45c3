"""Chooses who embeds a text: the gateway where that is allowed and works, else this device."""

import asyncio
import time
from collections.abc import Callable, Sequence

from keepsake.embedding.download import DownloadState, ModelDownload
from keepsake.embedding.gateway import GatewayClient, GatewayInfo
from keepsake.embedding.minilm import MULTILINGUAL_MODEL
from keepsake.errors import ServiceError, TokenError
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.ports import Host, Vectors
from keepsake.prefetching import Prefetched

# Spares a run of saves the wait for a gateway that hangs.
_RETRY_AFTER_SECONDS = 3.0
_LOAD_AGAIN_AFTER_SECONDS = 60.0


class Router:
    def __init__(self, host: Host, gateway: GatewayClient | None) -> None:
        self.device_model = host.embedder.model
        self.gateway = gateway
        self.known: GatewayInfo | None = None
        """What the gateway last said of itself; None before that, and while it is down."""
        self.failure: ServiceError | None = None
        """Why the gateway is down."""
        self.dimensions: dict[str, int] = {}
        """Of each model's latest vectors from a gateway."""
        self.device_failed = False
        self.on_status: list[Callable[[], None]] = []
        self.is_multilingual = False
        """Whether the vault uses the multilingual model too."""
        self.on_arrival: list[Callable[[], None]] = []
        """Called when the multilingual model has become usable, here or at the gateway."""
        self.download = ModelDownload(
            host.multilingual, on_change=self._announce, on_done=self._announce_arrival
        )
        self._host = host
        self._failed_at = 0.0
        self._checks = Prefetched[GatewayInfo | None]()
        self._gateway_load: asyncio.Task[None] | None = None
        self._next_gateway_load = 0.0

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
        if not self._is_worth_asking(level):
            return None
        info = await self._checks.take(self.gateway, self.check_gateway)
        return info if info and privacy.gateway_may_embed(level, info.retention) else None

    def prefetch_route(self, level: Level) -> None:
        if self._is_worth_asking(level):
            self._checks.start(self.gateway, self.check_gateway)

    def _is_worth_asking(self, level: Level) -> bool:
        has_just_failed = self.failure and time.monotonic() - self._failed_at < _RETRY_AFTER_SECONDS
        return privacy.gateway_may_embed(level, privacy.Retention.NO_STORE) and not has_just_failed

    def add_multilingual(self) -> None:
        if not self.is_multilingual:
            self.is_multilingual = True
            self._announce()

    async def route_for(self, model: str, level: Level) -> GatewayInfo | None:
        """Like `route`, if the gateway also runs this model now."""
        waits = self._host.waits_for_models
        if model == MULTILINGUAL_MODEL and not waits:
            # The page's download comes first, as it shows progress and can be cancelled.
            await self.download.ensure(wait=False)
        route = await self.route(level)
        if route and model in route.offered - route.loaded:
            loading = self._load_at_gateway(model)
            if loading and waits:
                await asyncio.wait([loading])
                route = await self.route(level)
        return route if route and model in (route.model, *route.loaded) else None

    async def by_gateway(
        self, texts: Sequence[str], level: Level, route: GatewayInfo, model: str | None = None
    ) -> Vectors | None:
        model = model or route.model
        # The route may describe a gateway that the user has replaced since.
        if (gateway := self.gateway) is None or route != self.known:
            return None
        if not privacy.gateway_may_embed(level, route.retention):
            return None
        try:
            vectors = await gateway.embed(texts, model=model, level=level)
        except ServiceError as failure:
            self._note(gateway, failure=failure)
            return None
        if self.dimensions.get(model) != vectors.shape[1]:
            self.dimensions[model] = vectors.shape[1]
            self._announce()
        return vectors

    async def on_device(self, texts: Sequence[str], model: str | None = None) -> Vectors | None:
        """None if the model cannot run; keywords then carry recall alone."""
        if model == MULTILINGUAL_MODEL:
            return await self._multilingual_on_device(texts)
        try:
            vectors = await self._host.embedder.embed(texts)
        except ServiceError:
            vectors = None
        if self.device_failed != (vectors is None):
            self.device_failed = vectors is None
            self._announce()
        return vectors

    async def is_downloading(self) -> bool:
        """Whether the multilingual model is on its way. It starts a download that is due."""
        if self.is_multilingual:
            await self.download.ensure(wait=False)
        return self.download.state is DownloadState.RUNNING

    async def prepare_device(self) -> None:
        """Load the on-device model ahead of need."""
        await self.on_device(["ready"])
        if self.is_multilingual:
            await self.on_device(["ready"], MULTILINGUAL_MODEL)

    async def aclose(self) -> None:
        self.on_status.clear()
        await self.download.aclose()
        if self._gateway_load:
            self._gateway_load.cancel()
            await asyncio.wait([self._gateway_load])

    async def _multilingual_on_device(self, texts: Sequence[str]) -> Vectors | None:
        if not await self.download.ensure(wait=self._host.waits_for_models):
            return None
        try:
            return await self._host.multilingual.embed(texts)
        except ServiceError as failure:
            self.download.fail(failure)
            return None

    def _load_at_gateway(self, model: str) -> asyncio.Task[None] | None:
        async def load(gateway: GatewayClient) -> None:
            try:
                await gateway.load(model)
            except ServiceError:
                self._next_gateway_load = time.monotonic() + _LOAD_AGAIN_AFTER_SECONDS
            else:
                await self.check_gateway()
            finally:
                self._gateway_load = None

        held_back = self.download.state in (DownloadState.RUNNING, DownloadState.CANCELLED)
        is_due = not self._gateway_load and time.monotonic() >= self._next_gateway_load
        if self.gateway and is_due and not held_back:
            self._gateway_load = asyncio.create_task(load(self.gateway))
        return self._gateway_load

    def _note(
        self,
        gateway: GatewayClient,
        info: GatewayInfo | None = None,
        failure: ServiceError | None = None,
    ) -> None:
        if gateway is not self.gateway:
            return
        changed = info != self.known or type(failure) is not type(self.failure)
        has_arrived = info and info.loaded and not (self.known and self.known.loaded)
        self.known, self.failure = info, failure
        if failure:
            self._failed_at = time.monotonic()
        if changed:
            self._announce()
        if has_arrived and self.is_multilingual:
            self._announce_arrival()

    def _announce_arrival(self) -> None:
        for listener in self.on_arrival:
            listener()

    def _announce(self) -> None:
        for listener in self.on_status:
            listener()
