"""The text to search for, given a prompt that may lean on earlier ones or hold a huge paste."""

import re
from collections.abc import Sequence

from keepsake.index.terms import terms_of

LONGEST_QUERY = 1_000
"""Characters: about what the default model reads at once."""
_LONGEST_BORROWED = 300
_MOST_BORROWED_PROMPTS = 3
_MOST_TERMS_IN_A_FOLLOW_UP = 4

_CONTINUES = re.compile(
    r"^\W*(?:(?:ok|okay|yes|no|thanks)\W+)?"
    r"(?:and|but|or|also|then|so|what about|how about|what else|anything else|same"
    r"|go on|continue|keep going)\b"
    r"|(?<!\bis )\b(?:it)\b(?! (?:is|was|to)\b)"
    r"|\b(?:its|they|them|their|those|these|he|she|him|her|his|ones|instead|another|else)\b"
    r"|\b(?:that|this|there|one|more|again|too)\s*(?:[?.!,]|$)"
    r"|\b(?:that|this|which|first|second|last|other) one\b|\bis (?:it|that)\W*(?:\w+\W*)?$",
    re.IGNORECASE,
)
# In "my sister and her dog" the pronoun points within the prompt.
_POINTS_WITHIN = re.compile(
    r"(\b(?:my|our) \w.*?)\b(?:s?he|him|her|his|they|them|their|its?)\b", re.I
)
# Its words would find where people live.
_A_LIVING = re.compile(r"\b(?:(?<=for )a|(?:earn|make) (?:a|my)) living\b(?! \w)", re.I)


def standalone(prompt: str, earlier_prompts: Sequence[str]) -> str:
    """`prompt`, cut to size, after as many of `earlier_prompts` (oldest first) as it leans on."""
    parts = [_A_LIVING.sub("work", shortened(prompt, LONGEST_QUERY))]
    for earlier in reversed(earlier_prompts[-_MOST_BORROWED_PROMPTS:]):
        if not _leans_back(parts[0]):
            break
        parts.insert(0, shortened(earlier, _LONGEST_BORROWED))
    return shortened(" ".join(parts), LONGEST_QUERY)


def _leans_back(prompt: str) -> bool:
    terms = len(terms_of(prompt))
    if terms > _MOST_TERMS_IN_A_FOLLOW_UP:
        return False
    return terms == 0 or bool(_CONTINUES.search(_POINTS_WITHIN.sub(r"\1", prompt)))


def shortened(text: str, limit: int) -> str:
    """Keep both ends: people put their request before a paste or after it."""
    text = text.strip()
    if len(text) <= limit:
        return text
    half = (limit - 1) // 2
    return f"{text[:half].rsplit(' ', 1)[0]}\n{text[-half:].split(' ', 1)[-1]}"
