"""The named records of organizations, profiles and projects, and the places that they stand for."""

from typing import TypeAlias

from keepsake.model.records import Organization, Profile, Project
from keepsake.model.scopes import Place

Named: TypeAlias = Organization | Profile | Project


def place_of(named: Named) -> Place:
    if isinstance(named, Organization):
        return Place(named.id)
    return inside(named.place, named.id)


def inside(parent: Place | None, child: str) -> Place:
    if parent is None:
        return Place(child)
    if parent.profile is None:
        return Place(parent.organization, child)
    return Place(parent.organization, parent.profile, child)
