"""A model's Markdown as HTML. Raw HTML and images are off: either could carry memory away."""

from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markupsafe import Markup


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True})
    return parser.enable(["table", "strikethrough"]).disable("image")


def render_markdown(text: str) -> Markup:
    parser = _parser()
    tokens = parser.parse(text)
    for token in tokens:
        # The page's policy forbids inline styles.
        if alignment := token.attrs.pop("style", None):
            token.attrSet("class", f"align-{str(alignment).partition(':')[2]}")
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs.update(target="_blank", rel="noopener noreferrer")
                child.attrs["title"] = child.attrs["href"]
    return Markup(parser.renderer.render(tokens, parser.options, {}))


cached_markdown = lru_cache(maxsize=256)(render_markdown)
