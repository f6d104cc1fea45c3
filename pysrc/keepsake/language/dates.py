"""Rewrites the "last week" of a statement as a date. A query's dates are read in periods.py."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, timedelta

from keepsake.language.english import (
    MONTH,
    MONTHS,
    NUMBER_WORDS,
    QUOTED,
    SEASON_STARTS,
    WEEKDAY,
    WEEKDAYS,
    any_of,
    is_past,
    phrase,
)

_DAY_OFFSETS = {
    "the day before yesterday": -2,
    "yesterday": -1,
    "last night": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "tomorrow": 1,
    "the day after tomorrow": 2,
}
_STEPS = {"last": -1, "this past": -1, "this": 0, "next": 1, "this coming": 1}
_COUNTS = {"a": 1, "an": 1, "a couple of": 2} | {word: n for n, word in enumerate(NUMBER_WORDS)}
COUNT = rf"(?:\d{{1,2}}|{'|'.join(_COUNTS)})"
_SEASON_ENDS = {name.title(): (first + 2) % 12 for name, first in SEASON_STARTS.items()}
_UNIT = "(?:day|week|month|year)"
_PREPOSITION = any_of("until till since from by before after for of starting through to on in")

_RELATIVE = phrase(
    rf"{QUOTED}|(?<!the )(?<!my )(?<!every )(?<!\bour )\b(?:(?P<preposition>{_PREPOSITION}) )??"
    rf"(?:(?:just |earlier |later )?(?:(?P<day>{'|'.join(_DAY_OFFSETS)})"
    rf"|(?P<step>{'|'.join(_STEPS)}) (?P<name>weekend|week|month|year|{WEEKDAY}|{MONTH}"
    rf"|{'|'.join(_SEASON_ENDS)}))"
    rf"(?: (?P<part>morning|afternoon|evening|night))?"
    rf"|(?:about |around )?(?P<back>{COUNT}) (?P<back_unit>{_UNIT})s? ago"
    rf"|(?P<lead>in|for the next|for another) (?:about |around )?(?P<ahead>{COUNT})"
    rf" (?P<ahead_unit>{_UNIT})s?"
    rf"|(?P<link>on|until|till|by) (?P<weekday>{WEEKDAY})(?!,? (?:\d|and|or|the \d|\w+ings"
    rf"|nights)))"
    r"\b(?!['’]s)"
)
_LOOKS_AHEAD = phrase(
    r"\b(?:will|plans?|hopes?|due|(?:is|are)(?: \w+)? \w+ing|starts?|leaves?|turns?|ends?|flies"
    r"|(?:is|are) (?:in|on|until)|has an? \w+|until|till)\b"
)
_HABIT = phrase(r"\b(?:every|each|always|usually|never|often|weekly|birthday|anniversary)\b")


@dataclass(frozen=True)
class Tense:
    is_past: bool
    looks_ahead: bool
    is_habit: bool


@dataclass(frozen=True)
class _Period:
    preposition: str
    name: str
    last_day: date


@dataclass(frozen=True)
class Dated:
    text: str
    last_day: date | None
    """The last day to come that a relative date stood for."""


def resolve_dates(text: str, today: date) -> Dated:
    """`text` is a third-person sentence."""
    tense = tense_of(text)
    ends: list[date] = []

    def resolved(match: re.Match[str]) -> str:
        period = _period(match, today, tense)
        if period is None:
            return match[0]
        preposition = _preposition(match, period)
        if period.last_day >= today and preposition not in ("since", "from", "starting", "after"):
            ends.append(period.last_day)
        words = f"{preposition} {period.name}"
        if match["part"]:
            words += f" ({match['part']})"
        return words[0].upper() + words[1:] if match.start() == 0 else words

    return Dated(_RELATIVE.sub(resolved, text), max(ends, default=None))


def tense_of(text: str) -> Tense:
    in_past = _is_about_the_past(text)
    return Tense(
        is_past=in_past,
        looks_ahead=not in_past and bool(_LOOKS_AHEAD.search(text)),
        is_habit=bool(_HABIT.search(text)),
    )


def _is_about_the_past(text: str) -> bool:
    """Judged by the first word that shows a tense."""
    for word in re.findall(r"\b[a-z]+\b", text):
        if word in ("is", "are", "will", "has", "have", "does"):
            return False
        if is_past(word):
            return True
    return False


def _preposition(match: re.Match[str], period: _Period) -> str:
    if match["lead"] and match["lead"].lower() != "in":
        return "until"
    stated = (match["preposition"] or match["link"] or "").lower()
    return period.preposition if stated in ("", "on", "in") else stated


def _period(match: re.Match[str], today: date, tense: Tense) -> _Period | None:
    if match["day"]:
        return _shifted(today, "day", _DAY_OFFSETS[match["day"].lower()])
    if match["step"]:
        return _named(
            today, match["name"].capitalize(), _STEPS[match["step"].lower()], tense.is_past
        )
    if match["back"]:
        return _shifted(today, match["back_unit"].lower(), -count_of(match["back"]))
    if match["ahead"]:
        unit, count = match["ahead_unit"].lower(), count_of(match["ahead"])
        if match["lead"].lower() != "in":
            return _shifted(today, *(("day", 7 * count) if unit == "week" else (unit, count)))
        # "Has not flown in two years" and "reads a book in a day" are lengths of time.
        return _shifted(today, unit, count) if tense.looks_ahead else None
    # "The stand-up is on Monday" may hold every week, so only the user's own doings get a date.
    is_once = not tense.is_habit and match.string.startswith("The user")
    if match["weekday"] and is_once and (tense.is_past or tense.looks_ahead):
        return _named(
            today, match["weekday"].capitalize(), -1 if tense.is_past else 1, tense.is_past
        )
    return None


def count_of(words: str) -> int:
    return int(words) if words.isdigit() else _COUNTS[words.lower()]


def _named(today: date, name: str, step: int, in_past: bool) -> _Period:
    if name in WEEKDAYS:
        distance = _distance(WEEKDAYS.index(name) - today.weekday(), 7, step, in_past)
        return _shifted(today, "day", distance)
    if name in MONTHS:
        distance = _distance(MONTHS.index(name) + 1 - today.month, 12, step, in_past)
        return _shifted(today, "month", distance)
    if name in _SEASON_ENDS:
        return _season(today, name, step, in_past)
    if name == "Weekend":
        if step == 0 and in_past and today.weekday() < 5:
            step = -1
        saturday = today + timedelta(days=5 - today.weekday(), weeks=step)
        return _Period("on", f"the weekend of {_day_name(saturday)}", saturday + timedelta(days=1))
    return _shifted(today, name.lower(), step)


def _season(today: date, name: str, step: int, in_past: bool) -> _Period:
    months_to_end = (_SEASON_ENDS[name] - today.month) % 12
    is_under_way = months_to_end < 3
    if step < 0 or (step == 0 and in_past and not is_under_way):
        months_to_end -= 12
    elif step > 0 and is_under_way:
        months_to_end += 12
    end = _shifted(today, "month", months_to_end).last_day
    year = f"{end.year - 1}/{end:%y}" if name == "Winter" else end.year
    return _Period("in", f"the {name.lower()} of {year}", end)


def _distance(difference: int, cycle: int, step: int, in_past: bool) -> int:
    """How far it is to the nearest such weekday or month in the direction meant."""
    if step < 0 or (step == 0 and in_past):
        return -(-difference % cycle or cycle * abs(step))
    return difference % cycle or cycle * step


def _shifted(today: date, unit: str, count: int) -> _Period:
    if unit == "day":
        day = today + timedelta(days=count)
        return _Period("on", _day_name(day), day)
    if unit == "week":
        monday = today + timedelta(days=-today.weekday(), weeks=count)
        return _Period("in", f"the week of {_day_name(monday)}", monday + timedelta(days=6))
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 + count, 12)
        return _Period("in", f"{MONTHS[month]} {year}", day_of(year, month + 1, 31))
    return _Period("in", str(today.year + count), date(today.year + count, 12, 31))


def day_of(year: int, month: int, day: int) -> date:
    return date(year, month, max(1, min(day, monthrange(year, month)[1])))


def _day_name(day: date) -> str:
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"
