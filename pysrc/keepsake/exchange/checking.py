"""Validates imported items against the same limits as typed input."""

from datetime import UTC, datetime

from msgspec import structs

from keepsake.documents.limits import MAX_CHUNK_CHARACTERS, MAX_FILE_BYTES, RAISED_LIMITS
from keepsake.errors import InvalidInputError
from keepsake.exchange.items import (
    Portable,
    PortableConvention,
    PortableConversation,
    PortableDocument,
    PortableMemory,
    PortablePassage,
    PortableSource,
    PortableTurn,
)
from keepsake.model import privacy
from keepsake.model.validation import (
    MAX_FILE_NAME_LENGTH,
    MAX_MEMORY_LENGTH,
    MAX_NAME_LENGTH,
    valid_importance,
    valid_memory_text,
    valid_text,
    valid_turn_text,
)

_EARLIEST = datetime(1970, 1, 2, tzinfo=UTC)
_MOST_OMISSIONS = 20
_LATEST = datetime(2999, 1, 1, tzinfo=UTC)


def checked(item: Portable, now: datetime) -> Portable:
    """The item with its texts trimmed and its future dates moved to `now`. Raises if it is bad."""
    match item:
        case PortableMemory():
            history = tuple(_memory(earlier, now) for earlier in item.history)
            return structs.replace(_memory(item, now), history=history)
        case PortableConvention():
            return _convention(item, now)
        case PortableConversation():
            return _conversation(item, now)
        case PortableDocument():
            return _document(item, now)


def _memory(memory: PortableMemory, now: datetime) -> PortableMemory:
    if not memory.text.strip():
        raise InvalidInputError("It has no text.")
    return structs.replace(
        memory,
        id=_label(memory.id),
        text=valid_memory_text(memory.text),
        project=_label(memory.project),
        importance=valid_importance(memory.importance),
        source=_source(memory.source),
        repeats=tuple(map(_source, memory.repeats)),
        said_at=_clamped(memory.said_at, now),
        repeated_at=_clamped(memory.repeated_at, now),
        edited_at=_clamped(memory.edited_at, now),
        expires_at=_clamped(memory.expires_at, _LATEST),
        history=(),
    )


def _convention(convention: PortableConvention, now: datetime) -> PortableConvention:
    if not convention.signals:
        raise InvalidInputError("A convention has at least one signal.")
    signals = tuple(
        structs.replace(signal, at=_clamped(signal.at, now), source=_source(signal.source))
        for signal in convention.signals
    )
    return structs.replace(
        convention,
        text=valid_memory_text(convention.text),
        topic=_label(convention.topic),
        project=_label(convention.project),
        signals=signals,
    )


def _source(source: PortableSource) -> PortableSource:
    return structs.replace(
        source,
        name=_label(source.name, MAX_FILE_NAME_LENGTH),
        location=_label(source.location, MAX_FILE_NAME_LENGTH),
        quote=_label(source.quote, MAX_MEMORY_LENGTH),
        conversation=_label(source.conversation),
        turn=_label(source.turn),
    )


def _conversation(conversation: PortableConversation, now: datetime) -> PortableConversation:
    turns = tuple(
        PortableTurn(
            id=_label(turn.id) or str(position),
            speaker=_label(turn.speaker),
            text=valid_turn_text(turn.text, may_be_empty=True),
            at=_clamped(turn.at, now),
            level=turn.level,
        )
        for position, turn in enumerate(conversation.turns)
    )
    title = " ".join(_label(conversation.title).split())
    level = privacy.derived_level(
        [conversation.level, *(turn.level for turn in turns if turn.level)]
    )
    return structs.replace(
        conversation,
        id=_label(conversation.id),
        project=_label(conversation.project),
        title=title,
        level=level,
        turns=turns,
    )


def _document(document: PortableDocument, now: datetime) -> PortableDocument:
    if not 0 < len(document.passages) <= RAISED_LIMITS.chunks:
        raise InvalidInputError(f"A document has 1 to {RAISED_LIMITS.chunks:,} passages.")
    passages = tuple(
        PortablePassage(
            text=valid_text(passage.text, "passage", MAX_CHUNK_CHARACTERS),
            location=_label(passage.location, MAX_FILE_NAME_LENGTH),
        )
        for passage in document.passages
    )
    return structs.replace(
        document,
        name=valid_text(document.name, "file name", MAX_FILE_NAME_LENGTH),
        project=_label(document.project),
        added_at=_clamped(document.added_at, now),
        size=min(max(document.size, 0), RAISED_LIMITS.file_bytes),
        collection=_label(document.collection, MAX_FILE_NAME_LENGTH),
        digest=_label(document.digest),
        left_out=tuple(map(_label, document.left_out[:_MOST_OMISSIONS])),
        note=_label(document.note, MAX_FILE_BYTES),
        passages=passages,
    )


def _label(text: str, limit: int = MAX_NAME_LENGTH) -> str:
    """A name that is too long is cut, so that the item is still imported."""
    return valid_text(text[:limit], "name", limit, may_be_empty=True)


def _clamped(at: datetime | None, latest: datetime) -> datetime | None:
    if at is None:
        return None
    return min(max(at if at.tzinfo else at.replace(tzinfo=UTC), _EARLIEST), latest)
