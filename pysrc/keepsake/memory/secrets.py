"""Finding keys, passwords and card numbers in text.

A secret is known by its shape (a vendor's prefix, a checksum) or by its label ("password: …").
Length or randomness alone never counts, so hashes and ids are left alone. Every pattern is
anchored or bounded, which keeps the time linear.
"""

import re
from collections.abc import Iterator
from unicodedata import normalize

MASK = "[secret]"

_MIN_CARD_DIGITS = 13
_MAX_CARD_DIGITS = 19
_MIN_TOKEN_CHARACTERS = 8

# A block that was cut off before its last line is still a key.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{1,50}-----|(?:(?:\s|\\n)++[\w+/=]{16,})*+)"
)
_VENDOR_KEY = re.compile(
    r"""(?<![\w-])(?:
        sk-(?=[\w-]{0,200}[A-Z0-9]|[a-z]{16})[\w-]{16,}
      | [sr]k_(?:live|test)_\w{10,} | whsec_\w{16,}
      | gh[pousr]_\w{20,} | github_pat_\w{20,} | gl(?:pat|dt|rt)-[\w-]{16,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b
      | AIza[\w-]{30,} | ya29\.[\w-]{20,} | GOCSPX-[\w-]{20,}
      | (?:xox[abeprs]|xapp)-[\w-]{10,}
      | (?:hf|gsk|npm|r8|dop_v1|shpat|shpss|lin_api|ntn|sbp)_[A-Za-z0-9]{20,}
      | (?:xai|pplx|tvly)-[A-Za-z0-9]{20,} | (?:pypi-AgE|nvapi-)[\w-]{30,}
      | SG\.[\w-]{16,}\.[\w-]{16,} | AGE-SECRET-KEY-1[A-Z0-9]{20,}
      | \d{8,10}:AA[\w-]{30,}
      | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*
    )""",
    re.VERBOSE | re.ASCII,
)
_WEBHOOK = re.compile(r"(hooks\.slack\.com/services/|discord\.com/api/webhooks/)[\w/-]{20,}")
_URL_PASSWORD = re.compile(r"(://[^\s/:@]{0,200}:)[^\s/]{1,200}(?=@)")
_AUTHORIZATION = re.compile(
    r"\b(authorization[\"']?: {0,3}[\"']?(?:basic|bearer|token) {1,3}"
    r"|bearer {1,3}(?=[\w.~+/-]{0,200}\d))[\w.~+/-]{8,}=*",
    re.IGNORECASE,
)
_LABELLED = re.compile(
    r"""(?:(?<![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))
    (?: (?P<password>pass(?:word|phrase|code|wd|wort)|pwd?|mot\ de\ passe|contraseña|wachtwoord)
      | (?P<pin>pin(?:\ code|\ number)?|cv[vc]2?|(?:security|door|alarm|access)\ code
          |ssn|social\ security\ number)
      | (?:api|access|secret|private|licen[cs]e|account|recovery|wi-?fi|encryption)[\ _-]?key
      | token|secret )
    (?![a-z])
    (?: ["']?[ \t]{0,8}(?P<assigned>:=|=>|[:=](?!=)|(?<=\ )[-–](?=\ ))[ \t]{0,8}
      | (?:\ (?:for|to|of|on|at)(?:\ [\w.@'’-]{1,40}){1,4}?)?
        (?P<told>\ (?:is|was|ist|est|es|to)|['’]s)(?:\ now|\ still)?:?[ \t]{1,8}
      | \ )
    (?P<value>"[^"\n]{1,200}"|'[^'\n]{1,200}'|“[^”\n]{1,200}”|\S{1,2000})""",
    re.VERBOSE | re.IGNORECASE,
)
_PHRASE = re.compile(r"\w{1,30}(?: (?!and\b|but\b|so\b)\w{1,30}){2,23}")
_DIGIT_GROUPS = re.compile(r"(?<![A-Za-z0-9_])(?<!\d\.)\d++(?:[\s.,_/\u2010-\u2015-]{1,3}+\d++)*+")
_DIGITS = re.compile(r"\d+")
_CARD_PREFIX = re.compile(r"4|5[0-8]|2[2-7]|3[04-8]|6")
_CARD_LAYOUTS = ((4, 4, 4, 4, 3), (4, 4, 4, 4), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3))

# What follows a label in code or in ordinary talk about passwords.
_NO_VALUE = re.compile(
    r"""\[secret\] | [$<{%]\{?[A-Za-z_ ]+[>}%]*\W*$ | [*•.x]+$ | [A-Za-z_.]+[(\[]
    | (?:self|this|os|process|settings|config|args|request)\.
    | (?:none|null|true|false|str|string|int|bytes|password|token|a|an|the|my|your|our|their|this
        |that|it|in|on|at|for|to|of|not|no|too|very|so|and|or|but|also|just|still|now|being|always
        |never|then|only|what|where|something|wrong|right|correct|incorrect|invalid|valid|weak|strong
        |long|short|empty|blank|missing|optional|safe|secure|insecure|bad|good|fine|ok|easy|hard
        |simple|important|sent|set|reset|kept|hidden|written|stolen|lost|shown|same|different
        |case-sensitive|visible|old|new|about|less|more|expired|required|compromised|leaked|hashed
        |encrypted|changed|saved|rejected|accepted|needed|working|expiring|protected)\W*$""",
    re.VERBOSE | re.IGNORECASE,
)
# "Starling" may be a password, but not in "the password is travelling in clear".
_GOES_ON = re.compile(r"[a-z]+(?:ed|ly|ing) (?!and |but |so )[a-z]")
_LABELLED_AFTERWARDS = re.compile(
    r"(?<!\S)(?P<value>\S{4,100}+)(?= (?:is|as) (?:my|our|the) (?:\w+ )?(?:password|passcode|PIN)\b"
    r"(?! (?!for|on|to|and|everywhere|now)\w))"
)
_CLOSING_MARKS = ".,;)}`"


def mask_secrets(text: str) -> str:
    text = _PRIVATE_KEY.sub(MASK, text)
    text = _VENDOR_KEY.sub(MASK, text)
    for pattern in (_WEBHOOK, _URL_PASSWORD, _AUTHORIZATION):
        text = pattern.sub(rf"\g<1>{MASK}", text)
    text = _DIGIT_GROUPS.sub(lambda run: _masked(run[0], _card_spans(run[0])), text)
    text = _LABELLED_AFTERWARDS.sub(_masked_if_value, text)
    return _masked(text, _labelled_spans(text))


def _masked_if_value(match: re.Match[str]) -> str:
    is_word = _NO_VALUE.match(match[0]) or match[0].lower() in ("here", "which")
    return match[0] if is_word else MASK


def _masked(text: str, spans: Iterator[tuple[int, int]]) -> str:
    kept = []
    position = 0
    for start, end in spans:
        kept.append(text[position:start])
        position = end
    return MASK.join([*kept, text[position:]])


def _labelled_spans(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    while match := _LABELLED.search(text, position):
        position = start = match.start("value")
        value = match["value"].rstrip(_CLOSING_MARKS)
        if phrase_end := _end_of_passphrase(match):
            position = phrase_end
        elif _is_secret(match, value.strip("\"'“”")) and not _GOES_ON.match(text, start):
            position += len(value)
        else:
            continue
        yield start, position


def _end_of_passphrase(label: re.Match[str]) -> int | None:
    """A passphrase is several words, where "…is too long for me" holds ordinary ones."""
    if (label["password"] or "").lower() != "passphrase" or not (
        label["told"] or label["assigned"]
    ):
        return None
    words = _PHRASE.match(label.string, label.start("value"))
    if words is None or any(_NO_VALUE.match(word) for word in words[0].split()[1:]):
        return None
    return words.end()


def _is_secret(label: re.Match[str], value: str) -> bool:
    if not value or _NO_VALUE.match(value):
        return False
    introduced = bool(label["assigned"] or label["told"])
    if label["pin"]:
        return re.fullmatch(r"\d[\d-]{2,11}\W?" if introduced else r"\d{3,8}", value) is not None
    has_digit = any(character.isdigit() for character in value)
    if label["password"] and introduced:
        return has_digit or label["told"] != " to"
    looks_random = has_digit or value[1:] not in (value[1:].lower(), value[1:].upper())
    if not introduced:
        looks_random = has_digit and any(character.isalpha() for character in value)
    return looks_random and len(value) >= (6 if label["password"] else _MIN_TOKEN_CHARACTERS)


def _card_spans(run: str) -> Iterator[tuple[int, int]]:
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
