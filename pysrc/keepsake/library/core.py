"""What every part of the library works with."""

from collections import deque
from dataclasses import dataclass, field
from datetime import datetime

from keepsake.embedding.router import Router
from keepsake.memory import privacy
from keepsake.memory.levels import Level
from keepsake.memory.records import DeviceSettings, Settings
from keepsake.ports import Host
from keepsake.vault.ledger import Ledger

_DEFAULT_SETTINGS = Settings()
_DEFAULT_DEVICE_SETTINGS = DeviceSettings()
_REMOVED_LINES_KEPT = 1000


@dataclass(frozen=True)
class Core:
    ledger: Ledger
    host: Host
    router: Router
    removed_lines: deque[tuple[frozenset[int], Level]] = field(
        default_factory=lambda: deque(maxlen=_REMOVED_LINES_KEPT)
    )
    """The hashed terms and level of what editors removed since unlocking. It is never stored."""

    @property
    def settings(self) -> Settings:
        return self.ledger.get(Settings, _DEFAULT_SETTINGS.id) or _DEFAULT_SETTINGS

    @property
    def device_settings(self) -> DeviceSettings:
        default = _DEFAULT_DEVICE_SETTINGS
        return self.ledger.get(DeviceSettings, default.id) or default

    def now(self) -> datetime:
        return self.host.clock.now()

    def permissions(self, situation: privacy.Situation) -> privacy.Permissions:
        return privacy.permissions(self.settings, situation)
