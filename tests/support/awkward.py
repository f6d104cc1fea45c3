"""Text that breaks whatever takes it for markup, a template, a path or a terminal's commands."""

AWKWARD = (
    "\"'></textarea><blink onblur=x>{{ 7*7 }}{% if %}%s{0} a|b ../..\\c "
    "\0\x1b[2J\u202e\u2028\r\n# [x](javascript:y) (*"
)
HALF_AN_EMOJI = "\ud83d"


def is_injected(tag, attributes):
    is_script = (attributes.get("href") or "").startswith("javascript")
    return tag == "blink" or "onblur" in attributes or is_script
