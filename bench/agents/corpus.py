"""Made-up facts and questions about them, and a vault that holds some of them."""

import random
from collections.abc import Iterator, Sequence
from contextlib import aclosing
from dataclasses import replace
from datetime import timedelta
from itertools import product
from pathlib import Path

from bench.speed.corpus import Texts, cached
from keepsake.embedding.minilm import MODEL
from keepsake.hosts.native.folder import use_folder
from keepsake.learning.reconcile import subject_of
from keepsake.library.vault import Vault
from keepsake.memories.history import Turn
from keepsake.model.levels import Level
from keepsake.model.records import Memory, Origin, Source, new_id
from keepsake.ports import Vectors

FACTS = 25_000
TURNS = 100
PASSPHRASE = "a passphrase for measuring"
# One in this many is above the agent's level, so that withheld matches are counted too.
_ENCRYPTED_EVERY = 10

_AREAS = """billing search checkout payroll shipping catalogue reporting messaging onboarding fraud
inventory scheduling analytics identity storage pricing support loyalty export audit translation
forecasting routing moderation"""
_PARTS = "service worker dashboard importer cache gateway database scheduler client pipeline"
_REGIONS = "Dublin Oregon Mumbai Sydney Paris Seoul Toronto Milan Bahrain Jakarta Zurich"
_CLAIMS = (
    "keeps its logs for {} days",
    "times out after {} seconds",
    "runs on {} machines",
    "retries a failed job {} times",
    "costs about {} euros a week",
    "has {} open bugs",
    "is backed up every {} hours",
    "alerts when {} requests fail",
    "needs {} gigabytes of memory",
    "takes {} minutes to deploy",
)
_QUESTIONS = (
    "How long does the {} keep its logs?",
    "What is the timeout of the {}?",
    "How much do we pay for the {}?",
    "How often is the {} backed up?",
    "{} deployment",
)


def facts() -> Texts:
    return cached("facts", _facts())


def questions(count: int) -> list[str]:
    """All different, so that no cache can answer one."""
    asked = [form.format(system) for form, system in product(_QUESTIONS, _systems())]
    return random.Random(1).sample(asked, count)


def _systems() -> list[str]:
    names = product(_AREAS.split(), _PARTS.split(), _REGIONS.split())
    return [f"{area} {part} in {region}" for area, part, region in names]


def _facts() -> Iterator[str]:
    chance = random.Random(0)
    for system, claim in chance.sample(list(product(_systems(), _CLAIMS)), FACTS):
        yield f"The {system} {claim.format(chance.randint(2, 90))}."


class _Precomputed:
    """The real model's vectors, from the cache."""

    model = MODEL

    def __init__(self, known: Texts) -> None:
        self._vectors = known.vectors
        self._rows = {text: row for row, text in enumerate(known.texts)}

    async def embed(self, texts: Sequence[str]) -> Vectors:
        return self._vectors[[self._rows[text] for text in texts]]


async def make_vault(path: Path, known: Texts, size: int) -> None:
    async with use_folder(path) as folder:
        host = replace(folder.host, embedder=_Precomputed(known))
        async with aclosing(await Vault.create(folder.storage, host, PASSPHRASE)) as vault:
            await vault.configure(workspace_memory=True)
            await _add_memories(vault, known.texts[:size])
            turns = [Turn(str(n), "user", text) for n, text in enumerate(known.texts[-TURNS:])]
            place = vault.places.nearest(None)
            await vault.history.record("Planning", turns, place=place, level=Level.PRIVATE)
            await vault.backfill.fill_everything()


async def _add_memories(vault: Vault, texts: Sequence[str]) -> None:
    place, now = vault.places.nearest(None), vault.core.now()
    async with vault.core.store.change() as change:
        for number, text in enumerate(texts):
            memory = Memory(
                id=new_id(),
                text=text,
                level=Level.PRIVATE if number % _ENCRYPTED_EVERY else Level.ENCRYPTED,
                place=place,
                source=Source(Origin.HAND),
                said_at=now - timedelta(minutes=len(texts) - number),
                subject=subject_of(text),
            )
            change.put(memory)
