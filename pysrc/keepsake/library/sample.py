"""Invented data to try Keepsake on, in an organization of its own."""

from datetime import timedelta

from keepsake.library.vault import Vault
from keepsake.memories.history import Turn
from keepsake.model.levels import Level
from keepsake.model.places import place_of
from keepsake.model.records import Category, Organization, new_id
from keepsake.model.scopes import Place
from keepsake.storage.places import DEFAULT_PROFILE

QUESTIONS = (
    "What should I cook tonight?",
    "When is the tool shed locked?",
    "What did we decide about the database schema?",
    "What is my blood type?",
)

_MEMORIES = (
    ("The user is vegetarian.", Category.PREFERENCES, Level.PRIVATE),
    ("The user is allergic to peanuts.", Category.FACT, Level.PRIVATE),
    ("The user prefers metric units.", Category.PREFERENCES, Level.ANONYMOUS),
    ("The user rents an allotment by the river.", Category.FACT, Level.PRIVATE),
    ("The user's seed catalogue is written in Python.", Category.PROJECT, Level.ANONYMOUS),
    ("The user's blood type is O negative.", Category.FACT, Level.ENCRYPTED),
)
_DOCUMENT = b"""\
# Allotment rules

## Water
The taps run from April to October. Hoses are allowed before nine in the morning.

## Tool shed
The tool shed opens with the code on your membership card, and is locked at dusk.

## Bonfires
Bonfires are allowed on the first Saturday of the month, from November to February.
"""
_CONVERSATION = (
    ("user", "We need a database schema for the seed catalogue."),
    ("assistant", "You could keep one wide table, or split varieties from their packets."),
    ("user", "We decided to split them, and to key each packet by its harvest year."),
)
_CONVERSATION_AGE = timedelta(days=7)


async def add_sample(vault: Vault) -> Place:
    """Add the sample unless another tab already has, and return its place."""
    async with vault.core.store.sealed.exclusive():
        sample = find_sample(vault)
        return place_of(sample) if sample else await _create(vault)


async def _create(vault: Vault) -> Place:
    async with vault.core.store.change() as change:
        organization = change.put(Organization(id=new_id(), name="Sample data", is_sample=True))
    place = await vault.places.create(place_of(organization), DEFAULT_PROFILE)
    for text, category, level in _MEMORIES:
        await vault.memories.add(text, place=place, level=level, category=category, importance=7)
    await vault.documents.add("Allotment rules.md", _DOCUMENT, place=place, level=Level.PRIVATE)
    at = vault.core.now() - _CONVERSATION_AGE
    turns = [Turn(str(number), *turn, at) for number, turn in enumerate(_CONVERSATION)]
    await vault.history.record("Seed catalogue", turns, place=place, level=Level.PRIVATE)
    return place


def find_sample(vault: Vault) -> Organization | None:
    return next((each for each in vault.core.store.all(Organization) if each.is_sample), None)
