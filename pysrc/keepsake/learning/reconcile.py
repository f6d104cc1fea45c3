"""What the wording of two memories settles, for the paths that cannot wait for the judge."""

from keepsake.language import Relation, can_both_hold, claim_of, relation
from keepsake.model.records import Memory, Origin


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


def relation_to_earlier(memory: Memory, earlier: Memory) -> Relation:
    found = relation(memory.text, earlier.text)
    is_spared = found is Relation.CONTRADICTION and stand_together(memory, earlier)
    return Relation.UNRELATED if is_spared else found


def stand_together(memory: Memory, earlier: Memory) -> bool:
    """Whether their wording shows that both can be true, whatever the judge makes of them."""
    by_hand = memory.source.origin is Origin.HAND
    return can_both_hold(memory.text, earlier.text, earlier.last_said_at.year, by_hand=by_hand)
