"""The pictures on the Memory page."""

from collections.abc import Mapping, Sequence

from keepsake.ui.session import Session

_WIDTH, _HEIGHT = 100, 40


async def load_receipts(session: Session) -> None:
    await session.vault.receipts.load_traffic(session.place)


def overview_values(session: Session) -> Mapping[str, object]:
    receipts, place = session.vault.receipts, session.place
    stats = session.vault.memories.stats(place)
    return {
        "stats": stats,
        "growth": _line(stats.over_time),
        "traffic": receipts.traffic(place),
        "is_counting": not receipts.is_traffic_loaded(place),
    }


def _line(counts: Sequence[int]) -> str:
    """The points of an SVG polyline."""
    across, up = _WIDTH / (len(counts) - 1), _HEIGHT / max(counts[-1], 1)
    points = ((point * across, _HEIGHT - count * up) for point, count in enumerate(counts))
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
