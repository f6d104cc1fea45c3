"""Card, bank and identity numbers that are known by a checksum or by their layout."""

import re
from collections.abc import Iterator
from unicodedata import normalize

from keepsake.model.secrets.values import Span

_MIN_CARD_DIGITS = 13
_MAX_CARD_DIGITS = 19
_MIN_IBAN_CHARACTERS = 15
_MIN_IBAN_DIGITS = 2
_MIN_IDENTITY_DIGITS = 9
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789"))

_DIGIT_GROUPS = re.compile(
    r"\d(?<![A-Za-z0-9_]\d)(?<!\d\.\d)\d*+(?:[\s.,_/\u2010-\u2015-]{1,3}+\d++)*+"
)
_DIGITS = re.compile(r"\d+")
_CARD_PREFIX = re.compile(r"4|5[0-8]|2[2-7]|3[04-8]|6")
_CARD_LAYOUTS = ((4, 4, 4, 4, 3), (4, 4, 4, 4), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3))
# Each begins at its first digit, which is far quicker to look for than a letter.
_IBAN = re.compile(
    r"\d(?<=\b[A-Za-z]{2}\d)\d(?:[ -]?[A-Za-z\d]{4}){2,7}(?:[ -]?[A-Za-z\d]{1,3})?\b", re.ASCII
)
_IDENTITY = re.compile(
    r"""\d(?<![\w.-]\d)(?:
        (?<!9)\d\d-\d\d-\d{4}                                     # United States
      | \d\d\.\d{3}\.\d{3}-\d\d                                   # Brazil
      | \d{5}(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d{4}[\dX]           # China
      | \d(?:0\d|1[0-2])[0-3]\d-[1-4]\d{6}                        # South Korea
    )(?![\w-])""",
    re.VERBOSE | re.ASCII,
)


def account_numbers(text: str) -> Iterator[Span]:
    # Counting spares most texts the patterns. Digits of other scripts are not counted.
    digits = len(text.encode().translate(None, _NOT_DIGITS)) if text.isascii() else len(text)
    for run in _DIGIT_GROUPS.finditer(text) if digits >= _MIN_CARD_DIGITS else ():
        yield from ((run.start() + start, run.start() + end) for start, end in _card_spans(run[0]))
    if digits >= _MIN_IDENTITY_DIGITS:
        yield from (match.span() for match in _IDENTITY.finditer(text))
    for match in _IBAN.finditer(text) if digits >= _MIN_IBAN_DIGITS else ():
        start = match.start() - 2
        # The last groups may be the words that follow it.
        ends = [group.end() for group in re.finditer(r"\w+", text[start : match.end()])]
        valid = (end for end in reversed(ends) if _is_iban(text[start : start + end]))
        if length := next(valid, 0):
            yield start, start + length


def _is_iban(written: str) -> bool:
    iban = re.sub("[ -]", "", written)
    digits = "".join(str(int(character, 36)) for character in iban[4:] + iban[:4])
    is_hash = re.fullmatch("[a-f0-9]+", written) is not None
    return len(iban) >= _MIN_IBAN_CHARACTERS and int(digits) % 97 == 1 and not is_hash


def _card_spans(run: str) -> Iterator[Span]:
    """The card numbers in a run of digit groups, which may go on with an expiry date."""
    if len(run) < _MIN_CARD_DIGITS or re.fullmatch(r"\d+\.\d+", run):
        return
    groups = list(_DIGITS.finditer(run))
    lengths = tuple(len(group[0]) for group in groups)
    index = 0
    while index < len(groups):
        taken = 1
        for count in _card_sizes(lengths, index):
            card = groups[index : index + count]
            if _is_card(normalize("NFKC", "".join(group[0] for group in card))):
                yield card[0].start(), card[-1].end()
                taken = count
                break
        index += taken


def _card_sizes(lengths: tuple[int, ...], index: int) -> list[int]:
    """How many groups, from this one on, could make up a card number."""
    if lengths[index] >= _MIN_CARD_DIGITS:
        return [1]
    sizes = [len(lengths)] if index == 0 and len(set(lengths)) == 1 else []
    if lengths[index] == 4:
        sizes += [len(each) for each in _CARD_LAYOUTS if lengths[index : index + len(each)] == each]
    return sizes


def _is_card(digits: str) -> bool:
    if not _MIN_CARD_DIGITS <= len(digits) <= _MAX_CARD_DIGITS or not _CARD_PREFIX.match(digits):
        return False
    values = [int(digit) for digit in reversed(digits)]
    doubled = (sum(divmod(2 * value, 10)) for value in values[1::2])
    return (sum(values[::2]) + sum(doubled)) % 10 == 0
