"""Whether a word could be a credential, judged by its own characters."""

import re

from keepsake.model.secrets.word_lists import WORDS, folded

MASK = "[secret]"

Span = tuple[int, int]

_MIN_PASSWORD_CHARACTERS = 6
_MIN_KEY_CHARACTERS = 8
_MIN_RANDOM_CHARACTERS = 12

_PLACEHOLDER = re.compile(
    r"""\[?secret\] | \$[{(] | \$[A-Za-z_:]+$ | \$\d$ | \{\{ | <.*>$ | <[A-Za-z_/|-]+$
    | [{%]\(?[A-Za-z_.]*[})%]?s?$ | [\W_xX]+$
    | (?i:(?:your|my|insert|enter|the)[ _-][a-z _-]*(?:key|token|password|secret|here)$)""",
    re.VERBOSE,
)
_CODE = re.compile(
    r"""\( | [&*@!]?[A-Za-z_][\w.:>-]*(?:\[|\((?:[\w"'.$&*]*(?:[,()=\[]|$)|["']))
    | (?:[A-Za-z_]+(?:\d\d[a-z]+)?(?:\??\.|->|::))+[A-Za-z_]+!?$
    | (?:self|this|os|process|settings|config|args|req|request|env|var)\.""",
    re.VERBOSE,
)
_NAMES_A_CREDENTIAL = re.compile(r"(?i)[a-z_]*(?:pass|pwd|pw|token|secret|key|hash)[a-z_]*")
_ADDRESS_OR_MEASURE = re.compile(
    r"""\w+:// | www\. | [\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,} | (?:~|\.{0,2})/[\w.-]+/
    | [A-Z]:\\ | [\w./-]+\.[a-z]{2,4}(?::\d+)?(?:/|$) | -- | -[a-z] | [a-z_]+/[a-z_]+/
    | [v$€£#~]?\d[\d.,:/x+-]*(?:[a-zA-Z]{1,3}|%
        |-?(?:bit|char|digit|word|day|hour|min|sec|year)\w*)?$
    | [\d-]{10}T\d | (?i:(?:ctrl|cmd|alt|shift)\+|\d[a-z]+word$)""",
    re.VERBOSE,
)
_FIRST_WORD = re.compile(r"[A-Za-z]+(?=[-_.]?v?\d{1,5}(?![\d!@#$%&*]))")
_SYMBOL_INSIDE = re.compile(r"[A-Za-z][!@#$%^&*]+[A-Za-z]|[a-z][@#$%^&]$")
_SYMBOL = re.compile(r"[!@#$%^&*]")
_LETTER = re.compile(r"[^\W\d_]")
_DIGIT = re.compile(r"\d")
_CHANGE_OF_CLASS = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
_KEY_CHARACTERS = re.compile(r"[\w.~+/=%:!@#$^&*|-]+", re.ASCII)


def is_placeholder(value: str) -> bool:
    return not value or value.endswith(("...", "…")) or _PLACEHOLDER.match(value) is not None


def is_code(value: str) -> bool:
    """Whether an unquoted value is an expression, or the name of another variable."""
    is_name = _NAMES_A_CREDENTIAL.fullmatch(value) and ("_" in value or _is_camel_case(value))
    return bool(is_name or _CODE.match(value))


def is_ordinary(value: str) -> bool:
    return folded(value).strip("!?") in WORDS["ordinary"]


def looks_like_password(value: str) -> bool:
    """Letters mixed with digits or symbols, as no word, address, amount or product's name is."""
    if len(value) < _MIN_PASSWORD_CHARACTERS or not _LETTER.search(value):
        return False
    if not (_DIGIT.search(value) or _SYMBOL_INSIDE.search(value) or _is_random(value)):
        return False
    stem = _FIRST_WORD.match(value)
    if stem and stem[0].lower() in WORDS["products"] and not _is_random(value):
        return False
    return not (is_placeholder(value) or _CODE.match(value) or _ADDRESS_OR_MEASURE.match(value))


def looks_like_key(value: str) -> bool:
    return len(value) >= _MIN_KEY_CHARACTERS and looks_like_password(value)


def looks_random(value: str) -> bool:
    """Whether it is random enough to be a secret beside a doubtful label, such as "token"."""
    is_mixed = _DIGIT.search(value) and _SYMBOL.search(value) and not value.islower()
    return bool(is_mixed or _is_random(value)) and looks_like_key(value)


def _is_random(value: str) -> bool:
    """Whether it switches between letters, digits and capitals more often than a name does."""
    if len(value) < _MIN_RANDOM_CHARACTERS or not _KEY_CHARACTERS.fullmatch(value):
        return False
    changes = len(_CHANGE_OF_CLASS.findall(value))
    return changes * (6 if _DIGIT.search(value) else 3.5) >= len(value)


def _is_camel_case(value: str) -> bool:
    return value[0].islower() and not value.islower()
