"""Raised and lowered text, written so that a number stays what it was: 950², 10⁻³, H₂O, 2^(n+1)."""

from collections.abc import Iterable
from enum import Enum
from itertools import groupby
from operator import itemgetter
from typing import TypeAlias


class Baseline(Enum):
    NORMAL = ""
    RAISED = "^"
    LOWERED = "_"


Run: TypeAlias = tuple[str, Baseline]

ALIGNMENTS = {"superscript": Baseline.RAISED, "subscript": Baseline.LOWERED}
"""By their names in Word and Excel."""

_SIGNS = "0123456789+-−–=()"
_SHIFTED = {
    Baseline.RAISED: str.maketrans(_SIGNS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾"),
    Baseline.LOWERED: str.maketrans(_SIGNS, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎"),
}


def baseline_at(offset: float) -> Baseline:
    """By how far above the line a run stands."""
    return Baseline.RAISED if offset > 0 else Baseline.LOWERED if offset < 0 else Baseline.NORMAL


def join_runs(runs: Iterable[Run]) -> str:
    written: list[str] = []
    for baseline, group in groupby(filter(itemgetter(0), runs), key=itemgetter(1)):
        text = "".join(text for text, _ in group)
        if baseline is not Baseline.NORMAL and (core := text.strip()):
            follows_digit = bool(written) and written[-1][-1].isdigit()
            text = text.replace(core, _shifted(core, baseline, follows_digit), 1)
        written.append(text)
    return "".join(written)


def _shifted(text: str, baseline: Baseline, follows_digit: bool) -> str:
    if not text.strip(_SIGNS):
        return text.translate(_SHIFTED[baseline])
    has_digit = any(map(str.isdecimal, text))
    if (has_digit or follows_digit) and any(map(str.isalnum, text)) and text[0] not in "[(":
        if not text.isalpha():
            return f"{baseline.value}({text})"
        # One letter is an exponent. More are an ending, as in "1st".
        if len(text) == 1 and text.isascii():
            return baseline.value + text
    return text
