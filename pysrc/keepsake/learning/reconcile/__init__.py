"""Whether a new statement repeats an old one, contradicts it, or can stand beside it."""

from keepsake.learning.reconcile.relations import (
    Relation,
    ends_a_state,
    relation,
    relation_to_earlier,
    says_more,
    stand_together,
    subject_of,
    topic_of,
)

__all__ = [
    "Relation",
    "ends_a_state",
    "relation",
    "relation_to_earlier",
    "says_more",
    "stand_together",
    "subject_of",
    "topic_of",
]
