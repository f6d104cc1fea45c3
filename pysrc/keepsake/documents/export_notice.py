"""The first line of our own exports, which names their levels wherever they are read."""

import re

from keepsake.model.levels import Level

OPENING = "> Exported from Keepsake"
LEVELS_HELD = "Levels it holds:"
_NAMED_LEVELS = re.compile(
    rf'(?:{OPENING}.*?{LEVELS_HELD}|\{{"type":"keepsake".*?"levels":\[)([^].]*)'
)


def levels_named(opening: str) -> list[Level]:
    """The levels that an export of ours says it holds, whatever it is being read as."""
    first_line = opening.lstrip().partition("\n")[0]
    named = _NAMED_LEVELS.match(first_line)
    return [level for level in Level if named and level in named[1].casefold()]
