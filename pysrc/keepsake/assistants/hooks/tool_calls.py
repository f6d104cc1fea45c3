"""A tool call in one line: the file that it touched, or its name and arguments."""

import json
import re
from collections.abc import Iterator
from pathlib import PurePath

from keepsake.model import privacy
from keepsake.model.records import Role

_LONGEST_LINE = 200
# Masked before it is cut to a line, since half of a secret is no longer recognised.
_MASKED_LENGTH = 4000
_MOST_FILES = 20
_OPERATIONS = {
    "read": "read",
    "write": "write",
    "create": "write",
    "edit": "edit",
    "replace": "edit",
    "delete": "delete",
}
_PATH_ARGUMENTS = ("file_path", "absolute_path", "notebook_path", "target_file", "path")
_PATCH_HEADER = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_PATCH_OPERATIONS = {"Add": "write", "Update": "edit", "Delete": "delete"}


def brief_lines(tool: str, arguments: dict[str, str], folder: str) -> list[tuple[Role, str]]:
    """What is written into a file is left out. So are calls of Keepsake's own tools."""
    if not tool.strip() or "keepsake" in tool.casefold():
        return []
    files = [
        (Role.FILE, _line(f"{operation} {_relative(path.strip(), folder)}"))
        for operation, path in _file_operations(tool, arguments)
    ]
    return files[:_MOST_FILES] or [(Role.TOOL, _line(f"{tool} {_summary(arguments)}"))]


def _file_operations(tool: str, arguments: dict[str, str]) -> Iterator[tuple[str, str]]:
    if "patch" in tool.casefold():
        for patch in arguments.values():
            for verb, patched in _PATCH_HEADER.findall(patch):
                yield _PATCH_OPERATIONS[verb], patched
    path = next(filter(None, map(arguments.get, _PATH_ARGUMENTS)), None)
    operation = next((each for word, each in _OPERATIONS.items() if word in tool.casefold()), None)
    if operation and path:
        yield operation, path


def _summary(arguments: dict[str, str]) -> str:
    if command := arguments.get("command") or arguments.get("cmd"):
        return command
    brief = {name: _first_line(value) for name, value in arguments.items()}
    return json.dumps(brief, ensure_ascii=False) if brief else ""


def _relative(path: str, folder: str) -> str:
    is_inside = folder and PurePath(path).is_relative_to(folder)
    return PurePath(path).relative_to(folder).as_posix() if is_inside else path


def _line(text: str) -> str:
    line = _first_line(privacy.reusable_text(text[:_MASKED_LENGTH]))
    return line if len(line) <= _LONGEST_LINE else f"{line[: _LONGEST_LINE - 1]}…"


def _first_line(text: str) -> str:
    """Later lines are mostly a script, or the contents of a file."""
    first, *rest = text.replace("\\\n", " ").strip().split("\n", 1)
    return " ".join(first.split()) + " …" * len(rest)
