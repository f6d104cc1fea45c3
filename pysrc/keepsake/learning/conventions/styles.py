"""The patterns of style that Keepsake knows by name."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Style:
    topic: str
    """Styles of one topic exclude each other."""
    text: str


@dataclass(frozen=True)
class Opinion:
    style: Style
    accepted: bool = True
    quote: str = ""


@dataclass(frozen=True)
class Trait:
    """Something that a reply can have, and what it means to ask for it or to refuse it."""

    names: str
    """A pattern for the ways to name it."""
    wanted: Style
    refused: Style | None
    """None where a refusal leaves more than one choice."""
    is_extra: bool = False
    """A reply can simply go without it, as in "no emoji, tables or headings"."""

    def opinion(self, *, wanted: bool) -> Opinion:
        if not wanted and self.refused:
            return Opinion(self.refused)
        return Opinion(self.wanted, accepted=wanted)


def _either(topic: str, one: tuple[str, str], other: tuple[str, str]) -> tuple[Trait, Trait]:
    first, second = Style(topic, one[1]), Style(topic, other[1])
    return Trait(one[0], first, second), Trait(other[0], second, first)


def _extra(names: str, noun: str, verb: str = "use") -> Trait:
    wanted = Style(noun, f"{verb.capitalize()} {noun}.")
    return Trait(names, wanted, Style(noun, f"Do not {verb} {noun}."), is_extra=True)


def _choice(topic: str, names: str, text: str) -> Trait:
    return Trait(names, Style(topic, text), None)


_QUOTES = r"[- ]?(?:quot(?:es?|ed|ing|ation marks)|ones)(?: strings)?"

SHORT, LONG = _either(
    "length",
    (
        r"short(?:er)?|brief(?:er|ly)?|concise(?:ly)?|terser?|succinct|to the point|tighter"
        r"|brevity|shorten",
        "Keep answers short.",
    ),
    (
        r"long(?:er)?|detail(?:s|ed)?|verbose|wordy|thorough|in[- ]depth|lengthy|text|words"
        r"|rambl(?:e|ing)|waffle|fluff",
        "Give detailed answers.",
    ),
)
SINGLE_QUOTES, DOUBLE_QUOTES = _either(
    "quotes",
    (f"single{_QUOTES}", "Use single quotes in code."),
    (f"double{_QUOTES}", "Use double quotes in code."),
)
BRITISH, AMERICAN = _either(
    "spelling",
    (r"(?:british|uk)(?: english)?(?: spellings?| english)", "Use British spelling."),
    (r"(?:american|us)(?: english)?(?: spellings?| english)", "Use American spelling."),
)
TABS = Trait(
    r"tabs|tab indent\w*",
    Style("indent", "Indent with tabs."),
    Style("indent", "Indent with spaces."),
)
TWO_SPACES = _choice("indent", r"(?:2|two)[- ]spaces?(?: indent\w*)?", "Indent with two spaces.")
FOUR_SPACES = _choice("indent", r"(?:4|four)[- ]spaces?(?: indent\w*)?", "Indent with four spaces.")
SNAKE_CASE = _choice("naming", r"snake[-_ ]?case", "Name things in snake_case.")
CAMEL_CASE = _choice("naming", r"camel[-_ ]?case", "Name things in camelCase.")
BULLETS = _extra(r"bullets|bullet(?:ed)?[- ]?(?:points?|lists?)|lists", "bullet points")
HEADINGS = _extra(r"(?:section )?head(?:ings|ers)", "headings")
TABLES = _extra(r"tables", "tables")
BOLD = _extra(r"bold(?:ing|face| text)?", "bold text")
EMOJI = _extra(r"emojis?|emoticons|smileys", "emoji")
EM_DASHES = _extra(r"(?:em[- ]?)?dash(?:es)?", "em dashes")
EXCLAMATIONS = _extra(r"exclamation(?:s| marks| points)", "exclamation marks")
SEMICOLONS = _extra(r"semi-?colons", "semicolons")
COMMENTS = _extra(r"(?:code |inline )?comments", "comments in code", "write")

TRAITS = (
    *(SHORT, LONG, SINGLE_QUOTES, DOUBLE_QUOTES, BRITISH, AMERICAN, TABS, TWO_SPACES, FOUR_SPACES),
    *(SNAKE_CASE, CAMEL_CASE, BULLETS, HEADINGS, TABLES, BOLD, EMOJI, EM_DASHES, EXCLAMATIONS),
    *(SEMICOLONS, COMMENTS),
    Trait(r"spaces", Style("indent", "Indent with spaces."), TABS.wanted),
    Trait(
        r"prose|paragraphs|(?:full|complete|whole) sentences",
        Style(BULLETS.wanted.topic, "Do not use bullet points."),
        BULLETS.wanted,
    ),
    _choice("naming", r"pascal[-_ ]?case", "Name things in PascalCase."),
    _choice("naming", r"kebab[-_ ]?case", "Name things in kebab-case."),
    *_either(
        "tone",
        (r"formal(?:ly)?|professional(?:ly)?|stiff|serious", "Write in a formal tone."),
        (
            r"(?:casual|informal)(?:ly)?|friendl(?:y|ier)|chatty|conversational|relaxed",
            "Write in a casual tone.",
        ),
    ),
    *_either(
        "vocabulary",
        (r"simpl(?:er?|y)|plain(?:er)?(?: english)?", "Explain in plain language."),
        (r"technical|jargon", "Use technical language."),
    ),
    *_either(
        "units",
        (r"metric(?: units| system)?|si units", "Use metric units."),
        (r"imperial(?: units| system)?", "Use imperial units."),
    ),
    *_either(
        "temperature",
        (r"celsius|centigrade", "Give temperatures in Celsius."),
        (r"fahrenheit", "Give temperatures in Fahrenheit."),
    ),
    *_either(
        "clock",
        (r"24[- ]?h(?:our)?(?: clock| times?)?", "Use the 24-hour clock."),
        (r"12[- ]?h(?:our)?(?: clock| times?)?|am/pm", "Use the 12-hour clock."),
    ),
    *_either(
        "voice",
        (r"active voice", "Write in the active voice."),
        (r"passive voice|passives", "Write in the passive voice."),
    ),
    *_either(
        "capitals",
        (r"sentence[- ]case", "Write titles in sentence case."),
        (r"title[- ]case", "Write titles in title case."),
    ),
    _extra(r"numbered (?:lists?|steps)", "numbered lists"),
    _extra(r"markdown|formatting", "Markdown formatting"),
    _extra(r"italics", "italics"),
    _extra(r"hashtags", "hashtags"),
    _extra(r"contractions", "contractions"),
    _extra(r"abbreviations|acronyms", "abbreviations"),
    _extra(r"(?:oxford|serial) commas?", "the Oxford comma"),
    _extra(r"trailing commas?", "trailing commas"),
    _extra(r"type (?:hints|annotations)", "type annotations"),
    _extra(r"f-?strings", "f-strings"),
    _extra(r"arrow functions", "arrow functions"),
    _extra(r"docstrings", "docstrings", "write"),
    _extra(r"apolog(?:y|ies|i[sz](?:e|ing))|say(?:ing)? sorry", "apologies", "include"),
    _extra(r"disclaimers?|caveats", "disclaimers", "include"),
    _extra(r"preambles?|pleasantries|intros?", "a preamble", "include"),
    _extra(
        r"follow[- ]?up questions|end(?:ing)? with (?:a question|questions)",
        "follow-up questions",
        "ask",
    ),
)
