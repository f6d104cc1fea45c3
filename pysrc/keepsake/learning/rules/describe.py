"""Giving a learned sentence its category, importance, scope and dates."""

from datetime import datetime, timedelta

from keepsake.language.dates import resolve_dates
from keepsake.language.english import any_of, phrase
from keepsake.language.software import DEVELOPMENT_TOOL, PROJECT_NOUN
from keepsake.learning.rules.expiry import expiry_of
from keepsake.learning.rules.statement import Statement
from keepsake.model.records import DEFAULT_IMPORTANCE, Category
from keepsake.model.scopes import Scope

# A fact that ends within this time belongs to the work of these days.
_SESSION_LENGTH = timedelta(days=31)
_VITAL_IMPORTANCE = 9
_PINNED_IMPORTANCE = 8
_IMPORTANCE = {
    Category.PATTERNS: 8,
    Category.CORRECTIONS: 7,
    Category.PREFERENCES: 6,
    Category.PROJECT: 6,
    Category.FACT: DEFAULT_IMPORTANCE,
    Category.SESSION: 3,
}

_TOOL = rf"(?:{DEVELOPMENT_TOOL}|ci|deploy\w*|port|framework|tabs|linter|endpoint)"
_USER = phrase(r"\bthe user\b")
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
_PREFERENCE = phrase(
    r"\b(?:prefer\w*|(?:dis)?likes|loves|hates|enjoys|adores|avoids?|despises|loathes|detests"
    r"|favou?rites?|aversion|dislike|refuses|fan|interest(?:ed)? in|cannot stand|would rather"
    r"|not (?:\w+ )?(?:like|enjoy|want|eat|drink|wear)|only|never (?:eats|drinks|wears|uses))\b"
)
_VITAL = phrase(
    r"\b(?:allerg\w+|intoleran\w+|anaphyla\w+|diabet\w+|epilep\w+|asthma\w*|co?eliac|pregnant"
    r"|medication|wheelchair|blind|deaf)\b"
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


def is_teamwork(words: str) -> bool:
    """Whether "we" in these words is a team at work, and not a household."""
    return bool(_TEAMWORK.search(words))


def describe(text: str, quote: str, at: datetime, category: Category | None = None) -> Statement:
    """`category` is given where the form of the turn settles it, as for a correction."""
    dated = resolve_dates(text, at.date())
    expires_at = expiry_of(text, at, dated.last_day)
    # The scope hangs on the text alone, so that a correction lands beside what it corrects.
    about_project = _is_about_project(text)
    if category is None:
        is_brief = expires_at is not None and expires_at - at <= _SESSION_LENGTH
        category = _category(text, about_project, is_brief)
    pinned = bool(_PINNED.match(text)) and not about_project and expires_at is None
    importance = _PINNED_IMPORTANCE if pinned else _IMPORTANCE[category]
    return Statement(
        text=dated.text,
        category=category,
        importance=_VITAL_IMPORTANCE if _VITAL.search(text) else importance,
        scope=Scope.PROJECT if about_project or category is Category.PROJECT else Scope.PERSONAL,
        quote=quote,
        said_at=at,
        pinned=pinned,
        expires_at=expires_at,
    )


def _is_about_project(text: str) -> bool:
    is_impersonal = not _USER.search(text)
    names_the_work = _PROJECT.search(text) or _WORKFLOW_RULE.match(text)
    return bool(names_the_work or (is_impersonal and _TECHNICAL.search(text)))


def _category(text: str, about_project: bool, is_brief: bool) -> Category:
    if about_project:
        return Category.PROJECT
    if is_brief:
        return Category.SESSION
    return Category.PREFERENCES if _PREFERENCE.search(text) else Category.FACT
