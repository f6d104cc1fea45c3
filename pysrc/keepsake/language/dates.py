"""The dates in a memory's sentence: what "last week" stood for, and when a plan or a stay ends."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from keepsake.language import periods
from keepsake.language.english import is_past
from keepsake.language.periods import DATE, MONTHS, WEEKDAY, WEEKDAYS, Days, count_of, shifted
from keepsake.language.quotations import QUOTED
from keepsake.language.word_lists import phrase

_PREGNANCY = timedelta(weeks=40)
_DAY_OFFSETS = {
    "the day before yesterday": -2,
    **dict.fromkeys(("yesterday", "last night"), -1),
    **dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "this evening"), 0),
    "tomorrow": 1,
    "the day after tomorrow": 2,
}
_STEPS = {"last": -1, "this past": -1, "this": 0, "next": 1, "this coming": 1}
_UNITS = ("weekend", "day", "week", "month", "year")
_NAMES = "|".join((*WEEKDAYS, *MONTHS, *periods.SEASON_STARTS))
_COUNT = rf"(?P<count>\d\d?|an?|a couple of|{'|'.join(periods.NUMBER_WORDS[1:])})"
_RELATIVE = phrase(
    rf"{QUOTED}|(?<!the )(?<!my )(?<!every )(?<!\bour )\b"
    r"(?:(?P<preposition><preposition_of_time>) )??(?:(?:just |earlier |later )?"
    rf"(?:(?P<day>{'|'.join(_DAY_OFFSETS)})"
    rf"|(?P<step>{'|'.join(_STEPS)}) (?P<name>weekend|week|month|year|{_NAMES}))"
    r"(?: (?P<part>morning|afternoon|evening|night))?"
    r"|(?:(?P<lead>in|for the next|for another) )?(?:about |around )?"
    rf"{_COUNT} (?P<unit>day|week|month|year)s?(?(lead)(?! ago)| ago)"
    rf"|(?P<link>on|until|till|by) (?P<weekday>{WEEKDAY})"
    r"(?!,? (?:\d|and|or|the \d|\w+ings|nights)))\b(?!['’]s)"
)
_UNTIL = phrase(rf"\b(?:until|till) ({DATE})")
_PLANNED_FOR = phrase(
    r"\b(?:will|(?:is|are) (?!\w*thing)\w+ing|appointment|exam|interview|flight)\b.*"
    rf" (?:in|on(?= the| \d| \w+ \d)) ({DATE})"
)
_FOR_SOME_DAYS = phrase(
    rf"\b(?:is|are) (?:on|in|off|away|staying|taking)\b.* for {_COUNT} (day|night|week)s?\.$"
)
_EXPECTING = phrase(r"\b(?:is|are) (?:\w+ (?:weeks|months) )?pregnant\b")


@dataclass(frozen=True)
class Dated:
    text: str
    """With dates for its relative ones."""
    ends_at: datetime | None = None
    """When a plan or a stay is over, if the words say so."""
    states_its_end: bool = False
    """It says "until", and does not only name a day to come."""


def dated(text: str, at: datetime) -> Dated:
    """`text` is a third-person sentence, and was said `at` that time."""
    today, ends = at.date(), list[date]()

    def resolved(match: re.Match[str]) -> str:
        if (period := _period(match, today)) is None:
            return match[0]
        usual, name = _name_of(*period)
        stated = (match["preposition"] or match["link"] or "").lower()
        stated = "until" if (match["lead"] or "in").lower() != "in" else stated
        if period[1].last >= today and stated not in ("since", "from", "starting", "after"):
            ends.append(period[1].last)
        words = f"{usual if stated in ('', 'on', 'in') else stated} {name}"
        words += f" ({match['part']})" if match["part"] else ""
        return words[0].upper() + words[1:] if match.start() == 0 else words

    absolute = _RELATIVE.sub(resolved, text)
    if _is_past(text) or _is_habit(text):
        return Dated(absolute)
    if last_day := max(ends, default=None) or _stated_end(text, today):
        ends_at = datetime.combine(last_day + timedelta(days=1), time(), at.tzinfo)
        return Dated(absolute, ends_at, bool(re.search(r"\b(?:until|till|pregnant)\b", text)))
    return Dated(absolute, at + _PREGNANCY, True) if _EXPECTING.search(text) else Dated(absolute)


def _is_past(text: str) -> bool:
    """Judged by the first word that shows a tense."""
    present = ("is", "are", "will", "has", "have", "does")
    tensed = (word for word in re.findall(r"\b[a-z]+\b", text) if word in present or is_past(word))
    return next(tensed, "is") not in present


def _is_habit(text: str) -> bool:
    return bool(phrase(r"\b<habit>\b").search(text))


def _period(match: re.Match[str], today: date) -> tuple[str, Days] | None:
    """Its unit or name, and its days."""
    text, name = match.string, (match["name"] or match["unit"] or match["weekday"] or "").lower()
    in_past = _is_past(text)
    looks_ahead = not in_past and phrase("<looks_ahead>").search(text)
    if match["day"]:
        return "day", shifted(today, "day", _DAY_OFFSETS[match["day"].lower()])
    if match["step"]:
        return name, _nearest(name, today, _STEPS[match["step"].lower()], in_past)
    if match["count"]:
        count, lead = count_of(match["count"]), (match["lead"] or "").lower()
        if lead.startswith("for") and name == "week":
            name, count = "day", 7 * count
        # "Has not flown in two years" and "reads a book in a day" are lengths of time.
        is_length = lead == "in" and not looks_ahead
        return None if is_length else (name, shifted(today, name, count if lead else -count))
    # "The stand-up is on Monday" may hold every week, so only the user's own doings get a date.
    if name and text.startswith("The user") and not _is_habit(text) and (in_past or looks_ahead):
        return name, _nearest(name, today, -1 if in_past else 1, in_past)
    return None


def _nearest(name: str, today: date, step: int, in_past: bool) -> Days:
    if name in _UNITS:
        is_over = step == 0 and in_past and shifted(today, name, 0).first > today
        return shifted(today, name, step - is_over)
    found = periods.occurrences(name, today, range(today.year + 1, today.year - 3, -1))
    if step < 0 or (step == 0 and in_past):
        return next(days for days in found if (days.last < today if step else days.first <= today))
    return next(
        days for days in found[::-1] if (days.first > today if step else days.last >= today)
    )


def _name_of(name: str, days: Days) -> tuple[str, str]:
    """With the preposition that it usually takes."""
    first = days.first
    month = f"{MONTHS[first.month - 1]} {first.year}"
    if name in ("week", "weekend"):
        return "in" if name == "week" else "on", f"the {name} of {first.day} {month}"
    if name in periods.SEASON_STARTS:
        return "in", f"the {name} of {first.year}" + f"/{days.last:%y}" * (name == "winter")
    if first == days.last:
        return "on", f"{first.day} {month}"
    return "in", str(first.year) if name == "year" else month


def _stated_end(text: str, today: date) -> date | None:
    if stated := _UNTIL.search(text) or _PLANNED_FOR.search(text):
        named = periods.named_time(f"in {stated[1]}", date(today.year + 1, 12, 31))
        ends = [days.last for days in named.readings] if named else []
        return min((end for end in ends if end >= today), default=max(ends, default=None))
    if stay := _FOR_SOME_DAYS.search(text):
        return today + timedelta(days=count_of(stay[1]) * (7 if stay[2].lower() == "week" else 1))
    return None
