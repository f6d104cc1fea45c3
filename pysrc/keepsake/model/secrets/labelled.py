"""Finding the value that belongs to a label.

The closer the tie, the less the value must look like a secret. After `password=` or "the password
is", any uncommon word is one. Elsewhere in the sentence it takes letters mixed with digits.
"""

import re
from collections.abc import Callable, Iterator

from keepsake.model.secrets import values
from keepsake.model.secrets.labels import UNSPACED, Label, LabelKind
from keepsake.model.secrets.values import MASK, Span
from keepsake.model.secrets.word_lists import WORDS, folded

# How far from its label a value may stand, in characters.
_AFTER = 100
_BEFORE = 50
_MAX_VALUE = 2000
_MAX_WORDS_TO_LINK = 8
_MIN_NUMBER_DIGITS = 6
_MIN_PHRASE_WORDS = 3

_VALUE = re.compile(
    rf"""(?P<quoted>"[^"\n]{{1,200}}"|'[^'\n]{{1,200}}'(?!\w)|“[^”\n]{{1,200}}”|`[^`\n]{{1,200}}`
        |«[^»\n]{{1,200}}»|„[^“\n]{{1,200}}“|「[^」\n]{{1,200}}」)
    | (?:[^\s<&;,\\{UNSPACED}]++|(?!</|&[a-z]\w{{0,30}}=|;[\w ]{{1,30}}=|,["']|\\n)[<&;,\\])++""",
    re.VERBOSE,
)
_ASSIGNMENT = re.compile(
    r"""\d?(?:
        (?:\\?["'`\]*]){0,3}[ \t]{0,20}(?::\ ?&?[A-Za-z]{3,9}\??\ (?==))?
        (?P<sign>:=|=>|-?->|→|[:=](?![=:])|(?<=\ )[-–—](?=\ )|\ ?[是为為は는은]:?)
        (?:\*\*)?[ \t]{0,20}
        (?:(?<=:)\r?\n\s{0,9}(?=\S{1,200}+[ \t]*+(?:\n|$))(?!\S{0,200}:(?:\s|$)))?
      | ["']?(?:\s{1,20}[\w-]{1,20}="[^"\n]{0,40}"){0,3}?,?\s{1,20}["']?value["']?[:=]\ ?
      | </key>\s{0,20}<string>
      | ["']?(?:\ [\w:]{1,20}="[^"\n]{0,40}"){0,3}>(?=[^<\s]{1,200}</)
      | (?:\(|["'],\ ?(?=["'][^"'\n]{1,200}["']\))|\ {1,3})(?=["'])
    )""",
    re.VERBOSE,
)
_WORD = re.compile(r"[ ,]{0,3}+(\(?[^\s,:=]{1,40}+)(:?)[ \t]{0,8}")
_CANDIDATE = re.compile(rf"""[^\s"'`“”‘’«»<>|=,;(){UNSPACED}]{{6,2000}}+""")
_NUMBER = re.compile(
    r"(?<![A-Za-z\d$€£.,/])(?:[A-Z]{2} (?=\d))?[A-Za-z]{0,6}\d[\dA-Za-z]{0,30}+"
    r"(?:[ ./-][A-Z]{0,4}\d[\dA-Z]{0,30}+){0,9}+(?: [A-D]\b)?"
)
_DATE_OR_AMOUNT = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[./-]\d\d?[./-]\d{4}|\d+\.\d\d?|(?:\d+\.){2}\d")
_SENTENCE_END = re.compile(r"(?<!\bno)(?<!\bnr)[.!?](?:\s|$)|[。\n]", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[ \t]*+(?:[^\w \t]|$)")
_PHRASE = re.compile(
    r"(?:\d{1,2}[.)] ?)?([^\W\d]{2,30}+(?:[ ,\n-]{1,3}(?:\d{1,2}[.)] ?)?"
    r"(?!(?:and|but|so|can|is|please)\b)[^\W\d]{2,30}+){2,23})"
)
_LETTERS = re.compile(r"[^\W\d_]+")
_NEXT_WORD = re.compile(r"[ _-]?([A-Za-z][a-z]{1,20}|[A-Z]{2,20})")
_SETTING_LINE = re.compile(r"(?:^|\n|login \S+ |connect \S+ )[ \t]*(?:ENV |set )?[\w.]*$")
_PARAMETER = re.compile(r"\w\((?:[^()\n]*, )?\w+: [A-Za-z]+$")
_CURRENCY = re.compile(r"(?i) ?(?:[$€£]|dollars|euros?|pounds|usd|eur|gbp)(?![a-z])")
_REST_OF_NAME = re.compile(r"[_A-Z]\w{0,40}+")
_NAMED_AFTERWARDS = re.compile(r"(?<!\S)(\S{4,50}) (?:is|as) (?:my|our|the) (?:\w+ )?$")
_CHANGED = re.compile(r"(?i)\b(?:(?:re)?set|chang\w+|updat\w+|switch\w+) (?:\w+ ){1,3}$")
_DIGITS_NEXT = re.compile(r" (\d{5,30})\b(?![.,]\d)")
_PASSWORD_KINDS = (LabelKind.PASSWORD, LabelKind.PHRASE)


def labelled_values(text: str, label: Label) -> Iterator[Span]:
    if label.kind in (LabelKind.PIN, LabelKind.CODE, LabelKind.NUMBER):
        yield from _numbers(text, label)
        return
    assigned = _ASSIGNMENT.match(text, label.end)
    if assigned is None and names_a_subject(text, label):
        return
    if assigned is None and (longer := _REST_OF_NAME.match(text, label.end)):
        yield from _assigned_to_longer_name(text, label, longer.end())
        return
    start = assigned.end() if assigned else after_link(text, label)
    if start is not None and label.kind is LabelKind.PHRASE:
        yield from _phrase(text, start)
    if assigned:
        yield from _assigned(text, label, assigned.end())
    elif start is not None:
        yield from _told(text, label, start)
    elif text.startswith(" ", label.end) and _is_setting(text, label):
        yield from _assigned(text, label, label.end + 1)
    if not _is_identifier(text, label) or (start is not None and not assigned):
        yield from _nearby(text, label)
        if label.kind in _PASSWORD_KINDS:
            yield from _plain_words_beside(text, label)


def names_a_subject(text: str, label: Label) -> bool:
    following = _NEXT_WORD.match(text, label.end)
    return following is not None and following[1].lower() in WORDS["subjects"]


def names_a_lock(text: str, label: Label) -> bool:
    before = text[max(label.start - _BEFORE // 2, 0) : label.start]
    after = text[label.end : _sentence_end(text, label.end, label.end + _BEFORE)]
    is_public = re.search(r"(?i)(?:if|zip|post\w*|area|error|exit|status|country) $", before)
    return not is_public and not WORDS["locks"].isdisjoint(
        _LETTERS.findall(folded(f"{before} {after}"))
    )


def after_link(text: str, label: Label) -> int | None:
    """Where the value begins in "the password for the router is now …"."""
    position, linked = label.end, False
    for count in range(_MAX_WORDS_TO_LINK):
        if (match := _WORD.match(text, position)) is None:
            break
        word = folded(match[1])
        if linked and word not in WORDS["fillers"]:
            break
        is_link = word in WORDS["links"] or word == "'s"
        # "On" and "to" are links in some languages, and prepositions in English.
        if is_link and word in WORDS["prepositions"]:
            is_link = not text[label.start : label.end].lower().endswith(("word", "pin", "code"))
            is_link &= count == 0 and label.kind is LabelKind.PASSWORD
        if word[-1] in ".!?" or not (count or is_link or word in WORDS["prepositions"]):
            break
        linked = linked or is_link or bool(match[2])
        position = match.end()
    if linked and text.startswith(":", position):
        position += 1
    return position + text.startswith(("\n", " "), position) if linked else None


def _value_at(text: str, start: int) -> tuple[str, Span, bool]:
    """The value without its quotation marks, its span with them, and whether it has any."""
    match = _VALUE.match(text, start, start + _MAX_VALUE)
    if match is None:
        return "", (start, start), False
    if match["quoted"]:
        return match[0][1:-1], match.span(), True
    value = match[0].rstrip(".,;:)}`\"'?\\")
    return value, (start, start + len(value)), False


def _assigned(text: str, label: Label, start: int) -> Iterator[Span]:
    value, span, quoted = _value_at(text, start)
    if values.is_placeholder(value) or (not quoted and values.is_code(value)):
        return
    if not quoted and _PARAMETER.search(text, max(label.start - _BEFORE, 0), span[1]):
        return
    name = text[label.start : label.end]
    is_variable = name.isupper() and text[label.start - 1 : label.start] == "_"
    is_spelled_out = quoted or is_variable or text[start - 2 : start].strip() == f"{name[-1]}="
    is_word = not values.is_ordinary(value) and (is_spelled_out or _ends_clause(text, span[1]))
    is_word = is_word and len(value) > 2
    if label.kind in _PASSWORD_KINDS or (
        name.lower() == "pass" and text[start - 2 : start] != "s "
    ):
        is_secret = is_word or values.looks_like_password(value)
    elif label.kind is LabelKind.KEY or name.lower().endswith("secret"):
        is_secret = values.looks_like_key(value) or (is_word and is_spelled_out and len(value) > 5)
    elif is_variable or name.lower().endswith("token"):
        is_secret = values.looks_like_key(value)
    else:
        is_secret = values.looks_random(value)
    if is_secret:
        yield span


def _assigned_to_longer_name(text: str, label: Label, end: int) -> Iterator[Span]:
    """A secret assigned to a name such as DB_PASSWORD_PROD, but not PASSWORD_RETRIES=3."""
    if assigned := _ASSIGNMENT.match(text, end):
        value, span, _ = _value_at(text, assigned.end())
        is_password = label.kind in _PASSWORD_KINDS and values.looks_like_password(value)
        if is_password or values.looks_random(value):
            yield span


def _plain_words_beside(text: str, label: Label) -> Iterator[Span]:
    """As in "tulip is my password", "I set the password to tulip" and "password 123456"."""
    start = max(label.start - _BEFORE, 0)
    earlier = _NAMED_AFTERWARDS.search(text, start, label.start)
    is_word = earlier and not (values.is_ordinary(earlier[1]) or values.is_placeholder(earlier[1]))
    if earlier and is_word and _ends_clause(text, label.end):
        yield earlier.span(1)
    if text.startswith(" to ", label.end) and _CHANGED.search(text, start, label.start):
        yield from _told(text, label, label.end + len(" to "))
    if digits := _DIGITS_NEXT.match(text, label.end):
        yield digits.span(1)


def _told(text: str, label: Label, start: int) -> Iterator[Span]:
    value, span, quoted = _value_at(text, start)
    if values.is_placeholder(value):
        return
    if label.kind in _PASSWORD_KINDS:
        is_word = not values.is_ordinary(value) and _ends_clause(text, span[1])
        is_secret = quoted or is_word or any(map(str.isdigit, value[3:]))
    elif label.kind is LabelKind.KEY:
        is_secret = len(value) > 7 and any(map(str.isdigit, value))
    else:
        is_name = folded(text[label.start : label.end]) in WORDS["users"]
        is_secret = values.looks_like_key(value) and ":" not in value and not is_name
    if is_secret:
        yield span


def _phrase(text: str, start: int) -> Iterator[Span]:
    """A passphrase of several words, told from "…is too long for me" by its uncommon words."""
    if match := _PHRASE.match(text, start):
        words = _LETTERS.findall(match[1])
        if not values.is_ordinary(words[0]) or words[0].lower() == "correct":
            uncommon = sum(not values.is_ordinary(word) for word in words)
            if uncommon >= max(_MIN_PHRASE_WORDS, len(words) * 2 / 3):
                yield match.span(1)


def _ends_clause(text: str, position: int) -> bool:
    following = _WORD.match(text, position)
    goes_on = following is not None and folded(following[1]) in WORDS["continuations"]
    return goes_on or _CLAUSE_END.match(text, position) is not None


def _is_setting(text: str, label: Label) -> bool:
    """An option of a command, or a line that holds only a name and its value."""
    before = text[max(label.start - _BEFORE, 0) : label.start]
    if re.search(r"(?:^|\s)--?(?:\w+-)*$", before):
        return text[label.end + 1 : label.end + 2] != "-"
    _, (_, end), _ = _value_at(text, label.end + 1)
    is_last = text[end : end + 1] in ("", "\n", "\r")
    return is_last and label.kind is LabelKind.PASSWORD and bool(_SETTING_LINE.search(before))


def _is_identifier(text: str, label: Label) -> bool:
    """Whether a label is part of a name in code, where only the assigned value can be a secret."""
    before, after = text[label.start - 1 : label.start], text[label.end : label.end + 2]
    is_joined = before in ("_", ".") or (before.isascii() and before.isalpha())
    is_joined = is_joined and not re.fullmatch(r" \w", after)
    return is_joined or "=" in after or after in ('":', "':") or after.startswith(("(", "["))


def _nearby(text: str, label: Label) -> Iterator[Span]:
    start, end = max(label.start - _BEFORE, 0), label.end + _AFTER
    looks_right: Callable[[str], bool] = values.looks_like_password
    if label.kind is LabelKind.TOKEN:
        start, looks_right = label.end, values.looks_random
    elif label.kind is LabelKind.KEY:
        looks_right = values.looks_random
    if label.kind in (LabelKind.TOKEN, LabelKind.LOGIN):
        end = _sentence_end(text, label.end, end)
    if label.kind is LabelKind.LOGIN and text[label.start : label.end].lower() == "pass":
        start, end = label.end, label.end + 2
    position = start
    while (match := _CANDIDATE.search(text, position, end + _AFTER)) and match.start() < end:
        position = match.end()
        if (
            MASK[1:] in match[0]
            or match.start() <= label.start < position
            or match[0].isalpha()
            or text.startswith("(", position)
        ):
            continue
        whole = _CANDIDATE.match(text, match.start()) or match
        value = whole[0].rstrip(".:?*]}").lstrip("*[{")
        first = whole.start() + whole[0].find(value)
        name, colon, rest = value.partition(":")
        if colon and not rest.startswith("//"):
            value, first = rest, first + len(name) + 1
        is_cut = match.start() == start > 0 and start != label.end and not text[start - 1].isspace()
        if not is_cut and looks_right(value) and not _is_a_name(text, first, value, label):
            yield first, first + len(value)


def _is_a_name(text: str, start: int, value: str, label: Label) -> bool:
    """Whether it is given as a user's or a network's name."""
    if re.search(r"[!#$%^&*]", value):
        return False
    words = _LETTERS.findall(text[max(start - 20, 0) : start].lower())
    named = [word for word in words if word not in WORDS["links"]][-1:]
    is_plain = re.fullmatch(r"[a-z]+(?:[_.-][a-z\d]+)+|[A-Z]{1,4}-?\d{1,5}", value) is not None
    is_named = not WORDS["users"].isdisjoint(named) and not text.startswith(":", start - 1)
    is_whole_login = is_named and named == ["login"] and values.looks_random(value)
    return (is_named and not is_whole_login) or (is_plain and label.kind is LabelKind.LOGIN)


def _sentence_end(text: str, start: int, limit: int) -> int:
    """Where a label's sentence ends. A label on a line of its own includes the next line."""
    match = _SENTENCE_END.search(text, start + 3, limit)
    return match.start() if match else limit


def _numbers(text: str, label: Label) -> Iterator[Span]:
    end = _sentence_end(text, label.end, label.end + _BEFORE)
    before = text[max(label.start - _BEFORE, 0) : label.start]
    if label.kind is LabelKind.CODE and not names_a_lock(text, label):
        return
    if label.kind is not LabelKind.NUMBER:
        earlier = re.search(r"\b(\d{4,8}) (?:is|as|for) (?:my|our|the) (?:\w+ ){0,2}$", before)
        if earlier:
            yield (
                label.start - len(before) + earlier.start(1),
                label.start - len(before) + earlier.end(1),
            )
    if names_a_subject(text, label) and label.kind is not LabelKind.NUMBER:
        return
    start = label.end + (text[label.end : label.end + 2] in ("2 ", "2:"))
    for match in _NUMBER.finditer(text, start, end + _BEFORE):
        gap = text[start : match.start()]
        if match.start() > end or MASK in gap:
            return
        if _is_number_for(label, gap, match):
            yield match.span()
            return


def _is_number_for(label: Label, gap: str, number: re.Match[str]) -> bool:
    digits = sum(map(str.isdigit, number[0]))
    words = _LETTERS.findall(folded(gap))
    if _DATE_OR_AMOUNT.fullmatch(number[0]) or _CURRENCY.match(number.string, number.end()):
        return False
    is_tied = not words or words[-1] in WORDS["links"] | WORDS["fillers"] | {"with", "s"}
    is_tied = is_tied or gap.rstrip().endswith((":", "=")) or not gap.isascii()
    if label.kind is LabelKind.NUMBER:
        return digits >= _MIN_NUMBER_DIGITS + 2 or (
            is_tied and digits >= _MIN_NUMBER_DIGITS - 2 * (not number[0].isdigit())
        )
    is_whole = not re.match(r"[.,]\d|%", number.string[number.end() : number.end() + 2])
    is_code = digits >= 3 and not number[0][0].isalpha() and "." not in number[0]
    return (
        is_code
        and is_whole
        and is_tied
        and (digits > 3 or _ends_clause(number.string, number.end()))
    )
