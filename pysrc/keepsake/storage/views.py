"""Values that are derived from stored records, and cached until those change.

Three things own a `Views`: each kind of record, each shard, and the store as a whole.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from keepsake.model.records import Record

RecordT = TypeVar("RecordT", bound=Record)
ViewT = TypeVar("ViewT")
KeysOf = Callable[[RecordT], Iterable[str | None]]

# Past this many changes with no read between them, rebuilding a view costs less than updating it.
_MOST_CHANGES_FOLLOWED = 64


class IncrementalView(ABC):
    """A view of one kind of record that is updated after a change, where others are rebuilt."""

    @abstractmethod
    def replace(self, before: Any, after: Any) -> None:
        """Follow one record. It is new if `before` is None, and deleted if `after` is."""


@dataclass(slots=True)
class _Cached:
    view: Any
    given: object
    changes_since_read: int = 0


class Views:
    def __init__(self) -> None:
        self._cached: dict[Hashable, _Cached] = {}

    def get(self, key: Hashable, make: Callable[[], ViewT], given: object = None) -> ViewT:
        """`given` is whatever else the view depends on. It is rebuilt when that differs."""
        cached = self._cached.get(key)
        if cached is None or cached.given != given:
            cached = self._cached[key] = _Cached(make(), given)
        cached.changes_since_read = 0
        view: ViewT = cached.view
        return view

    def follow(self, before: Record | None, after: Record | None) -> None:
        for key, cached in list(self._cached.items()):
            cached.changes_since_read += 1
            is_in_use = cached.changes_since_read <= _MOST_CHANGES_FOLLOWED
            if is_in_use and isinstance(cached.view, IncrementalView):
                cached.view.replace(before, after)
            else:
                del self._cached[key]

    def clear(self) -> None:
        self._cached.clear()


class Grouping(IncrementalView, Generic[RecordT]):
    """Records under the keys that a function gives for each. Empty keys are left out."""

    def __init__(self, keys_of: KeysOf[RecordT], records: Collection[RecordT]) -> None:
        self._keys_of = keys_of
        self._groups: dict[str, dict[str, RecordT]] = {}
        for record in records:
            for key in keys_of(record):
                if key:
                    self._groups.setdefault(key, {})[record.id] = record

    def __contains__(self, key: str) -> bool:
        return key in self._groups

    def __getitem__(self, key: str) -> list[RecordT]:
        return list(self._groups.get(key, {}).values())

    def replace(self, before: RecordT | None, after: RecordT | None) -> None:
        if before:
            for key in self._keys(before) - self._keys(after):
                del self._groups[key][before.id]
                if not self._groups[key]:
                    del self._groups[key]
        if after:
            for key in self._keys(after):
                self._groups.setdefault(key, {})[after.id] = after

    def _keys(self, record: RecordT | None) -> set[str]:
        return set(filter(None, self._keys_of(record))) if record else set()
