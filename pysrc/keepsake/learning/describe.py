"""Giving a learned sentence its category, importance, scope and dates."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from keepsake.language.dates import Dated, resolve_dates
from keepsake.language.english import any_of, phrase
from keepsake.language.expiry import expiry_of
from keepsake.language.quotations import is_quoted
from keepsake.language.software import DEVELOPMENT_TOOL, PROJECT_NOUN
from keepsake.learning.judge import FactKind
from keepsake.learning.wording import Wording
from keepsake.model.records import DEFAULT_IMPORTANCE, Category, Source, Topic
from keepsake.model.scopes import Scope

# A fact that ends within this time belongs to the work of these days.
_SESSION_LENGTH = timedelta(days=31)
_HEALTH_IMPORTANCE = 9
_STANDING_IMPORTANCE = 8
_SURE_OF_TOPIC = 0.5
_CATEGORIES = {
    Topic.FOOD: Category.PREFERENCES,
    Topic.TASTES: Category.PREFERENCES,
    Topic.RULE: Category.PREFERENCES,
    Topic.PROJECT: Category.PROJECT,
}

_TOOL = rf"(?:{DEVELOPMENT_TOOL}|ci|deploy\w*|port|framework|tabs|linter|endpoint)"
_USER = phrase(r"\bthe user\b")
_PERSON_AS_SUBJECT = phrase(r"(?:the user|i|my)\b")
_TECHNICAL = phrase(rf"\b(?:{_TOOL}|{PROJECT_NOUN})s?\b")
_PROJECT = phrase(
    rf"\b(?:the|this|their|user's) (?!favou?rite)(?:\w+ )?{PROJECT_NOUN}\b"
    r"(?<!team)(?<!service)(?<!library)(?<!product)"
    r"|\buser's team\b|\b(?:is|are) (?:\w+ )?(?:building|developing|working on)\b"
)
# How code is committed, tested and shipped differs from one project to the next.
_WORKFLOW_RULE = phrase(
    r"The user wants the assistant (?!.*\b(?:all|any|every)(?: \S+){0,3} (?:project|repo))"
    r".*\b(?:commit(?:s|ting)?(?! (?:the user|to (?:an?|memory|anything))\b)|force[- ]push\w*"
    r"|(?:push|merge)\w*(?: \w+)? (?:in)?to (?:main|master|origin)|before (?:push|merg)ing"
    r"|rebas(?:e|ing)|(?:feature|main|master|new) branch\w*|pull requests?|deploy\w*|migrations?"
    r"|(?:run|skip) (?:the |all )?(?:\w+ )?(?:tests|linter)|(?:in|on|to) (?:staging|production))\b"
)
_TEAMWORK = phrase(
    rf"\b(?:we|our)\b.*\b(?:{_TOOL}|{PROJECT_NOUN}|use|using|ship|code|customers|clients|company)\b"
)
_LANGUAGE = any_of(
    """english french german spanish italian portuguese dutch polish russian ukrainian turkish
    arabic hebrew hindi chinese mandarin japanese korean swedish norwegian danish finnish greek"""
)
_REPLIES = "(?:answers|replies|responses|explanations)"
_PINNED = phrase(
    r"The user(?:'s (?:(?:first |full |preferred )?name|time ?zone|pronouns"
    r"|(?:native |first |preferred |main )?language|mother tongue) (?:is|are)\b"
    r"| (?:is called|is named|goes by|(?:wants|prefers|likes) to be called)\b"
    r"| (?:is|lives|works) (?:in|on) .{0,30}(?:time ?zone|\b(?:UTC|GMT|CES?T|[ECMP][SD]T)\b)"
    rf"| (?:prefers|likes|wants) (?:[\w,'-]+ ){{0,4}}{_REPLIES}\b| prefers {_LANGUAGE}\.$"
    rf"| wants the assistant to (?:always |only )?(?:answer|reply|respond|write|speak)"
    rf"(?: to the user)? in (?:\w+ )?{_LANGUAGE}\.$)"
)


@dataclass(frozen=True)
class Statement:
    text: str
    category: Category
    importance: int
    scope: Scope
    quote: str
    """The user's own words."""
    said_at: datetime
    topic: Topic | None = None
    context: tuple[Source, ...] = ()
    pinned: bool = False
    expires_at: datetime | None = None
    asked: bool = False
    """The user asked for it with "Remember that…"."""
    certainty: float = 1
    is_tentative: bool = False
    """It is kept only if it replaces a memory."""
    replaces: tuple[str, ...] | None = None
    """The memories that a language model says it replaces. None leaves that to the judge."""


def is_teamwork(words: str) -> bool:
    """Whether "we" in these words is a team at work, and not a household."""
    return bool(_TEAMWORK.search(words))


def describe(
    wording: Wording,
    quote: str,
    at: datetime,
    kind: FactKind | None = None,
    category: Category | None = None,
) -> Statement:
    """`category` is given where the form of the turn settles it, as for a correction."""
    text, topic = wording.text, kind.topic if kind else None
    is_sentence = not is_quoted(text)
    dated = resolve_dates(text, at.date()) if is_sentence else Dated(text, None)
    # A date in a diagnosis or a rule says when it began, or when it is next looked at.
    may_end = topic not in (Topic.HEALTH, Topic.RULE) or re.search(
        r"\b(?:until|till|pregnant)\b", text
    )
    expires_at = expiry_of(text, at, dated.last_day) if is_sentence and may_end else None
    # A fact about the person is personal, wherever it was said.
    is_personal = is_sentence and text.startswith("The user ") and not _TECHNICAL.search(text)
    about_project = (topic is Topic.PROJECT and not is_personal) or (
        is_sentence and _is_about_project(text)
    )
    if category is None and about_project:
        category = Category.PROJECT
    elif category is None and expires_at and expires_at - at <= _SESSION_LENGTH:
        category = Category.SESSION
    pinned = bool(_PINNED.match(text)) and not about_project and expires_at is None
    is_standing = pinned or category is Category.PATTERNS
    return Statement(
        text=dated.text,
        category=category or category_of(None if topic is Topic.PROJECT else topic),
        importance=_STANDING_IMPORTANCE if is_standing else importance_of(kind),
        scope=Scope.PROJECT if about_project else Scope.PERSONAL,
        quote=quote,
        said_at=at,
        topic=topic,
        context=wording.context,
        pinned=pinned,
        expires_at=expires_at,
    )


def is_about_person(text: str, at: datetime, kind: FactKind | None) -> bool:
    """For a fact that an assistant worded, which may as well be about its work."""
    text = re.sub(r"^[Uu]ser\b", "The user", text)
    kind = kind if kind and kind.certainty >= _SURE_OF_TOPIC else None
    if describe(Wording(text), "", at, kind).scope is Scope.PROJECT:
        return False
    is_of_a_life = kind is not None and kind.topic not in (Topic.WORK, Topic.EVENT)
    return is_of_a_life or bool(_PERSON_AS_SUBJECT.match(text))


def category_of(topic: Topic | None) -> Category:
    return _CATEGORIES.get(topic, Category.FACT) if topic else Category.FACT


def importance_of(kind: FactKind | None) -> int:
    if kind is None:
        return DEFAULT_IMPORTANCE
    return _HEALTH_IMPORTANCE if kind.topic is Topic.HEALTH else kind.importance


def _is_about_project(text: str) -> bool:
    """A command is saved before the judge has seen it, so its words must show its scope."""
    is_impersonal = not _USER.search(text)
    names_the_work = _PROJECT.search(text) or _WORKFLOW_RULE.match(text)
    return bool(names_the_work or (is_impersonal and _TECHNICAL.search(text)))
