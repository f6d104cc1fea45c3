"""Fills a prompt's budget with the best facts, passages and turns."""

import math
from collections.abc import Iterator, Sequence
from heapq import merge

from msgspec import structs

from keepsake.index.items import Kind, Query
from keepsake.language import intent_of, named_time
from keepsake.model.records import Role
from keepsake.recall.about_you import core_lines
from keepsake.recall.access import AccessFilter
from keepsake.recall.budget import BYTES_PER_TOKEN, Budget
from keepsake.recall.decision import SEND_EVERY_KIND, Amount, decide
from keepsake.recall.excerpts import excerpt, word_weights
from keepsake.recall.hits import Hit
from keepsake.recall.links import later_turns_like, linked_by_names, linked_by_rare_words
from keepsake.recall.needs import needs_of
from keepsake.recall.retrieval import Retrieval
from keepsake.recall.safety import HealthTexts
from keepsake.recall.updates import Updates, adds_to_memories
from keepsake.storage.record_store import RecordStore

# In tokens. With the message's own words, all of it comes to about 1,500.
BUDGET = 1440
FACT_BUDGET = 620

_FURTHEST_BEHIND = {Kind.FACT: 9.0, Kind.PASSAGE: 0.3, Kind.TURN: 10.0}
"""In each ranker's merit. So the clearer the best match, the less goes with it."""
_FEWEST_FACTS = 5
_LEADING = 3
_MOST_LINKED = 6
_MOST_CHANGES = 2
_MOST_TURNS_BESIDE_FACTS = 8
"""Unless earlier chats are asked about. The facts already hold most of what they told."""
_FEW_FACTS = 8
_PER_LOG_OF_SIZE = 0.5

# In bytes.
_PASSAGE = 1200
_BEST_TURN = 480
_LATER_TURN = 150
_ONE_OF_TWO = 110
_ROOM_FOR_A_LABEL = 100


class BudgetFiller:
    """For one prompt of one reader."""

    def __init__(
        self, store: RecordStore, access: AccessFilter, query: Query, *, always: bool
    ) -> None:
        self._store = store
        self._access = access
        self._prompt, self._today = query.text, query.now.date()
        self._found = found = Retrieval(store, access, query)
        speakers = [name for view in found.views.values() for name in view.speakers]
        self._decision = (
            SEND_EVERY_KIND
            if always
            else decide(query.text, needs_of(query), found.best_confidences(), speakers)
        )
        self._weights = word_weights(query.text)
        self._updates = Updates(store, access)
        self._health = HealthTexts(store, access, found)
        self._budget = Budget(BUDGET)

    def hits(self) -> list[Hit]:
        """Best first. What replaces a text comes before it, so any leading part can go alone."""
        self._take_facts()
        self._take_passages_and_turns()
        return list(self._budget.taken.values())

    def _best(self, kind: Kind) -> list[Hit]:
        amount = self._decision.amounts[kind]
        fewest = _FEWEST_FACTS if kind is Kind.FACT else 1
        near = self._found.near_the_best(kind, _FURTHEST_BEHIND[kind], fewest) if amount else []
        return near if amount is Amount.FULL else near[:2]

    def _take(self, hit: Hit, *, leaving: int = 0) -> bool:
        newer = self._updates.needed_by(hit)
        if newer is None:
            return False
        is_private = not self._decision.is_near_health
        if is_private and self._health.kept_home([*newer, hit], self._budget.taken):
            return False
        return self._budget.take([*newer, hit], leaving=leaving)

    def _take_facts(self) -> None:
        if not (ranked := self._best(Kind.FACT)):
            return
        safety = self._health.facts if self._decision.is_near_health else []
        if self._decision.amounts[Kind.FACT] is Amount.BEST_TWO:
            for hit in (ranked[0], *safety, *ranked[1:]):
                if len(self._budget.taken) < 2:
                    self._take(hit)
            return
        leading, rest = ranked[:_LEADING], ranked[_LEADING:]
        for hit in (*leading, *safety):
            self._take(hit)
        named, linked = self._linked(leading)
        kept_for_others = (BUDGET - FACT_BUDGET) * BYTES_PER_TOKEN
        for hit in (*named, *self._core(), *linked):
            self._take(hit, leaving=kept_for_others)
        # These stand in for facts that were never learned, so they share the facts' budget.
        for hit in self._unlearned(self._best(Kind.TURN)):
            self._take_turn(hit, _LATER_TURN)
        for hit in rest:
            self._take(hit, leaving=kept_for_others)

    def _cut(self, hit: Hit, size: int) -> Hit:
        return structs.replace(hit, excerpt=excerpt(hit.text, self._weights, size))

    def _take_turn(self, hit: Hit, size: int) -> bool:
        is_new = adds_to_memories(self._store, self._access, hit, self._budget.taken, self._prompt)
        return is_new and self._take(self._cut(hit, size))

    def _core(self) -> list[Hit]:
        lines = core_lines(self._store, self._access, self._found.views[Kind.FACT])
        return [structs.replace(line.hit, is_core=True) for line in lines]

    def _linked(self, leading: Sequence[Hit]) -> tuple[list[Hit], list[Hit]]:
        """The facts of those whom the prompt names, and those one step from the leading facts."""
        view, steps = self._found.views[Kind.FACT], dict[int, str]()
        for hit in reversed(leading):
            steps |= linked_by_rare_words(view, hit.text) | linked_by_names(view, hit.text)

        def best_of(words: dict[int, str]) -> list[Hit]:
            reasons = ((view.id(row), f"through {word}") for row, word in words.items())
            hits = self._found.by_rank(reasons)
            return [hit for hit in hits if hit.id not in self._budget.taken][:_MOST_LINKED]

        return best_of(linked_by_names(view, self._prompt)), best_of(steps)

    def _take_passages_and_turns(self) -> None:
        taken = self._budget.taken
        has_facts = len(taken) > _FEW_FACTS and not self._decision.is_about_history
        turns_left = _MOST_TURNS_BESIDE_FACTS if has_facts else len(self._found.matches)
        passages = [(hit, _PASSAGE) for hit in self._best(Kind.PASSAGE)]
        for hit, size in merge(passages, self._sized_turns(), key=lambda each: -each[0].score):
            size = min(size, max(self._budget.bytes_left - _ROOM_FOR_A_LABEL, _LATER_TURN))
            if hit.id in taken or self._budget.bytes_left < min(size, len(hit.text)):
                continue
            if hit.kind is Kind.PASSAGE:
                self._take(self._cut(hit, size))
            elif turns_left:
                turns_left -= self._take_turn(hit, size)

    def _sized_turns(self) -> Iterator[tuple[Hit, int]]:
        ranked, amounts = self._best(Kind.TURN), self._decision.amounts
        if Amount.FULL not in (amounts[Kind.FACT], amounts[Kind.TURN]):
            yield from ((hit, _ONE_OF_TWO) for hit in ranked[: max(2 - len(self._budget.taken), 0)])
            return
        if ranked:
            asks_for_a_reply = intent_of(self._prompt).quoted_role == Role.ASSISTANT
            share = min(self._budget.bytes_left // len(ranked), _PASSAGE)
            yield ranked[0], _PASSAGE if asks_for_a_reply else max(share, _BEST_TURN)
        for hit in self._unlearned(ranked):
            yield structs.replace(hit, score=ranked[0].score if ranked else 0), _LATER_TURN
        for hit in sorted(ranked[1:], key=self._merit_for_its_size, reverse=True):
            yield hit, max(share, _LATER_TURN)

    def _merit_for_its_size(self, turn: Hit) -> float:
        size = min(len(turn.text), _LATER_TURN) + _ROOM_FOR_A_LABEL // 4
        return self._found.matches[turn.id].merit - _PER_LOG_OF_SIZE * math.log(size)

    def _unlearned(self, ranked_turns: Sequence[Hit]) -> list[Hit]:
        """Turns that matter though they may not match: changes, and health facts."""
        found, view = self._found, self._found.views.get(Kind.TURN)
        if view is None:
            return []
        leading = [*self._best(Kind.FACT)[:_LEADING], *ranked_turns[:1]]
        if named_time(self._prompt, self._today):
            leading = []
        seeds = ((found.views[hit.kind], found.matches[hit.id].row, hit.text) for hit in leading)
        later = (row for seed in seeds for row in later_turns_like(*seed, view))
        changes = found.by_rank((view.id(row), "said later") for row in later)
        is_needed = self._decision.is_near_health and not self._decision.is_about_history
        return [*(self._health.unlearned_turns() if is_needed else ()), *changes[:_MOST_CHANGES]]
