"""The stretch of time that a query names."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

from keepsake.language.english import MONTH_OR_SHORT, MONTHS, NUMBER_WORDS, SEASON_STARTS, WEEKDAYS

_WEEKDAYS = [name.lower() for name in WEEKDAYS]
_NUMBERS = NUMBER_WORDS[1:]
_VAGUE_COUNTS = {"a": 1, "an": 1, "couple": 2, "few": 3, "several": 4}
_UNIT_DAYS = {"day": 1, "week": 7, "fortnight": 14, "month": 30, "year": 365}
_YEARS_TRIED = 12
"""How far back a date with no year may lie."""
_EARLIEST = date(1971, 1, 1)
_DAY = timedelta(days=1)

_MONTH = rf"(?P<month>{MONTH_OR_SHORT})\b\.?"
_ORDINAL = r"(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19[7-9]|20\d)\d)\b"
_THEN_YEAR = rf"(?:(?:, ?| of | ){_YEAR})?"
_TO = r" ?(?:[-–/&]|to|and|until|till|through) ?"
_DAYS = rf"(?P<day>\d\d?){_ORDINAL}(?:{_TO}(?:the )?(?P<last>\d\d?){_ORDINAL})?"
_COUNT = rf"(?:a )?(?P<count>\d{{1,3}}|{'|'.join((*_NUMBERS, *_VAGUE_COUNTS))})(?: of)?"
_UNIT = rf"(?P<unit>{'|'.join(_UNIT_DAYS)})s?"
_AFTER_PREPOSITION = "(?:{})".format(
    "|".join(
        rf"(?<=\b{word}[ -])"
        for word in (
            *("in", "of", "during", "since", "before", "after", "until", "from", "between"),
            *("and", "to", "through", "early", "mid", "late"),
        )
    )
)


@dataclass(frozen=True, slots=True)
class Days:
    first: date
    last: date

    def timestamps(self, zone: tzinfo | None) -> tuple[float, float]:
        """From the first midnight to the one that ends the last day."""
        start, end = (datetime.combine(day, time(), zone) for day in (self.first, self.last + _DAY))
        return start.timestamp(), end.timestamp()


@dataclass(frozen=True, slots=True)
class NamedTime:
    start: int
    end: int
    """Where the query names it."""
    readings: list[Days]
    """Likeliest first: "in May" is the latest May, or else an earlier one."""


def named_time(text: str, today: date) -> NamedTime | None:
    """The first date or range in `text`."""
    mentions = sorted(_mentions(text, today), key=lambda found: (found.start, -found.end))
    if not mentions:
        return None
    first = mentions[0]
    second = next((found for found in mentions if found.start >= first.end), None)
    if second and re.fullmatch(_TO + "(?:the )?", text[first.end : second.start], re.IGNORECASE):
        return NamedTime(first.start, second.end, _between(first.readings, second.readings))
    return _opened(first, text[: first.start].lower(), today)


def _between(starts: list[Days], ends: list[Days]) -> list[Days]:
    """Each start with the nearest end after it, shortest first: one side often lacks its year."""
    ranges = [
        Days(start.first, min(later))
        for start in starts
        if (later := [end.last for end in ends if end.last >= start.first])
    ]
    return sorted(ranges, key=lambda days: (days.last - days.first).days // 365) or starts


def _opened(found: NamedTime, before: str, today: date) -> NamedTime:
    """Apply a leading "since", "before" or "the week after"."""
    lead = re.search(
        r"\b(?:(day|week|weekend|month|\w+day) )?(since|after|before|until)(?: the)? $", before
    )
    if not lead:
        return found
    reach = timedelta(days=_UNIT_DAYS.get(lead[1], 7)) if lead[1] else today - _EARLIEST
    beside = (_beside(days, lead[2], reach) for days in found.readings)
    readings = [Days(days.first, min(days.last, max(today, days.first))) for days in beside]
    return NamedTime(lead.start(), found.end, readings)


def _beside(days: Days, side: str, reach: timedelta) -> Days:
    if side in ("since", "after"):
        return Days(days.first if side == "since" else days.last + _DAY, days.last + reach)
    last = days.last if side == "until" else days.first - _DAY
    return Days(max(days.first - reach, _EARLIEST), last)


def _mentions(text: str, today: date) -> Iterator[NamedTime]:
    for pattern, read in _READERS:
        for match in re.finditer(rf"\b{pattern}\b", text, re.IGNORECASE | re.ASCII):
            parts = {name: part.lower() for name, part in match.groupdict().items() if part}
            if readings := read(parts, today):
                yield NamedTime(match.start(), match.end(), readings)


def _years(parts: dict[str, str], today: date) -> range:
    if "year" in parts:
        return range(int(parts["year"]), int(parts["year"]) + 1)
    return range(today.year, today.year - _YEARS_TRIED, -1)


def _month_number(month: str) -> int:
    if month.isdigit():
        return int(month)
    return [name[:3].lower() for name in MONTHS].index(month[:3]) + 1


def _months(year: int, month: int, count: int) -> Days:
    first, after = (divmod(year * 12 + month - 1 + ahead, 12) for ahead in (0, count))
    return Days(date(first[0], first[1] + 1, 1), date(after[0], after[1] + 1, 1) - _DAY)


def _past(readings: list[Days], parts: dict[str, str], today: date) -> list[Days]:
    if "year" in parts:
        return readings
    if parts.get("which") == "last":
        return [days for days in readings if days.last < today]
    return [days for days in readings if days.first <= today]


def _calendar_days(parts: dict[str, str], today: date) -> list[Days]:
    month, first = _month_number(parts["month"]), int(parts["day"])
    last = int(parts.get("last", first))
    last_month = int(parts.get("last_month", month))
    readings = []
    for year in _years(parts, today):
        with suppress(ValueError):
            if (month, first) <= (last_month, last):
                readings.append(Days(date(year, month, first), date(year, last_month, last)))
    return _past(readings, parts, today)


def _day_and_month_in_either_order(parts: dict[str, str], today: date) -> list[Days]:
    swapped = parts | {"day": parts["month"], "month": parts["day"]}
    return _calendar_days(parts, today) + _calendar_days(swapped, today)


def _calendar_month(parts: dict[str, str], today: date) -> list[Days]:
    month = _month_number(parts["month"])
    return _past([_months(year, month, 1) for year in _years(parts, today)], parts, today)


def _season(parts: dict[str, str], today: date) -> list[Days]:
    month = SEASON_STARTS[parts["season"]]
    return _past([_months(year, month, 3) for year in _years(parts, today)], parts, today)


def _calendar_year(parts: dict[str, str], today: date) -> list[Days]:
    return [_months(int(parts["year"]), 1, 12)]


def _near_day(parts: dict[str, str], today: date) -> list[Days]:
    day = today - _DAY * (("yesterday" in parts) + ("before" in parts))
    return [Days(day, day)]


def _weekday(parts: dict[str, str], today: date) -> list[Days]:
    back = (today.weekday() - _WEEKDAYS.index(parts["weekday"])) % 7
    day = today - _DAY * (back or 7 * (parts.get("which") != "this"))
    if "week" in parts:
        day = today + _DAY * (_WEEKDAYS.index(parts["weekday"]) - today.weekday() - 7)
    return [Days(day, day), Days(day - 7 * _DAY, day - 7 * _DAY)]


def _this_or_last(parts: dict[str, str], today: date) -> list[Days]:
    back = int(parts["which"] != "this")
    monday = today - _DAY * today.weekday()
    if parts["unit"] == "year":
        return [_months(today.year - back, 1, 12)]
    if parts["unit"] == "month":
        return [_months(today.year, today.month - back, 1)]
    if parts["unit"] == "weekend":
        sunday = monday + _DAY * (6 if not back and today.weekday() >= 5 else -1)
        return [Days(sunday - _DAY, sunday)]
    if not back:
        return [Days(monday, today)]
    # Late in a week, people also call its first days "last week".
    return [Days(monday - 7 * _DAY, max(monday - _DAY, today - 4 * _DAY))]


def _length_in_days(parts: dict[str, str]) -> int:
    count = parts.get("count", "a")
    if count.isdigit():
        number = int(count)
    else:
        number = _VAGUE_COUNTS.get(count) or _NUMBERS.index(count) + 1
    return number * _UNIT_DAYS[parts["unit"]]


def _days_back(today: date, days: int) -> date:
    return today - _DAY * max(0, min(days, (today - _EARLIEST).days))


def _ago(parts: dict[str, str], today: date) -> list[Days]:
    back = _length_in_days(parts)
    vague = parts["count"] in ("couple", "few", "several")
    slack = back * 2 // 3 if vague else _UNIT_DAYS[parts["unit"]] // 2
    return [Days(_days_back(today, back + slack), _days_back(today, back - slack))]


def _trailing(parts: dict[str, str], today: date) -> list[Days]:
    return [Days(_days_back(today, _length_in_days(parts)), today)]


_SEASON = f"(?P<season>{'|'.join(SEASON_STARTS)})"
_WEEKDAY = f"(?P<weekday>{'|'.join(_WEEKDAYS)})"
_ISO_DAY = rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"
_WHICH = "(?P<which>this|last)"
_READERS: tuple[tuple[str, Callable[[dict[str, str], date], list[Days]]], ...] = (
    (_ISO_DAY, _calendar_days),
    # ISO 8601 leaves out what the end of a range shares with its start: "2026-08-11/12".
    (
        rf"{_ISO_DAY}{_TO}(?:(?P<last_month>\d\d)-)?"
        rf"(?P<last>\d\d?){_ORDINAL}(?![-/.:]\d| {MONTH_OR_SHORT}\b)",
        _calendar_days,
    ),
    (rf"(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.]{_YEAR}", _day_and_month_in_either_order),
    (rf"{_DAYS}\.?(?: of)? {_MONTH}{_THEN_YEAR}", _calendar_days),
    (rf"{_MONTH} (?:the )?{_DAYS}{_THEN_YEAR}", _calendar_days),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar_month),
    (rf"(?:{_WHICH} |{_AFTER_PREPOSITION}){_MONTH}", _calendar_month),
    (rf"{_SEASON},? (?:of )?{_YEAR}", _season),
    (rf"(?:{_WHICH}|(?:in|during|over) the) {_SEASON}(?!,? (?:of )?\d)", _season),
    (rf"{_AFTER_PREPOSITION}{_YEAR}", _calendar_year),
    (r"(?:today|tonight|this (?:morning|afternoon|evening)|\w+ (?:hour|minute)s? ago)", _near_day),
    (r"(?P<before>day before )?(?P<yesterday>yesterday|last night)", _near_day),
    (rf"(?:{_WHICH} )?{_WEEKDAY}(?P<week> last week)?(?!,? (?:the )?(?:\d|{_MONTH}))", _weekday),
    (r"(?<!the )(?P<which>this|last|previous) (?P<unit>weekend|week|month|year)", _this_or_last),
    (r"(?P<which>(?:over|at|on) the) (?P<unit>weekend)", _this_or_last),
    (rf"{_COUNT} {_UNIT} (?:ago|back)", _ago),
    (rf"(?:past|(?<=the )last|last(?= \w+ \w+s\b)) (?:{_COUNT} )?{_UNIT}(?! of\b)", _trailing),
)
