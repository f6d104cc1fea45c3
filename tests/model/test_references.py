"""Every string in a stored record is either an id, which a restore replaces, or listed here."""

from typing import get_args

import pytest
from msgspec import Struct, inspect

from keepsake.model.references import with_ids_replaced
from keepsake.storage.entries import StoredRecord

NOT_IDS = {
    "Answer": "connection model text error",
    "Assistant": "name upstream",
    "AssistantKey": "token_hash",
    "Chat": "title external_id",
    "CollectedFile": "path digest",
    "Connection": "name url model api_key system_prompt",
    "Content": "note",
    "Convention": "text topic",
    "Delivery": "session",
    "Document": "name left_out",
    "GatewayAddress": "url token",
    "Memory": "text subject",
    "Message": "text follows speaker external_id error taken_back",
    "Organization": "name",
    "Passage": "text location",
    "Pattern": "topic",
    "Profile": "name",
    "Project": "name shared_digest",
    "Proposal": "project",
    "ProviderAccess": "url key",
    "Receipt": "model note learning_note",
    "RecentSave": "file",
    "Repository": "name folder roots origin",
    "Source": "name location quote",
    "Transfer": "recipient url model system_prompt history local_time",
    "Use": "reasons",
}


def filled(kind):
    """A value of this type with "old" wherever a string can be."""
    match kind:
        case inspect.StrType():
            return "old"
        case inspect.StructType():
            return kind.cls(**{field.name: filled(field.type) for field in kind.fields})
        case inspect.UnionType():
            return next(filter(None, map(filled, kind.types)), None)
        case inspect.CollectionType():
            return (filled(kind.item_type),)
        case inspect.TupleType():
            return tuple(map(filled, kind.item_types))
        case inspect.DictType():
            return {filled(kind.key_type): filled(kind.value_type)}
    return None


def strings(value, owner="", field=""):
    if isinstance(value, str):
        yield owner, field, value
    elif isinstance(value, Struct):
        for name in value.__struct_fields__:
            yield from strings(getattr(value, name), type(value).__name__, name)
    elif value:
        for each in value.items() if isinstance(value, dict) else value:
            yield from strings(each, owner, field)


@pytest.mark.parametrize("kind", get_args(StoredRecord))
def test_every_id_is_replaced_and_no_other_string(kind):
    record = with_ids_replaced(filled(inspect.type_info(kind)), {"old": "new"}.__getitem__)
    for owner, field, value in strings(record):
        expected = "old" if field in NOT_IDS.get(owner, "").split() else "new"
        assert value == expected, f"List {owner}.{field} in model/references.py or in NOT_IDS."
