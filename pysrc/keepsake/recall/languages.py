"""When a vault adds the multilingual model, and the user's say in its download."""

from collections.abc import Iterable

from keepsake.core import Core
from keepsake.index.items import Item
from keepsake.language import needs_multilingual
from keepsake.model.records import Role
from keepsake.storage.change import Change


class Languages:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._router = core.router
        self._was_cancelled = False
        self._follow()
        core.store.on_update.append(self._follow)

    def notice(self, texts: Iterable[str]) -> None:
        if not self._router.is_multilingual and any(map(needs_multilingual, texts)):
            self._router.add_multilingual()

    def notice_stored(self, items: Iterable[Item]) -> None:
        """Look for other languages in stored text. Not in replies, which may be translations."""
        self.notice(item.text for item in items if item.role is not Role.ASSISTANT)

    def save(self, change: Change) -> None:
        """Store that the multilingual model is needed, as embedded text is not read again."""
        if self._router.is_multilingual and not self._core.device_settings.multilingual:
            change.update(self._core.device_settings, multilingual=True)

    async def cancel_download(self) -> None:
        """It stays cancelled on this device until `start_download`."""
        self._router.download.cancel()
        async with self._core.store.change() as change:
            change.update(self._core.device_settings, download_cancelled=True)

    async def start_download(self) -> None:
        async with self._core.store.change() as change:
            change.update(self._core.device_settings, multilingual=True, download_cancelled=False)
        self._router.download.start()

    def _follow(self) -> None:
        """Another tab or process may have made the change."""
        settings = self._core.device_settings
        if settings.download_cancelled != self._was_cancelled:
            self._was_cancelled = settings.download_cancelled
            if settings.download_cancelled:
                self._router.download.cancel()
        if settings.multilingual:
            self._router.add_multilingual()
