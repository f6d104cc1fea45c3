"""Cutting typed text into the clauses that can each be a memory, with or without punctuation."""

import re
from dataclasses import dataclass
from itertools import pairwise

from keepsake.embedding.heads import Features, Head, load_head
from keepsake.language import QUOTED, Utterance, fits_multilingual, tokens_of

_CUT_ABOVE = 0.35
_GAP = re.compile(rf"(?P<kept>{QUOTED}|「[^「」\n]*」)|\s+|(?<=[，。！？；、：،])(?=\w)")
_EDGES = " \t\n,.;:!…—–-，。！；、：،।"


@dataclass(frozen=True)
class Clause:
    """A stretch of a text."""

    whole: str
    start: int
    end: int

    @property
    def text(self) -> str:
        typed = self.whole[self.start : self.end].rstrip(_EDGES)
        return re.sub(r"^\s*(?:[-*•—–]\s+)?", "", typed)

    @property
    def before(self) -> str:
        return self.whole[: self.start]

    @property
    def after(self) -> str:
        return self.whole[self.end :]


def clauses_of(text: str, head: Head | None = None) -> list[Clause]:
    head = head or load_head(__package__, "clauses")
    is_foreign = fits_multilingual(text)
    cuts = [
        gap.end()
        for gap in gaps_of(text)
        if "\n" in gap[0]
        or Utterance(text[gap.end() :]).opens_statement(text[: gap.end()].rpartition("\n")[2])
        or head.chances(gap_features(gap, is_foreign))["cut"] > _CUT_ABOVE
    ]
    clauses = (Clause(text, start, end) for start, end in pairwise([0, *cuts, len(text)]))
    return [clause for clause in clauses if re.search(r"\w", clause.text)]


def gaps_of(text: str) -> list[re.Match[str]]:
    """The places where a clause could end. None lies within a quotation."""
    return [gap for gap in _GAP.finditer(text) if not gap["kept"]]


def gap_features(gap: re.Match[str], is_foreign: bool) -> Features:
    before, after = gap.string[: gap.start()][-80:], gap.string[gap.end() :][:80]
    mark = re.sub(r"(?s).*\w|\s", "", before)[-1:]
    left = ["^"] * 3 + tokens_of(before.rstrip(_EDGES + "?？"))
    right = tokens_of(after) + ["$"] * 3
    ending = re.search(r"[,.?!;，。？！]|$", after)
    since = len(tokens_of(re.split(r"[,.?!;，。？！]", before.rstrip(_EDGES))[-1]))
    until = len(tokens_of(after[: ending.start()])) if ending else 0
    is_unspaced = not before[-1:].isascii() and len(left[-1]) == 1
    contexts = [
        *(f"l{size} {left[-size:]}" for size in (1, 2, 3)),
        *(f"r{size} {right[:size]}" for size in (1, 2, 3)),
        f"l {left[-2]}",
        f"r {right[1]}",
        f"rr {right[1:3]}",
        f"across {left[-1]} {right[0]}",
        f"suffix {left[-1][-2:]}",
        f"next suffix {right[0][-2:]}",
        f"since {min(since, 8)}",
        f"until {min(until, 8)}",
        f"ending {ending and ending[0]} {right[0]}",
        f"capital {after[:1].isupper()}",
        f"unspaced {is_unspaced}",
    ]
    # "Im" opens a clause in English, and none in German.
    in_language = [f"foreign {right[0]}"] if is_foreign else []
    marked = [f"{mark} {each}" for each in contexts]
    return Features(names=[contexts, marked, [f"mark {mark}"], in_language])
