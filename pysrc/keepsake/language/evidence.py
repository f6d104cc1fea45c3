"""Checking a language model's sentence against what was said, whatever its grammar."""

import re
from difflib import get_close_matches

from keepsake.language.detection import fold, language_of
from keepsake.language.negation import NEGATION, is_negated, without_homonyms
from keepsake.language.overlap import terms, tokens_of
from keepsake.language.periods import MONTH, NUMBER_WORDS, WEEKDAY
from keepsake.language.utterances import Utterance
from keepsake.language.word_lists import phrase

_LIKE_NEGATION = phrase("<like_denial>")
_LIKING = phrase(r"\b(?:like|love|enjoy)s? (\w+)")
_DISLIKING = phrase(r"\b(?:dislike|hate|detest|loathe)s? (\w+)")
_PERSON = phrase("<person>")


def is_borne_out(
    text: str, said: str, shown: str, *, in_english: bool, quote: str = "", turn: str = ""
) -> bool:
    """`said` is the whole clauses of a `turn` that the `quote` lies in, lest it omit their "not".

    `shown` is all that the model could read.
    """
    language = language_of(f"{text}\n{turn or said}")
    return (
        _negation_agrees(*(without_homonyms(each, language) for each in (text, quote, said, turn)))
        and _numbers_occur(text, said, fold(shown), in_english)
        and all(_occurs(fold(name), fold(shown)) for name in _names(text, in_english))
        and _is_same_person(text, said, shown)
    )


def _negation_agrees(text: str, quote: str, said: str, turn: str) -> bool:
    if NEGATION.search(text):
        return bool(NEGATION.search(turn or said) or _LIKE_NEGATION.search(said))
    for one, other in ((_LIKING, _DISLIKING), (_DISLIKING, _LIKING)):
        turned = _objects(one, text) & _objects(other, said) - _objects(one, said)
        if turned and not is_negated(said):
            return False
    leading = said.casefold().partition(quote.casefold())[0] if quote else ""
    near = " ".join(re.split(r"[,.;，。]", leading)[-1].split()[-3:])[-20:] + " " + (quote or said)
    for denial in filter(NEGATION.search, re.split(r"[,.;!，。]| but | and ", near)):
        denied = list(filter(None, map(terms, tokens_of(NEGATION.split(denial)[1]))))[:2]
        if denied and all(each <= terms(text) or min(each) in text for each in denied):
            return bool(_LIKE_NEGATION.search(text))
    return True


def _objects(verbs: re.Pattern[str], text: str) -> frozenset[str]:
    return terms(" ".join(verbs.findall(text)))


def _numbers_occur(text: str, said: str, shown: str, in_english: bool) -> bool:
    if phrase("<spelled_number>").search(said) if in_english else not re.search(r"\d", said):
        return True
    words = set(re.findall(r"\w+", shown))
    known = {*_numbers(shown), *(each.lstrip("0") for each in re.findall(r"\d+", shown))}
    known |= {str(number) for number, word in enumerate(NUMBER_WORDS) if word in words}
    # "One" is seldom a number.
    spelled = (str(n) for n, word in enumerate(NUMBER_WORDS) if n > 1 and f" {word} " in text)
    return {*_numbers(text), *(spelled if in_english else ())} <= {"", *known}


def _numbers(text: str) -> list[str]:
    plain = re.sub(r"(?<=\d)[,.](?=\d{3}\b)", "", text)
    return [each.lstrip("0") for each in re.findall(r"\d+", plain)]


def _names(text: str, in_english: bool) -> list[str]:
    """German writes every noun with a capital, so there only the place of a word shows a name."""
    is_german = not in_english and re.search(r"(?i)\b(?:der|die|das|des|und|ist|hat)\b", text)
    after = r"(?:namens|heißt|in|bei|aus|nach)" if is_german else r"[^\s.!?:]"
    words = re.findall(rf"{after} (?=([^\W\d]{{3,}}))", text)
    return [word for word in words if word.istitle() and word != "User"]


def _occurs(name: str, shown: str) -> bool:
    """Give or take an ending, an abbreviation or a typing error."""
    length = 3 if phrase(f"(?:{MONTH}|{WEEKDAY})s?$").match(name) else 4
    words = set(re.findall(r"\w+", shown))
    return name[:length] in shown or bool(get_close_matches(name, words, 1, 0.75))


def _is_same_person(text: str, said: str, shown: str) -> bool:
    """What was said of somebody else is not about the user, nor the other way round."""
    if phrase(r"\buser['’]s <relative>\b").search(text) and phrase(r"I\b").match(said):
        return bool(phrase(r"\b<relative>").search(shown))
    if not phrase("<the_user>").match(text) or phrase("<person>|<relative>").search(text):
        return True
    if Utterance(said).opens_with_pronoun:
        return Utterance(said).speaks_of_self
    other = _PERSON.search(said)
    if other is None or len(tokens_of(said[: other.start()])) > 1:
        return True
    is_mentioned = fold(other[0].split()[-1])[-4:] in fold(text)
    return is_mentioned or Utterance(said[other.end() :]).speaks_of_self
