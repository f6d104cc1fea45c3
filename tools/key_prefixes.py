"""Prints language/data/secrets/key_prefixes.txt from a rule file of Betterleaks or Gitleaks.

    python tools/key_prefixes.py betterleaks.toml

Only the prefixes are taken. The patterns are written for Go's engine, which never backtracks,
and their exact lengths would let a key through that was pasted with a character missing.
"""

import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HEADER = "# How vendors' keys begin. Made by tools/key_prefixes.py from Betterleaks' rules (MIT)."
_OPENING = re.compile(r"\(\?i\)|\\b|\(\?:|[(\\]")


def prefixes(rule: dict[str, Any]) -> Iterator[str]:
    pattern = _OPENING.sub("", rule.get("regex", ""))
    is_near_label = re.search(
        r"\{0,\d+\}\?|\{0,20\}|\\s", rule.get("regex", "")[:45].split("]{")[0]
    )
    literal = re.match(r"[\w.~-]*", pattern)
    if rule.get("skipReport") or is_near_label or literal is None:
        return
    rest = pattern[literal.end() :]
    if rest.startswith("[") and not rest.startswith("[ "):
        yield literal[0]
    for keyword in rule.get("keywords", ()):
        if keyword[-1] in "_-" and keyword[0].isalpha() and keyword in pattern:
            yield keyword


def is_distinctive(prefix: str) -> bool:
    """Words and hashes begin with a short, lower-case or hexadecimal prefix by chance."""
    return (len(prefix) >= 4 and not prefix.isalnum()) or bool(
        re.fullmatch(r"(?=.*[G-Z])\w{4,}", prefix)
    )


if __name__ == "__main__":
    rules = tomllib.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["rules"]
    found = {prefix for rule in rules for prefix in prefixes(rule) if is_distinctive(prefix)}
    print(HEADER, *sorted(found), sep="\n")
