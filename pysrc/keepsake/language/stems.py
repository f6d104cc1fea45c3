"""Stems by Snowball. A word's script picks the stemmer, so a query and a text always stem alike."""

import re
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

from keepsake.language.word_lists import read_list

_LANGUAGE_OF_SCRIPT = re.compile(
    "(?P<greek>[\u0370-\u03ff])|(?P<russian>[\u0400-\u04ff])"
    "|(?P<arabic>[\u0600-\u06ff])|(?P<hindi>[\u0900-\u097f])"
)
_LONGEST_WORD = 20
"""A longer one is an identifier or a code."""
_BASE_FORMS = {
    form: base
    for base, forms in (entry.split(":") for entry in read_list("irregular_forms")[""])
    for form in forms.split(",")
}
_BRITISH_ISE = re.compile(r"(?<=...[^cv])is(?=(?:e[drs]?|ers|ing|ingly|ations?)$)")


def _backwards(endings: str) -> str:
    return "(?:{})".format("|".join(sorted(endings[::-1].split(), key=len, reverse=True)))


# A call of Snowball costs ten times the rest of a word's indexing. Before an English word's
# endings it reads only which letters are vowels, so roots of one shape can share a call.
_PLURALS = _backwards("s ss us sses ous ness nesses less")
_INFLECTIONS = _backwards("""
    e y i ie ye ll ed eed ied yed ing ying ly li lie lied lying ably abli ibly ibli ently entli
    edly eedly ingly
""")
_DOUBLED_CONSONANT = r"(?:(?<=de|ni)|(?<=ylde)|(?<=ylgni))([bdfgmnprt])\1"
_OUTER_SUFFIXES = _backwards("""
    abilit al alit ation at ator bilit ful ibilit ic icit ism iv ive ivit iz izer less log logist
    ness ous tion
""")
_INNER_SUFFIXES = _backwards("abl anc ant ate bl ement enc ent er ibl it ize ment sion")
_ENDINGS_OF_REVERSED_WORD = re.compile(
    f"{_PLURALS}?{_INFLECTIONS}?"
    f"(?:{_DOUBLED_CONSONANT}|{_OUTER_SUFFIXES}*{_INNER_SUFFIXES}?(?:e|ll|(?<=[iy]l|su)[a-z])?)"
)
_SNOWBALL_EXCEPTIONS = re.compile(
    "arsen|commun|emerg|gener|inter|later|organ|past|univers|(?:ex|pro|suc)ceed"
    "|(?:cann|earr|even|herr|inn|out)ing"
    "|(?:andes|atlas|bias|cosmos|early|gently|howe|idly|news|only|singly|skies|skis|sky|ugly)$"
)
_LETTER_CLASSES = bytes.maketrans(b"aeiubcdfghjklmnprstvzw", b"ooooqqqqqqqqqqqqqqqqqx")
# "o" is any vowel, "x" is w or x, and "q" is any other consonant. A group's name is a short root
# that Snowball treats like every root of that shape.
_SHAPES = re.compile(
    rb"""[qx]*(?:
        o+[qx]+o+[qx].*(?P<oqoqo>o) | o+[qx]+o+[qx](?P<oqoq>.*) | o+[qx]+(?P<oqo>o+)
        | o+(?P<oqq>[qx]{2,}) | ^o(?P<oq>[qx]) | o(?P<qoq>q) | o+(?P<ooq>[qx])
        | o(?P<qoo>o+) | (?<=.)(?P<qo>o) | (?<=..)(?P<qq>) | (?<=.)(?P<q>)
    )$""",
    re.VERBOSE,
)


def stem(word: str) -> str:
    """The stem of a lower-case word. It need not be a word itself."""
    if len(word) > _LONGEST_WORD:
        return word
    if not word.isascii() and (script := _LANGUAGE_OF_SCRIPT.match(word)):
        return _snowball(str(script.lastgroup), word) or word
    if not word.isalpha():
        return word
    word = _BASE_FORMS.get(word, word)
    found = english_stem(_BRITISH_ISE.sub("iz", word) if "is" in word else word)
    if len(found) <= 4:
        return found
    # Snowball keeps apart "colour" and "color", "decision" and "decide", "allergy" and "allergic".
    if found.endswith("our") and len(found) > 5:
        return found[:-3] + "or"
    if found.endswith(("cis", "vis")) and word.endswith(("ion", "ions")):
        return found[:-1] + "d"
    return found.removesuffix("i") if len(found) > 5 else found


def english_stem(word: str) -> str:
    """What Snowball's English stemmer gives, for all but about one word in 20,000."""
    endings = _ENDINGS_OF_REVERSED_WORD.match(word[::-1])
    if not endings or not (size := endings.end()):
        return word
    root = word[:-size]
    classes = root.encode().translate(_LETTER_CLASSES)
    if "y" in root:
        # It is a consonant at the start or after a vowel.
        classes = re.sub(rb"(?<![qx])y", b"x", classes).replace(b"y", b"o")
    shape = _SHAPES.match(classes)
    if not shape or _SNOWBALL_EXCEPTIONS.match(word):
        return _stemmed_ending("", word)
    return root + _stemmed_ending(str(shape.lastgroup), word[-size:])


@lru_cache(maxsize=1 << 14)
def _stemmed_ending(shape: str, ending: str) -> str:
    return _snowball("english", shape + ending)[len(shape) :]


def _snowball(language: str, word: str) -> str:
    # A stemmer has state, so threads must not share one.
    found: str = _stemmer_class(language)().stemWord(word)
    return found


@cache
def _stemmer_class(language: str) -> Any:
    """Imported on first use, which keeps start-up quick."""
    module = import_module(f"snowballstemmer.{language}_stemmer")
    return getattr(module, f"{language.title()}Stemmer")
