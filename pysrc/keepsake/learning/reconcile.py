"""What the wording of two memories settles. Whatever is in doubt is left to the judge."""

import re
from enum import Enum, auto

from keepsake.language.english import phrase
from keepsake.language.overlap import terms
from keepsake.language.places import is_known_place, may_hold
from keepsake.learning.claims import PLACE, Claim, claim_of
from keepsake.model.records import Memory, Origin

# "My son is 5" and "My son is 9" may be about two sons, unless one of them reports a change.
_OF_ONE_AMONG_SEVERAL = phrase(
    r"(?:user )?(?:'s )?(?:son|daughter|child|kid|brother|sister|aunt|uncle|niece|nephew|dog|cat)"
    r"(?: 's (?:name|age)| lives in| works at)?$"
)
# A person has several ways to be reached, and several accounts.
_CONTACT = phrase(
    r"\b(?:e-?mail|address|number|phone|mobile|nickname|username|account|card|doctor)"
    r"|\w@\w|(?:\d[ ().-]{0,2}){9}|\b\d{3}[ -]\d{4}\b"
)
# A move of long ago or of others, a trip, or an unknown word that may as well name a program.
_NO_MOVE = phrase(
    r"\b(?:when|team)\b|^the user (?:left \w+ (?:for|in the week|on) |moved to (?-i:[a-z]+)\.$)"
)
_PET = re.compile(r"\b(?:dog|cat|horse|rabbit)(?: named| called)? ([A-Z]\w+)")


class Relation(Enum):
    REPEAT = auto()
    CONTRADICTION = auto()
    UNRELATED = auto()


def subject_of(text: str) -> str:
    """The key under which statements can replace each other, or "" if there is none."""
    return claim_of(text).subject


def topic_of(text: str) -> str:
    """Statements of different topics are always unrelated."""
    claim = claim_of(text)
    return claim.subject or " ".join(claim.value or text.split())


def says_more(new: str, old: str) -> bool:
    """Whether a repeat adds a detail, so that the memory should take its wording."""
    return claim_of(new).detail > claim_of(old).detail


def relation(new: str, old: str) -> Relation:
    """The same in either order."""
    one, other = claim_of(new), claim_of(old)
    if new.split() == old.split():
        return Relation.REPEAT
    if _leaves(new, other) or _leaves(old, one):
        return Relation.CONTRADICTION
    if one.subject != other.subject or not (one.subject or one.value):
        return Relation.UNRELATED
    if one.value != other.value:
        return Relation.CONTRADICTION if _exclude(one, other) else Relation.UNRELATED
    # "A dog named Rex" and "a dog named Kit" are two dogs.
    if not (one.detail <= other.detail or other.detail <= one.detail):
        return Relation.UNRELATED
    return Relation.REPEAT if one.negated == other.negated else Relation.CONTRADICTION


def relation_to_earlier(memory: Memory, earlier: Memory) -> Relation:
    found = relation(memory.text, earlier.text)
    is_spared = found is Relation.CONTRADICTION and stand_together(memory, earlier)
    return Relation.UNRELATED if is_spared else found


def stand_together(memory: Memory, earlier: Memory) -> bool:
    """Whether their wording shows that both can be true, whatever the judge makes of them."""
    one, other = claim_of(memory.text), claim_of(earlier.text)
    year = re.search(r"\b(?:in|on) (?:\w+ ){0,5}((?:19|20)\d\d)\b", memory.text)
    # An event of years ago does not overturn what was said after it took place.
    if one.changed and year and int(year[1]) < earlier.last_said_at.year - 1:
        return True
    if _are_of_two_things(memory.text, earlier.text):
        return True
    if one.negated or other.negated:
        return one.negated and bool(one.subject) and one.value != other.value
    if other.subject == "lives in" and not one.subject and _NO_MOVE.search(memory.text):
        return True
    if one.subject == other.subject and one.subject.endswith("lives in"):
        return not _are_apart(one, other)
    if one.changed:
        return False
    # Whoever adds a second address by hand, and reports no change, could have edited the first.
    is_second = memory.source.origin is Origin.HAND and _CONTACT.search(memory.text)
    return bool(is_second or _OF_ONE_AMONG_SEVERAL.match(one.subject))


def _leaves(text: str, claim: Claim) -> bool:
    left = re.match(r"The user moved from (.+?) to ", text)
    is_own = claim.subject in ("works at", "lives in") and not claim.negated
    return bool(left and is_own and tuple(left[1].casefold().split()) == claim.value)


def _are_of_two_things(new: str, old: str) -> bool:
    """One of two cars, a dog of another name, another setting, or a switch to what the old has."""
    pets = (_PET.search(text) for text in (new, old))
    settings = (re.search(r"\bat (work|home)\b", text) for text in (new, old))
    if any(
        all(both) and len({each[1] for each in both if each}) > 1
        for both in (list(pets), list(settings))
    ):
        return True
    if switch := re.search(r"\bfrom (\S+) to \S", new):
        held = terms(re.sub(r"\bfrom \S+", "", old)) - {"user"}
        return held.isdisjoint(terms(switch[1])) and not held.isdisjoint(terms(new))
    several = re.search(r"\bhas (?:two|three|four|[2-9]) (\w+)s\.$", old)
    return bool(several and re.search(rf"\btheir {several[1]}\b", new))


def _exclude(one: Claim, other: Claim) -> bool:
    """Whether two different values of one subject cannot both hold."""
    is_new_job = {one.kind, other.kind} == {"at", "for"} and (one.changed or other.changed)
    if one.negated or other.negated or not (is_new_job or (one.kind and one.kind == other.kind)):
        return False
    if _OF_ONE_AMONG_SEVERAL.match(one.subject) and not (one.changed or other.changed):
        return False
    # "Ana" and "Ana Silva" may be the same name.
    shorter, longer = sorted((set(one.value), set(other.value)), key=len)
    return _are_apart(one, other) if one.kind == PLACE else not shorter <= longer


def _are_apart(one: Claim, other: Claim) -> bool:
    """Unless somebody moved, a little-known name may be a district of a well-known one."""
    here, there = " ".join(one.value), " ".join(other.value)
    are_alike = is_known_place(here) == is_known_place(there)
    is_nested = may_hold(here, there) or may_hold(there, here)
    return (are_alike or one.changed or other.changed) and not is_nested
