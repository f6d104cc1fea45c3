"""Bounded XML parsing. Tags lose their namespace, so strict and transitional files read alike."""

import re
from collections.abc import Iterator
from typing import cast
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from keepsake.documents import limits, refusals

_SLICE_BYTES = 32 * 1024
# Long text counts towards the nodes held, at this many bytes for each.
_BYTES_PER_NODE = 32
# Office never writes these, and they let a small file expand without end.
_DECLARATIONS = re.compile(rb"<!(?:ENTITY|ATTLIST)")
# A container is the root or a child of the root.
_CONTAINER_DEPTH = 2
_WHOLE_NUMBER = re.compile(r"-?\d{1,9}")
_FALSE = ("0", "false", "off")

_Event = tuple[str, Element]


class XmlReader:
    """One pass over one XML part."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = 0
        self._released_at = 0
        self._nodes_held = 0
        self.root = Element("")

    @property
    def progress(self) -> float:
        return self._position / len(self._data)

    def root_tag(self) -> str:
        _, root = next(self._events())
        return _local_name(root.tag)

    def read(self) -> Element:
        for _ in self.children_of(None):
            pass
        return self.root

    def children_of(self, container: str | None) -> Iterator[Element]:
        """Yield each child of the elements so named, and then drop it. The rest stays in `root`."""
        local_names: dict[str, str] = {}
        ancestors: list[Element] = []
        for event, element in self._events():
            if event == "start":
                tag = element.tag
                element.tag = local_names.get(tag) or local_names.setdefault(tag, _local_name(tag))
                ancestors.append(element)
                if len(ancestors) > limits.MAX_XML_DEPTH:
                    raise refusals.too_large(f"it nests more than {limits.MAX_XML_DEPTH} levels")
                continue
            ancestors.pop()
            if element.tag == "AlternateContent":
                # The same content follows again, for older programs.
                del element[1:]
            if not ancestors:
                self.root = element
            elif ancestors[-1].tag == container and len(ancestors) <= _CONTAINER_DEPTH:
                yield element
                del ancestors[-1][0]
                self._released_at, self._nodes_held = self._position, 0

    def _events(self) -> Iterator[_Event]:
        # Without its zero bytes, UTF-16 markup reads as ASCII.
        if _DECLARATIONS.search(self._data.replace(b"\0", b"")):
            raise refusals.damaged()
        parser: XMLPullParser[Element] = XMLPullParser(("start", "end"))
        try:
            while piece := self._next_slice():
                parser.feed(piece)
                yield from cast(Iterator[_Event], parser.read_events())
            parser.close()
            yield from cast(Iterator[_Event], parser.read_events())
        except (ParseError, LookupError, ValueError):  # The last two are for unknown encodings.
            raise refusals.damaged() from None

    def _next_slice(self) -> bytes:
        # Expat reads an unfinished token again with each slice, so slices grow with what is held.
        size = max(_SLICE_BYTES, (self._position - self._released_at) // 4)
        piece = self._data[self._position : self._position + size]
        self._position += len(piece)
        self._nodes_held += piece.count(b"<") + piece.count(b"=") + len(piece) // _BYTES_PER_NODE
        if self._nodes_held > limits.MAX_XML_NODES_HELD:
            raise refusals.too_large("a single table, slide or paragraph holds too much")
        return piece


def attribute(element: Element | None, name: str = "val") -> str:
    """An attribute in any namespace, or "" where it or the element is missing."""
    if element is not None:
        for key, value in element.items():
            if _local_name(key) == name:
                return value
    return ""


def whole_number(text: str | None, default: int = 0) -> int:
    return int(text) if text and _WHOLE_NUMBER.fullmatch(text) else default


def number_in(element: Element | None, path: str, default: int = 0) -> int:
    """The value of a setting such as `<w:ilvl w:val="2"/>`."""
    return default if element is None else whole_number(attribute(element.find(path)), default)


def is_on(switch: Element | None) -> bool:
    """A switch such as `<w:vanish/>` is on unless its value says otherwise."""
    return switch is not None and attribute(switch) not in _FALSE


def flag(element: Element | None, name: str, default: bool = False) -> bool:
    value = attribute(element, name)
    return value not in _FALSE if value else default


def _local_name(name: str) -> str:
    return name.rpartition("}")[2]
