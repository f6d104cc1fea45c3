"""When a plan or a stay is over, if its words say so."""

from datetime import date, datetime, time, timedelta

from keepsake.language.dates import COUNT, count_of, day_of, tense_of
from keepsake.language.english import MONTH, MONTHS, phrase

_PREGNANCY = timedelta(weeks=40)

_DAY = r"(?:st|nd|rd|th)"
_CALENDAR_DATE = (
    rf"(?:the )?(?:(?P<day>\d\d?){_DAY}? (?:of )?)?(?P<month>{MONTH})\b"
    rf"(?: (?P<day_after>\d\d?){_DAY}?\b)?(?:,? (?P<year>20\d\d))?"
)
_UNTIL = phrase(rf"\b(?:until|till) {_CALENDAR_DATE}")
_PLANNED_FOR = phrase(
    r"\b(?:will|(?:is|are) (?!\w*thing)\w+ing|appointment|exam|interview|flight)\b.*"
    rf" (?:in|on(?= the| \d| \w+ \d)) {_CALENDAR_DATE}"
)
_FOR_SOME_DAYS = phrase(
    rf"\b(?:is|are) (?:on|in|off|away|staying|taking)\b.* for (?P<count>{COUNT})"
    r" (?P<unit>day|night|week)s?\.$"
)
_EXPECTING = phrase(r"\b(?:is|are) (?:\w+ (?:weeks|months) )?pregnant\b")


def expiry_of(text: str, at: datetime, named_day: date | None) -> datetime | None:
    """`named_day` is the last day to come that a relative date in the text stands for."""
    tense = tense_of(text)
    if tense.is_past or tense.is_habit:
        return None
    if last_day := named_day or _calendar_end(text, at.date()) or _counted_end(text, at.date()):
        return datetime.combine(last_day + timedelta(days=1), time(), at.tzinfo)
    return at + _PREGNANCY if _EXPECTING.search(text) else None


def _calendar_end(text: str, today: date) -> date | None:
    match = _UNTIL.search(text) or _PLANNED_FOR.search(text)
    if match is None:
        return None
    month = MONTHS.index(match["month"].capitalize()) + 1
    day = int(match["day"] or match["day_after"] or 31)
    has_passed = (month, day) < (today.month, today.day)
    return day_of(int(match["year"] or today.year + has_passed), month, day)


def _counted_end(text: str, today: date) -> date | None:
    match = _FOR_SOME_DAYS.search(text)
    if match is None:
        return None
    days_each = 7 if match["unit"].lower() == "week" else 1
    return today + timedelta(days=days_each * count_of(match["count"]))
