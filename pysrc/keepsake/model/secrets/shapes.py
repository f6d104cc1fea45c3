"""Secrets that need no label: vendors' keys, seed phrases, and parts of commands and addresses."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from keepsake.language import read_list
from keepsake.model.secrets import values
from keepsake.model.secrets.values import Span

_MIN_KEY_BODY = 14
_MIN_SEED_WORDS = 12
_MAX_COMMAND = 300
_MIN_LONG_WORD = 18
_MOST_SPLITS = 2_000
_LOWER_LETTERS = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256)).lower()

_KEY_PREFIXES = tuple(read_list("secrets/key_prefixes")[""])
_SEED_WORDS = frozenset(read_list("secrets/seed_words")[""])
_COMMANDS = {option: frozenset(names) for option, names in read_list("secrets/commands").items()}

_LONG_WORD = re.compile(rf"(?<![\w-])[\w-][\w.~:+/-]{{{_MIN_LONG_WORD - 1},}}+=*", re.ASCII)
_KEY_START = re.compile(r"(?<![\w-])[\w-]", re.ASCII)
_KEY_BODY = re.compile(r"[\w.~+/-]*[\w-]=*", re.ASCII)
# Keys that the list of prefixes lacks, or that are known by more than their beginning.
_OTHER_KEY = re.compile(
    r"""(?<![\w-])(?:
        sk-(?=[\w-]{0,200}[A-Z0-9]|[a-z]{16})[\w-]{16,} | [sr]k_(?:live|test|prod)_\w{10,}
      | (?:whsec|gh[pousr]|hf|r8)_\w{16,} | tvly-[\w-]{20,}
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b
      | ya29\.[\w-]{20,} | GOCSPX-[\w-]{20,} | (?:xox[a-z]|xapp)-[\w-]{10,}
      | SG\.[\w-]{16,}+\.[\w-]{16,} | \d{8,10}:AA[\w-]{30,} | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*
      | [MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,} | [0-9a-f]{32}-us\d\d?\b | [xyz]prv\w{100,}
    )""",
    re.VERBOSE | re.ASCII,
)
_ARGUMENT = r"""(?P<value>"[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s"'`]{1,200}+)"""
_OPTION = re.compile(rf" (?P<option>-[pPawkN])(?P<space> ?)(?={_ARGUMENT})")
_WORD_RUN = re.compile(r"(?<![A-Za-z])(?:[A-Za-z]{3,8}+(?![A-Za-z])[\s\d,.)\"'-]{0,8}+){12,}+")
_WORD = re.compile(r"[A-Za-z]+")

# A pattern runs only on a text that holds one of the strings beside it.
_PLACES = [
    (hints, re.compile(pattern))
    for hints, pattern in (
        # A block that was cut off before its last line is still a key.
        (
            ["PRIVATE KEY"],
            r"(?P<value>-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
            r"(?:(?:[^-]|-(?!----))*+-----END [A-Z0-9 ]{1,50}-----"
            r"|(?:(?:\s|\\n)++[\w+/=]{16,})*+))",
        ),
        (
            ["hooks"],
            r"hooks(?:\.slack\.com/(?:services|workflows|triggers))?/(?P<value>\w{9,20}/[\w/-]{20,})",
        ),
        (["://"], r"://[^\s/:@]{0,200}:(?P<value>[^\s/]{1,200})@"),
        (["@tcp("], r":(?P<value>[^\s:]{1,100})@tcp\("),
        (
            ["sqlplus", "impdp", "expdp"],
            r"(?:sqlplus|impdp|expdp) (?:-\w )?\w{1,40}/(?P<value>[^\s@]{1,100})",
        ),
        ([":5432:"], r":5432:[\w*-]{1,64}:[\w*-]{1,64}:(?P<value>\S{1,200})"),
        (["WIFI:"], r"WIFI:\S{0,100}?(?<=[;:])P:(?P<value>[^;\n]{1,100})"),
        (
            ["uthorization", "UTHORIZATION"],
            r"(?i:authorization[\"']?[:=,] {0,3}[\"']?(?:basic|bearer|token|bot|apikey) {1,3})"
            r"(?P<value>[\w.~+/&!@#%-]{8,}=*)",
        ),
        (
            [" -u", " -U", " --"],
            r" (?:-[uU]|--(?:proxy-)?user)[ =]?[\"']?(?!\d+:)"
            r"[\w.@\\-]{0,80}[:%](?P<value>[^\s\"']{1,200})",
        ),
        (
            ["chpasswd"],
            r"echo [\"']?\w{1,40}:(?P<value>[^\s\"']{1,200})[\"']? ?\| ?(?:sudo )?chpasswd",
        ),
        (
            ["echo "],
            rf"echo (?:-n )?{_ARGUMENT} ?\| ?(?:sudo -k?S|[^\n|]{{0,100}}--(?:password-)?stdin)",
        ),
        (["htpasswd"], rf"htpasswd -\w{{0,4}}b\w{{0,4}} (?:\S{{1,100}} ){{1,2}}{_ARGUMENT}"),
        (
            ["net use"],
            rf"net use(?:r| [^\n]{{0,100}}?/user:) ?\S{{1,60}} (?!/){_ARGUMENT}(?= /|\n|$)",
        ),
        (["SecureString"], rf"ConvertTo-SecureString (?:-String )?(?!-){_ARGUMENT}"),
        # A user's name and a password as two arguments of a call.
        (
            ["ogin(", "auth", "Auth", "redential", "onnect"],
            r"(?:[lL]ogin|[aA]uth|authenticate|Credentials?|getConnection|_connect) ?[=:]? ?[(\[]"
            r"(?:[^,()\n]{1,100}, ?){1,2}(?P<value>\"[^\"\n]{1,200}\"|'[^'\n]{1,200}')",
        ),
    )
]
_PLACE_HINTS = [hint for hints, _ in _PLACES for hint in hints]
# A user's name and a password, side by side.
_PAIR_HINTS = ("@", "admin", "root", "u:")
_PAIR = re.compile(
    r"(?:@[\w.-]{1,60}\.[a-z]{2,6}|admin|root)(?: / |:(?!\d+\b|\S{0,60}/)| and )"
    r"(?P<value>[^\s,;]{6,100}+)"
    r"|u: ?\S{1,60}\s{1,3}p: ?(?P<short>\S{4,100}+)"
)


def shaped_secrets(text: str) -> Iterator[Span]:
    # Every stored turn is read here, so a quick test spares most texts each pattern.
    if max(map(len, text.split(" ", _MOST_SPLITS))) >= _MIN_LONG_WORD:
        yield from _vendor_keys(text)
    if _may_hold_seed_phrase(text):
        yield from _seed_phrases(text)
    if " -" in text:
        yield from _options(text)
    for hints, pattern in _PLACES if _holds_any(text, _PLACE_HINTS) else ():
        if _holds_any(text, hints):
            for match in pattern.finditer(text):
                if not values.is_placeholder(match["value"].strip("\"'")):
                    yield match.span("value")
    for match in _PAIR.finditer(text) if _holds_any(text, _PAIR_HINTS) else ():
        group = match.lastgroup or 0
        if values.looks_like_password(value := match[group].rstrip(".)\"'`")):
            yield match.start(group), match.start(group) + len(value)


def _holds_any(text: str, hints: Iterable[str]) -> bool:
    return any(map(text.__contains__, hints))


def _may_hold_seed_phrase(text: str) -> bool:
    words = (
        text.encode(errors="replace").translate(_LOWER_LETTERS).decode().split(None, _MOST_SPLITS)
    )
    return len(words) > _MOST_SPLITS or sum(map(_SEED_WORDS.__contains__, words)) >= _MIN_SEED_WORDS


def _vendor_keys(text: str) -> Iterator[Span]:
    for word in _LONG_WORD.finditer(text):
        yield from (key.span() for key in _OTHER_KEY.finditer(text, *word.span()))
        position = word.start()
        while start := _KEY_START.search(text, position, word.end()):
            position = start.end()
            if text.startswith(_KEY_PREFIXES, start.start()):
                key = _KEY_BODY.match(text, start.start()) or start
                position = key.end()
                prefix = max(filter(key[0].startswith, _KEY_PREFIXES), key=len, default="")
                body = key[0][len(prefix) :]
                if len(body) >= _MIN_KEY_BODY and values.looks_random(body):
                    yield key.span()


def _seed_phrases(text: str) -> Iterator[Span]:
    for run in _WORD_RUN.finditer(text):
        words = _WORD.finditer(text, *run.span())
        for is_listed, group in groupby(words, key=lambda word: word[0].lower() in _SEED_WORDS):
            if is_listed and len(listed := list(group)) >= _MIN_SEED_WORDS:
                yield listed[0].start(), listed[-1].end()


def _options(text: str) -> Iterator[Span]:
    """Options such as -p, which is a password to one command and a port to the next."""
    for match in _OPTION.finditer(text):
        before = text[max(match.start() - _MAX_COMMAND, 0) : match.start()]
        command = re.split(r"[\n|;&]", before)[-1]
        words, option, value = set(re.split(r"[\s/`]", command)), match["option"], match["value"]
        takes_password = not words.isdisjoint(_COMMANDS[option])
        if option == "-p" and not match["space"]:
            takes_password |= not words.isdisjoint(_COMMANDS["attached"])
        if "sshpass" in words and "ssh" in words:
            takes_password = False
        follows_user = option in ("-p", "-P") and not words.isdisjoint(("-u", "-U", "--user"))
        is_secret = takes_password or (
            follows_user and values.looks_like_password(value.strip("\"'"))
        )
        if is_secret and not values.is_placeholder(value.strip("\"'")) and value[0] != "-":
            yield match.span("value")
