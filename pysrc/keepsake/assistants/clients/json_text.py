"""Editing JSON as text, so that comments, order and layout outside the edit stay as they are.

Removing an item undoes appending it, byte for byte, unless its container was empty.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn, TypeAlias

from keepsake.errors import InvalidInputError

KeyPath: TypeAlias = tuple[str | int, ...]

_TOKEN = re.compile(
    r"""(?P<space>[ \t\r\n]+|\A\ufeff)
    |(?P<comment>//[^\r\n]*|/\*.*?\*/)
    |(?P<scalar>"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"
        |-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null)
    |(?P<mark>.|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"{": "}", "[": "]"}
_SPACE = " \t\r\n"
_DEEPEST = 100


@dataclass(frozen=True)
class JsonDialect:
    comments: bool = False
    trailing_commas: bool = False


@dataclass
class JsonNode:
    opener: str
    """The bracket of an object or an array, and empty for any other value."""
    start: int
    end: int
    key: str | int = 0
    item_start: int = 0
    """Where its key begins, if it has one."""
    comma: int | None = None
    items: list["JsonNode"] = field(default_factory=list)


class JsonText:
    def __init__(self, text: str, dialect: JsonDialect) -> None:
        self._dialect = dialect
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._load(text)

    def find(self, path: KeyPath) -> JsonNode | None:
        node = self._root
        for key in path:
            # Of two equal keys, parsers take the last.
            found = next((item for item in reversed(node.items) if item.key == key), None)
            if found is None:
                return None
            node = found
        return node

    def source(self, path: KeyPath) -> str:
        node = self.find(path)
        return self.text[node.start : node.end] if node else ""

    def value(self, path: KeyPath) -> object:
        """None if there is nothing at that path."""
        node = self.find(path)
        return node and self._value(node)

    def is_empty(self, path: KeyPath) -> bool:
        """Whether it is an object or an array with nothing in it, not even a comment."""
        source = self.source(path)
        return source[:1] in _CLOSERS and not source[1:-1].strip()

    def replace(self, path: KeyPath, source: str) -> None:
        node = self._require(path)
        self._load(self.text[: node.start] + source + self.text[node.end :])

    def append(self, path: KeyPath, value: object, key: str | None = None) -> None:
        """Add an item to an array or, with a key, to an object, in the layout of its neighbours."""
        node, text = self._require(path), self.text
        item = self._laid_out(node, value, key)
        at = len(text[: node.end - 1].rstrip(_SPACE))
        last = node.items[-1] if node.items else None
        if last is None:
            on_one_line = self.is_empty(path) and "\n" not in self.source(path)
            item += self._newline + self._indent_at(node.start) if on_one_line else ""
        elif last.comma is None:
            text, at = f"{text[: last.end]},{text[last.end :]}", at + 1
        else:
            item += ","
        self._load(text[:at] + item + text[at:])

    def remove(self, path: KeyPath) -> None:
        siblings, node, text = self._require(path[:-1]).items, self._require(path), self.text
        start = len(text[: node.item_start].rstrip(_SPACE))
        after = text[node.end :]
        if node.comma is not None:
            after = text[node.end : node.comma] + text[node.comma + 1 :]
        if start in self._line_comment_ends and not after.lstrip(" \t").startswith(("\r", "\n")):
            # The comment would swallow the rest of the line.
            start = node.item_start
        before = text[:start]
        if node.comma is None and len(siblings) > 1 and (comma := siblings[-2].comma):
            before = before[:comma] + before[comma + 1 :]
        self._load(before + after)

    def _load(self, text: str) -> None:
        parser = _JsonParser(text, self._dialect)
        self._root = parser.document()
        self._line_comment_ends = parser.line_comment_ends
        self.text = text

    def _require(self, path: KeyPath) -> JsonNode:
        node = self.find(path)
        assert node is not None
        return node

    def _value(self, node: JsonNode) -> object:
        if node.opener == "{":
            return {item.key: self._value(item) for item in node.items}
        if node.opener == "[":
            return [self._value(item) for item in node.items]
        return json.loads(self.text[node.start : node.end])

    def _laid_out(self, node: JsonNode, value: object, key: str | None) -> str:
        label = "" if key is None else f"{json.dumps(key)}: "
        interior = self.text[node.start + 1 : node.end - 1]
        if interior.strip() and "\n" not in interior:
            return f" {label}{json.dumps(value, ensure_ascii=False)}"
        step = self._own_indent(self._root) or "  "
        indent = self._own_indent(node)
        if indent is None:
            indent = self._indent_at(node.start) + step
        lines = f"\n{label}{json.dumps(value, ensure_ascii=False, indent=step)}"
        return lines.replace("\n", self._newline + indent)

    def _own_indent(self, node: JsonNode) -> str | None:
        """That of the last of its items that begins a line."""
        for item in reversed(node.items):
            indent = self._indent_at(item.item_start)
            if self.text.endswith(f"\n{indent}", 0, item.item_start):
                return indent
        return None

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]


def holds_no_value(text: str, dialect: JsonDialect) -> bool:
    return _JsonParser(text, dialect).is_at_end


class _JsonParser:
    def __init__(self, text: str, dialect: JsonDialect) -> None:
        self.line_comment_ends: set[int] = set()
        self._text = text
        self._dialect = dialect
        self._tokens = self._significant()
        self._next = next(self._tokens)

    @property
    def is_at_end(self) -> bool:
        return not self._next[0]

    def document(self) -> JsonNode:
        root = self._node(0)
        self._take("", "the end of the file")
        return root

    def _significant(self) -> Iterator[re.Match[str]]:
        for token in _TOKEN.finditer(self._text):
            if token.lastgroup == "comment":
                if not self._dialect.comments:
                    self._fail(token, "a comment, which this client does not allow")
                if token[0].startswith("//"):
                    self.line_comment_ends.add(token.start() + len(token[0].rstrip(_SPACE)))
            elif token.lastgroup != "space":
                yield token

    def _node(self, depth: int) -> JsonNode:
        if self._next.lastgroup == "scalar":
            return JsonNode("", *self._advance().span())
        if self._next[0] not in _CLOSERS:
            self._expected("a value")
        if depth > _DEEPEST:
            self._fail(self._next, "too many nested brackets")
        opener = self._advance()
        node, closer = JsonNode(opener[0], *opener.span()), _CLOSERS[opener[0]]
        while self._next[0] != closer:
            item = self._item(node, depth)
            node.items.append(item)
            if self._next[0] != closer:
                comma = self._take(",", f"a comma or {closer}")
                item.comma = comma.start()
                if self._next[0] == closer and not self._dialect.trailing_commas:
                    self._fail(comma, "a trailing comma, which this client does not allow")
        node.end = self._advance().end()
        return node

    def _item(self, parent: JsonNode, depth: int) -> JsonNode:
        start, key = self._next.start(), len(parent.items)
        if parent.opener == "{":
            if not (self._next.lastgroup == "scalar" and self._next[0].startswith('"')):
                self._expected("a key in double quotes")
            key = json.loads(self._advance()[0])
            self._take(":", "a colon")
        item = self._node(depth + 1)
        item.key, item.item_start = key, start
        return item

    def _advance(self) -> re.Match[str]:
        token, self._next = self._next, next(self._tokens, self._next)
        return token

    def _take(self, mark: str, name: str) -> re.Match[str]:
        if self._next[0] != mark:
            self._expected(name)
        return self._advance()

    def _expected(self, name: str) -> NoReturn:
        self._fail(self._next, "the JSON ends early" if self.is_at_end else f"expected {name}")

    def _fail(self, token: re.Match[str], cause: str) -> NoReturn:
        line = self._text.count("\n", 0, token.start()) + 1
        column = token.start() - self._text.rfind("\n", 0, token.start())
        raise InvalidInputError(f"line {line}, column {column}: {cause}")
