"""Putting the finders together."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import takewhile
from unicodedata import normalize

from keepsake.model.secrets.labelled import (
    after_link,
    labelled_values,
    names_a_lock,
    names_a_subject,
)
from keepsake.model.secrets.labels import Label, LabelKind, labels_in
from keepsake.model.secrets.numbers import account_numbers
from keepsake.model.secrets.shapes import shaped_secrets
from keepsake.model.secrets.values import MASK, Span

_LONG_TEXT = 10_000
_FULL_WIDTH = re.compile("[\uff01-\uff5e\u00a0]+")
_ANY_ONE = re.compile(r"(?i)\b(?:an?|any|no|your|without)(?: \w+)? $")
_OWN = re.compile(r"(?i)(?:\b(?:my|our|his|her|their|as)|['’]s)(?: \w+){0,2} $")


def mask_secrets(text: str) -> str:
    return _split(text)[0]


def mask_turn(text: str) -> str:
    """Cached, since each write reads its whole shard again, and each prompt its history."""
    return _split_turn(text)[0]


def mask_parts(parts: Sequence[str], separator: str) -> list[str]:
    """Mask them as one text, since a key may run on and a label may stand in the part before."""
    masked = [*parts]
    for find in (_unlabelled, _labelled):
        spans, offset = deque(_spans(find, separator.join(masked))), 0
        for number, part in enumerate(masked):
            while spans and spans[0][1] <= offset:
                spans.popleft()
            shifted = ((max(start - offset, 0), end - offset) for start, end in spans)
            masked[number] = _without(part, shifted)
            offset += len(part) + len(separator)
    return masked


def secrets_in(text: str) -> list[str]:
    return _split(text)[1]


def repeats_secret(reply: str, prompt: str) -> bool:
    """Whether a reply holds a secret of its prompt where masking would not know it for one."""
    secrets = (each.strip("\"'`") for each in _split_turn(prompt)[1])
    held = [each for each in secrets if each and each in reply]
    return bool(held) and any(each in mask_secrets(reply) for each in held)


def hands_over_credential(sentence: str) -> bool:
    """Whether a masked sentence gives one away, if only as "my PIN is the year I was born"."""
    return MASK in sentence or any(_is_told(sentence, label) for label in labels_in(sentence))


def _is_told(sentence: str, label: Label) -> bool:
    if label.kind in (LabelKind.TOKEN, LabelKind.LOGIN) or names_a_subject(sentence, label):
        return False
    before = sentence[: label.start]
    if label.kind in (LabelKind.PASSWORD, LabelKind.PHRASE) and not _ANY_ONE.search(before):
        return True
    if label.kind is LabelKind.CODE and not names_a_lock(sentence, label):
        return False
    is_own_pin = label.kind is LabelKind.PIN and _OWN.search(before) is not None
    is_linked = after_link(sentence, label) is not None or sentence.startswith(":", label.end)
    is_document = (
        sentence[label.start : label.end].lower().endswith(("passport", "card", "account"))
    )
    return is_own_pin or (is_linked and not is_document)


def _split(text: str) -> tuple[str, list[str]]:
    """The masked text, and what was taken out. Shapes go first, as they may hold a label."""
    secrets = []
    for find in (_unlabelled, _labelled):
        spans = _spans(find, text)
        secrets += [text[start:end] for start, end in spans]
        text = _without(text, spans)
    return text, secrets


_split_short = lru_cache(maxsize=1024)(_split)
_split_long = lru_cache(maxsize=64)(_split)


def _split_turn(text: str) -> tuple[str, list[str]]:
    return (_split_long if len(text) > _LONG_TEXT else _split_short)(text)


def _spans(find: Callable[[str], list[Span]], text: str) -> list[Span]:
    # Each full-width character has a plain form of the same length, so the spans still fit.
    return _joined(find(text if text.isascii() else _FULL_WIDTH.sub(_narrowed, text)))


def _without(text: str, spans: Iterable[Span]) -> str:
    kept, position = [], 0
    for start, end in takewhile(lambda span: span[0] < len(text), spans):
        kept.append(text[position:start])
        position = end
    return MASK.join([*kept, text[position:]])


def _narrowed(run: re.Match[str]) -> str:
    return normalize("NFKC", run[0])


def _unlabelled(text: str) -> list[Span]:
    return [*shaped_secrets(text), *account_numbers(text)]


def _labelled(text: str) -> list[Span]:
    return [span for label in labels_in(text) for span in labelled_values(text, label)]


def _joined(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined
