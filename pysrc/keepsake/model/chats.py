"""What follows from a chat's turns: their order, and its title."""

from collections.abc import Iterable
from operator import attrgetter
from textwrap import shorten

from keepsake.model import privacy
from keepsake.model.records import Message

_TITLE_LENGTH = 60


def in_order(turns: Iterable[Message]) -> list[Message]:
    """Two devices can give turns the same position; then the earlier comes first."""
    return sorted(turns, key=attrgetter("position", "at", "id"))


def title_of(prompt: str) -> str:
    opening = privacy.reusable_text(prompt[: _TITLE_LENGTH * 20])
    # Text without spaces, as in Chinese, has no word to stop at.
    whole_words = shorten(opening, _TITLE_LENGTH, placeholder="…")
    return opening[:_TITLE_LENGTH] if whole_words == "…" else whole_words
