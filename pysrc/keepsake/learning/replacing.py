"""What a new memory does to its nearest older ones. A wrong replacement loses a fact, so in doubt
both stay and the user is asked."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from keepsake.language import (
    FactPart,
    FactText,
    Relation,
    Utterance,
    claim_of,
    gist,
    is_negated,
    is_quoted,
    quoted_words,
    terms,
)
from keepsake.learning.judge import NEWS_ABOVE, Comparison, Judge
from keepsake.learning.reconcile import relation_to_earlier, stand_together
from keepsake.learning.wording import worded
from keepsake.model import privacy
from keepsake.model.records import Memory, Origin, Topic

REPLACES_ABOVE = 0.44
# A further memory about the same person often stays true.
_SECOND_ABOVE = 0.8
# For text that is stored as given, and against a language model.
_SURE_ABOVE = 0.65
_DOUBT_ABOVE = 0.28
_POSSIBLE_ABOVE = 0.05
_ALIKE_ABOVE = 0.6
_HEALTH_CLOSE_ABOVE = 0.33
_REPEATS_ABOVE = 0.7
# A model's word that a memory is replaced holds unless the two have nothing to do with each other.
_RELATED_ABOVE = 0.5
_PARTLY_ABOVE = 0.3
_OTHER_TOPIC_ABOVE = 0.6
_TELLS_ABOVE = 0.25
_MOST_PARTS = 8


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
    is_sure: bool = True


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
    best = max(map(_strength, comparisons))
    found = []
    for old, comparison in zip(nearest, comparisons, strict=True):
        needed = _RELATED_ABOVE / 2 if comparison.change > NEWS_ABOVE else _RELATED_ABOVE
        if claimed and old.id in claimed and comparison.related > needed:
            effect: Effect | None = Effect.REPLACES
        else:
            is_best = _strength(comparison) >= best
            # The judge may have quoted the same fact that the model worded and now replaces.
            is_twin = bool(claimed) and is_quoted(old.text)
            effect = _effect(
                new,
                old,
                comparison,
                is_best=is_best or is_twin,
                is_alone=claimed is None or is_twin,
            )
        if effect is Effect.REPLACES:
            rest = await _remainder(judge, new, old, comparison)
            topic = (await judge.kind(gist(rest))).topic if rest else None
            is_sure = _strength(comparison) > _SURE_ABOVE or bool(effect_by_grammar(new, old))
            found.append(Ruling(old, effect, rest, topic, is_sure))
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
    household = FactText(old.text).household_after(new.text)
    if effect is Effect.REPLACES and household:
        return Ruling(old, effect, household, Topic.PEOPLE)
    return Ruling(old, effect)


def _readable(memory: Memory) -> str:
    """The head knows "today" as people type it, and not the date that it was resolved to."""
    quote, years = memory.source.quote, re.findall(r"\b20\d\d\b", memory.text)
    is_dated = quote and memory.edited_at is None and any(year not in quote for year in years)
    is_whole = is_dated and not memory.derived_from and Utterance(quote).stands_alone
    text = worded(quote, in_english=True).text if is_whole else memory.text
    return gist(privacy.reusable_text(text))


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
    strength = _strength(comparison)
    if not is_alone:
        return Effect.MAY_REPLACE if is_best and strength > _SURE_ABOVE else None
    needed = REPLACES_ABOVE if new.source.quote else _SURE_ABOVE
    needed = needed if is_best else _SECOND_ABOVE
    # Losing an allergy costs more than any question.
    is_safe = old.topic is not Topic.HEALTH or comparison.closeness > _HEALTH_CLOSE_ABOVE
    # Any news looks a little like a replacement, and people also move to programs and teams.
    is_safe = is_safe and (comparison.is_alike or strength > _SECOND_ABOVE)
    # Notes that are stored as given often look alike, and anybody may be their "I".
    is_meant = new.source.origin is not Origin.HAND or (
        comparison.change > NEWS_ABOVE and not Utterance(new.text).speaks_of_self
    )
    if is_safe and is_meant and strength > needed:
        return Effect.REPLACES
    return Effect.MAY_REPLACE if is_best and strength > _DOUBT_ABOVE else None


def _strength(comparison: Comparison) -> float:
    """A replacement either announces a change or is worded like what it replaces."""
    if comparison.change < NEWS_ABOVE / 2 and comparison.closeness < _ALIKE_ABOVE:
        return 0
    is_likely = comparison.takes_its_place and comparison.replaces > _POSSIBLE_ABOVE
    return comparison.replaces + REPLACES_ABOVE * is_likely


def _adds_specifics(new: str, old: str) -> bool:
    """A repeat keeps only the older wording, so it must bring no name, number or negation."""
    if claim_of(new).negated != claim_of(old).negated:
        return True
    new, old = quoted_words(new), gist(old)
    specifics = re.findall(r"(?<=\w )[A-Z]\w+|\w*\d\w*", new)
    is_new = any(each.casefold() not in old.casefold() for each in specifics)
    return is_new or is_negated(new) != is_negated(old) or len(terms(new) - terms(old)) > 2


async def _remainder(judge: Judge, new: Memory, old: Memory, whole: Comparison) -> str:
    parts = FactText(old.text).parts
    if not 1 < len(parts) <= _MOST_PARTS:
        return ""
    compared = await judge.compare(_readable(new), [each.words for each in parts])
    changed = max(compared, key=lambda each: each.replaces + each.closeness)
    kept = [
        part
        for part, each in zip(parts, compared, strict=True)
        if each is not changed and each.replaces < _DOUBT_ABOVE
    ]
    if whole.partly < _PARTLY_ABOVE:
        kept = [part for part in kept if await _is_other_fact(judge, new, part)]
    rest = FactText(old.text).keeping(kept)
    # What is left of a quotation may be only the request or the aside that came with the fact.
    judged = await judge.clauses([quoted_words(rest)], "") if is_quoted(rest) else []
    return "" if judged and max(each.lasting for each in judged) < _TELLS_ABOVE else rest


async def _is_other_fact(judge: Judge, new: Memory, part: FactPart) -> bool:
    """Whether a part is plainly about something else, as the household is in a move."""
    kind = await judge.kind(part.words)
    return (
        part.may_be_a_fact and kind.topic is not new.topic and kind.certainty > _OTHER_TOPIC_ABOVE
    )
