"""Decides what of memory goes with one prompt."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from keepsake.core import Core
from keepsake.index.items import Kind
from keepsake.learning.saving import correcting_turns
from keepsake.model.callers import Caller
from keepsake.model.receipts import Transfer
from keepsake.model.records import Chip, Convention, Memory, Message, Origin, owned_id
from keepsake.recall.access import AccessFilter
from keepsake.recall.guidance import guidance
from keepsake.recall.hits import Hit, find_hit, hit_of_memory, memory_message
from keepsake.recall.intent import asks_about_history, asks_for_everything
from keepsake.recall.message import estimate_tokens
from keepsake.recall.overview import OVERVIEW_BUDGET, overview
from keepsake.recall.searching import EVERYTHING, Question, Recalling, question_text
from keepsake.storage.groupings import STANDING, by_turn, if_standing
from keepsake.storage.searchable import AccessGroup

MAX_MATCHES = 8
MAX_SOURCE_PASSAGES = 3
# In tokens. Matches alone fit the 4,096-token window that local servers start with.
MATCH_BUDGET = 3000
STANDING_BUDGET = 4000
CONVENTION_BUDGET = 1500
_TOKENS_AROUND_AN_ENTRY = 12


@dataclass(frozen=True)
class Context:
    standing: list[Hit] = field(default_factory=list)
    """What goes with every prompt, less any of it that also matched."""
    matches: list[Hit] = field(default_factory=list)
    withheld: list[Hit] = field(default_factory=list)
    """Matches above the reader's level. They are for the user's eyes, never a model's."""
    transfer: Transfer | None = None
    conventions: list[Hit] = field(default_factory=list)

    @property
    def used(self) -> list[Hit]:
        return [*self.standing, *self.matches, *self.conventions]

    @property
    def message(self) -> str | None:
        return memory_message(self.used)


class Contexts:
    def __init__(self, core: Core, recalling: Recalling) -> None:
        self._core = core
        self._store = core.store
        self._recalling = recalling

    async def build(self, caller: Caller, prompt: str, earlier_prompts: list[str]) -> Context:
        wants_everything = asks_for_everything(prompt)
        text = "" if wants_everything else question_text(prompt, earlier_prompts)
        question = await self._recalling.ask(caller, text, EVERYTHING)
        access = self._recalling.access(caller, EVERYTHING)
        if not access.permissions.reads:
            return Context()
        always = caller.situation.chip is Chip.ON
        if wants_everything:
            matches, withheld = self._everything(access), self._withheld_facts(access)
        else:
            found = self._matches(question, access, access.allowed, only_relevant=not always)
            matches = within_budget(found, MATCH_BUDGET)
            withheld = self._matches(question, access, access.withheld, only_relevant=True)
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

    def _matches(
        self,
        question: Question,
        access: AccessFilter,
        groups: frozenset[str],
        *,
        only_relevant: bool,
    ) -> list[Hit]:
        hits = self._recalling.rank(
            question, access, groups, MAX_MATCHES, only_relevant=only_relevant
        )
        if not any(hit.kind is Kind.TURN for hit in hits) or asks_about_history(question.text):
            return hits
        # A turn adds nothing to the memory learned from it, and would mislead if that is outdated.
        learned = self._store.grouped(by_turn, Memory)
        corrections = self._store.view(correcting_turns, Convention)
        found = {hit.id for hit in hits}
        return [
            hit
            for hit in hits
            if hit.id not in corrections
            and all(each.id not in found and access.in_reach(each) for each in learned[hit.id])
        ]

    def _from_sources(self, question: Question, access: AccessFilter, caller: Caller) -> list[Hit]:
        """A chat draws on the sources that it picked even if nothing matches: "Summarise this"."""
        keys = {AccessGroup(Kind.PASSAGE, source).key: source for source in caller.sources}
        picked = access.allowed.intersection(keys)
        best = self._recalling.rank(question, access, picked, MAX_SOURCE_PASSAGES)
        openings = (find_hit(self._store, owned_id(keys[key], 0)) for key in keys if key in picked)
        return within_budget(
            (best or list(filter(None, openings)))[:MAX_SOURCE_PASSAGES], MATCH_BUDGET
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


def within_budget(hits: Iterable[Hit], tokens: int) -> list[Hit]:
    """The leading hits that fit, whole. One that is too long gives way to the next."""
    kept = []
    for hit in hits:
        if tokens <= _TOKENS_AROUND_AN_ENTRY * 2:
            break
        cost = estimate_tokens(hit.message_entry().text) + _TOKENS_AROUND_AN_ENTRY
        if cost <= tokens:
            kept.append(hit)
            tokens -= cost
    return kept


def _weightiest_first(memories: Iterable[Memory]) -> list[Memory]:
    return sorted(memories, key=lambda each: (each.importance, each.last_said_at), reverse=True)


def _seeds_first(memory: Memory) -> tuple[bool, int]:
    return memory.source.origin is not Origin.SEED, -memory.importance
