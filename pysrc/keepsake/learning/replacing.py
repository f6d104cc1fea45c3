"""What a new memory does to its nearest older ones. A wrong replacement loses a fact, so in doubt
both stay and the user is asked."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from math import cbrt

from keepsake.language.english import phrase
from keepsake.language.grammar import finished
from keepsake.language.overlap import terms
from keepsake.language.quotations import gist, is_quoted, quoted_words
from keepsake.learning.evidence import is_negated
from keepsake.learning.judge import Comparison, Judge
from keepsake.learning.reconcile import Relation, relation_to_earlier, stand_together, subject_of
from keepsake.learning.wording import stands_alone
from keepsake.model import privacy
from keepsake.model.records import Memory, Origin, Topic

REPLACES_ABOVE = 0.66
# For a second memory that one fact replaces, and for text that is stored as given.
_SURE_ABOVE = 0.86
_DOUBT_ABOVE = 0.5
_HEALTH_CLOSE_ABOVE = 0.33
_NAME_CLOSENESS = 0.25
_SINGLE_CLOSENESS = 0.15
_WORD_CLOSENESS = 0.12
_NEWS = 0.5
_FAR = 0.15
_NEAR = 0.55
_REPEATS_ABOVE = 0.7
# A model's word that a memory is replaced holds unless the two have nothing to do with each other.
_RELATED_ABOVE = 0.5
_PARTLY_ABOVE = 0.3
_OTHER_TOPIC_ABOVE = 0.6
_MOST_PARTS = 8

_JOINT = phrase(r"(,? (?:and|but|with|und|mit|y|con|et|avec|e|com|и) |[,;.] |[，；。])")
_HOUSEHOLD = phrase(r"(The user lives) in .+? (with .+)")
_PREDICATE = phrase(r"(?:is|has|was|does|[a-z]+(?:s|ed)) ")


class Effect(Enum):
    REPEATS = auto()
    REPLACES = auto()
    MAY_REPLACE = auto()


@dataclass(frozen=True)
class Ruling:
    old: Memory
    effect: Effect
    remainder: str = ""
    """What stays true of a memory that is replaced in part."""
    topic: Topic | None = None
    """Of the remainder."""


async def rulings(
    judge: Judge, new: Memory, nearest: Sequence[Memory], claimed: Collection[str] | None = None
) -> list[Ruling]:
    """`claimed` are the ids of those that a language model says it replaces, if it was asked."""
    if not nearest:
        return []
    comparisons = await judge.compare(_readable(new), [_readable(old) for old in nearest])
    for position, old in enumerate(nearest):
        if new.last_said_at < old.last_said_at:
            # It arrives late, as from an import, so the news of a change may be in the other.
            both = [comparisons[position], *await judge.compare(_readable(old), [_readable(new)])]
            comparisons[position] = max(both, key=lambda each: each.replaces * each.change)
    best = max(_strength(each, new, old) for each, old in zip(comparisons, nearest, strict=True))
    found = []
    for old, comparison in zip(nearest, comparisons, strict=True):
        needed = _RELATED_ABOVE / 2 if comparison.change > _NEWS else _RELATED_ABOVE
        if claimed and old.id in claimed and comparison.related > needed:
            effect: Effect | None = Effect.REPLACES
        else:
            is_best = _strength(comparison, new, old) >= best
            effect = _effect(new, old, comparison, is_best=is_best, is_alone=claimed is None)
        if effect is Effect.REPLACES:
            rest = await _remainder(judge, new, old, comparison)
            topic = (await judge.kind(gist(rest))).topic if rest else None
            found.append(Ruling(old, effect, rest, topic))
        elif effect:
            found.append(Ruling(old, effect))
    return found


def effect_by_grammar(new: Memory, old: Memory) -> Effect | None:
    """What is plain without an embedding model: the same words, a negation, or another value."""
    effects = {Relation.REPEAT: Effect.REPEATS, Relation.CONTRADICTION: Effect.REPLACES}
    return effects.get(relation_to_earlier(new, old))


def ruling_by_grammar(new: Memory, old: Memory) -> Ruling | None:
    if (effect := effect_by_grammar(new, old)) is None:
        return None
    household = _HOUSEHOLD.fullmatch(old.text) if " with " not in new.text else None
    if effect is Effect.REPLACES and household:
        return Ruling(old, effect, household.expand(r"\1 \2"), Topic.PEOPLE)
    return Ruling(old, effect)


def _readable(memory: Memory) -> str:
    """The head knows "today" as people type it, and not the date that it was resolved to."""
    quote, years = memory.source.quote, re.findall(r"\b20\d\d\b", memory.text)
    is_dated = quote and memory.edited_at is None and any(year not in quote for year in years)
    is_whole = is_dated and not memory.derived_from and stands_alone(quote)
    return gist(privacy.reusable_text(quote if is_whole else memory.text))


def _effect(
    new: Memory, old: Memory, comparison: Comparison, *, is_best: bool, is_alone: bool
) -> Effect | None:
    """Unless the judge `is_alone`, a language model has seen both and named no replacement."""
    if by_grammar := effect_by_grammar(new, old):
        return by_grammar
    if comparison.repeats > _REPEATS_ABOVE and not _adds_specifics(new.text, old.text):
        return Effect.REPEATS
    is_same_turn = new.source.turn is not None and new.source.turn in old.turns
    is_passing = new.expires_at is not None and old.expires_at is None
    if is_same_turn or is_passing or stand_together(new, old):
        return None
    strength = _strength(comparison, new, old)
    if not is_alone:
        return Effect.MAY_REPLACE if is_best and strength > _SURE_ABOVE else None
    needed = REPLACES_ABOVE if is_best and new.source.quote else _SURE_ABOVE
    # Losing an allergy costs more than any question.
    is_safe = old.topic is not Topic.HEALTH or comparison.closeness > _HEALTH_CLOSE_ABOVE
    # What is added by hand is judged after it was announced, so no Undo could be offered.
    if is_safe and strength > needed and new.source.origin is not Origin.HAND:
        return Effect.REPLACES
    return Effect.MAY_REPLACE if is_best and strength > _DOUBT_ABOVE else None


def _strength(comparison: Comparison, new: Memory, old: Memory) -> float:
    """The head's verdict, weighed by two things that any replacement needs.

    The new fact announces a change or is worded like the old one, and both are about one thing.
    """
    is_single = new.topic is old.topic and _is_home_or_job(old)
    closeness = comparison.closeness + _NAME_CLOSENESS * comparison.shares_name
    closeness += _WORD_CLOSENESS * (comparison.shares_word and not comparison.shares_name)
    # A new home or job has another name than the old, and so lies far from it.
    closeness += _SINGLE_CLOSENESS * (is_single and not comparison.shares_name)
    is_news = max(
        min(comparison.change / _NEWS, 1),
        _ramp(comparison.closeness, 0.55, 0.75) * comparison.replaces,
    )
    # The head learned from pairs that were written to be hard, which makes it too doubtful.
    return cbrt(comparison.replaces) * is_news * _ramp(closeness, _FAR, _NEAR)


def _is_home_or_job(memory: Memory) -> bool:
    return subject_of(memory.text) in ("lives in", "works at")


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0), 1)


def _adds_specifics(new: str, old: str) -> bool:
    """A repeat keeps only the older wording, so it must bring no name, number or negation."""
    new, old = quoted_words(new), gist(old)
    specifics = re.findall(r"(?<=\w )[A-Z]\w+|\w*\d\w*", new)
    is_new = any(each.casefold() not in old.casefold() for each in specifics)
    return is_new or is_negated(new) != is_negated(old) or len(terms(new) - terms(old)) > 2


async def _remainder(judge: Judge, new: Memory, old: Memory, whole: Comparison) -> str:
    words = quoted_words(old.text).rstrip(".。")
    pieces = _JOINT.split(words)
    parts, joints = pieces[::2], ["", *pieces[1::2]]
    if not 1 < len(parts) <= _MOST_PARTS:
        return ""
    compared = await judge.compare(_readable(new), parts)
    changed = max(range(len(parts)), key=lambda at: compared[at].replaces + compared[at].closeness)
    kept = [at for at in range(len(parts)) if at != changed and compared[at].replaces < 0.5]
    if whole.partly < _PARTLY_ABOVE:
        kept = [at for at in kept if await _is_other_fact(judge, new, joints[at], parts[at])]
    rest = "".join(joints[at] + parts[at] for at in kept)
    if not terms(rest):
        return ""
    if is_quoted(old.text):
        rest = rest if kept[0] == 0 else "… " + rest.lstrip(" ,;.，；。")
        return old.text.replace(f"“{quoted_words(old.text)}”", f"“{rest}”")
    return finished(rest if kept[0] == 0 else _with_subject(parts[0], joints[kept[0]], rest))


async def _is_other_fact(judge: Judge, new: Memory, joint: str, part: str) -> bool:
    """Whether a part is plainly about something else, as the household is in a move."""
    kind = await judge.kind(part)
    is_joined = joint.strip(", ") in ("and", "with")
    return is_joined and kind.topic is not new.topic and kind.certainty > _OTHER_TOPIC_ABOVE


def _with_subject(dropped: str, joint: str, rest: str) -> str:
    """The rest of a sentence whose first part, with the subject in it, is gone."""
    following = rest.removeprefix(joint)
    opening = re.match(r"(?i)(the user(?:'s \w+)?|I|we|my \w+|the \w+|\w+) (\w+)", dropped)
    if opening is None or re.match(r"(?i)(?:the user|I|we|my) ", following):
        return following
    if joint.strip(", ") == "with":
        return f"{opening[0]} with {following}"
    return f"{opening[1] if _PREDICATE.match(following) else opening[0]} {following}"
