"""The text to search for, given a prompt that may lean on earlier ones or hold a huge paste."""

from collections.abc import Sequence

from keepsake.index.terms import terms_of
from keepsake.language import intent_of, without_idioms

LONGEST_QUERY = 1_000
"""Characters: about what the default model reads at once."""
_LONGEST_BORROWED = 300
_MOST_BORROWED_PROMPTS = 3
_MOST_TERMS_IN_A_FOLLOW_UP = 4


def standalone(prompt: str, earlier_prompts: Sequence[str]) -> str:
    """`prompt`, cut to size, after as many of `earlier_prompts` (oldest first) as it leans on."""
    parts = [without_idioms(shortened(prompt, LONGEST_QUERY))]
    for earlier in reversed(earlier_prompts[-_MOST_BORROWED_PROMPTS:]):
        if not _leans_back(parts[0]):
            break
        parts.insert(0, shortened(earlier, _LONGEST_BORROWED))
    return shortened(" ".join(parts), LONGEST_QUERY)


def _leans_back(prompt: str) -> bool:
    terms = len(terms_of(prompt))
    if terms > _MOST_TERMS_IN_A_FOLLOW_UP:
        return False
    return terms == 0 or intent_of(prompt).points_back


def shortened(text: str, limit: int) -> str:
    """Keep both ends: people put their request before a paste or after it."""
    text = text.strip()
    if len(text) <= limit:
        return text
    half = (limit - 1) // 2
    return f"{text[:half].rsplit(' ', 1)[0]}\n{text[-half:].split(' ', 1)[-1]}"
