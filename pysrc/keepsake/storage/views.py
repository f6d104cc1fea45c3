"""Arrangements of records that follow each change, so that one change never costs a scan of all."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from keepsake.model.records import Record

RecordT = TypeVar("RecordT", bound=Record)
ViewT = TypeVar("ViewT", bound="View")
KeysOf = Callable[[RecordT], Iterable[str | None]]

# Past this many changes with no reading between them, making a view anew costs less.
_MOST_CHANGES_FOLLOWED = 64


class View(Protocol):
    def replace(self, before: Any, after: Any) -> None:
        """Follow one record. It is new if `before` is None, and deleted if `after` is."""


@dataclass
class _Kept:
    view: Any
    changes_since_read: int = 0


class Views:
    """The views of one kind of record."""

    def __init__(self) -> None:
        self._kept: dict[object, _Kept] = {}

    def get(self, name: object, make: Callable[[], ViewT]) -> ViewT:
        if name not in self._kept:
            self._kept[name] = _Kept(make())
        kept = self._kept[name]
        kept.changes_since_read = 0
        view: ViewT = kept.view
        return view

    def follow(self, before: Record | None, after: Record | None) -> None:
        for name, kept in list(self._kept.items()):
            kept.changes_since_read += 1
            if kept.changes_since_read > _MOST_CHANGES_FOLLOWED:
                del self._kept[name]
            else:
                kept.view.replace(before, after)


class Grouping(Generic[RecordT]):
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
