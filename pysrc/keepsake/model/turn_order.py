"""The order of a chat's turns."""

from collections.abc import Iterable
from operator import attrgetter

from keepsake.model.records import Message


def in_order(turns: Iterable[Message]) -> list[Message]:
    """Two devices can give turns the same position; then the earlier comes first."""
    return sorted(turns, key=attrgetter("position", "at", "id"))
