"""The calendar, and the stretch of time that a text names. All dates are read with these."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
"""The first month of each, north of the equator."""
NUMBER_WORDS = (
    *("zero", "one", "two", "three", "four", "five", "six"),
    *("seven", "eight", "nine", "ten", "eleven", "twelve"),
)
MONTH = f"(?:{'|'.join((*MONTHS, 'Sept', *(name[:3] for name in MONTHS)))})"
WEEKDAY = f"(?:{'|'.join(WEEKDAYS)})"
DATE = (
    rf"(?:(?:{WEEKDAY},? )?(?:the )?(?:\d\d?(?:st|nd|rd|th)? (?:of )?)?{MONTH}\b"
    r"(?: \d\d?(?:st|nd|rd|th)?\b)?(?:,? \d{4})?)"
)

_COUNTS = {"a": 1, "an": 1, "couple": 2, "few": 3, "several": 4}
_COUNTS |= {word: number for number, word in enumerate(NUMBER_WORDS) if number}
_UNIT_DAYS = {"day": 1, "week": 7, "fortnight": 14, "month": 30, "year": 365}
_YEARS_TRIED = 12
"""How far back a date with no year may lie."""
_EARLIEST = date(1971, 1, 1)
_DAY = timedelta(days=1)

_MONTH = rf"(?P<month>{MONTH})\b\.?"
_ORDINAL = r"(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19[7-9]|20\d)\d)\b"
_THEN_YEAR = rf"(?:(?:, ?| of | ){_YEAR})?"
_TO = r" ?(?:[-–/&]|to|and|until|till|through) ?"
_DAYS = rf"(?P<day>\d\d?){_ORDINAL}(?:{_TO}(?:the )?(?P<last>\d\d?){_ORDINAL})?"
_COUNT = rf"(?:a )?(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})(?: of)?"
_UNIT = rf"(?P<unit>{'|'.join(_UNIT_DAYS)})s?"
_PREPOSITIONS = "in of during since before after until from between and to through early mid late"
_AFTER_PREPOSITION = "(?:{})".format("|".join(rf"(?<=\b{w}[ -])" for w in _PREPOSITIONS.split()))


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


def shifted(today: date, unit: str, count: int) -> Days:
    """The day, weekend, week, month or year that lies so many from today's."""
    if unit == "year":
        return _months(today.year + count, 1, 12)
    if unit == "month":
        return _months(today.year, today.month + count, 1)
    if unit == "day":
        return Days(today + count * _DAY, today + count * _DAY)
    sunday = today + _DAY * (7 * count + 6 - today.weekday())
    return Days(sunday - _DAY * (6 if unit == "week" else 1), sunday)


def occurrences(name: str, today: date, years: Iterable[int]) -> list[Days]:
    """Of a month or a season in these years, or of a weekday around today, the latest first."""
    if name.title() in WEEKDAYS:
        ahead = (WEEKDAYS.index(name.title()) - today.weekday()) % 7
        return [shifted(today, "day", ahead + 7 * weeks) for weeks in (1, 0, -1, -2)]
    if name in SEASON_STARTS:
        return [_months(year, SEASON_STARTS[name], 3) for year in years]
    return [_months(year, _month_number(name), 1) for year in years]


def count_of(words: str) -> int:
    """Of "3", "three" or "a couple of"."""
    word = words.lower().removeprefix("a ").removesuffix(" of")
    return int(word) if word.isdigit() else _COUNTS[word]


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


def _month_or_season(parts: dict[str, str], today: date) -> list[Days]:
    name = parts.get("month") or parts["season"]
    return _past(occurrences(name, today, _years(parts, today)), parts, today)


def _calendar_year(parts: dict[str, str], today: date) -> list[Days]:
    return [_months(int(parts["year"]), 1, 12)]


def _near_day(parts: dict[str, str], today: date) -> list[Days]:
    return [shifted(today, "day", -("yesterday" in parts) - ("before" in parts))]


def _weekday(parts: dict[str, str], today: date) -> list[Days]:
    latest = today if parts.get("which") == "this" else today - _DAY
    latest = shifted(today, "week", -1).last if "week" in parts else latest
    return [day for day in occurrences(parts["weekday"], latest, ()) if day.last <= latest][:2]


def _this_or_last(parts: dict[str, str], today: date) -> list[Days]:
    unit = parts["unit"]
    is_current = parts["which"] == "this" and shifted(today, unit, 0).first <= today
    days = shifted(today, unit, 0 if is_current else -1)
    if unit != "week":
        return [days]
    # Late in a week, people also call its first days "last week".
    return [Days(days.first, today if is_current else max(days.last, today - 4 * _DAY))]


def _length_in_days(parts: dict[str, str]) -> int:
    return count_of(parts.get("count", "a")) * _UNIT_DAYS[parts["unit"]]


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
_WEEKDAY = f"(?P<weekday>{WEEKDAY})"
_ISO_DAY = rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"
_WHICH = "(?P<which>this|last)"
_READERS: tuple[tuple[str, Callable[[dict[str, str], date], list[Days]]], ...] = (
    (_ISO_DAY, _calendar_days),
    # ISO 8601 leaves out what the end of a range shares with its start: "2026-08-11/12".
    (
        rf"{_ISO_DAY}{_TO}(?:(?P<last_month>\d\d)-)?"
        rf"(?P<last>\d\d?){_ORDINAL}(?![-/.:]\d| {MONTH}\b)",
        _calendar_days,
    ),
    (rf"(?P<day>\d\d?)[-/.](?P<month>\d\d?)[-/.]{_YEAR}", _day_and_month_in_either_order),
    (rf"{_DAYS}\.?(?: of)? {_MONTH}{_THEN_YEAR}", _calendar_days),
    (rf"{_MONTH} (?:the )?{_DAYS}{_THEN_YEAR}", _calendar_days),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _month_or_season),
    (rf"(?:{_WHICH} |{_AFTER_PREPOSITION}){_MONTH}", _month_or_season),
    (rf"{_SEASON},? (?:of )?{_YEAR}", _month_or_season),
    (rf"(?:{_WHICH}|(?:in|during|over) the) {_SEASON}(?!,? (?:of )?\d)", _month_or_season),
    (rf"{_AFTER_PREPOSITION}{_YEAR}", _calendar_year),
    (r"(?:today|tonight|this (?:morning|afternoon|evening)|\w+ (?:hour|minute)s? ago)", _near_day),
    (r"(?P<before>day before )?(?P<yesterday>yesterday|last night)", _near_day),
    (rf"(?:{_WHICH} )?{_WEEKDAY}(?P<week> last week)?(?!,? (?:the )?(?:\d|{_MONTH}))", _weekday),
    (r"(?<!the )(?P<which>this|last|previous) (?P<unit>weekend|week|month|year)", _this_or_last),
    (r"(?P<which>(?:over|at|on) the) (?P<unit>weekend)", _this_or_last),
    (rf"{_COUNT} {_UNIT} (?:ago|back)", _ago),
    (rf"(?:past|(?<=the )last|last(?= \w+ \w+s\b)) (?:{_COUNT} )?{_UNIT}(?! of\b)", _trailing),
)
