"""Fills a prompt's budget with the best facts, passages and turns."""

import math
from collections.abc import Iterator, Sequence
from heapq import merge

from msgspec import structs

from keepsake.index.items import Kind, Query
from keepsake.language import intent_of, named_time
from keepsake.model.records import Memory, Message, Role
from keepsake.recall.about_you import core_lines
from keepsake.recall.access import AccessFilter
from keepsake.recall.budget import BYTES_PER_TOKEN, Budget
from keepsake.recall.decision import SEND_EVERY_KIND, Amount, decide
from keepsake.recall.excerpts import excerpt, word_weights
from keepsake.recall.hits import Hit
from keepsake.recall.links import (
    later_turns_like,
    linked_by_names,
    linked_by_rare_words,
    people_named,
)
from keepsake.recall.needs import needs_of
from keepsake.recall.retrieval import Retrieval
from keepsake.recall.safety import HealthTexts, is_sent_for_safety
from keepsake.recall.unlearned import unlearned_turns
from keepsake.recall.updates import Updates, adds_to_memories
from keepsake.storage.groupings import STANDING, if_standing
from keepsake.storage.record_store import RecordStore

# In tokens. With the message's own words, all of it comes to about 1,500.
BUDGET = 1450
FACT_BUDGET = 690
"""Standing memories count against it, for up to a quarter."""

_FURTHEST_BEHIND = {Kind.FACT: 9.0, Kind.PASSAGE: 0.3, Kind.TURN: 10.0}
"""How far below the best match's merit a text may be and still be sent."""
_FEWEST_FACTS = 5
_LEAST_IN_DOUBT = -1.3
_LEADING = 3
_NEXT_BEST = 5
_READ_FOR_NAMES = 10
_MOST_LINKED = 6
_MOST_CHANGES = 2
_MOST_TURNS_BESIDE_FACTS = 8
"""Unless earlier chats are asked about. The facts already hold most of what they told."""
_FEW_FACTS = 8
_PER_LOG_OF_SIZE = 0.9
_FOR_AN_UNASKED_REPLY = 1.5
"""A penalty, since an excerpt of a reply mostly restates the turn before it."""

# In bytes.
_PASSAGE = 1200
_BEST_TURNS = (400, 135, 135)
_BEST_REPLIES = (2200, 700, 400)
"""Excerpt sizes where a reply is asked for. Its advice is seldom near the question's words."""
_LEADING_REPLY = 700
_LATER_TURN = 135
_ONE_OF_TWO = 110
_ROOM_FOR_A_LABEL = 100
_AROUND_A_STANDING_LINE = 12
_BEFORE_A_HEALTH_TURN = 400
"""Room taken from facts if a health turn goes, so that a small context still reaches it."""


class BudgetFiller:
    """For one prompt of one caller."""

    def __init__(
        self, store: RecordStore, access: AccessFilter, query: Query, *, always: bool
    ) -> None:
        self._store = store
        self._access = access
        self._query, self._prompt, self._needs = query, query.text, needs_of(query)
        self._found = found = Retrieval(store, access, query)
        speakers = [name for view in found.views.values() for name in view.speakers]
        people = people_named(
            query.text, (hit.text for hit in found.ranked[Kind.FACT][:_READ_FOR_NAMES])
        )
        self._decision = (
            SEND_EVERY_KIND
            if always
            else decide(query.text, self._needs, found.best_confidences(), speakers, people)
        )
        self._weights: dict[Kind, dict[int, float]] = {}
        self._updates = Updates(store, access)
        self._health = HealthTexts(store, access, found, self._decision)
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
        if not self._budget.may_fit(hit, leaving=leaving):
            return False
        newer = self._updates.needed_by(hit)
        if newer is None:
            return False
        if self._health.kept_home([*newer, hit], self._budget.taken):
            return False
        return self._budget.take([*newer, hit], leaving=leaving)

    def _take_facts(self) -> None:
        if not (ranked := self._best(Kind.FACT)):
            return
        safety = self._health.needed
        if self._decision.amounts[Kind.FACT] is Amount.BEST_TWO:
            near = [
                hit for hit in ranked if self._found.matches[hit.id].confidence > _LEAST_IN_DOUBT
            ]
            for hit in (*safety[:1], *near, *safety[1:]):
                if len(self._budget.taken) < 2:
                    self._take_as_fact(hit)
            return
        leading, rest = ranked[:_LEADING], ranked[_LEADING:]
        for hit in (*leading, *filter(is_sent_for_safety, safety)):
            self._take_as_fact(hit)
        kept_for_others = (BUDGET - FACT_BUDGET) * BYTES_PER_TOKEN + self._standing_bytes()
        if any(hit.kind is Kind.TURN for hit in self._budget.taken.values()):
            kept_for_others += _BEFORE_A_HEALTH_TURN
        for hit in (*self._core(), *rest[:_NEXT_BEST], *safety):
            self._take_as_fact(hit, leaving=kept_for_others)
        named, linked = self._linked(leading)
        changes = self._changes(self._best(Kind.TURN))
        for hit in (*named, *linked, *changes, *self._with_unlearned(rest)):
            self._take_as_fact(hit, leaving=kept_for_others)

    def _take_as_fact(self, hit: Hit, *, leaving: int = 0) -> None:
        if hit.kind is Kind.FACT:
            self._take(hit, leaving=leaving)
        elif hit.id not in self._budget.taken and self._budget.bytes_left > leaving:
            self._take_turn(hit, _LATER_TURN, leaving=leaving)

    def _standing_bytes(self) -> int:
        standing = filter(self._access.sees, self._store.grouped(if_standing, Memory)[STANDING])
        size = sum(len(each.text.encode()) + _AROUND_A_STANDING_LINE for each in standing)
        return min(size, FACT_BUDGET * BYTES_PER_TOKEN // 4)

    def _with_unlearned(self, facts: Sequence[Hit]) -> list[Hit]:
        """The facts, merged by merit with the turns that tell a fact that was never learned."""
        matches = self._found.matches
        merits = unlearned_turns(self._store, self._found, self._query, self._needs)
        least = matches[self._found.ranked[Kind.FACT][0].id].merit - _FURTHEST_BEHIND[Kind.FACT]
        near = (text_id for text_id, merit in merits.items() if merit >= least)
        turns = self._found.by_rank((text_id, "may tell a fact") for text_id in near)
        merits |= {hit.id: matches[hit.id].merit for hit in facts}
        return sorted((*facts, *turns), key=lambda hit: -merits[hit.id])

    def _cut(self, hit: Hit, size: int) -> Hit:
        if len(hit.text.encode(errors="replace")) <= size:
            return hit
        if hit.kind not in self._weights:
            self._weights[hit.kind] = word_weights(self._found.views[hit.kind], self._prompt)
        return structs.replace(hit, excerpt=excerpt(hit.text, self._weights[hit.kind], size))

    def _take_turn(self, hit: Hit, size: int, *, leaving: int = 0) -> bool:
        is_new = adds_to_memories(self._store, self._access, hit, self._budget.taken, self._prompt)
        return is_new and self._take(self._cut(hit, size), leaving=leaving)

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

        naming = " and ".join((self._prompt, *self._decision.people))
        return best_of(linked_by_names(view, naming)), best_of(steps)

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
        asks_for_a_reply = intent_of(self._prompt).quoted_role == Role.ASSISTANT
        share = min(self._budget.bytes_left // max(len(ranked), 1), _PASSAGE)
        leading, rest = ranked[: len(_BEST_TURNS)], ranked[len(_BEST_TURNS) :]
        replies = iter(_BEST_REPLIES if asks_for_a_reply else (_LEADING_REPLY,))
        for hit, size in zip(leading, _BEST_TURNS, strict=False):
            yield hit, max(share, next(replies, size) if _is_a_reply(hit) else size)
        for hit in (*self._unlearned_health(), *self._changes(ranked)):
            yield structs.replace(hit, score=leading[-1].score if leading else 0), _LATER_TURN

        def merit_for_its_size(turn: Hit) -> float:
            size = min(len(turn.text), _LATER_TURN) + _ROOM_FOR_A_LABEL // 4
            merit = self._found.matches[turn.id].merit - _PER_LOG_OF_SIZE * math.log(size)
            return merit - _FOR_AN_UNASKED_REPLY * (_is_a_reply(turn) and not asks_for_a_reply)

        for hit in sorted(rest, key=merit_for_its_size, reverse=True):
            yield hit, max(share, _LATER_TURN)

    def _unlearned_health(self) -> list[Hit]:
        needed = [] if self._decision.is_about_history else self._health.needed
        return [hit for hit in needed if hit.kind is Kind.TURN]

    def _changes(self, ranked_turns: Sequence[Hit]) -> list[Hit]:
        """Later turns that may change the best texts, though they may not match."""
        found, view = self._found, self._found.views.get(Kind.TURN)
        if view is None:
            return []
        leading = [*self._best(Kind.FACT)[:_LEADING], *ranked_turns[:1]]
        if named_time(self._prompt, self._query.now.date()):
            leading = []
        seeds = ((found.views[hit.kind], found.matches[hit.id].row, hit.text) for hit in leading)
        later = (row for seed in seeds for row in later_turns_like(*seed, view))
        return found.by_rank((view.id(row), "said later") for row in later)[:_MOST_CHANGES]


def _is_a_reply(hit: Hit) -> bool:
    return isinstance(hit.record, Message) and hit.record.role is Role.ASSISTANT
