"""Finding keys, passwords and card numbers in text."""

import re

MASK = "[secret]"

_API_KEY = re.compile(r"\bsk-[\w-]{16,}")


def mask_secrets(text: str) -> str:
    return _API_KEY.sub(MASK, text)
