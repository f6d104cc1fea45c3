"""Comparing two claims. A false merge loses data, so whatever is in doubt is unrelated."""

from enum import Enum, auto

from keepsake.language.english import phrase
from keepsake.language.software import APPLICATION, DEVELOPMENT_TOOL, ONLINE_SERVICE
from keepsake.learning.reconcile.claims import COUNT, PLACE, Claim
from keepsake.learning.reconcile.places import are_apart, is_place
from keepsake.learning.reconcile.reading import claim_of, year_of_change
from keepsake.model.records import Memory, Origin

# People also move to programs, and leave town for a trip.
_NO_MOVE = phrase(
    rf"\bto (?:{APPLICATION}|{DEVELOPMENT_TOOL}|{ONLINE_SERVICE})\b|^the user left\b|\bwhen\b"
)
_MERE_EMPHASIS = frozenset({"really", "also", "still", "now", "just", "currently", "actually"})
# "My son is 5" and "My son is 9" may be about two sons, unless one of them reports a change.
_OF_ONE_AMONG_SEVERAL = phrase(
    r"(?:user )?(?:'s )?(?:son|daughter|child|kid|brother|sister|aunt|uncle|niece|nephew|dog|cat)"
    r"(?: 's (?:name|age)| lives in| works at| has .+)?$"
)
# A person has several ways to be reached, and several accounts.
_CONTACT = phrase(
    r"\b(?:e-?\s?mail|address|number|phone|mobile|nickname|username|account|card|doctor)"
)
_CONTACT_VALUE = phrase(r"\w@\w|(?:\d[ ().-]{0,2}){9}|\b\d{3}[ -]\d{4}\b")
_REPORTS_CHANGE = phrase(r"\b(?:new|changed|instead)\b")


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
    if memory.source.origin is Origin.HAND and _is_one_of_several(memory.text, earlier.text):
        return Relation.UNRELATED
    return Relation.UNRELATED if _is_old_news(memory, earlier) else found


def _is_one_of_several(new: str, old: str) -> bool:
    """Whoever adds a second address by hand, and reports no change, could have edited the first."""
    claim = claim_of(new)
    if claim.changed or claim.negated or claim_of(old).negated or _REPORTS_CHANGE.search(new):
        return False
    return bool(_CONTACT.search(claim.subject) or _CONTACT_VALUE.search(new))


def ends_a_state(text: str) -> bool:
    """As "left Initech" and "gave up coffee" do."""
    claim = claim_of(text)
    return claim.changed and claim.negated


def says_more(new: str, old: str) -> bool:
    """Whether a repeat adds a detail, so that the memory should take its wording."""
    return _detail(claim_of(new)) > _detail(claim_of(old))


def compare(one: Claim, other: Claim) -> Relation:
    found = _compare_values(one, other) if one.subject == other.subject else Relation.UNRELATED
    if found is not Relation.UNRELATED or not (one.implied or other.implied):
        return found
    pairs = [(each, other) for each in one.implied] + [(each, one) for each in other.implied]
    is_denied = any(compare(*pair) is Relation.CONTRADICTION for pair in pairs)
    return Relation.CONTRADICTION if is_denied else Relation.UNRELATED


def _compare_values(one: Claim, other: Claim) -> Relation:
    if not (one.subject or one.value):
        return Relation.UNRELATED
    if one.negated != other.negated:
        conflicts = _denies(one, other) if one.negated else _denies(other, one)
    elif one.value != other.value:
        conflicts = not one.negated and _exclude(one, other)
    else:
        # "A dog named Rex" and "a dog named Kit" are two dogs.
        is_same_thing = _detail(one) <= _detail(other) or _detail(other) <= _detail(one)
        return Relation.REPEAT if is_same_thing else Relation.UNRELATED
    return Relation.CONTRADICTION if conflicts else Relation.UNRELATED


def _detail(claim: Claim) -> frozenset[str]:
    return claim.detail - _MERE_EMPHASIS


def _denies(denial: Claim, assertion: Claim) -> bool:
    if denial.value == assertion.value:
        return "named" not in denial.detail or denial.detail <= assertion.detail
    # "Has no dog" denies "has two dogs", but "sold their car" leaves the second one, and "quit
    # their job" may mean the one before "joined Globex".
    may_mean_another = denial.changed and (assertion.kind == COUNT or assertion.changed)
    return bool(denial.subject) and not denial.value and not may_mean_another


def _exclude(one: Claim, other: Claim) -> bool:
    """Whether two different values of one subject cannot both hold."""
    if not (one.subject and one.value and other.value):
        return False
    is_change = one.changed or other.changed
    if _OF_ONE_AMONG_SEVERAL.match(one.subject) and not is_change:
        return False
    if places := [claim for claim in (one, other) if claim.kind == PLACE]:
        # A name that is not known as a place may be a district of the other.
        are_known = all(is_place(" ".join(each.value)) for each in (one, other))
        is_sure = are_known or any(each.changed for each in places)
        return is_sure and are_apart(" ".join(one.value), " ".join(other.value))
    # "Ana" and "Ana Silva" may be the same name.
    shorter, longer = sorted((set(one.value), set(other.value)), key=len)
    if shorter <= longer:
        return False
    is_same_kind = bool(one.kind) and one.kind == other.kind
    return is_same_kind or (is_change and one.yields_to_change and other.yields_to_change)


def stand_together(memory: Memory, earlier: Memory) -> bool:
    """Whether grammar alone shows that two unrelated statements can both be true."""
    one, other = claim_of(memory.text), claim_of(earlier.text)
    if _is_old_news(memory, earlier) or _is_one_of_several(memory.text, earlier.text):
        return True
    if other.kind == PLACE and one.kind != PLACE and _NO_MOVE.search(memory.text):
        return True
    if not (one.subject and other.subject):
        return False
    if one.kind == other.kind == PLACE:
        return not are_apart(" ".join(one.value), " ".join(other.value))
    return one.negated or not (one.changed or other.negated)


def _is_old_news(memory: Memory, earlier: Memory) -> bool:
    year = year_of_change(memory.text)
    return year is not None and year < earlier.last_said_at.year - 1
