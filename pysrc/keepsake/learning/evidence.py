"""Checking a language model's proposal against what was said, whatever its grammar."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

from keepsake.embedding.heads import tokens_of
from keepsake.language.detection import language_of
from keepsake.language.english import MONTH, NUMBER_WORDS, QUOTED, WEEKDAY, any_of, phrase
from keepsake.language.negation import NEGATION, is_negated, without_homonyms
from keepsake.language.overlap import terms
from keepsake.learning.judge import JudgedClause
from keepsake.learning.wording import RELATIVE, opens_with_pronoun, person_in

# These say no in one wording and need none in another: "gave up meat", "does not eat meat".
_LIKE_NEGATION = phrase(
    r"\b"
    + any_of(
        r"""without weg stop\w* quit\w* g[ia]ve\w*_up off out drop\w* ditch\w* avoid\w* hate\w*
        dislike\w* allerg\w* al[eé]rg\w* intoleran\w* free only instead rather ban\w* forbid\w*
        refus\w* left sold gone over end\w* cancel\w* remov\w* switch\w* mov\w* replac\w* now
        any_?more longer single sober teetotal zero nothing nobody nope nah skip\w* less un\w+ dead
        died split former previous\w* must always ohne nur statt jetzt mehr immer aufgehört
        abgesetzt hass\w* sin solo dej\w* ya ahora siempre odi\w* evit\w* nada sans plus arrêt\w*
        sem senza без только больше"""
    )
    + r"\b|[戒停无忌禁只改换怕]|过敏|讨厌|やめ|嫌|苦手"
)
_LIKING = phrase(r"\b(?:like|love|enjoy)s? (\w+)")
_DISLIKING = phrase(r"\b(?:dislike|hate|detest|loathe)s? (\w+)")
_CALENDAR = phrase(f"(?:{MONTH}|{WEEKDAY})s?$")
_SPELLED_NUMBERS = phrase(
    r"(?:teen|[nrfx]ty|hundred|thousand|half|dozen|couple|first|second|third|[rfxn]th|noon|\dk)\b"
)
_SPEAKER = phrase(r"\b(?:I|im|me|my|we|our|ich|mi[rc]h?|mein\w*|wir|uns\w*|yo|mis?|je|mon|ma)\b|我")
_ABOUT_THE_USER = phrase(
    r"(?:the user|(?:der|die) (?:be)?nutzer(?:in)?|(?:el|la) usuari[oa]|l['’]utilis\w+"
    r"|[oa] usuári[oa]|l['’]utente|пользователь) |用户(?!的)"
)


def quoted_clauses(quote: str, clauses: Sequence[JudgedClause]) -> list[JudgedClause]:
    """Those of the user's clauses that a quotation is taken from. A model may leave gaps in it."""
    if not clauses or _is_someone_elses(quote, clauses[0].clause.whole):
        return []
    whole, found = _letters(clauses[0].clause.whole), []
    for piece in filter(None, map(_letters, re.split(r"\.\.\.|…", quote))):
        if (start := whole.find(piece)) < 0:
            return []
        for each in clauses:
            first = len(_letters(each.clause.before))
            if first < start + len(piece) and start < first + len(_letters(each.clause.text)):
                found.append(each)
    return list(dict.fromkeys(found))


def negation_agrees(text: str, quote: str, said: str, turn: str = "") -> bool:
    """`said` is the whole clauses that the quotation lies in, lest it leave out their "not"."""
    language = language_of(f"{text}\n{turn or said}")
    text, quote, said, turn = (
        without_homonyms(each, language) for each in (text, quote, said, turn)
    )
    if NEGATION.search(text):
        return bool(NEGATION.search(turn or said) or _LIKE_NEGATION.search(said))
    for one, other in ((_LIKING, _DISLIKING), (_DISLIKING, _LIKING)):
        if not is_negated(said) and _objects(one, text) & _objects(other, said) - _objects(
            one, said
        ):
            return False
    leading = said.casefold().partition(quote.casefold())[0] if quote else ""
    near = " ".join(re.split(r"[,.;，。]", leading)[-1].split()[-3:])[-20:] + " " + (quote or said)
    denials = [each for each in re.split(r"[,.;!，。]| but | and ", near) if NEGATION.search(each)]
    words = terms(text)
    for denial in denials:
        following = tokens_of(NEGATION.split(denial)[1])
        denied = [each for each in map(terms, following) if each][:2]
        if denied and all(each <= words or min(each) in text for each in denied):
            return bool(_LIKE_NEGATION.search(text))
    return True


def _objects(verbs: re.Pattern[str], text: str) -> frozenset[str]:
    return terms(" ".join(verbs.findall(text)))


def specifics_occur(text: str, said: str, evidence: str, *, in_english: bool) -> bool:
    """Whether each name and number in a proposal was there to be read."""
    plain = _unaccented(evidence)
    words = set(re.findall(r"\w+", plain))
    numbers = {*re.findall(r"\d+", plain), *_numbers(plain)}
    numbers |= {str(value) for value, word in enumerate(NUMBER_WORDS) if word in words}
    stated = _numbers(text)
    if in_english:
        stated += [str(n) for n, word in enumerate(NUMBER_WORDS) if n > 1 and f" {word} " in text]
    may_be_spelled = _SPELLED_NUMBERS.search(said) if in_english else not re.search(r"\d", said)
    known = {each.lstrip("0") for each in numbers}
    if not may_be_spelled and any(each.lstrip("0") not in {"", *known} for each in stated):
        return False
    return all(_occurs(_unaccented(name), plain, words) for name in _names(text, in_english))


def is_same_person(text: str, said: str, evidence: str) -> bool:
    """What was said of somebody else is not about the user, nor the other way round."""
    named = re.search(rf"(?i)\buser['’]s ({RELATIVE})\b", text)
    if named and re.match(r"(?i)I\b", said) and not re.search(rf"(?i)\b{RELATIVE}", evidence):
        return False
    if opens_with_pronoun(said) and _ABOUT_THE_USER.match(text) and not person_in(text):
        return bool(_SPEAKER.search(said) or re.search(RELATIVE, text))
    other = person_in(said)
    if other is None or not _ABOUT_THE_USER.match(text) or person_in(text):
        return True
    is_subject = len(tokens_of(said[: other.start()])) < 2
    is_mentioned = _letters(other[0].split()[-1])[-4:] in _letters(text)
    speaks_of_self = _SPEAKER.search(said[other.end() :])
    return bool(not is_subject or is_mentioned or speaks_of_self or re.search(RELATIVE, text))


def _is_someone_elses(quote: str, typed: str) -> bool:
    """Whether it occurs only between quotation marks."""
    unquoted = re.sub(rf"{QUOTED}|„[^“”]*[“”]|「[^」]*」", " ", typed)
    spans = re.findall(rf"{QUOTED}|„[^“”]*[“”]|「[^」]*」", typed)
    is_within = any(
        _letters(quote) in _letters(each) and len(tokens_of(each)) > 7 for each in spans
    )
    return is_within and _letters(quote) not in _letters(unquoted)


def _numbers(text: str) -> list[str]:
    return re.findall(r"\d+", re.sub(r"(?<=\d)[,.](?=\d{3}\b)", "", text))


def _names(text: str, in_english: bool) -> list[str]:
    """German writes every noun with a capital, so there only the place of a word shows a name."""
    is_german = not in_english and re.search(r"(?i)\b(?:der|die|das|des|und|ist|hat)\b", text)
    after = r"(?:namens|heißt|in|bei|aus|nach)" if is_german else r"[^\s.!?:]"
    words = re.findall(rf"{after} (?=([^\W\d]{{3,}}))", text)
    return [word for word in words if word.istitle() and word != "User"]


def _occurs(name: str, plain: str, words: set[str]) -> bool:
    """Give or take an ending, an abbreviation or a typing error."""
    if name[:4] in plain or (_CALENDAR.match(name) and name[:3] in plain):
        return True
    return bool(get_close_matches(name, words, 1, 0.75))


def _letters(text: str) -> str:
    return re.sub(r"\W", "", _unaccented(text))


def _unaccented(text: str) -> str:
    return re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
