"""Which embedding gateway this device uses: the one that it started with, another, or none."""

from keepsake.core import Core
from keepsake.embedding.gateway import GatewayClient
from keepsake.model.records import GatewayAddress
from keepsake.model.validation import valid_text
from keepsake.providers.addresses import normalize_site_url
from keepsake.providers.wire import clean_key

_MAX_TOKEN_LENGTH = 8192


class GatewayChoice:
    """The choice is neither synced nor backed up, so nothing that arrives can redirect text."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self.default = core.router.gateway
        """The one that the site or the calling program named."""
        self._in_use: GatewayAddress | None = None
        self._follow()
        core.store.on_update.append(self._follow)

    @property
    def chosen(self) -> GatewayAddress | None:
        """None while the default stands."""
        return self._core.device_settings.gateway

    async def use(self, url: str, token: str = "") -> None:
        """Switch, once the address answers as a gateway. With no token, its saved one is kept."""
        url = normalize_site_url(url).removesuffix("/v1")
        token = clean_key(valid_text(token, "token", _MAX_TOKEN_LENGTH, may_be_empty=True))
        if not token and self.chosen and self.chosen.url == url:
            token = self.chosen.token
        await GatewayClient(self._core.host.http, url, token).describe()
        await self._save(GatewayAddress(url, token))

    async def use_none(self) -> None:
        """Embed all text on this device."""
        await self._save(GatewayAddress(""))

    async def use_default(self) -> None:
        await self._save(None)

    async def _save(self, address: GatewayAddress | None) -> None:
        async with self._core.store.change() as change:
            change.update(self._core.device_settings, gateway=address)
        await self._core.router.check_gateway()

    def _follow(self) -> None:
        """Give the router the chosen gateway, which another tab or process may have changed."""
        if self.chosen != self._in_use:
            self._in_use = self.chosen
            self._core.router.use(self._client(self.chosen))

    def _client(self, address: GatewayAddress | None) -> GatewayClient | None:
        if address is None:
            return self.default
        http = self._core.host.http
        return GatewayClient(http, address.url, address.token) if address.url else None
