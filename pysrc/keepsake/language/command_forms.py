"""The forms of "Remember that…" and "Forget…" in other languages than English."""

import re
import tomllib
from functools import cache
from importlib.resources import files

_ENDING = " .!。！।۔"
_QUESTION_MARKS = ("?", "？", "؟")


def match_form(text: str) -> tuple[str, str] | None:
    """The kind of form in `data/commands.toml` that a turn has, and the words that it is about."""
    if text.endswith(_QUESTION_MARKS):
        return None
    steering, forms = _forms()
    for kind, form in forms:
        if match := form.fullmatch(text.rstrip(_ENDING)):
            words = next(filter(None, match.groups())).strip()
            return None if kind != "remember" and steering.search(words) else (kind, words)
    return None


@cache
def _forms() -> tuple[re.Pattern[str], list[tuple[str, re.Pattern[str]]]]:
    table = tomllib.loads((files(__package__) / "data" / "commands.toml").read_text("utf-8"))
    courtesy, steering = table.pop("courtesy"), table.pop("steering")
    forms = []
    for kind in ("remember", "forget", "maybe_forget"):
        wordings = "|".join(each for language in table.values() for each in language.get(kind, ()))
        form = rf"¡?(?:(?:{courtesy})[\s,，،]*){{0,3}}(?:{wordings.replace('…', '(..+?)')})"
        forms.append((kind, re.compile(form, re.IGNORECASE | re.DOTALL)))
    return re.compile(steering, re.IGNORECASE), forms
