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
_LONGEST_WORD = 40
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
_ENDINGS_OF_REVERSED_WORD = re.compile(
    _backwards("s ss us sses ous ness nesses less")
    + "?"
    + _backwards("""
        e y i ie ye ll ed eed ied yed ing ying ly li lie lied lying ably abli ibly ibli ently entli
        edly eedly ingly
    """)
    + "?"
    + _backwards("""
        abl abil al all anc ant at ation ator bil bl e ement enc ent er ful ibl ibil ic ism it iv
        iz less ll log logist ment ness ous sion tion bb dd ff gg mm nn pp rr tt
    """)
    + "*(?:(?<=[iy]l|su)[a-z])?"
)
_LETTER_CLASSES = bytes.maketrans(b"aeibcdfghjklmnprstvzw", b"oouqqqqqqqqqqqqqqqqqx")
_TWO_SYLLABLES = re.compile(rb"[ou][qx]+[ou]+[qx]")
_RUNS = re.compile(rb"^[qx]+(?=[qx][ou])|[qx]+(?=[qx]{2})")
_SNOWBALL_EXCEPTIONS = re.compile(
    "andes|arsen|atlas|bias|cann|commun|cosmos|ear[lr]|emerg|even|exce|gen[et]|herr|howe|idly|inn"
    "|inter|later|news|only|organ|outi|past|proce|singly|sk[iy]|succe|ugly|univers"
)


def stem(word: str) -> str:
    """The stem of a lower-case word. It need not be a word itself."""
    if len(word) > _LONGEST_WORD:
        return word
    if not word.isascii() and (script := _LANGUAGE_OF_SCRIPT.match(word)):
        return _snowball(str(script.lastgroup), word) or word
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
    """What Snowball's English stemmer gives."""
    endings = _ENDINGS_OF_REVERSED_WORD.match(word[::-1])
    if not endings or not (size := endings.end()):
        return word
    if size == len(word) or _SNOWBALL_EXCEPTIONS.match(word) or not word.isascii():
        return _snowball("english", word)
    root = word[:-size]
    shape = _shortened(root.encode().translate(_LETTER_CLASSES))
    return root + _stemmed_ending(shape, word[-size:])


@lru_cache(maxsize=1 << 14)
def _shortened(shape: bytes) -> str:
    """A short root that Snowball treats as it does one of this shape."""
    if _TWO_SYLLABLES.search(shape):
        return "oqoq" if shape[-1] in b"qx" else "oqoq" + shape[-2:].decode()
    return _RUNS.sub(b"", shape).decode()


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
