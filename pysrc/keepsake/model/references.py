"""Which fields of a record hold ids, so that a restore can give records other ids."""

from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import Struct, structs

from keepsake.model import receipts, records
from keepsake.model.scopes import Place

StructT = TypeVar("StructT", bound=Struct)

# Each field holds an id, a struct of this table, a tuple of either, or a dictionary keyed by ids.
_ID_FIELDS: dict[type, tuple[str, ...]] = {
    Place: ("organization", "profile", "project"),
    records.Settings: ("id",),
    records.DeviceSettings: (
        "id",
        "last_place",
        "last_connection",
        "recent_saves",
        "recent_chats",
        "assistant_keys",
    ),
    records.AssistantKey: ("assistant",),
    records.RecentSave: ("added",),
    records.Organization: ("id", "merged_into"),
    records.Profile: ("id", "place", "merged_into"),
    records.Project: ("id", "place", "merged_into"),
    records.Connection: ("id",),
    records.Assistant: ("id", "place", "deliveries"),
    records.Delivery: ("texts",),
    records.Memory: (
        "id",
        "place",
        "source",
        "repeats",
        "superseded_by",
        "derived_from",
        "proposal",
        "competed_with",
        "context",
        "conflicts_with",
    ),
    records.Source: ("turn",),
    records.Proposal: ("pattern",),
    records.Pattern: ("signals",),
    records.Signal: ("source",),
    records.Convention: ("id", "place", "signals"),
    records.Document: ("id", "place", "replaces"),
    records.Content: ("id",),
    records.Chat: ("id", "place", "connection", "members", "sources", "bookmark"),
    records.Bookmark: ("connection",),
    records.Message: ("id", "receipt", "trace"),
    receipts.Receipt: (
        "used",
        "withheld",
        "transfers",
        "saved",
        "followed",
        "taught",
        "to_forget",
        "retried",
        "edited",
    ),
    receipts.Attempt: ("transfers", "used", "followed"),
    receipts.Use: ("id", "summarises"),
    receipts.Transfer: ("turns", "memories"),
    receipts.Saved: ("memory", "turn"),
    receipts.Trace: ("echoes",),
    receipts.Echo: ("id",),
}


def with_ids_replaced(struct: StructT, new_id: Callable[[str], str]) -> StructT:
    changes = {
        field: _replaced(value, new_id)
        for field in _ID_FIELDS[type(struct)]
        if (value := getattr(struct, field))
    }
    return structs.replace(struct, **changes)


def _replaced(value: Any, new_id: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return new_id(value)
    if isinstance(value, tuple):
        return tuple(_replaced(each, new_id) for each in value)
    if isinstance(value, dict):
        return {new_id(key): each for key, each in value.items()}
    return with_ids_replaced(value, new_id)
