"""What learning takes in and gives out."""

from dataclasses import dataclass
from datetime import datetime

from keepsake.model.records import Category
from keepsake.model.scopes import Scope


@dataclass(frozen=True)
class UserTurn:
    id: str
    text: str
    at: datetime


@dataclass(frozen=True)
class Statement:
    text: str
    """A third-person sentence, with relative dates resolved."""
    category: Category
    importance: int
    scope: Scope
    quote: str
    """The user's own words."""
    said_at: datetime
    pinned: bool = False
    expires_at: datetime | None = None
    asked: bool = False
