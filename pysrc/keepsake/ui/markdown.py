"""A model's Markdown as HTML. Raw HTML and images are off: either could carry memory away."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from markupsafe import Markup

# More than a model writes in one reply. The rest of a longer text is shown as it was typed.
MAX_FORMATTED_CHARACTERS = 150_000
# Tables with missing cells, and links that share one long address, can turn a few lines into
# gigabytes of HTML. Text that grows past either of these is shown as it was typed.
_MAX_TOKENS = 150_000
_MAX_LINK_CHARACTERS = 500_000
# An excerpt is a few lines, and a page of search results reads twenty replies for them.
_MAX_UNFORMATTED_CHARACTERS = 8_000
_LINE_END = re.compile(r"\r\n?|\n")
_SEPARATORS = {
    "list_item_open": "· ",
    **dict.fromkeys(("th_close", "td_close"), "\t"),
    **dict.fromkeys(
        ("paragraph_close", "heading_close", "tr_close", "softbreak", "hardbreak"), "\n"
    ),
}


class _OvergrownError(Exception):
    pass


def _bound_tokens(state: StateBlock, *_: object) -> bool:
    if len(state.tokens) > _MAX_TOKENS:
        raise _OvergrownError
    return False


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    parser.block.ruler.before("table", "bound_tokens", _bound_tokens)
    return parser.enable(["table", "strikethrough"]).disable("image")


def _html(tokens: Sequence[Token]) -> Markup:
    links = [each for token in tokens for each in token.children or () if each.type == "link_open"]
    if sum(len(str(link.attrs["href"])) for link in links) > _MAX_LINK_CHARACTERS:
        raise _OvergrownError
    for link in links:
        link.attrs.update(target="_blank", rel="noopener noreferrer", title=link.attrs["href"])
    for token in tokens:
        # The page's policy forbids inline styles.
        if alignment := token.attrs.pop("style", None):
            token.attrSet("class", f"align-{str(alignment).partition(':')[2]}")
    parser = _parser()
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def _as_typed(text: str) -> Markup:
    return Markup('<p class="plain">{}</p>').format(text) if text else Markup()


# A template asks again at each redraw.
@lru_cache(maxsize=256)
def render_markdown(text: str) -> Markup:
    try:
        formatted = _html(_parser().parse(text[:MAX_FORMATTED_CHARACTERS]))
    except _OvergrownError:
        return _as_typed(text)
    return formatted + _as_typed(text[MAX_FORMATTED_CHARACTERS:])


@lru_cache(maxsize=256)
def without_markdown(text: str) -> str:
    """The words alone, with a line for each block, list item and table row."""
    try:
        tokens = _parser().parse(text[:_MAX_UNFORMATTED_CHARACTERS])
    except _OvergrownError:
        return text
    words = "".join(map(_words_of, tokens)).replace("\t\n", "\n").replace("\t", ", ")
    return words.rstrip() + text[_MAX_UNFORMATTED_CHARACTERS:]


def _words_of(token: Token) -> str:
    if token.children:
        return "".join(map(_words_of, token.children))
    return _SEPARATORS.get(token.type) or token.content.replace("\t", " ")


class GrowingMarkdown:
    """Renders a reply as it arrives, without reading its finished blocks again."""

    def __init__(self) -> None:
        self._settled = ""
        self._settled_html = Markup()

    def render(self, text: str) -> Markup:
        if not text.startswith(self._settled):
            self._settled, self._settled_html = "", Markup()
        try:
            open_html = self._settle(text[len(self._settled) : MAX_FORMATTED_CHARACTERS])
        except _OvergrownError:
            return self._settled_html + _as_typed(text[len(self._settled) :])
        return self._settled_html + open_html + _as_typed(text[MAX_FORMATTED_CHARACTERS:])

    def _settle(self, rest: str) -> Markup:
        """Keep all blocks but the last two, which the next words may join, and render those."""
        tokens = _parser().parse(rest)
        blocks = [
            (at, each.map[0]) for at, each in enumerate(tokens) if each.map and not each.level
        ]
        start, line = blocks[-2:][0] if blocks else (0, 0)
        self._settled_html += _html(tokens[:start])
        line_starts = [0, *(end.end() for end in _LINE_END.finditer(rest))]
        self._settled += rest[: line_starts[line]]
        return _html(tokens[start:])
