"""The names, dates, times and numbers that a sentence can give as a value."""

import re

from keepsake.language.english import MONTH_OR_SHORT, NUMBER_WORDS, WEEKDAY

NUMBER = rf"(?:\d+|{'|'.join(NUMBER_WORDS)})"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE = (
    rf"(?:(?:the )?week(?:end)? of )?(?:(?:{WEEKDAY},? )?(?:(?:the )?{_DAY} (?:of )?)?"
    rf"{MONTH_OR_SHORT}(?: {_DAY})?(?:,? \d{{4}})?|{WEEKDAY}s?|\d{{4}}-\d\d-\d\d|"
    rf"\d\d?[/.]\d\d?[/.]\d{{2,4}}|the {_DAY})"
)
WHEN = rf"(?:in|on) (?:{DATE}|(?:the \w+ of )?\d{{4}}(?:/\d\d)?)"
TIME = r"(?:\d\d?(?::\d\d)? ?[ap]\.?m|\d\d?:\d\d|noon|midnight)"

# Common in English, and alone seldom the name of a company.
GIVEN_NAMES = """
    adam ahmed alex ali alice amanda amy ana andrew andy angela anna anne anthony ben bill bob brian
    carlos carol catherine charles charlie charlotte chris claire dan daniel dave david ed elena
    elizabeth emily emma eric fatima frank gary george greg hannah harry helen ian jack jake james
    jane jason jeff jen jennifer jenny jessica jim joe john jose josh juan julia julie karen kate
    kevin laura linda lisa liz lucy luke maria mark mary matt matthew michael michelle mike mohammed
    nick nicole olivia omar paul pete peter priya rachel raj rebecca richard rob robert ryan sam
    sara sarah scott simon sophie stephen steve steven sue susan thomas tim tom tony wei william
"""

# In lower case, an activity or several words are seldom a name: "catering", "minimum wage".
_DESCRIPTION = re.compile(
    r"(?:an?|their|his|her|this|another|the(?! [A-Z]))\b|[a-z]+ing\b|[a-z]+ [a-z]"
)


def is_name(words: str) -> bool:
    return not _DESCRIPTION.match(words)


def plain_value(value: str) -> str:
    """ "On the 3rd of March" and "March 3" are one value."""
    value = re.sub(r"(?i)^(?:on|at|in) |(?<=\d)(?:st|nd|rd|th)\b(?: of)?", "", value)
    return re.sub(rf"(?i)\b({MONTH_OR_SHORT}) (\d\d?)\b", r"\2 \1", value)
