"""The pictures on the Memory page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from keepsake.library.statistics import Holdings, holdings, traffic
from keepsake.memory.records import Memory
from keepsake.ui.session import Session

_WIDTH, _HEIGHT = 100, 40


@dataclass
class Counted:
    """Typing in the search field redraws the page, and must not count everything again."""

    memories: Sequence[Memory] | None = None
    holdings: Holdings | None = None


def overview_values(session: Session) -> Mapping[str, object]:
    vault, counted = session.vault, session.state(Counted)
    memories = vault.memories.around(session.place)
    if counted.holdings is None or counted.memories is not memories:
        counted.memories, counted.holdings = memories, holdings(memories, vault.core.now())
    return {
        "holdings": counted.holdings,
        "growth": _line(counted.holdings.over_time),
        "traffic": traffic(vault.core.ledger, session.place),
    }


def _line(counts: Sequence[int]) -> str:
    """The points of an SVG polyline."""
    across, up = _WIDTH / (len(counts) - 1), _HEIGHT / max(counts[-1], 1)
    points = ((point * across, _HEIGHT - count * up) for point, count in enumerate(counts))
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
