"""Reading a stored sentence as a claim."""

import re
from dataclasses import replace
from functools import lru_cache

from keepsake.language.english import any_of, is_past, phrase, singular
from keepsake.learning.reconcile.claims import PLACE, Claim
from keepsake.learning.reconcile.events import resulting_states
from keepsake.learning.reconcile.frames import framed
from keepsake.learning.reconcile.values import NUMBER, WHEN
from keepsake.learning.reconcile.wording import wording_of, words_of

# A longer text says too much to be replaced by one sentence; only its exact words are compared.
MAX_CLAIM_CHARACTERS = 400

_EMPHASIS = phrase(
    r"\b"
    + any_of(
        r"""really strongly absolutely truly definitely also still currently now just recently quite
        very_much very a_lot(?:_of)? lots_of so_much these_days nowadays anymore any_more severely
        highly extremely at_all new(?=_favou?rite) (?<=assistant_to_)always deeply totally much
        actually finally severe(?=_\w+_allergy|_allergy) strong(?=_(?:pre|dis|av))
        (?:big|huge)(?=_(?:\w+_){0,2}fan) strict(?=_veg)"""
    )
    + r"\b(?<!\bhow much)(?<!\btoo much) ?"
)
_TURNING_POINT = any_of("moved relocated emigrated switched became joined started hired")
_CHANGE = phrase(rf"\b(?:now|these days|nowadays|new job|{_TURNING_POINT})\b")
_YEAR = phrase(r"\b(?:in|on) (?:\w+ ){0,5}((?:19|20)\d\d)\b")
_ADDITION = phrase(r"\balso\b")
_ASIDE = phrase(
    rf"(?:,? (?:because|due to|since|named|called(?<!is called)(?<!be called))|, (?:so|as|not)) .*"
    rf"| for {NUMBER} (?:years|months)$"
)
_WHEN = phrase(rf"^{WHEN},? | {WHEN}(?=$| (?:as|with|for|from|and) )")
_ENDING_AND_SEQUEL = phrase(
    r"(?=[^,;.]*\b(?:no longer|any ?more)\b)(?P<ending>the user [^,;.]+?)"
    r"(?:[,;.]| [—–-]|,? (?:and|but)) (?:now )?(?:(?P<they>they)|the user) (?P<sequel>.+)"
)


# Each new memory is compared with many, and each redraw may compare the same ones again.
@lru_cache(maxsize=512)
def claim_of(text: str) -> Claim:
    if len(text) > MAX_CLAIM_CHARACTERS:
        return Claim("", tuple(text.casefold().split()))
    if ending := _ENDING_AND_SEQUEL.fullmatch(text):
        return _ending_with_sequel(ending)
    stated, states = _stated(text), resulting_states(text)
    outcomes = tuple(replace(_stated(state), changed=True) for state in states)
    if not outcomes or stated.kind == PLACE:
        return replace(stated, implied=outcomes)
    likeliest, *others = outcomes
    told = frozenset(words_of(text)) - set(words_of(states[0]))
    return replace(likeliest, detail=likeliest.detail or told, implied=tuple(others))


def year_of_change(text: str) -> int | None:
    year = _YEAR.search(text)
    return int(year[1]) if year and claim_of(text).changed else None


def _ending_with_sequel(match: re.Match[str]) -> Claim:
    """Both halves count in "no longer lives in Bath, they live in York now"."""
    sequel = match["sequel"]
    if match["they"]:
        verb, _, rest = sequel.partition(" ")
        sequel = f"{verb if is_past(verb) else singular(verb)} {rest}"
    ended, followed = claim_of(match["ending"]), claim_of(f"The user {sequel}")
    implied = (ended, *ended.implied, *([followed] if followed.changed else []))
    return Claim("", words_of(match[0]), implied=implied)


def _stated(text: str) -> Claim:
    wording = wording_of(text)
    # Anybody may be the "I" of a text stored as given, so no frame applies to it.
    if wording.first_person:
        return Claim("", words_of(wording.affirmed), wording.negated)
    core, detail = _core_and_detail(wording.affirmed)
    claim = framed(core) or Claim("", words_of(core))
    adds = _ADDITION.search(text)
    return replace(
        claim,
        kind="" if adds else claim.kind,
        # "Does not dislike" is not "likes".
        subject=claim.subject + (" a little" if wording.negated and claim.negated else ""),
        negated=wording.negated != claim.negated,
        changed=bool(_CHANGE.search(text)) and not adds,
        detail=claim.detail | detail | frozenset(re.findall("used to", text)),
    )


def _core_and_detail(sentence: str) -> tuple[str, frozenset[str]]:
    if not re.search(r"(?i)\bthe user\b", sentence):
        return re.sub(r"\b(?:now|still|currently) | now$", "", sentence), frozenset()
    extras = [_WHEN] if _CHANGE.search(sentence) else []
    detail: set[str] = set()
    for pattern in (_ASIDE, *extras, _EMPHASIS):
        detail.update(word for found in pattern.findall(sentence) for word in words_of(found))
        sentence = pattern.sub("", sentence).strip()
    return sentence, frozenset(detail)
