"""Condensing old memories without a model. A summary is computed when needed, and never stored."""

from collections import defaultdict
from collections.abc import Sequence

from keepsake.language import FactText
from keepsake.model.records import Memory
from keepsake.model.secrets.stored import sendable_text

_GIST_LENGTH = 120


def gist(memory: Memory) -> tuple[str, str]:
    """The opening that a memory may share with others, and the rest of it."""
    text = " ".join(sendable_text(memory)[: _GIST_LENGTH * 2].split()).removesuffix(".")
    opening = FactText(text).opening
    rest = text[len(opening) :].strip()
    if len(rest) > _GIST_LENGTH:
        whole_words = rest[: _GIST_LENGTH + 1].rpartition(" ")[0]
        rest = (whole_words or rest[:_GIST_LENGTH]) + "…"
    return opening, rest


def summary_text(memories: Sequence[Memory], left_out: int) -> str:
    """Such as "The user likes: tea; jazz. The user has: a dog.", with a count of the others."""
    by_opening = defaultdict(list)
    for opening, rest in map(gist, memories):
        by_opening[opening].append(rest)
    sentences = [
        f"{opening}{':' * (len(rests) > 1)} {'; '.join(rests)}."
        if opening
        else f"{'. '.join(rests)}."
        for opening, rests in by_opening.items()
    ]
    if left_out:
        sentences.append(f"Recall finds {left_out:,} more when needed.")
    return " ".join(sentences)
