"""Never the old without the new: what must go along with a text that may be out of date."""

from collections.abc import Collection
from functools import cached_property

from keepsake.language import intent_of, may_repeat, words_only_in
from keepsake.learning.saving import correcting_turns
from keepsake.model.records import Convention, Memory, Message, State
from keepsake.recall.access import AccessFilter
from keepsake.recall.hits import Hit, hit_of_memory
from keepsake.storage.groupings import by_conflict, by_state_unless_live, by_turn
from keepsake.storage.record_store import RecordStore

_MOST_CHANGES_COMPARED = 200
"""This many replaced memories are looked for in every turn. Older ones only in their own."""
_MOSTLY = 0.5


class Updates:
    """Finds the newer memories behind a text. Make a new one after any change."""

    def __init__(self, store: RecordStore, access: AccessFilter) -> None:
        self._store = store
        self._access = access

    def needed_by(self, hit: Hit) -> list[Hit] | None:
        """The live memories that replace what it says, or may. None if one cannot go."""
        if isinstance(hit.record, Memory):
            return self._current(self._rivals(hit.record))
        if not isinstance(hit.record, Message):
            return []
        taught = self._store.grouped(by_turn, Memory)[hit.id]
        newer = [self._latest(each) for each in taught if each.state is State.SUPERSEDED]
        newer += [each for each in taught if each.state is State.LIVE and self._rivals(each)]
        newer += [rival for each in taught for rival in self._rivals(each)]
        newer += [
            latest
            for old_words, latest in self._changes
            if hit.at < latest.last_said_at and may_repeat(hit.text, old_words)
        ]
        needed = self._current(newer)
        live = [each for each in taught if each.state is State.LIVE and self._access.sees(each)]
        is_overtaken = len(self._current(live)) < len(live)
        return None if is_overtaken or len(needed) < len({each.id for each in newer}) else needed

    def _current(self, memories: list[Memory]) -> list[Hit]:
        visible = {each.id: hit_of_memory(each) for each in memories if self._access.sees(each)}
        return self._access.current(list(visible.values()))

    def _rivals(self, memory: Memory) -> list[Memory]:
        """The memories that conflict with this one, until the user says which is true."""
        earlier = (self._store.get(Memory, each) for each in memory.conflicts_with)
        later = self._store.grouped(by_conflict, Memory)[memory.id]
        return [each for each in (*later, *earlier) if each and self._access.sees(each)]

    def _latest(self, memory: Memory) -> Memory:
        seen = {memory.id}
        while (newer := self._store.get(Memory, memory.superseded_by)) and newer.id not in seen:
            memory = newer
            seen.add(memory.id)
        return memory

    @cached_property
    def _changes(self) -> list[tuple[str, Memory]]:
        """The words that only a replaced memory has, and what stands in its place now."""
        replaced = self._store.grouped(by_state_unless_live, Memory)[State.SUPERSEDED]
        replaced.sort(key=lambda each: each.said_at)
        pairs = ((old, self._latest(old)) for old in replaced[-_MOST_CHANGES_COMPARED:])
        return [
            # The leading mark keeps a name's capital from being read as a sentence's.
            (f"… {' '.join(words)}", latest)
            for old, latest in pairs
            if self._access.sees(latest) and (words := words_only_in(old.text, latest.text))
        ]


def adds_to_memories(
    store: RecordStore, access: AccessFilter, turn: Hit, sent: Collection[str], prompt: str
) -> bool:
    """Whether a turn says more than the `sent` memories, and nothing that has lapsed.

    A question about what was said gets the turn regardless.
    """
    if intent_of(prompt).asks_about_history:
        return True
    taught = store.grouped(by_turn, Memory)[turn.id]
    has_lapsed = any(
        each.state is not State.SUPERSEDED and not access.in_reach(each) for each in taught
    )
    quotes = (each.source.quote or turn.text for each in taught if each.id in sent)
    is_told = sum(map(len, quotes)) >= _MOSTLY * len(turn.text)
    # A convention stands for its correction, and for the reply that agreed to it.
    receipt = turn.record.receipt if isinstance(turn.record, Message) else None
    corrects = turn.id in store.view(correcting_turns, Convention) or (receipt and receipt.taught)
    return not (has_lapsed or is_told or corrects)
