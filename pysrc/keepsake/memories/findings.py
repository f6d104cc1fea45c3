"""Finding what is redundant, outdated or old among live memories."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from keepsake.language import FILLER_WORDS, Relation
from keepsake.learning.reconcile import relation_to_earlier, says_more
from keepsake.model import privacy
from keepsake.model.records import Memory, Origin

DEFAULT_AGE = timedelta(days=365)
# From here up a memory is never archived for its age: "Remember that…" saves at 7.
KEPT_IMPORTANCE = 7

# Each memory is read against this many newer ones of its subject, so the work stays linear.
_NEIGHBOURS = 3
_WORD = re.compile(r"\w+")


class Verdict(StrEnum):
    REDUNDANT = "redundant"
    OUTDATED = "outdated"
    EXPIRED = "expired"
    OLD = "old"
    QUOTED = "quoted"


@dataclass(frozen=True, slots=True)
class Finding:
    verdict: Verdict
    memory: Memory
    survivor: Memory | None = None
    """The memory that repeats or contradicts it, and stays."""
    wording: str = ""
    """What will stay: of two repeats, the one that says more. Or a quoted one's sentence."""


_VERDICTS = {Relation.REPEAT: Verdict.REDUNDANT, Relation.CONTRADICTION: Verdict.OUTDATED}


def families(memories: Iterable[Memory]) -> Iterable[list[Memory]]:
    """Memories that could repeat or contradict each other: alike, and of one level and scope."""
    by_key = defaultdict(list)
    for memory in memories:
        by_key[memory.level, memory.place, memory.subject or _words(memory)].append(memory)
    return by_key.values()


def findings(family: list[Memory], now: datetime, age: timedelta) -> Iterator[Finding]:
    """At most one for each memory of a family."""
    seeds = {_words(each): each for each in family if _is_seed(each)}
    kept: list[Memory] = []
    kept_by_words: dict[frozenset[str], Memory] = {}
    survivors: set[str] = set()
    for memory in sorted(family, key=lambda each: each.last_touched_at, reverse=True):
        if _is_seed(memory):
            continue
        if memory.has_expired(now):
            yield Finding(Verdict.EXPIRED, memory)
            continue
        seed = seeds.get(_words(memory)) if seeds else None
        if seed and relation_to_earlier(seed, memory) is Relation.REPEAT:
            yield Finding(Verdict.REDUNDANT, memory, seed, seed.text)
            continue
        words = _words(memory) if len(family) > _NEIGHBOURS else frozenset()
        twin = [kept_by_words[words]] if words and words in kept_by_words else []
        if finding := _against(memory, [*twin, *kept[:1], *kept[1:][1 - _NEIGHBOURS :]]):
            survivors.add(finding.survivor.id if finding.survivor else "")
            yield finding
        else:
            kept.append(memory)
            kept_by_words[words] = memory
    for memory in kept:
        if memory.id not in survivors and _is_old(memory, now - age):
            yield Finding(Verdict.OLD, memory)


def _is_seed(memory: Memory) -> bool:
    """Seed lines are the user's own list, which only they shorten or reword."""
    return memory.source.origin is Origin.SEED


def _against(memory: Memory, newer: list[Memory]) -> Finding | None:
    for other in newer:
        if not privacy.may_overrule(other, memory):
            continue
        verdict = _VERDICTS.get(relation_to_earlier(other, memory))
        if verdict is Verdict.REDUNDANT and says_more(memory.text, other.text):
            # A file or an agent must not put words into the user's own memory, so both stay.
            if privacy.is_foreign(memory) and not privacy.is_foreign(other):
                continue
            return Finding(verdict, memory, other, memory.text)
        if verdict:
            return Finding(verdict, memory, other, other.text)
    return None


def _is_old(memory: Memory, cutoff: datetime) -> bool:
    is_lasting = memory.importance >= KEPT_IMPORTANCE or privacy.is_standing(memory)
    return memory.last_touched_at < cutoff and not is_lasting and memory.expires_at is None


def _words(memory: Memory) -> frozenset[str]:
    return frozenset(_WORD.findall(memory.text.casefold())) - FILLER_WORDS
