"""Records as the command line shows them: as JSON, and as lines for a person."""

from collections.abc import Iterable, Iterator

from keepsake.library.review import Reviewable
from keepsake.model import privacy
from keepsake.model.records import Convention, Memory
from keepsake.model.scopes import Scope
from keepsake.recall.hits import Hit

_INDENT = "    "


def memory_json(memory: Memory) -> dict[str, object]:
    return {
        **_shared_json(memory),
        "category": memory.category,
        "importance": memory.importance,
        "pinned": memory.pinned,
    }


def waiting_json(record: Reviewable) -> dict[str, object]:
    kind = type(record).__name__.lower()
    return {
        **_shared_json(record),
        "kind": kind,
        "subject": record.topic,
        "scope": _scope(record),
        "text": _proposed(record),
    }


def hit_json(hit: Hit) -> dict[str, object]:
    return {
        "id": hit.id,
        "kind": hit.kind.name.lower(),
        "text": hit.text,
        "level": hit.level,
        "source": hit.source,
        "at": hit.at.isoformat(),
        "score": round(hit.score, 4),
        "reasons": hit.reasons,
    }


def memory_lines(memories: Iterable[Memory]) -> Iterator[str]:
    for memory in memories:
        details = [memory.level.label, memory.place.scope]
        if memory.pinned:
            details.append("pinned")
        yield _entry(memory.id, [*details, memory.source, memory.said_at.date()], memory.text)


def waiting_lines(records: Iterable[Reviewable]) -> Iterator[str]:
    subject = None
    for record in records:
        topic = record.topic if isinstance(record, Memory) and record.proposal else None
        if topic != subject:
            subject = topic
            yield f"# {(topic or 'other').capitalize()}"
        kind = "correction" if isinstance(record, Convention) else record.state
        if isinstance(record, Memory) and privacy.is_instruction(record):
            kind = f"{kind}, becomes a rule"
        yield _entry(
            record.id, [kind, record.level.label, _scope(record), record.source], _proposed(record)
        )


def hit_lines(hits: Iterable[Hit]) -> Iterator[str]:
    for hit in hits:
        details = [f"{hit.score:.2f}", hit.level.label, hit.source, hit.at.date()]
        yield _entry(hit.id, details, hit.text)


def indented(text: str) -> str:
    """No line of a text starts at the margin, where it could pose as another entry."""
    return _INDENT + text.replace("\n", "\n" + _INDENT)


def _entry(record_id: str, details: Iterable[object], text: str) -> str:
    heading = " ".join(" · ".join(map(str, details)).split())
    return f"{record_id}  {heading}\n{indented(text)}"


def _scope(record: Reviewable) -> Scope:
    """The scope that it will have once accepted."""
    proposal = record.proposal if isinstance(record, Memory) else None
    return (proposal or record.place).scope


def _proposed(record: Reviewable) -> str:
    if isinstance(record, Convention) and not record.signals[-1].accepted:
        return f"Stop following: {record.text}"
    return record.text


def _shared_json(record: Reviewable) -> dict[str, object]:
    return {
        "id": record.id,
        "text": record.text,
        "level": record.level,
        "scope": record.place.scope,
        "state": record.state,
        "origin": record.source.origin,
        "source": str(record.source),
        "at": record.said_at.isoformat(),
    }


def replaced_lines(replaced: Iterable[Memory]) -> list[str]:
    return [
        f"Replaced this; `keepsake memory unarchive {each.id}` undoes that:\n{indented(each.text)}"
        for each in replaced
    ]
