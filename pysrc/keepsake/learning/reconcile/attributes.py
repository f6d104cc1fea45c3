"""What has one value at a time: a name, an age, a favourite, the date of one named thing."""

import re

from keepsake.language.english import any_of, phrase
from keepsake.learning.reconcile.claims import USER, Claim, Frame, Reader, key_of
from keepsake.learning.reconcile.values import DATE, TIME, plain_value
from keepsake.learning.reconcile.wording import words_of

_ATTRIBUTE = any_of(
    r"""name nickname surname age birthday time_?zone e-?mail address phone_number number postcode
    (?:native|first|preferred|main)_language pronouns job job_title occupation employer
    (?:main|primary|default|current|preferred)_\w+ editor blood_type \w+_size password pin username
    hometown deadline budget goal_weight (?:deploy(?:ment)?|build)_target
    database hosting_provider package_manager operating_system"""
)
_ONE_OF = (
    "single married engaged divorced widowed",
    "vegan vegetarian pescatarian omnivore",
    "left-handed right-handed",
)
_NAMES_A_VALUE = re.compile(r"(?:(?:on|in|at) )?(?:[A-Z\d+\"“]|\S*[\d@/])")
_CHOSEN = phrase(r"favou?rite|name$|preferred|language|zone|pronouns")
_VAGUE = phrase(r"(?:it|this|that|there|he|she|they|an?|the user)\b(?!')")
_RESCHEDULED = r"(?:(?:has|was|got|has been) )?(?:moved|pushed(?: back)?|postponed|rescheduled) to"
_SAYS_WHEN = phrase(rf"is|are|will|takes|happens|{_RESCHEDULED}")


def _valued(subject: str) -> Reader:
    return lambda match: Claim(subject, words_of(match["value"]), kind="value")


def _status(match: re.Match[str]) -> Claim:
    status = match["status"].lower()
    first, *_ = next(group for group in map(str.split, _ONE_OF) if status in group)
    return Claim(f"is {first} or not", words_of(status), kind="state")


def _attribute(match: re.Match[str]) -> Claim | None:
    # "The manager is away" describes the manager; "the manager is Ana" names one.
    if not (_NAMES_A_VALUE.match(match["value"]) or _CHOSEN.search(match["what"])):
        return None
    subject = key_of(match["what"]).removeprefix("user 's ").removeprefix("new ")
    return Claim(subject, words_of(plain_value(match["value"])), kind="value")


def _measure(match: re.Match[str]) -> Claim | None:
    if _VAGUE.match(match["what"]):
        return None
    unit = key_of(match["unit"] or match["label"] or "")
    is_time = match["time"] or re.fullmatch(r"at \d\d?", match["value"])
    kind = "date" if match["date"] else "time" if is_time else f"number {unit}"
    verb = "" if _SAYS_WHEN.match(match["verb"]) else match["verb"]
    value = words_of(plain_value(match["value"]))
    return Claim(key_of(f"{match['what']} {verb}"), value, kind=kind)


FRAMES = (
    Frame(rf"{USER}(?: is (?:called|named)| goes by|'s name is) (?P<value>.+)", _valued("name")),
    Frame(rf"{USER} wants to be called (?P<value>.+)", _valued("called")),
    Frame(
        rf"{USER}(?:'s age is| is| turned| is aged) (?P<value>\d{{1,3}})"
        r"(?: ?years? old| years of age)?",
        _valued("age"),
    ),
    Frame(
        rf"{USER} weighs (?P<amount>\d[\d.]*) ?(?P<unit>[a-z]+)",
        lambda match: Claim("weighs", (match["amount"],), kind=match["unit"].lower()),
    ),
    Frame(
        rf"{USER} wants the assistant to (?:always |only )?(?:answer|reply|respond)"
        r"(?: to the user)? in (?P<value>(?-i:[A-Z])\w+(?:ch|an|ese|ic|eek|ndi)|\w+(?:ish|ench))",
        _valued("reply language"),
    ),
    Frame(
        rf"{USER} (?:is|became|went|has been|follows|eats)(?: an?)?"
        rf" (?P<status>{any_of(' '.join(_ONE_OF))})(?: diet)?",
        _status,
    ),
    Frame(
        rf"(?P<what>{USER}'s (?:[\w' ]+ )?(?:favou?rite [\w -]+?|{_ATTRIBUTE})"
        rf"|the (?!user\b)(?:\w+ ){{0,2}}{_ATTRIBUTE})"
        rf" (?:is|are|(?:has )?changed to|{_RESCHEDULED}) (?P<value>.+)",
        _attribute,
    ),
    Frame(rf"(?P<value>.+) (?:is|are) (?P<what>{USER}'s favou?rite [\w -]+)", _attribute),
    Frame(
        rf"(?P<what>.+?) (?P<verb>is (?:due|scheduled for|set to)|is|are|will be|{_RESCHEDULED}"
        r"|takes place|happens|leaves|departs|arrives|starts|begins|ends|opens|closes|expires"
        r"|costs|(?:runs|listens) on port)"
        rf" (?P<value>(?:on |at |in )?(?:(?P<date>{DATE}(?: at {TIME})?)|(?P<time>{TIME})"
        r"|(?P<label>room|gate|floor|desk|port|version) \w*\d[\w.]*"
        r"|[$€£-]?\d[\d.,]*(?P<unit> ?(?:%|[a-z]+(?: old)?))?))",
        _measure,
    ),
)
