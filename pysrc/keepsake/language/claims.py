"""What a plain English sentence asserts, for the paths that cannot wait for the judge."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

from keepsake.language.english import spelled_out, uninflected
from keepsake.language.negation import affirmed
from keepsake.language.periods import DATE, MONTH, NUMBER_WORDS, WEEKDAY
from keepsake.language.places import is_known_place, may_hold, usual_name
from keepsake.language.stems import stem
from keepsake.language.word_lists import phrase

HOME = "lives in"
PLACE = "place"

# A longer text says too much to be replaced by one sentence; only its exact words are compared.
_MAX_CHARACTERS = 400

# Signs are kept: "C++" is not "C", and "-5" is not "5".
_TOKEN = re.compile(r"'s\b|(?:(?<!\w)-(?=\d))?\w+(?:[.:/@]\w+)*|[^\w\s.,!;:'\"“”‘()。-]")
_SPELLINGS = {
    "favorite": "favourite",
    "fave": "favourite",
    "color": "colour",
    "timezone": "time zone",
    "movie": "film",
    "children": "kids",
    **{word: str(number) for number, word in enumerate(NUMBER_WORDS)},
}
_DATE = (
    rf"(?:(?:the )?week(?:end)? of )?"
    rf"(?:{DATE}|{WEEKDAY}s?|\d{{4}}-\d\d-\d\d|the \d\d?(?:st|nd|rd|th)?)"
)
_TIME = r"(?:\d\d?(?::\d\d)? ?[ap]\.?m|\d\d?:\d\d|noon|midnight|(?<=at )\d\d?)"
_WHO = r"the user(?P<whose>'s (?!team)\w+)?"
_NAME = r"(?-i:[^\W\da-z][^\s,]*)"
_WHERE = (
    rf"(?:the )?(?P<place>{_NAME}(?: {_NAME})*|\w+)"
    rf"(?P<detail>(?:, (?P<region>[^,]+?))?(?: with .+| for \w+| (?:in|on) (?:{_DATE}|\d{{4}}))?)"
)
_LIKES = "(?:likes|loves|enjoys|is a (?:big )?fan of)"
_ONE_OF = (
    "single|married|engaged|divorced|widowed",
    "vegan|vegetarian|pescatarian|omnivore",
    "dark|light",
    "metric|imperial",
    "celsius|fahrenheit",
)

# Each wording, its subject, and the kind of its value. Two values of one kind exclude each other.
_FRAMES = (
    (rf"{_WHO} (?:lives in|is based in|(?P<moved>moved|relocated) to) {_WHERE}", HOME, PLACE),
    (rf"{_WHO} (?P<moved>moved) from \S+ to {_WHERE}", HOME, PLACE),
    (rf"{_WHO} (?P<denies>(?P<moved>moved) (?:out of|away from)) {_WHERE}", HOME, PLACE),
    (
        rf"{_WHO} (?P<denies>left|quit|moved from|(?:resigned|retired|was (?:laid off|fired)) from)"
        rf" (?P<value>{_NAME}(?: {_NAME})*)(?: (?:in|on) (?:{_DATE}|\d{{4}})| to {_NAME})?",
        "works at",
        "name",
    ),
    (
        rf"{_WHO} works (?P<label>at|for) (?P<value>{_NAME}(?: {_NAME})*)"
        r"(?P<detail> as .+)?",
        "works at",
        "name",
    ),
    (
        rf"{_WHO} (?:started at|joined(?=.* as an? )) (?P<value>\S+)"
        r"(?P<detail>(?: (?:in|on|as) .+)?)",
        "works at",
        "name",
    ),
    (r"the user(?: is called| goes by|'s name is) (?P<value>.+)", "name", "value"),
    (r"the user wants to be called (?P<value>.+)", "called", "value"),
    (r"the user (?:is|turned) (?P<value>\d{1,3})(?: years old)?", "age", "value"),
    *(
        (
            rf"the user (?:is|prefers|got) (?:a )?(?P<value>{group})(?: units| mode)?",
            f"is {group.split('|')[0]} or not",
            "choice",
        )
        for group in _ONE_OF
    ),
    (
        rf"the user wants the assistant to (?:answer|reply|respond) in (?P<value>{_NAME})",
        "reply language",
        "value",
    ),
    (r"the user prefers (?P<value>.+?) (?:over|to) (?P<other>.+)", "prefers {pair}", "choice"),
    (rf"the user (?:{_LIKES}|(?P<denies>dislikes|hates)) (?:to )?(?P<what>.+)", "likes {what}", ""),
    (r"the user (?:is allergic to|has an allergy to) (?P<what>.+)", "allergic to {what}", ""),
    (r"the user has an? (?P<what>.+) allergy", "allergic to {what}", ""),
    (r"the user (?:(?:has|owns) an?|(?P<denies>sold) their) (?P<what>\w+)", "has {what}", ""),
    (
        r"the user's (?P<what>(?:\S+ )?fav(?:e|ou?rite) [\w -]+?) (?:is|are) (?P<value>.+)",
        "{what}",
        "value",
    ),
    (
        r"the (?:user's (?P<what>(?:[\w' ]+ )?<attribute>)"
        r"|(?P<thing>(?:\w+ ){0,2}<attribute>))"
        r" is (?P<value>(?:(?:on|in|at) )?(?:(?-i:[A-Z\d+\"“])|\S*[\d@/]).*)",
        "{what}{thing}",
        "value",
    ),
    (
        r"(?!the user )(?P<what>.+?) (?:is|are|will be|(?:has |was )?moved to|(?P<thing>starts|ends"
        r"|opens|closes|expires|costs|is due))"
        rf" (?P<value>(?:on |at |in )?(?:(?P<date>{_DATE}(?: at {_TIME})?)|(?P<time>{_TIME})"
        r"|(?P<label>room|gate|floor|desk|port|version) \w*\d[\w.]*"
        r"|[$€£-]?\d[\d.,]*(?P<unit> ?(?:%|[a-z]+(?: old)?))?))",
        "{what} {thing}",
        "number",
    ),
)


@dataclass(frozen=True)
class Claim:
    subject: str
    """Empty if the sentence fits no frame. Then the value is all of its words."""
    value: tuple[str, ...] = ()
    negated: bool = False
    kind: str = ""
    changed: bool = False
    """It reports a change: "now", "moved to"."""
    detail: frozenset[str] = frozenset()
    """Words that add to the claim without altering it: "severely", "since 2019"."""


# Each new memory is compared with many, and each redraw may compare the same ones again.
@lru_cache(maxsize=512)
def claim_of(text: str) -> Claim:
    if len(text) > _MAX_CHARACTERS:
        return Claim("", tuple(text.casefold().split()))
    plain = spelled_out(" ".join(unicodedata.normalize("NFKC", text).split()))
    plain = plain.replace("’", "'").replace("cannot", "can not").rstrip(".! ")
    plain = re.sub(r"\bcan not (?:stand|bear)\b", "hates", plain)
    sentence = affirmed(plain)
    negated = sentence != plain
    # Anybody may be the "I" of a text stored as given, so no frame applies to it.
    if re.search(r"(?i)\b(?:I|my|we|our|me)\b", sentence):
        return Claim("", _words(sentence), negated)
    details = phrase("<detail>" if "the user" in sentence.lower() else "$")
    core = phrase(r" <emphasis>\b").sub("", details.sub("", sentence))
    claim = _framed(core) or Claim("", _words(core))
    adds = " also " in sentence
    return replace(
        claim,
        # "Does not dislike" is not "likes".
        subject=claim.subject + (" a little" if negated and claim.negated else ""),
        negated=negated != claim.negated,
        kind="" if adds else claim.kind,
        changed=bool(phrase(r"\b<change>\b").search(text)) and not adds,
        detail=claim.detail.union(*map(_words, details.findall(sentence))),
    )


def _framed(core: str) -> Claim | None:
    for wording, subject, kind in () if phrase("<unframed>").search(core) else _FRAMES:
        match = phrase(wording).fullmatch(core)
        if match and (claim := _read(match.groupdict(""), subject, kind)):
            return claim
    return None


def _read(parts: dict[str, str], subject: str, kind: str) -> Claim | None:
    keys = {name: _key(parts.get(name, "")) for name in ("whose", "what", "thing", "unit", "label")}
    pair = sorted(_key(parts.get(name, "")) for name in ("value", "other"))
    subject = subject.format(pair=" or ".join(pair), **keys)
    # "On the 3rd of March" and "March 3" are one value.
    value = re.sub(
        r"(?i)^(?:on|at|in) |(?<=\d)(?:st|nd|rd|th)\b(?: of)?", "", parts.get("value", "")
    )
    value = re.sub(rf"(?i)\b({MONTH}) (\d\d?)\b", r"\2 \1", value)
    if kind == PLACE:
        value, region = usual_name(parts["place"]), usual_name(parts["region"])
        # The gazetteer may know only a namesake, as of Paris, Texas. Then the region stands for it.
        value = region if is_known_place(region) and not may_hold(region, value) else value
        # People also move to programs, and an unknown word in lower case may be "hoodies".
        if not is_known_place(value) and parts["moved"]:
            return None
        kind = kind if is_known_place(value) or parts["place"].istitle() else ""
    elif kind == "name":
        # Whoever left a town may be on a trip.
        if parts.get("denies") and is_known_place(value):
            return None
        kind = "site" if phrase("<site>").search(value) else parts.get("label", "at")
    elif kind == "number":
        kind = "date" if parts["date"] else "time" if parts["time"] else kind
        kind += keys["unit"] + keys["label"]
    detail = frozenset(_words(parts.get("detail", "")))
    subject = f"{keys['whose']} {subject}".strip()
    return Claim(subject, _words(value), bool(parts.get("denies")), kind, detail=detail)


def _key(text: str) -> str:
    return " ".join(
        stem(each) if each.endswith("ing") else uninflected(each) for each in _words(text)
    )


def _words(text: str) -> tuple[str, ...]:
    """Without case, articles or punctuation. A capital "A" inside is a name, as in "plan A"."""
    tokens = _TOKEN.findall(re.sub(r"^A |\b(?:a|[Aa]n|[Tt]he)\b(?![-.])", " ", text).casefold())
    return tuple(word for token in tokens for word in _SPELLINGS.get(token, token).split())
