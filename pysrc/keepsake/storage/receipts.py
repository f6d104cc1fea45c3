"""Adding to the receipt of a stored reply."""

from typing import Any

from msgspec import structs

from keepsake.model.receipts import Receipt
from keepsake.model.records import Message
from keepsake.storage.change import Change


def amend_receipt(change: Change, reply_id: str, **fields: Any) -> None:
    """Tuples are extended, and other fields are set. A deleted reply is left alone."""
    reply = change.get(Message, reply_id)
    if reply is None:
        return
    receipt = reply.receipt or Receipt()
    amended = {
        name: getattr(receipt, name) + value if isinstance(value, tuple) else value
        for name, value in fields.items()
    }
    change.update(reply, receipt=structs.replace(receipt, **amended))
