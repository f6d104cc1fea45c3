"""Giving a learned sentence its category, importance, scope and dates."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from keepsake.language import FactText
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
    """It is kept only if it surely replaces a memory."""
    replaces: tuple[str, ...] | None = None
    """The memories that a language model says it replaces. None leaves that to the judge."""


def describe(
    wording: Wording,
    quote: str,
    at: datetime,
    kind: FactKind | None = None,
    category: Category | None = None,
) -> Statement:
    """`category` is given where the form of the turn settles it, as for a correction."""
    fact, topic = FactText(wording.text), kind.topic if kind else None
    dates = fact.dated(at)
    # A date in a diagnosis or a rule says when it began, or when it is next looked at.
    may_end = topic not in (Topic.HEALTH, Topic.RULE) or dates.states_its_end
    expires_at = dates.ends_at if may_end else None
    # A command is saved before the judge has seen it, so its words must show its scope.
    about_project = fact.is_about_project or (topic is Topic.PROJECT and not fact.is_personal)
    if category is None and about_project:
        category = Category.PROJECT
    elif category is None and expires_at and expires_at - at <= _SESSION_LENGTH:
        category = Category.SESSION
    pinned = fact.says_how_to_address and not about_project and expires_at is None
    is_standing = pinned or category is Category.PATTERNS
    return Statement(
        text=dates.text,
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
    text = FactText(text).with_article
    kind = kind if kind and kind.certainty >= _SURE_OF_TOPIC else None
    if describe(Wording(text), "", at, kind).scope is Scope.PROJECT:
        return False
    is_of_a_life = kind is not None and kind.topic not in (Topic.WORK, Topic.EVENT)
    return is_of_a_life or FactText(text).has_person_as_subject


def category_of(topic: Topic | None) -> Category:
    return _CATEGORIES.get(topic, Category.FACT) if topic else Category.FACT


def importance_of(kind: FactKind | None) -> int:
    if kind is None:
        return DEFAULT_IMPORTANCE
    return _HEALTH_IMPORTANCE if kind.topic is Topic.HEALTH else kind.importance
