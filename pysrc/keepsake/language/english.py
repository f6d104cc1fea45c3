"""The little English that learning and reconciling share: spelling, verb forms and stems."""

import re
from typing import cast


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def comparable(text: str) -> str:
    """The same for two texts that differ only in case and spacing."""
    return " ".join(text.casefold().split())


def any_of(words: str) -> str:
    """A pattern for one of these words. An underscore stands for a space."""
    return "(?:" + "|".join(words.split()).replace("_", " ") + ")"


class _LazyPattern:
    def __init__(self, source: str) -> None:
        self._source = source

    def __getattr__(self, name: str) -> object:
        member = getattr(re.compile(self._source, re.IGNORECASE), name)
        setattr(self, name, member)
        return member


def phrase(pattern: str) -> re.Pattern[str]:
    """A pattern that ignores case. It compiles on first use, which keeps start-up quick."""
    return cast("re.Pattern[str]", _LazyPattern(pattern))


MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTH = any_of(" ".join(MONTHS))
MONTH_OR_SHORT = any_of(" ".join((*MONTHS, "Sept", *(name[:3] for name in MONTHS))))
SEASON_STARTS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
"""The first month of each, north of the equator."""
WEEKDAY = any_of(" ".join(WEEKDAYS))
NUMBER_WORDS = (
    *("zero", "one", "two", "three", "four", "five", "six"),
    *("seven", "eight", "nine", "ten", "eleven", "twelve"),
)
MODALS = word_set("can cannot could will would shall should may might must ought")
QUOTED = (
    r""""[^"\n]*"|“[^“”\n]*”|«[^«»\n]*»|`[^`\n]*`|(?<!\w)['‘](?:[^'‘’\n]|\b['’]\b)+['’](?!\w)"""
)

_ADVERBS = word_set(
    """also always never often sometimes seldom just still even ever already now then once twice
    almost much very quite rather too no longer not kinda sorta somewhat first soon later
    nowadays today both all maybe perhaps sure therefore thus however instead somehow"""
)
_NOT_ADVERBS = word_set("rely apply fly supply reply comply multiply rally bully imply family")
_IRREGULAR_PAST = word_set(
    """was were had did went got made took came saw knew thought told became left felt brought
    began kept held wrote stood heard meant met ran paid sat spoke led grew lost fell sent built
    understood drew broke spent rose drove bought wore chose ate drank slept swam sang taught won
    flew threw caught fought sold found gave forgot rode woke said quit put cut hit set hurt dealt
    learnt dreamt burnt stole hid shot hung bit fed fled froze tore split lent dug stuck overcame
    underwent withdrew rewrote rebuilt blew shook swore sought misread misspoke
    misunderstood mistook spilt undid redid reran"""
)
_IRREGULAR_PARTICIPLES = word_set(
    """been done gone gotten taken seen known become begun written run spoken grown fallen drawn
    broken driven worn chosen eaten drunk swum sung flown thrown given forgotten ridden come read"""
)
_PRESENT_IN_ED = word_set(
    "need feed breed speed exceed succeed shed bleed proceed embed shred weed"
)
_SINGULAR = {
    "be": "is",
    "am": "is",
    "are": "is",
    "were": "was",
    "have": "has",
    "do": "does",
    "go": "goes",
}
_BASE = {"is": "be", "am": "be", "are": "be", "has": "have", "does": "do", "goes": "go"}

_SHORT_FORMS = (
    (r"\bi(?=[ '’]|$)(?!['’]s| is\b| [=<>+])", "I"),
    (r"\b(?:I['’]?m)\b(?<!(?-i:IM))", "I am"),
    (r"\bive\b", "I have"),
    (r"\b(I|we|you|they)['’]ve\b", r"\1 have"),
    (r"\b(we|you|they)['’]re\b", r"\1 are"),
    (r"\b(I|we|you|they)['’]ll\b", r"\1 will"),
    (r"\b(I|we|you)['’]d(?= (?:\w+ly |never |always )?(?:been|better|had|\w+[^e]ed)\b)", r"\1 had"),
    (r"\b(I|we|you)['’]d\b", r"\1 would"),
    (r"\bcan(?:['’]?t| not)\b", "cannot"),
    (r"\bwon['’]t\b|\bwont(?= \w)(?! to\b)", "will not"),
    (r"\b(do|does|did|is|are|was|were|has|have|had|would|could|should|must)n['’]?t\b", r"\1 not"),
    (r"\b(my (?:name|birthday|favou?rite \w+))['’]s(?! \w+ (?:is|are)\b)", r"\1 is"),
    (r"\b(I|we) have got(?= (?:an?|no|some|two|three|four|\d+)\b)", r"\1 have"),
    (r"(?<=\bI )workout\b", "work out"),
    (r"\bwanna\b", "want to"),
    (r"\bgonna\b", "going to"),
    (r"\b(?:have )?gotta\b", "have to"),
    (r"\b(?:pls|plz)\b", "please"),
    (r"\btho\b", "though"),
    (r"\b(?:bc|cuz|coz)\b(?= (?:I|my)\b)", "because"),
)
_SPELLINGS = [(phrase(f"({QUOTED})|{short}"), full) for short, full in _SHORT_FORMS]


def spelled_out(text: str) -> str:
    """The text with its contractions in full, except between quotation marks."""
    for pattern, full in _SPELLINGS:
        template = full.replace(r"\1", r"\2")
        text = pattern.sub(lambda match: match[1] or match.expand(template), text)  # noqa: B023
    return text


def is_adverb(word: str) -> bool:
    return word in _ADVERBS or (word.endswith("ly") and word not in _NOT_ADVERBS)


def is_past(verb: str) -> bool:
    return verb in _IRREGULAR_PAST or (verb.endswith("ed") and verb not in _PRESENT_IN_ED)


def is_participle(verb: str) -> bool:
    return is_past(verb) or verb in _IRREGULAR_PARTICIPLES


def singular(verb: str) -> str:
    """The form of a verb that follows "the user"."""
    if verb in _SINGULAR:
        return _SINGULAR[verb]
    is_inflected = re.search(r"[^s]s$", verb) and verb != "focus"
    if verb in MODALS or (is_participle(verb) and verb not in ("run", "come", "read", "become")):
        return verb
    if is_inflected or not verb.replace("-", "").isalpha():
        return verb
    if re.search(r"(?:s|x|z|ch|sh|[^o]o)$", verb):
        return verb + "es"
    return verb[:-1] + "ies" if re.search(r"[^aeiou]y$", verb) else verb + "s"


def uninflected(word: str) -> str:
    """A form that a noun shares with its plural, and a verb with its third person."""
    if word in _BASE:
        return _BASE[word]
    if len(word) <= 3 or not word.isalpha():
        return word
    word = re.sub(r"(?<=ss)es$|(?<=x)es$|(?<=[cs]h)es$|(?<=o)es$|(?<![su])s$", "", word)
    return re.sub(r"ie$", "y", word)
