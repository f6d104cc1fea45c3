"""Comparing two claims. A false merge loses data, so whatever is in doubt is unrelated."""

from enum import Enum, auto

from keepsake.memory.english import phrase
from keepsake.memory.reconcile.claims import Claim
from keepsake.memory.reconcile.events import year_of_event
from keepsake.memory.reconcile.places import Extent
from keepsake.memory.reconcile.reading import claim_of
from keepsake.memory.records import Memory

_MERE_EMPHASIS = frozenset({"really", "also", "still", "now", "just", "currently", "actually"})
# "My son is 5" and "My son is 9" may be about two sons, unless one of them reports a change.
_OF_ONE_AMONG_SEVERAL = phrase(
    r"(?:user )?(?:'s )?(?:son|daughter|child|kid|brother|sister|aunt|uncle|niece|nephew|dog|cat)"
    r"(?: 's (?:name|age)| lives in)?$"
)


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


def relation(new: str, old: str) -> Relation:
    """The same in either order."""
    if new.split() == old.split():
        return Relation.REPEAT
    return compare(claim_of(new), claim_of(old))


def relation_to_earlier(memory: Memory, earlier: Memory) -> Relation:
    """An event of years ago does not overturn what was said after it took place."""
    found = relation(memory.text, earlier.text)
    if found is not Relation.CONTRADICTION:
        return found
    year = year_of_event(memory.text)
    is_old_news = year is not None and year < earlier.last_said_at.year - 1
    return Relation.UNRELATED if is_old_news else found


def says_more(new: str, old: str) -> bool:
    """Whether a repeat adds a detail, so that the memory should take its wording."""
    return _detail(claim_of(new)) > _detail(claim_of(old))


def compare(one: Claim, other: Claim) -> Relation:
    if one.subject != other.subject or not (one.subject or one.value):
        return Relation.UNRELATED
    if one.value != other.value:
        return Relation.CONTRADICTION if _exclude(one, other) else Relation.UNRELATED
    # "A dog named Rex" and "a dog named Kit" are two dogs.
    is_same_thing = _detail(one) <= _detail(other) or _detail(other) <= _detail(one)
    if one.negated != other.negated:
        denial, assertion = (one, other) if one.negated else (other, one)
        is_narrower = "named" in denial.detail and not denial.detail <= assertion.detail
        return Relation.UNRELATED if is_narrower else Relation.CONTRADICTION
    return Relation.REPEAT if is_same_thing else Relation.UNRELATED


def _detail(claim: Claim) -> frozenset[str]:
    return claim.detail - _MERE_EMPHASIS


def _exclude(one: Claim, other: Claim) -> bool:
    if not one.subject:
        return False
    if one.negated or other.negated:
        # "Has no dog" denies "has two dogs".
        return one.negated != other.negated and not (one if one.negated else other).value
    if not one.value or not other.value:
        return False
    # "Ana" and "Ana Silva" may be the same name.
    shorter, longer = sorted((set(one.value), set(other.value)), key=len)
    if shorter <= longer:
        return False
    if _OF_ONE_AMONG_SEVERAL.match(one.subject) and not (one.changed or other.changed):
        return False
    is_same_kind = bool(one.kind) and one.kind == other.kind
    # A move to a country may be the very move to one of its states.
    may_nest = {one.kind, other.kind} == {Extent.COUNTRY.name, Extent.STATE.name}
    can_change = one.subject.endswith(("lives in", "works as", "drives")) and not may_nest
    return is_same_kind or (can_change and (one.changed or other.changed))
