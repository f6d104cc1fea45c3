"""Putting right what is loose in typed speech: slips taken back, and subjects left out."""

import re

from keepsake.language.english import any_of, phrase

REPAIR = (
    r"(?:no,? wait|wait,? no|actually,? no|(?:(?:sorry|oops|no),? )?I meant|sorry,? I mean"
    r"|(?:actually,? )?(?:scratch|strike) that)\b"
)
_SLIP = phrase(rf"(?P<slip>.+?)[,.!…—– -]+{REPAIR}[,.:!—– -]*(?P<repair>.*?)[.!]*")
_MAX_REPAIRED_WORDS = 3

_CHANGE_OF_MIND = phrase(
    r"^I used to (?:like|love|enjoy|hate|dislike) (.+?),? but (?:now )?I (?:now )?"
    r"((?:do not |cannot )?\w+) (?:it|them)(?: now| any ?more)?$"
)
_INTRODUCTION = re.compile(
    r"^I am (?!\w{3,}(?:ish|ese|ist|ian|ican|ed|ing)\b|"
    + any_of(
        """Irish French Dutch German Greek Swiss Thai Czech Welsh Korean Cuban Asian Latin[oax] Arab
        Black White Muslim Hindu Sikh Catholic Mormon Protestant Orthodox Hispanic Filipin[oa] Iraqi
        Israeli Pakistani Kenyan Chilean European Vegan Deaf Gay Single Sorry Back Here Done Fine"""
    )
    + r"\b)(?=[A-Z][a-z]+(?: [A-Z][a-z]+)?(?:$|,| and\b))"
)
_SORT_OF_PERSON = any_of(
    "vegan vegetarian pescatarian diabetic beginner student nurse teacher developer fan mum mom dad"
)
_SILENT_SUBJECTS = (
    (phrase(r"been (?=.* (?:for|since) )"), "I have been "),
    (phrase(r"(just|recently) (?=moved|joined|graduated|retired|turned \d|got \w+ed\b)"), r"I \1 "),
    (phrase(r"(allergic to|based in)(?!.*\b(?:is|are)\b)"), r"I am \1"),
    (phrase(r"(?:a )?((?:big|huge) fan of)"), r"I am a \1"),
    (phrase(rf"((?:(?!a )[\w-]+ ){{0,2}}{_SORT_OF_PERSON}) here\b"), r"I am a \1"),
)
_SECOND_FACT = phrase(
    r"^(I (?:live in|work (?:as|at|for)|am (?:based in|\d+)|moved to)[\w ]*?),? and "
    r"(?=(?:have|love|like|hate|enjoy|prefer|speak|own|use|drive|teach|study|work|play|am) \w)"
)


def repaired(sentence: str) -> str:
    """ "I am 34, no wait, 35" means "I am 35". Where the repair fits nowhere, neither counts."""
    match = _SLIP.fullmatch(sentence)
    if match is None or not re.search(r"(?i)\b(?:I|my|we|our)\b", match["slip"]):
        return sentence
    if re.match(r"(?i)(?:I|my|we|our) ", match["repair"]):
        return match["repair"]
    said, repair = match["slip"].split(), match["repair"].split()
    if not 0 < len(repair) <= min(_MAX_REPAIRED_WORDS, len(said) - 2):
        return ""
    kept, replaced = said[: -len(repair)], said[-len(repair) :]
    fits = list(map(_shape, replaced)) == list(map(_shape, repair))
    return " ".join(kept + repair) if fits and _shape(kept[-1]) != "name" else ""


def _shape(word: str) -> str:
    return "number" if word[0].isdigit() else "name" if word.istitle() and word != "I" else "word"


def made_explicit(text: str) -> str:
    """With every subject and object that the speaker left to be understood."""
    for fragment, opening in _SILENT_SUBJECTS:
        if match := fragment.match(text[:1].lower() + text[1:]):
            text = match.expand(opening) + text[match.end() :]
            break
    text = _CHANGE_OF_MIND.sub(r"I \2 \1 now", text)
    if _INTRODUCTION.match(text):
        text = re.sub(r", (?=an? )", ", I am ", _INTRODUCTION.sub("My name is ", text), count=1)
    return _SECOND_FACT.sub(r"\1 and I ", text)
