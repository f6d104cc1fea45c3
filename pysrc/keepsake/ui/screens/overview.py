"""The pictures on the Memory page."""

from collections.abc import Mapping, Sequence

from keepsake.memories.statistics import chats_with_receipts, traffic
from keepsake.ui.session import Session

_WIDTH, _HEIGHT = 100, 40


async def load_receipts(session: Session) -> None:
    store = session.vault.core.store
    await store.load(chats_with_receipts(store, session.place))


def overview_values(session: Session) -> Mapping[str, object]:
    store, place = session.vault.core.store, session.place
    holdings = session.vault.memories.holdings(place)
    return {
        "holdings": holdings,
        "growth": _line(holdings.over_time),
        "traffic": traffic(store, place),
        "is_counting": not all(map(store.is_loaded, chats_with_receipts(store, place))),
    }


def _line(counts: Sequence[int]) -> str:
    """The points of an SVG polyline."""
    across, up = _WIDTH / (len(counts) - 1), _HEIGHT / max(counts[-1], 1)
    points = ((point * across, _HEIGHT - count * up) for point, count in enumerate(counts))
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
