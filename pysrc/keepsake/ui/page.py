"""index.html, rendered when the site is built, so that signing in does not wait for Python."""

from markupsafe import Markup

from keepsake.model.validation import MIN_PASSPHRASE_LENGTH
from keepsake.ui.templating import render


def index_html(assets: str, sprite: str) -> str:
    return render("index", assets=assets, sprite=Markup(sprite), min_length=MIN_PASSPHRASE_LENGTH)
