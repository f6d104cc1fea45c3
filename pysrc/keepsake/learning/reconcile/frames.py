"""Fitting a sentence into one of the kinds of fact whose subject and value are known."""

from keepsake.language.english import phrase
from keepsake.learning.reconcile import attributes, habits, homes, jobs, tastes
from keepsake.learning.reconcile.claims import Claim

_FRAMES = (*homes.FRAMES, *jobs.FRAMES, *tastes.FRAMES, *habits.FRAMES, *attributes.FRAMES)

_SECOND_PREDICATE = phrase(
    r"\b(?:and|but|while) (?!(?:they )?(?:love|like)s? it\b)(?:is|has|was|does|they|the user"
    r"|\w+s \w)|[.;] (?<!\bst\. )"
)
_FOR_A_WHILE = phrase(r"\b(?:until|till|temporarily|for the (?:next|summer|winter|time being))\b")
# People have several of these, so two statements may be about two of them.
_ONE_OF_MANY = phrase(r"\b(?:friend|colleague|co-?worker|cousin|neighbou?r|client|student)\b")


def framed(core: str) -> Claim | None:
    if _SECOND_PREDICATE.search(core) or _ONE_OF_MANY.search(core) or _FOR_A_WHILE.search(core):
        return None
    return next(filter(None, (frame.read(core) for frame in _FRAMES)), None)
