"""The Jinja environment. Everything is escaped unless it is `Markup`."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Category, Chip
from keepsake.model.validation import MIN_PASSPHRASE_LENGTH
from keepsake.ui import wording
from keepsake.ui.markdown import render_markdown


@cache
def icon(name: str) -> Markup:
    """A Lucide icon. The build finds the names by looking for calls of this function."""
    return Markup('<svg class="icon" aria-hidden="true"><use href="#{}"></use></svg>').format(name)


_LEVEL_ICONS = {
    Level.ANONYMOUS: icon("globe"),
    Level.PRIVATE: icon("shield"),
    Level.CONFIDENTIAL: icon("cpu"),
    Level.ENCRYPTED: icon("lock-keyhole"),
}


_SPACE_BETWEEN_ROWS = re.compile(
    r"\s+(?=<(?:li|dd|article) id=)|(?<=</li>)\s+|(?<=</dd>)\s+|(?<=</article>)\s+"
)


class _Environment(Environment):
    def preprocess(self, source: str, name: str | None = None, filename: str | None = None) -> str:
        """Idiomorph pairs the spaces between rows, and would move each row after a new one."""
        return _SPACE_BETWEEN_ROWS.sub("", source)


@cache
def environment() -> Environment:
    jinja = _Environment(
        loader=PackageLoader("keepsake.ui"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.globals.update(
        icon=icon,
        is_above=privacy.is_above,
        Level=Level,
        Category=Category,
        Chip=Chip,
        level_icons=_LEVEL_ICONS,
        level_promises=wording.LEVEL_PROMISES,
    )
    jinja.filters.update(
        as_read=wording.as_read,
        audience=wording.audience,
        clipped=wording.clipped,
        counted=wording.counted,
        day=wording.day,
        excerpt=wording.excerpt,
        listed=wording.listed,
        markdown=render_markdown,
        opening=wording.opening,
    )
    return jinja


def render(template: str, /, **values: object) -> str:
    return environment().get_template(f"{template}.html").render(values)


def index_html(assets: str, sprite: str) -> str:
    return render("index", assets=assets, sprite=Markup(sprite), min_length=MIN_PASSPHRASE_LENGTH)
