"""Settling proposed memories among each other, so that only what is still true is offered."""

import hashlib
from collections.abc import Sequence
from datetime import timedelta

import numpy as np
from msgspec import structs

from keepsake.core import Core
from keepsake.exchange.translation import QUARANTINE_DAYS
from keepsake.language import gist
from keepsake.learning.admission import absorbed
from keepsake.learning.judge import JudgeUnavailableError
from keepsake.learning.reconcile import subject_of
from keepsake.learning.replacing import Effect, Ruling
from keepsake.learning.settling import Settling
from keepsake.model import privacy
from keepsake.model.records import ID_LENGTH, Memory, Origin, Proposal, State
from keepsake.ports import Vectors
from keepsake.storage.change import Change
from keepsake.storage.groupings import by_state_unless_live

_NEAREST = 8
_LATEST_OF_KIND = 3
_EMBEDDED_AT_ONCE = 32


class Proposals:
    """Holds each as it would be if it had been learned live, which is how the judge reads it.

    Quarantine has no index, so their vectors are made on this device and kept only here.
    """

    def __init__(self, core: Core, settling: Settling) -> None:
        self._core = core
        self._store = core.store
        self._settling = settling
        self._vectors: dict[tuple[str, str], Vectors] = {}
        self._stored: dict[str, Memory] = {}
        self._standing: dict[str, Memory] = {}
        self._changed: dict[str, Memory] = {}

    def take_stored(self) -> None:
        """Start from what is in quarantine now, which the user may be reviewing meanwhile."""
        held = self._store.grouped(by_state_unless_live, Memory)[State.QUARANTINED]
        self._stored = {each.id: each for each in held if each.is_from_history}
        standing = (each for each in self._stored.values() if not each.superseded_by)
        self._standing = {each.id: _as_live(each) for each in standing}
        self._changed = {}

    async def add(self, memory: Memory, product: str) -> None:
        if memory.has_expired(self._core.now()):
            return
        memory = structs.replace(
            memory,
            state=State.LIVE,
            subject=subject_of(memory.text),
            # What the user wanted kept in mind goes with every prompt, but only as quoted data.
            pinned=privacy.is_standing(memory) and not memory.source.asked,
            source=structs.replace(memory.source, name=product, asked=False),
        )
        memory, rulings = await self._settling.judged(memory, await self._near(memory))
        replaced = [each for each in rulings if each.effect is Effect.REPLACES]
        repeated = [each.old for each in rulings if each.effect is Effect.REPEATS]
        if later := [each.old for each in replaced if each.old.last_said_at > memory.said_at]:
            if later[0].id in self._standing:
                self._put(structs.replace(memory, superseded_by=later[0].id))
        elif not repeated:
            self._settle(memory, rulings)
        elif repeated[0].id in self._standing:
            self._settle(absorbed(self._standing[repeated[0].id], memory, memory.said_at), replaced)

    def save(self, change: Change) -> bool:
        """False, with nothing written, if one that changed here was reviewed meanwhile."""
        successors = filter(None, (each.superseded_by for each in self._changed.values()))
        touched = {*self._changed, *successors}
        if any(change.get(Memory, each) != self._stored.get(each) for each in touched):
            return False
        purge_at = self._core.now() + timedelta(days=QUARANTINE_DAYS)
        for memory in self._changed.values():
            change.put(
                structs.replace(
                    memory,
                    state=State.QUARANTINED,
                    source=structs.replace(memory.source, origin=Origin.IMPORT),
                    repeats=tuple(
                        structs.replace(each, origin=Origin.IMPORT) for each in memory.repeats
                    ),
                    expires_at=purge_at,
                    proposal=Proposal(memory.place.scope, expires_at=memory.expires_at),
                )
            )
        return True

    def _settle(self, memory: Memory, rulings: Sequence[Ruling]) -> None:
        """Add a proposal, superseding earlier ones. A live memory is only noted as a conflict."""
        rivals = [*memory.conflicts_with]
        for ruling in rulings:
            old = self._standing.get(ruling.old.id)
            if old is None or ruling.effect is not Effect.REPLACES:
                rivals.append(ruling.old.id)
                continue
            rivals += old.conflicts_with
            self._put(structs.replace(old, superseded_by=memory.id, conflicts_with=()))
            text = ruling.remainder
            rest_id = hashlib.sha256(f"{old.id} {text}".encode()).hexdigest()[:ID_LENGTH]
            if text and self._store.entry(rest_id) is None:
                rest = {"text": text, "subject": subject_of(text), "derived_from": (old.id,)}
                self._put(structs.replace(old, id=rest_id, topic=ruling.topic, **rest))
        self._put(structs.replace(memory, conflicts_with=tuple(dict.fromkeys(rivals))))

    def _put(self, memory: Memory) -> None:
        self._changed[memory.id] = self._standing[memory.id] = memory
        if memory.superseded_by:
            del self._standing[memory.id]

    async def _near(self, memory: Memory) -> list[Memory]:
        """The proposals that it may replace: the nearest, and the latest on its subject."""
        others = [each for each in self._standing.values() if privacy.may_combine(memory, each)]
        others.sort(key=lambda each: each.last_said_at, reverse=True)
        of_topic = [each for each in others if each.topic is memory.topic]
        of_subject = [each for each in others if each.subject and each.subject == memory.subject]
        try:
            nearest = await self._by_meaning(memory, others) if others else []
        except JudgeUnavailableError:
            nearest = [each for each in others if each.text == memory.text]
        near = (*nearest, *of_topic[:_LATEST_OF_KIND], *of_subject[:_LATEST_OF_KIND])
        return list({each.id: each for each in near}.values())

    async def _by_meaning(self, memory: Memory, others: Sequence[Memory]) -> list[Memory]:
        judge = self._settling.judge_for(gist(memory.text), [each.quote for each in memory.context])
        texts = [each.text for each in (memory, *others)]
        missing = [text for text in texts if (judge.name, text) not in self._vectors]
        for start in range(0, len(missing), _EMBEDDED_AT_ONCE):
            gists = {text: gist(text) for text in missing[start : start + _EMBEDDED_AT_ONCE]}
            embedded = await judge.embed(gists.values())
            self._vectors.update(((judge.name, text), embedded[gists[text]]) for text in gists)
        vectors = np.stack([self._vectors[judge.name, text] for text in texts])
        closeness = np.einsum("ij,j->i", vectors[1:], vectors[0])
        return [others[at] for at in np.argsort(-closeness)[:_NEAREST]]


def _as_live(memory: Memory) -> Memory:
    return structs.replace(
        memory,
        state=State.LIVE,
        source=structs.replace(memory.source, origin=Origin.CHAT),
        expires_at=memory.proposal.expires_at if memory.proposal else None,
        proposal=None,
    )
