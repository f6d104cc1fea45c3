"""Resolving "last week" against the day it was said, and telling when a passing state ends."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from keepsake.memory.english import (
    MONTHS,
    NUMBER_WORDS,
    QUOTED,
    WEEKDAYS,
    any_of,
    is_past,
    phrase,
)

# How long a state lasts that is plainly temporary but names no end.
TEMPORARY_STATE = timedelta(days=14)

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
_COUNT = rf"(?:\d{{1,2}}|{'|'.join(_COUNTS)})"
_UNIT = "(?:day|week|month|year)"
_WEEKDAY = f"(?:{'|'.join(WEEKDAYS)})"
_MONTH = f"(?:{'|'.join(MONTHS)})"
_PREPOSITION = any_of("until till since from by before after for of starting through to on in")

_RELATIVE = phrase(
    rf"{QUOTED}|(?<!the )(?<!my )(?<!every )(?<!\bour )\b(?:(?P<preposition>{_PREPOSITION}) )??"
    rf"(?:(?:just |earlier |later )?(?:(?P<day>{'|'.join(_DAY_OFFSETS)})"
    rf"|(?P<step>{'|'.join(_STEPS)}) (?P<name>weekend|week|month|year|{_WEEKDAY}|{_MONTH}))"
    rf"(?: (?P<part>morning|afternoon|evening|night))?"
    rf"|(?:about |around )?(?P<back>{_COUNT}) (?P<back_unit>{_UNIT})s? ago"
    rf"|(?P<lead>in|for the next|for another) (?:about |around )?(?P<ahead>{_COUNT})"
    rf" (?P<ahead_unit>{_UNIT})s?"
    rf"|(?P<link>on|until|till|by) (?P<weekday>{_WEEKDAY})(?!,? (?:\d|and|or|the \d|\w+ings"
    rf"|nights)))"
    r"\b(?!['’]s)"
)
_UNTIL_DATE = phrase(
    rf"\b(?:until|till) (?:the )?(?:(?P<day>\d\d?)(?:st|nd|rd|th)? (?:of )?)?(?P<month>{_MONTH})\b"
    r"(?: (?P<day_after>\d\d?)(?:st|nd|rd|th)?\b)?(?:,? (?P<year>20\d\d))?"
)
_LOOKS_AHEAD = phrase(
    r"\b(?:will|plans?|hopes?|due|(?:is|are)(?: \w+)? \w+ing|starts?|leaves?|turns?|ends?|flies"
    r"|(?:is|are) (?:in|on|until)|has an? \w+|until|till)\b"
)
_HABIT = phrase(r"\b(?:every|each|always|usually|never|often|weekly|birthday|anniversary)\b")
_TEMPORARY = phrase(
    r"\b(?:right now|for now|at the moment|for the time being|temporarily"
    r"|(?:is|are) (?:currently )?(?:sick(?! of)|ill|unwell|jet-?lagged|on (?:holiday|vacation))"
    r"|has (?:a cold|the flu|a fever|a cough|covid))\b"
)
_SLOW_TO_CHANGE = phrase(r"\b(?:lives|works|studies|is an?|favou?rite|likes|loves|prefers)\b")


@dataclass(frozen=True)
class _Tense:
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
    expires_at: datetime | None


def resolve_dates(text: str, at: datetime) -> Dated:
    """`text` is a third-person sentence."""
    today = at.date()
    tense = _tense_of(text)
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

    dated = _RELATIVE.sub(resolved, text)
    if tense.is_past or tense.is_habit:
        return Dated(dated, None)
    if last_day := max(ends, default=None) or _stated_end(text, today):
        return Dated(dated, datetime.combine(last_day + timedelta(days=1), time(), at.tzinfo))
    is_temporary = _TEMPORARY.search(text) and not _SLOW_TO_CHANGE.search(text)
    return Dated(dated, at + TEMPORARY_STATE if is_temporary else None)


def _tense_of(text: str) -> _Tense:
    in_past = _is_about_the_past(text)
    return _Tense(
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


def _period(match: re.Match[str], today: date, tense: _Tense) -> _Period | None:
    if match["day"]:
        return _shifted(today, "day", _DAY_OFFSETS[match["day"].lower()])
    if match["step"]:
        return _named(
            today, match["name"].capitalize(), _STEPS[match["step"].lower()], tense.is_past
        )
    if match["back"]:
        return _shifted(today, match["back_unit"].lower(), -_count(match["back"]))
    if match["ahead"]:
        unit, count = match["ahead_unit"].lower(), _count(match["ahead"])
        if match["lead"].lower() != "in":
            return _shifted(today, *(("day", 7 * count) if unit == "week" else (unit, count)))
        # "Has not flown in two years" and "reads a book in a day" are lengths of time.
        return _shifted(today, unit, count) if tense.looks_ahead else None
    # "The stand-up is on Monday" may hold every week, so only the user's own doings get a date.
    is_once = not tense.is_habit and match.string.startswith("The user")
    if match["weekday"] and is_once and (tense.is_past or tense.looks_ahead):
        return _named(today, match["weekday"].capitalize(), 0, tense.is_past)
    return None


def _count(words: str) -> int:
    return int(words) if words.isdigit() else _COUNTS[words.lower()]


def _named(today: date, name: str, step: int, in_past: bool) -> _Period:
    if name in WEEKDAYS:
        distance = _distance(WEEKDAYS.index(name) - today.weekday(), 7, step, in_past)
        return _shifted(today, "day", distance)
    if name in MONTHS:
        distance = _distance(MONTHS.index(name) + 1 - today.month, 12, step, in_past)
        return _shifted(today, "month", distance)
    if name == "Weekend":
        if step == 0 and in_past and today.weekday() < 5:
            step = -1
        saturday = today + timedelta(days=5 - today.weekday(), weeks=step)
        return _Period("on", f"the weekend of {_day_name(saturday)}", saturday + timedelta(days=1))
    return _shifted(today, name.lower(), step)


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
        return _Period("in", f"{MONTHS[month]} {year}", _day_of(year, month + 1, 31))
    return _Period("in", str(today.year + count), date(today.year + count, 12, 31))


def _stated_end(text: str, today: date) -> date | None:
    match = _UNTIL_DATE.search(text)
    if match is None:
        return None
    month = MONTHS.index(match["month"].capitalize()) + 1
    day = int(match["day"] or match["day_after"] or 31)
    has_passed = (month, day) < (today.month, today.day)
    return _day_of(int(match["year"] or today.year + has_passed), month, day)


def _day_of(year: int, month: int, day: int) -> date:
    return date(year, month, max(1, min(day, monthrange(year, month)[1])))


def _day_name(day: date) -> str:
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"
