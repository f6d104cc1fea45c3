"""Patterns for the dates, times and numbers that a sentence can give as a value."""

import re

from keepsake.memory.english import MONTHS, NUMBER_WORDS, WEEKDAYS

_MONTH = f"(?:{'|'.join(MONTHS)}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)"
_WEEKDAY = f"(?:{'|'.join(WEEKDAYS)})"
NUMBER = rf"(?:\d+|{'|'.join(NUMBER_WORDS)})"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE = (
    rf"(?:(?:the )?week(?:end)? of )?(?:(?:{_WEEKDAY},? )?(?:(?:the )?{_DAY} (?:of )?)?{_MONTH}"
    rf"(?: {_DAY})?(?:,? \d{{4}})?|{_WEEKDAY}s?|\d{{4}}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{{2,4}}"
    rf"|the {_DAY})"
)
TIME = r"(?:\d\d?(?::\d\d)? ?[ap]\.?m|\d\d?:\d\d|noon|midnight)"


def plain_value(value: str) -> str:
    """ "On the 3rd of March" and "March 3" are one value."""
    value = re.sub(r"(?i)^(?:on|at|in) |(?<=\d)(?:st|nd|rd|th)\b(?: of)?", "", value)
    return re.sub(rf"(?i)\b({_MONTH}) (\d\d?)\b", r"\2 \1", value)
