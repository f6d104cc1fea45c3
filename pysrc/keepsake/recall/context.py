"""Decides what of memory goes with one prompt."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from keepsake.core import Core
from keepsake.index.items import Kind
from keepsake.language import intent_of
from keepsake.model.callers import Caller
from keepsake.model.receipts import Transfer
from keepsake.model.records import Chip, Memory, Message, Origin, owned_id
from keepsake.recall.access import AccessFilter
from keepsake.recall.budget import within_budget
from keepsake.recall.guidance import guidance
from keepsake.recall.hits import Hit, find_hit, hit_of_memory, memory_message
from keepsake.recall.overview import OVERVIEW_BUDGET, overview
from keepsake.recall.searching import EVERYTHING, Question, Recalling, question_text
from keepsake.recall.selection import BudgetFiller
from keepsake.recall.updates import Updates, adds_to_memories
from keepsake.storage.groupings import STANDING, if_standing
from keepsake.storage.searchable import AccessGroup

MAX_ANSWERS = 8
MIN_SOURCE_PASSAGES = 3
# In tokens.
SOURCE_BUDGET = 3000
STANDING_BUDGET = 4000
CONVENTION_BUDGET = 1500
_PASSAGES_PER_SOURCE = 20
"""How many are ranked to find the best of each."""


@dataclass(frozen=True)
class Context:
    standing: list[Hit] = field(default_factory=list)
    """What goes with every prompt, less any of it that also matched."""
    matches: list[Hit] = field(default_factory=list)
    withheld: list[Hit] = field(default_factory=list)
    """Matches above the caller's level. They are for the user's eyes, never a model's."""
    transfer: Transfer | None = None
    conventions: list[Hit] = field(default_factory=list)
    now: datetime | None = None

    @property
    def used(self) -> list[Hit]:
        return [*self.standing, *self.matches, *self.conventions]

    @property
    def message(self) -> str | None:
        return memory_message(self.used, self.now)


class Contexts:
    def __init__(self, core: Core, recalling: Recalling) -> None:
        self._core = core
        self._store = core.store
        self._recalling = recalling

    async def build(
        self,
        caller: Caller,
        prompt: str,
        earlier_prompts: list[str],
        *,
        for_a_model: bool = True,
        lists_withheld: bool = True,
        awaits_download: bool = True,
    ) -> Context:
        """Choose what goes with a prompt.

        If it is not `for_a_model`, the matches are shown as the answer, so only clear ones count.
        """
        wants_everything = intent_of(prompt).asks_for_everything
        text = "" if wants_everything else question_text(prompt, earlier_prompts)
        question = await self._recalling.ask(
            caller, text, EVERYTHING, awaits_download=awaits_download
        )
        access = self._recalling.access(caller, EVERYTHING)
        if not access.permissions.reads:
            return Context()
        always = caller.situation.chip is Chip.ON
        if wants_everything:
            matches, withheld = self._everything(access), self._withheld_facts(access)
        else:
            above = access.withheld if lists_withheld else frozenset()
            withheld = self._answers(question, access, above, only_relevant=True)
            if for_a_model and question.text.strip():
                query = self._recalling.query(question, access.allowed)
                matches = BudgetFiller(self._store, access, query, always=always).hits()
            else:
                matches = self._answers(question, access, access.allowed, only_relevant=not always)
        standing = self._standing(access) + (self._memory_file(access) if always else [])
        standing += self._from_sources(question, access, caller)
        matched = {hit.id for hit in matches}
        unmatched = {hit.id: hit for hit in standing if hit.id not in matched}
        guided = guidance(self._core, access, [*unmatched.values(), *matches])
        return Context(
            [hit for hit in unmatched.values() if hit.id not in guided.overtaken],
            [hit for hit in matches if hit.id not in guided.overtaken],
            withheld,
            question.transfer,
            within_budget(guided.conventions, CONVENTION_BUDGET),
            self._core.now(),
        )

    def edit_times(self, context: Context) -> dict[str, datetime]:
        """When each used memory or turn that has been edited was last edited."""
        records = [hit.record for hit in context.used]
        summarised = (each for hit in context.used for each in hit.use().summarises)
        return {
            record.id: record.edited_at
            for record in (*records, *(self._store.get(Memory, each) for each in summarised))
            if isinstance(record, Memory | Message) and record.edited_at
        }

    def _answers(
        self,
        question: Question,
        access: AccessFilter,
        groups: frozenset[str],
        *,
        only_relevant: bool,
    ) -> list[Hit]:
        hits = self._recalling.rank(
            question, access, groups, MAX_ANSWERS, only_relevant=only_relevant
        )
        updates, found = Updates(self._store, access), {hit.id for hit in hits}
        answers: dict[str, Hit] = {}
        for hit in hits:
            newer = updates.needed_by(hit) if groups is access.allowed else []
            if newer is not None and (
                hit.kind is not Kind.TURN
                or adds_to_memories(self._store, access, hit, found, question.text)
            ):
                answers |= {each.id: each for each in (*newer, hit) if each.id not in answers}
        return list(answers.values())

    def _from_sources(self, question: Question, access: AccessFilter, caller: Caller) -> list[Hit]:
        """Passages of each picked source, even if none matches, as for "Summarise this"."""
        keys = {AccessGroup(Kind.PASSAGE, source).key: source for source in caller.sources}
        picked = access.allowed.intersection(keys)
        ranked = self._recalling.rank(question, access, picked, _PASSAGES_PER_SOURCE * len(picked))
        best = {hit.record.id: hit for hit in reversed(ranked)}
        sources = (source for key, source in keys.items() if key in picked)
        one_each = (best.get(each) or find_hit(self._store, owned_id(each, 0)) for each in sources)
        return within_budget(
            [*filter(None, one_each), *ranked[:MIN_SOURCE_PASSAGES]], SOURCE_BUDGET
        )

    def _standing(self, access: AccessFilter) -> list[Hit]:
        visible = filter(access.sees, self._store.grouped(if_standing, Memory)[STANDING])
        standing = sorted(visible, key=_seeds_first)
        return access.current(within_budget(map(hit_of_memory, standing), STANDING_BUDGET))

    def _memory_file(self, access: AccessFilter) -> list[Hit]:
        shown = overview(self._store, access)
        return [*shown.entries, *shown.summaries]

    def _everything(self, access: AccessFilter) -> list[Hit]:
        both_files = (*self._standing(access), *self._memory_file(access))
        return list({hit.id: hit for hit in both_files}.values())

    def _withheld_facts(self, access: AccessFilter) -> list[Hit]:
        ranked = self._store.view(_weightiest_first, Memory)
        above = (each for each in ranked if access.in_reach(each) and not access.sees(each))
        return within_budget(map(hit_of_memory, above), OVERVIEW_BUDGET)


def _weightiest_first(memories: Iterable[Memory]) -> list[Memory]:
    return sorted(memories, key=lambda each: (each.importance, each.last_said_at), reverse=True)


def _seeds_first(memory: Memory) -> tuple[bool, int]:
    return memory.source.origin is not Origin.SEED, -memory.importance
