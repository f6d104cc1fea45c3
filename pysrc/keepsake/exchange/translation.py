"""Converts stored memories to the lines of an export, and back."""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta

from msgspec import structs

from keepsake.exchange.items import (
    PortableConvention,
    PortableMemory,
    PortableSignal,
    PortableSource,
)
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import (
    Category,
    Convention,
    Memory,
    Origin,
    Pattern,
    Proposal,
    Signal,
    Source,
    State,
    new_id,
)
from keepsake.model.scopes import Place

QUARANTINE_DAYS = 30
_STATES_ON_ACCEPTING = {State.SUPERSEDED: State.ARCHIVED, State.QUARANTINED: State.LIVE}

_COPIED_FIELDS = (
    "text",
    "category",
    "importance",
    "pinned",
    "kept_out_of_core",
    "topic",
    "repeated_at",
    "edited_at",
)


def portable_memory(memory: Memory, project: str, turn_names: Mapping[str, str]) -> PortableMemory:
    return PortableMemory(
        id=memory.id,
        level=memory.level,
        scope=memory.place.scope,
        project=project,
        state=memory.state,
        rule=privacy.is_instruction(memory),
        source=_portable_source(memory.source, turn_names),
        repeats=tuple(_portable_source(each, turn_names) for each in memory.repeats),
        said_at=memory.said_at,
        expires_at=memory.expires_at,
        superseded_by=memory.superseded_by,
        **{name: getattr(memory, name) for name in _COPIED_FIELDS},
    )


def portable_convention(
    convention: Convention, project: str, turn_names: Mapping[str, str]
) -> PortableConvention:
    signals = tuple(
        PortableSignal(
            at=each.at,
            accepted=each.accepted,
            cue=each.cue,
            source=_portable_source(each.source, turn_names),
        )
        for each in convention.signals
    )
    return PortableConvention(
        text=convention.text,
        topic=convention.topic,
        level=convention.level,
        scope=convention.place.scope,
        project=project,
        state=convention.state,
        ignored=convention.ignored,
        signals=signals,
    )


def _portable_source(source: Source, turn_names: Mapping[str, str]) -> PortableSource:
    """`turn_names` gives, for each turn that the export holds, its id there."""
    turn = turn_names.get(source.turn or "", "")
    return PortableSource(
        origin=source.original or source.origin,
        name=source.name,
        location=source.location,
        quote=source.quote,
        conversation=(source.turn or "").partition("/")[0] if turn else "",
        turn=turn,
    )


class RecordBuilder:
    """Makes quarantined records of one file's lines."""

    def __init__(
        self, place: Place, level: Level, now: datetime, find_turn: Callable[[str, str], str | None]
    ) -> None:
        """`find_turn` gives a turn's id here, from its conversation's and its own in the file."""
        self._find_turn = find_turn
        self._place = place
        self._level = level
        self._now = now

    def memory(self, record_id: str, item: PortableMemory, product: str) -> list[Memory]:
        """A memory, followed by its history, which shares its level and refers to nothing else."""
        level = privacy.rewritten_level(self._level, (each.level for each in (item, *item.history)))
        latest = self._held(record_id, item, product, level)
        family = {item.id: latest.id}
        records = [latest]
        for earlier in item.history:
            successor = family.get(earlier.superseded_by or "", latest.id)
            record = self._held(new_id(), earlier, product, level)
            records.append(structs.replace(record, superseded_by=successor))
            family[earlier.id] = record.id
        return records

    def convention(self, record_id: str, item: PortableConvention, product: str) -> Memory:
        """It is quarantined as a memory, so code that reads conventions never sees it."""
        signals = tuple(
            Signal(each.at, each.accepted, each.cue, self._source(each.source, product))
            for each in item.signals
        )
        line = PortableMemory(
            text=item.text,
            category=Category.PATTERNS,
            said_at=signals[0].at,
            scope=item.scope,
            state=item.state,
            project=item.project,
        )
        pattern = Pattern(item.topic, signals, item.ignored)
        level = privacy.rewritten_level(self._level, [item.level])
        return self._held(record_id, line, product, level, pattern)

    def _held(
        self,
        record_id: str,
        item: PortableMemory,
        product: str,
        level: Level,
        pattern: Pattern | None = None,
    ) -> Memory:
        proposal = Proposal(
            scope=item.scope or self._place.scope,
            project=item.project,
            state=_STATES_ON_ACCEPTING.get(item.state, item.state),
            expires_at=item.expires_at,
            pattern=pattern,
        )
        source = self._source(item.source, product)
        return Memory(
            id=record_id,
            level=level,
            place=self._place,
            state=State.QUARANTINED,
            source=_as_rule(source) if item.rule else source,
            repeats=tuple(self._source(each, product) for each in item.repeats),
            said_at=item.said_at or self._now,
            expires_at=self._now + timedelta(days=QUARANTINE_DAYS),
            proposal=proposal,
            **{name: getattr(item, name) for name in _COPIED_FIELDS},
        )

    def _source(self, source: PortableSource, product: str) -> Source:
        """Whatever origin a file claims, what came from it is an import, and so quoted data."""
        is_import = source.origin is Origin.IMPORT
        return Source(
            Origin.IMPORT,
            source.name or (product if is_import else ""),
            source.location,
            turn=self._find_turn(source.conversation, source.turn) if source.turn else None,
            quote=source.quote,
            original=None if is_import else source.origin,
        )


def _as_rule(source: Source) -> Source:
    """Give an exported rule its original origin, so that once accepted it is followed again."""
    if source.original not in (Origin.HAND, Origin.CHAT, Origin.SEED):
        return source
    return structs.replace(source, origin=source.original or source.origin, original=None)
