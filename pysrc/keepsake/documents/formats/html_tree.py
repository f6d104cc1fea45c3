"""HTML as a tree of bounded depth, with the end tags that writers may leave out put back."""

from collections.abc import Iterator
from html.parser import HTMLParser
from xml.etree.ElementTree import Element, TreeBuilder

from keepsake.documents import limits, refusals

HEADINGS = {f"h{level}": level for level in range(1, 7)}
CELLS = frozenset({"td", "th"})
_TABLE_PARTS = frozenset({"table", "caption", "thead", "tbody", "tfoot", "tr", *CELLS})
BLOCKS = frozenset(
    {
        *("address", "article", "aside", "blockquote", "center", "dd", "details", "dialog", "div"),
        *("dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hr"),
        *("legend", "li", "main", "menu", "nav", "ol", "p", "pre", "section", "summary", "ul"),
        *HEADINGS,
        *_TABLE_PARTS,
    }
)
_VOID = frozenset(
    {"area", "base", "br", "col", "embed", "frame", "hr", "img", "input", "link", "meta", "source"}
    | {"param", "track", "wbr"}
)
_IGNORED = frozenset({"html", "head", "body"})
_CODE = ("script", "style")
_ROW_GROUPS = frozenset({"thead", "tbody", "tfoot"})
_LISTS = frozenset({"ul", "ol", "dl", "menu", "table"})
_TABLE = frozenset({"table"})
# For a start tag: the open elements that it ends, and those past which it does not look.
_ENDS = {
    **dict.fromkeys(BLOCKS, (frozenset({"p"}), BLOCKS)),
    **dict.fromkeys(HEADINGS, (frozenset({"p", *HEADINGS}), BLOCKS)),
    **dict.fromkeys(CELLS, (CELLS | {"caption"}, _TABLE)),
    **dict.fromkeys(_ROW_GROUPS, (_TABLE_PARTS - _TABLE, _TABLE)),
    **dict.fromkeys(("dt", "dd"), (frozenset({"dt", "dd", "p"}), _LISTS)),
    "tr": (CELLS | {"tr", "caption"}, _TABLE),
    "li": (frozenset({"li", "p"}), _LISTS),
    "option": (frozenset({"option"}), frozenset({"select"})),
}
_SLICE_CHARACTERS = 32 * 1024


class HtmlTree(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._builder = TreeBuilder()
        self._open: list[str] = []
        self._tags = 0
        self.root: Element = self._builder.start("body", {})

    def parse(self, page: str) -> Iterator[float]:
        """Fill `root`, and yield the progress. What never closes is left in `rawdata`."""
        # Older versions of the parser fail on `<![`, which browsers read as a comment.
        page = page.replace("<![", "<!-[") + "<br>"
        position = 0
        while position < len(page):
            # An unfinished tag is read again with each slice, so slices grow with it.
            end = position + max(_SLICE_CHARACTERS, len(self.rawdata))
            try:
                self.feed(page[position:end])
            except ValueError:  # A character's number with thousands of digits.
                raise refusals.damaged() from None
            position = min(end, len(page))
            yield position / len(page)
        # `close` is not called: in older versions it takes quadratic time on unclosed tags.
        self._close_from(0)
        self._builder.end("body")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._count(1 + len(attrs))
        if tag in _IGNORED:
            return
        if tag in _ENDS:
            self._end_implied(*_ENDS[tag])
        self._builder.start(tag, {name: value or "" for name, value in attrs})
        # Old pages leave hundreds of tags open. As in a browser, the deepest become siblings.
        room = limits.MAX_XML_DEPTH // (1 if tag in BLOCKS else 2)
        if tag in _VOID or (len(self._open) >= room and tag not in _CODE):
            self._builder.end(tag)
        else:
            self._open.append(tag)

    def handle_endtag(self, tag: str) -> None:
        self._count(1)
        if tag not in self._open:
            return
        for depth in range(len(self._open) - 1, -1, -1):
            if self._open[depth] == tag:
                self._close_from(depth)
                return
            if self._open[depth] == "table":
                return

    def handle_data(self, data: str) -> None:
        self._builder.data(data)

    def _end_implied(self, ended: frozenset[str], bounds: frozenset[str]) -> None:
        for depth in range(len(self._open) - 1, -1, -1):
            if self._open[depth] in ended:
                self._close_from(depth)
            elif self._open[depth] in bounds:
                return

    def _close_from(self, depth: int) -> None:
        while len(self._open) > depth:
            self._builder.end(self._open.pop())

    def _count(self, nodes: int) -> None:
        self._tags += nodes
        limits.check_count(self._tags, limits.MAX_XML_NODES_HELD, "tags and attributes")
