"""What every part of the library works with."""

from collections import deque
from dataclasses import dataclass, field
from datetime import datetime

from keepsake.embedding.router import Router
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import DeviceSettings, GatewayAddress, Settings
from keepsake.ports import Host
from keepsake.storage.record_store import RecordStore
from keepsake.storage.shard import CATALOG, partition_of

_DEFAULT_SETTINGS = Settings()
_DEFAULT_DEVICE_SETTINGS = DeviceSettings()
# In place of choices that damage has taken: these send no more than any choice would.
_CAUTIOUS_SETTINGS = Settings(workspace_memory=False, require_approval=True, tier_aware=True)
_WITHOUT_GATEWAY = DeviceSettings(gateway=GatewayAddress(""))
_REMOVED_LINES_KEPT = 1000


@dataclass(frozen=True)
class Core:
    store: RecordStore
    host: Host
    router: Router
    removed_lines: deque[tuple[frozenset[int], Level]] = field(
        default_factory=lambda: deque(maxlen=_REMOVED_LINES_KEPT)
    )
    """The hashed terms and level of what editors removed since unlocking. It is never stored."""

    @property
    def settings(self) -> Settings:
        default = _CAUTIOUS_SETTINGS if self._may_have_lost_settings else _DEFAULT_SETTINGS
        return self.store.get(Settings, default.id) or default

    @property
    def device_settings(self) -> DeviceSettings:
        default = _WITHOUT_GATEWAY if self._may_have_lost_settings else _DEFAULT_DEVICE_SETTINGS
        return self.store.get(DeviceSettings, default.id) or default

    @property
    def _may_have_lost_settings(self) -> bool:
        return any(partition_of(each.name) == CATALOG for each in self.store.damaged)

    def now(self) -> datetime:
        return self.host.clock.now()

    def permissions(self, situation: privacy.Situation) -> privacy.Permissions:
        return privacy.permissions(self.settings, situation)
