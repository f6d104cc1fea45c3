"""Whether a new statement repeats an old one, contradicts it, or can stand beside it."""

from keepsake.memory.reconcile.relations import Relation, relation, says_more, subject_of, topic_of

__all__ = ["Relation", "relation", "says_more", "subject_of", "topic_of"]
