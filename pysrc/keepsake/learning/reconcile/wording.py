"""A sentence reduced to its words, with its negation set apart."""

import re
import unicodedata
from dataclasses import dataclass

from keepsake.language.english import NUMBER_WORDS, phrase, singular, spelled_out, word_set

# Signs are kept: "C++" is not "C", and "-5" is not "5".
_TOKEN = re.compile(r"'s\b|(?:(?<!\w)-(?=\d))?\w+(?:[.:/@]\w+)*|[^\w\s.,!;:'\"“”‘()。-]")
_SUBORDINATE = phrase(r"\b(?:that|which|who|because|when|if|unless|but|so|while|since)\b")
# Before the verb, "and" and a comma belong to the subject: "Dogs and cats are not allowed".
_NEXT_CLAUSE = phrase(r"(?:\b(?:the user|I|we|is|are|was|has)\b(?!')).*?(?=,|\band\b)")
_NEGATION = phrase(
    r"\b(?:(?:does|do) not|no longer|not(?! only| just| very)|never|no(?= [a-z]))\b ?"
)
_VERB = re.compile(r"^((?:really |even |currently |actually )?)(\w+)")
_PLAINER = (
    (phrase(r"\bcan not (?:stand|bear)\b"), "hates"),
    (phrase(r"^the user used to\b"), "The user does not"),
    (phrase(r"\b(is|are) (?:forbidden|banned|prohibited)\b"), r"\1 not allowed"),
    (phrase(r"\bpermitted\b"), "allowed"),
    (phrase(r"^the user and (?:their \w+|others) (?:have )?(?=(?:just )?moved)"), "The user "),
    (phrase(r"\bfave?\b"), "favourite"),
    (phrase(r"(?<=^the user )(?:can speak|is fluent in)\b"), "speaks"),
    (phrase(r"(?<=^the user )(?:comes|is originally) from\b"), "is from"),
    (phrase(r"(?<=^the user )is an? (\w+) user$"), r"uses \1"),
    (phrase(r"(?<=^the user )is a smoker$"), "smokes"),
    (phrase(r"(?<=^the user )is (?:a )?diabetic$"), "has diabetes"),
    (phrase(r"(?<=^the user )is (\w+)[ -]intolerant$"), r"has \1 intolerance"),
)
_FIRST_PERSON = phrase(r"\b(?:I|my|we|our|me)\b")
_SILENT = word_set("a an the anymore")
_SPELLINGS = {
    "favorite": "favourite",
    "color": "colour",
    "timezone": "time zone",
    "movie": "film",
    "movies": "films",
    "child": "kid",
    "children": "kids",
} | {word: str(number) for number, word in enumerate(NUMBER_WORDS)}


@dataclass(frozen=True)
class Polarity:
    affirmed: str
    """The sentence without the negation of its main clause."""
    negated: bool
    first_person: bool


def wording_of(text: str) -> Polarity:
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    text = spelled_out(text).replace("’", "'").replace("cannot", "can not").rstrip(".! ")
    for pattern, plain in _PLAINER:
        text = pattern.sub(plain, text)
    negation = _NEGATION.search(text, 0, _end_of_main_clause(text))
    if negation:
        rest = text[negation.end() :]
        if negation[0].lower().startswith("does"):
            rest = _VERB.sub(lambda verb: verb[1] + singular(verb[2]), rest)
        text = text[: negation.start()] + rest
    return Polarity(text, bool(negation), bool(_FIRST_PERSON.search(text)))


def _end_of_main_clause(text: str) -> int:
    subordinate, clause = _SUBORDINATE.search(text), _NEXT_CLAUSE.search(text)
    return min(
        subordinate.start() if subordinate else len(text), clause.end() if clause else len(text)
    )


def verb_of(stem: str) -> str:
    """The verb whose "-ing" form starts so: "smok" is smoke, and "runn" is run."""
    if re.search(r"([^ls])\1$", stem):
        return stem[:-1]
    return stem + "e" if re.search(r"(?<![aeiou])[aeiou][^aeiouwxy]$", stem) else stem


def words_of(text: str) -> tuple[str, ...]:
    """Without case, articles or punctuation."""
    words: list[str] = []
    for token in _TOKEN.findall(text):
        word = token.casefold()
        # A capital "A" after the first word is a name, as in "plan A".
        if word not in _SILENT or (token == "A" and words):
            words += _SPELLINGS.get(word, word).split()
    return tuple(words)
