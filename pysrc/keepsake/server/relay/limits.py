"""How much the relay gives each vault and each caller."""

import time
from dataclasses import dataclass

MEBIBYTE = 2**20
_MAX_REMEMBERED_CALLERS = 100_000


@dataclass(frozen=True)
class Rate:
    per_second: float
    burst: int


@dataclass(frozen=True)
class Limits:
    """Quotas hold across instances. Rates are counted by each instance."""

    vaults: int = 10_000
    vault_bytes: int = 2048 * MEBIBYTE
    total_bytes: int = 64 * 1024 * MEBIBYTE
    invitations: int = 8
    """Open at once for a vault. A further one replaces the oldest."""
    waiting: int = 128
    """Long polls at once for a vault."""
    vault_rate: Rate = Rate(per_second=100, burst=1000)
    stranger_rate: Rate = Rate(per_second=2, burst=120)
    """By address: new vaults, pairing attempts and requests with a wrong token."""


class Throttle:
    """A token bucket for each caller, kept as the time at which it will be full again."""

    def __init__(self, rate: Rate) -> None:
        self._rate = rate
        self._full_at: dict[str, float] = {}

    def admits(self, caller: str) -> bool:
        now = time.monotonic()
        debt = max(self._full_at.pop(caller, now) - now, 0)
        admitted = debt * self._rate.per_second <= self._rate.burst - 1
        self._full_at[caller] = now + debt + admitted / self._rate.per_second
        if len(self._full_at) > _MAX_REMEMBERED_CALLERS:
            del self._full_at[next(iter(self._full_at))]
        return admitted
