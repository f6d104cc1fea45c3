"""Conventions: weighing what the user says about style, and their own review of the result."""

from collections.abc import Iterable
from datetime import datetime

from msgspec import structs

from keepsake.core import Core
from keepsake.language import Opinion
from keepsake.learning.conventions.confidence import ConventionStatus, status
from keepsake.learning.conventions.corrections import MAX_CORRECTION_CHARACTERS, corrections_in
from keepsake.model import privacy
from keepsake.model.callers import Caller
from keepsake.model.levels import Level
from keepsake.model.receipts import Saved
from keepsake.model.records import (
    Convention,
    Cue,
    Message,
    Origin,
    Signal,
    Source,
    State,
    latest_signals,
    new_id,
)
from keepsake.model.scopes import Place, Scope
from keepsake.model.validation import valid_name, valid_text
from keepsake.storage import removal
from keepsake.storage.change import Change
from keepsake.storage.receipts import amend_receipt
from keepsake.storage.unlearning import unlearn_convention


class Conventions:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store

    def find(self, convention_id: str) -> Convention | None:
        return self._store.get(Convention, convention_id)

    def require(self, convention_id: str) -> Convention:
        return self._store.require(Convention, convention_id)

    def around(self, place: Place) -> list[Convention]:
        """Those that bear on a place, whatever their level or status, latest first."""
        found = [
            each
            for each in self._store.all(Convention)
            if place.sees(each.place) and each.state is not State.QUARANTINED
        ]
        return sorted(found, key=lambda each: each.signals[-1].at, reverse=True)

    def learn(
        self,
        change: Change,
        caller: Caller,
        opinions: Iterable[Opinion],
        *,
        cue: Cue,
        turn: str | None,
        at: datetime,
    ) -> list[Convention]:
        """Weigh the user's opinions, if this reader may learn, and return what they bore on."""
        if not self._core.permissions(caller.situation).extracts:
            return []
        weighed = []
        for opinion in opinions:
            source = Source(Origin.CHAT, turn=turn, quote=opinion.quote)
            new = _new(opinion, caller, at, cue, source)
            weighed.append(self._admit(change, new, asks=self._core.settings.require_approval))
        return weighed

    async def learn_from_prompt(
        self, caller: Caller, prompt: Message, opinions: Iterable[Opinion]
    ) -> tuple[Saved, ...]:
        async with self._store.change() as change:
            weighed = self.learn(
                change, caller, opinions, cue=Cue.CORRECTION, turn=prompt.id, at=prompt.at
            )
        return tuple(Saved(each.id, prompt.id) for each in weighed)

    async def learn_from_edit(
        self, caller: Caller, reply: Message, opinions: Iterable[Opinion], at: datetime
    ) -> None:
        """What the edit taught is added to the reply's receipt."""
        async with self._store.change() as change:
            weighed = self.learn(change, caller, opinions, cue=Cue.EDIT, turn=reply.id, at=at)
            known = reply.receipt.taught if reply.receipt else ()
            saved = (Saved(each.id, reply.id) for each in weighed)
            if taught := tuple(each for each in saved if each not in known):
                amend_receipt(change, reply.id, taught=taught)

    async def propose(self, caller: Caller, correction: str, *, agent: str) -> list[Convention]:
        """Keep an agent's correction until the user approves it. Till then it changes nothing."""
        text = valid_text(correction, "correction", MAX_CORRECTION_CHARACTERS)
        text = " ".join(privacy.reusable_text(text).split())
        source = Source(Origin.AGENT, valid_name(agent), quote=text)
        opinions = corrections_in(text) or [Opinion(text.casefold().rstrip("."), text)]
        async with self._store.change() as change:
            self._core.permissions(caller.situation).require_writes()
            now = self._core.now()
            proposals = (_new(each, caller, now, Cue.CORRECTION, source) for each in opinions)
            return [self._hold(change, proposal) for proposal in proposals]

    async def review(self, convention_id: str, *, accepted: bool) -> None:
        """The user's own verdict. Accepting also approves one that waits, and ends ignoring."""
        async with self._store.change() as change:
            privacy.require_workspace_memory(self._core.settings)
            convention = self.require(convention_id)
            verdict = Signal(self._core.now(), accepted, Cue.REVIEW, Source(Origin.HAND))
            if convention.state is State.LIVE:
                reviewed = self._weigh(change, structs.replace(convention, signals=(verdict,)))
                change.update(reviewed, ignored=reviewed.ignored and not accepted)
            elif accepted:
                self._approve(change, convention, verdict)
            else:
                await removal.delete_conventions(self._store, change, [convention])

    async def edit(
        self, convention_id: str, *, ignored: bool | None = None, level: Level | None = None
    ) -> None:
        async with self._store.change() as change:
            convention = self.require(convention_id)
            if ignored is not None:
                change.update(convention, ignored=ignored)
            if level is not None:
                change.update(convention, level=level)
                removal.unquote_if_lowered(change, convention)

    async def widen(self, convention_id: str) -> None:
        """Make a project's convention hold in its whole profile."""
        async with self._store.change() as change:
            convention = self.require(convention_id)
            change.update(convention, place=convention.place.widened(Scope.PERSONAL))

    async def undo(self, convention_id: str, turn: str) -> None:
        """Take back what one turn said of a convention, and so of its opposites."""
        async with self._store.change() as change:
            convention = self.require(convention_id)
            for each in self._of_topic(change, convention):
                unlearn_convention(change, each, turn)
            await removal.take_back(self._store, change, [turn], convention)

    async def delete(self, convention_id: str) -> None:
        async with self._store.change() as change:
            convention = self.require(convention_id)
            await removal.delete_conventions(self._store, change, [convention])

    def _approve(self, change: Change, waiting: Convention, verdict: Signal) -> None:
        # Approving "Don't use camelCase" confirms a rejection.
        verdict = structs.replace(verdict, accepted=waiting.signals[-1].accepted)
        approved = structs.replace(waiting, signals=(*waiting.signals, verdict))
        if self._weigh(change, approved).id != waiting.id:
            change.delete(waiting.id)

    def _admit(self, change: Change, new: Convention, *, asks: bool) -> Convention:
        """Only agreeing with what is already active needs no approval."""
        known = self._twin(change, new, State.LIVE)
        is_active = known is not None and status(known, self._core.now()) is ConventionStatus.ACTIVE
        if asks and not (is_active and new.signals[-1].accepted):
            return self._hold(change, new)
        return self._weigh(change, new)

    def _hold(self, change: Change, new: Convention) -> Convention:
        return self._join(change, new, State.AWAITING_APPROVAL)

    def _weigh(self, change: Change, new: Convention) -> Convention:
        """Accepting a pattern counts against the others of its topic."""
        weighed = self._join(change, new, State.LIVE)
        against = [structs.replace(each, accepted=False) for each in new.signals if each.accepted]
        for rival in self._of_topic(change, weighed):
            if against and rival.text != weighed.text and rival.state is State.LIVE:
                change.update(rival, signals=latest_signals([*rival.signals, *against]))
        return weighed

    def _join(self, change: Change, new: Convention, state: State) -> Convention:
        if twin := self._twin(change, new, state):
            return change.update(twin, signals=latest_signals([*twin.signals, *new.signals]))
        return change.put(structs.replace(new, state=state))

    def _twin(self, change: Change, convention: Convention, state: State) -> Convention | None:
        twins = [
            each
            for each in self._of_topic(change, convention)
            if each.text == convention.text and each.state is state
        ]
        return max(twins, key=lambda each: each.id == convention.id, default=None)

    def _of_topic(self, change: Change, convention: Convention) -> list[Convention]:
        return [
            each
            for each in change.all(Convention)
            if each.topic == convention.topic and privacy.may_combine(each, convention)
        ]


def _new(opinion: Opinion, caller: Caller, at: datetime, cue: Cue, source: Source) -> Convention:
    return Convention(
        id=new_id(),
        text=opinion.text,
        topic=opinion.topic,
        level=caller.situation.level,
        place=caller.place,
        signals=(Signal(at, opinion.accepted, cue, source),),
    )
