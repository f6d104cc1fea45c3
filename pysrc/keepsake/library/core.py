"""What every part of the library works with."""

from dataclasses import dataclass
from datetime import datetime

from keepsake.embedding.router import Router
from keepsake.memory import privacy
from keepsake.memory.records import DeviceSettings, Settings
from keepsake.ports import Host
from keepsake.vault.ledger import Ledger

_DEFAULT_SETTINGS = Settings()
_DEFAULT_DEVICE_SETTINGS = DeviceSettings()


@dataclass(frozen=True)
class Core:
    ledger: Ledger
    host: Host
    router: Router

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
