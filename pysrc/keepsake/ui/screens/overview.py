"""The pictures on the Memory page."""

from collections.abc import Mapping, Sequence

from keepsake.library.statistics import traffic
from keepsake.ui.session import Session

_WIDTH, _HEIGHT = 100, 40


def overview_values(session: Session) -> Mapping[str, object]:
    vault = session.vault
    holdings = vault.memories.holdings(session.place)
    return {
        "holdings": holdings,
        "growth": _line(holdings.over_time),
        "traffic": traffic(vault.core.ledger, session.place),
        "is_counting": not all(
            vault.core.ledger.is_loaded(chat.id) for chat in vault.history.chats(session.place)
        ),
    }


def _line(counts: Sequence[int]) -> str:
    """The points of an SVG polyline."""
    across, up = _WIDTH / (len(counts) - 1), _HEIGHT / max(counts[-1], 1)
    points = ((point * across, _HEIGHT - count * up) for point, count in enumerate(counts))
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
