"""The title that a chat takes from its first prompt."""

from textwrap import shorten

from keepsake.model import privacy

_TITLE_LENGTH = 60


def title_of(prompt: str) -> str:
    opening = privacy.reusable_text(prompt[: _TITLE_LENGTH * 20])
    # Text without spaces, as in Chinese, has no word to stop at.
    whole_words = shorten(opening, _TITLE_LENGTH, placeholder="…")
    return opening[:_TITLE_LENGTH] if whole_words == "…" else whole_words
