"""What the wording of two memories settles. Whatever is in doubt is left to the judge."""

import re
from enum import Enum, auto

from keepsake.language.claims import HOME, PLACE, Claim, claim_of
from keepsake.language.overlap import terms
from keepsake.language.places import is_known_place, may_hold
from keepsake.language.word_lists import phrase

# "My son is 5" and "My son is 9" may be about two sons, unless one of them reports a change.
_OF_ONE_AMONG_SEVERAL = phrase(
    r"(?:user )?(?:'s )?<one_of_several>(?: 's (?:name|age)| lives in| works at)?$"
)
# A person has several ways to be reached, and several accounts.
_CONTACT = phrase(r"\b<contact>|\w@\w|(?:\d[ ().-]{0,2}){9}|\b\d{3}[ -]\d{4}\b")
_PET = re.compile(r"\b(?:dog|cat|horse|rabbit)(?: named| called)? ([A-Z]\w+)")
_SETTING = re.compile(r"\bat (work|home)\b")


class Relation(Enum):
    REPEAT = auto()
    CONTRADICTION = auto()
    UNRELATED = auto()


def relation(new: str, old: str) -> Relation:
    """The same in either order."""
    one, other = claim_of(new), claim_of(old)
    if new.split() == old.split():
        return Relation.REPEAT
    if one.subject != other.subject or not (one.subject or one.value):
        return Relation.UNRELATED
    if one.value != other.value:
        return Relation.CONTRADICTION if _exclude(one, other) else Relation.UNRELATED
    # "A dog named Rex" and "a dog named Kit" are two dogs.
    if not (one.detail <= other.detail or other.detail <= one.detail):
        return Relation.UNRELATED
    return Relation.REPEAT if one.negated == other.negated else Relation.CONTRADICTION


def can_both_hold(new: str, old: str, old_year: int, *, by_hand: bool) -> bool:
    """`old_year` is when the old was last said. `by_hand` is how the new one was added."""
    one, other = claim_of(new), claim_of(old)
    year = re.search(r"\b(?:in|on) (?:\w+ ){0,5}((?:19|20)\d\d)\b", new)
    # An event of years ago does not overturn what was said after it took place.
    if (one.changed and year and int(year[1]) < old_year - 1) or _are_of_two_things(new, old):
        return True
    if other.subject == HOME != one.subject and phrase("<no_move>").search(new):
        return True
    if one.negated or other.negated:
        is_comparable = one.subject and (one.subject == other.subject or not one.changed)
        return one.negated and bool(is_comparable) and one.value != other.value
    if one.subject == other.subject and one.subject.endswith(HOME):
        return not _are_apart(one, other)
    # Whoever adds a second address by hand, and reports no change, could have edited the first.
    is_second = by_hand and _CONTACT.search(new)
    return not one.changed and bool(is_second or _OF_ONE_AMONG_SEVERAL.match(one.subject))


def _are_of_two_things(new: str, old: str) -> bool:
    """One of two cars, a dog of another name, another setting, or a switch to what the old has."""
    for pattern in (_PET, _SETTING):
        one, other = pattern.search(new), pattern.search(old)
        if one and other and one[1] != other[1]:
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
