"""Writes a cell's number as what it stands for: a date, a time, a percentage or an amount.

Dates take the ISO form, and amounts keep all their digits and get no separators. So the text does
not depend on anyone's locale, and a search finds it.
"""

import math
import re
from dataclasses import dataclass
from datetime import date, timedelta
from enum import Enum, auto

_SECONDS_PER_DAY = 86_400
# Excel allows no longer code.
_MAX_CODE_CHARACTERS = 255
_EPOCH_1904 = date(1904, 1, 1)
_EPOCH_1900 = date(1899, 12, 30)
# Excel counts a 29 February 1900, so earlier days are off by one.
_MISSING_LEAP_DAY = 60

# The built-in formats that matter here (ECMA-376 part 1, 18.8.30), East Asian and Thai included.
BUILT_IN_CODES = {
    **dict.fromkeys((9, 10, 67, 68), "0%"),
    **dict.fromkeys((*range(14, 18), *range(27, 32), 36, *range(50, 59), *range(71, 75), 81), "d"),
    **dict.fromkeys((*range(18, 22), *range(32, 36), 45, 47, 75, 76, 78, 80), "h"),
    **dict.fromkeys((22, 77), "d h"),
    **dict.fromkeys((46, 79), "[h]"),
}

_ELAPSED = re.compile(r"\[(?:h+|m+|s+)\]", re.IGNORECASE)
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|e[-+]', re.IGNORECASE)
_CURRENCY = re.compile(r"\[\$([^-\]]*)[^\]]*\]|([$£¥€₩₪₫₱₴₹₺₽฿])")


class _Notation(Enum):
    FIGURE = auto()
    PERCENTAGE = auto()
    DATE = auto()
    TIME = auto()
    DURATION = auto()


@dataclass(frozen=True)
class NumberFormat:
    kind: _Notation = _Notation.FIGURE
    currency: str = ""
    least_digits: int = 0
    """Postcodes and account numbers keep their leading zeros."""
    counts_from_1904: bool = False

    @classmethod
    def parse(cls, code: str, counts_from_1904: bool = False) -> "NumberFormat":
        code = code[:_MAX_CODE_CHARACTERS]
        pattern = _LITERALS.sub("", code).partition(";")[0].lower()
        currency = next(filter(None, map("".join, _CURRENCY.findall(code))), "")
        least_digits = 0 if pattern.strip("0") else len(pattern)
        kind = _Notation.DURATION if _ELAPSED.search(code) else _kind_of(pattern)
        return cls(kind, currency, least_digits, counts_from_1904)

    def write(self, stored: str) -> str:
        try:
            value = float(stored)
            return self._write(value) if math.isfinite(value) else stored
        except (ValueError, OverflowError):  # Not a number, or a date past the calendar's end.
            return stored

    def _write(self, value: float) -> str:
        if self.kind is _Notation.PERCENTAGE:
            return f"{value * 100:.6g}%"
        if self.kind is _Notation.FIGURE or (value < 0 and self.kind is not _Notation.DURATION):
            return self._amount(value)
        seconds = round(abs(value) * _SECONDS_PER_DAY)
        if self.kind is _Notation.DURATION:
            return ("-" if value < 0 else "") + _clock(seconds)
        days, seconds = divmod(seconds, _SECONDS_PER_DAY)
        if self.kind is _Notation.TIME and not days:
            return _clock(seconds)
        return f"{self._day(days)} {_clock(seconds)}" if seconds else str(self._day(days))

    def _amount(self, value: float) -> str:
        # Excel keeps 15 digits. What lies beyond them is rounding noise.
        figure = f"{abs(value):.15g}".zfill(self.least_digits)
        amount = f"{figure} {self.currency}" if self.currency.isalpha() else self.currency + figure
        return f"-{amount}" if value < 0 else amount

    def _day(self, days: int) -> date:
        if self.counts_from_1904:
            return _EPOCH_1904 + timedelta(days)
        return _EPOCH_1900 + timedelta(days + (days < _MISSING_LEAP_DAY))


def _kind_of(pattern: str) -> _Notation:
    letters = set(pattern)
    if letters & {"y", "d"}:
        return _Notation.DATE
    if letters & {"h", "s"}:
        return _Notation.TIME
    if "m" in letters:
        return _Notation.DATE
    return _Notation.PERCENTAGE if "%" in letters else _Notation.FIGURE


def _clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
