"""Where a record lives, and from where it can be seen."""

from enum import StrEnum

from msgspec import Struct


class Scope(StrEnum):
    PROJECT = "project-bound"
    PERSONAL = "personal"
    GLOBAL = "global"


class Place(Struct, frozen=True, omit_defaults=True):
    """The ids of an organization, of one of its profiles and of one of that profile's projects."""

    organization: str
    profile: str | None = None
    project: str | None = None

    @property
    def scope(self) -> Scope:
        if self.project:
            return Scope.PROJECT
        return Scope.PERSONAL if self.profile else Scope.GLOBAL

    def widened(self, scope: Scope) -> "Place":
        """The place around this one that has `scope`; this place if it is already wider."""
        if scope is Scope.GLOBAL:
            return Place(self.organization)
        if scope is Scope.PERSONAL:
            return Place(self.organization, self.profile)
        return self

    def contains(self, other: "Place") -> bool:
        return (
            self.organization == other.organization
            and self.profile in (None, other.profile)
            and self.project in (None, other.project)
        )

    def sees(self, other: "Place") -> bool:
        """A project sees its own records, its profile's and its organization's."""
        return other.contains(self)

    def overlaps(self, other: "Place") -> bool:
        return self.contains(other) or self.sees(other)
