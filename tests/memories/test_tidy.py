from datetime import timedelta

from keepsake.memories.findings import Verdict
from keepsake.model.levels import Level
from keepsake.model.records import Convention, State
from keepsake.model.scopes import Place
from tests.support.stock import memory_of, stock
from tests.support.vaults import home, texts


def aged(vault, text, days, **fields):
    return memory_of(text, vault, said_at=vault.core.now() - timedelta(days=days), **fields)


async def test_tidy_previews_and_then_merges_removes_and_archives(vault):
    yesterday = vault.core.now() - timedelta(days=1)
    repeat, tea, porto, ghent, trip, kayak = await stock(
        vault,
        [
            aged(vault, "The user loves green tea.", 9, pinned=True),
            aged(vault, "The user likes green tea.", 2),
            aged(vault, "The user lives in Porto.", 30),
            aged(vault, "The user lives in Ghent.", 3),
            aged(vault, "The user is in Rome this week.", 8, expires_at=yesterday),
            aged(vault, "The user owns a kayak.", 400),
        ],
    )
    memory, revision = vault.memory(), vault.core.store.all(type(tea))
    findings = await memory.preview_tidy()
    assert {each.verdict: each.memory for each in findings} == {
        Verdict.REDUNDANT: repeat,
        Verdict.OUTDATED: porto,
        Verdict.EXPIRED: trip,
        Verdict.OLD: kayak,
    }
    assert vault.core.store.all(type(tea)) == revision

    await memory.tidy(findings)
    assert [each.id for each in await memory.all()] == [tea.id, ghent.id]
    assert vault.memories.find(tea.id).pinned
    assert texts(vault.memories.history(ghent)) == [porto.text]
    assert vault.memories.find(trip.id).state is State.ARCHIVED
    assert kayak.text not in texts(await memory.recall("kayak"))
    assert await memory.preview_tidy() == []

    assert texts(vault.memories.around(home(vault), State.ARCHIVED)) == [trip.text, kayak.text]
    await vault.memories.restore(kayak.id)
    assert (await memory.recall("kayak"))[0].id == kayak.id
    assert await memory.preview_tidy() == []


async def test_a_merge_keeps_the_fuller_wording(vault):
    fuller = "The user has a dog named Rex."
    await stock(vault, [aged(vault, fuller, 5), aged(vault, "The user has a dog.", 1)])
    memory = vault.memory()
    await memory.tidy(await memory.preview_tidy())
    assert texts(await memory.all()) == [fuller]


async def test_tidy_leaves_what_matters_differs_or_is_not_the_callers(vault):
    work = await vault.places.ensure(["Personal", "Work"])
    await stock(
        vault,
        [
            aged(vault, "The user is allergic to peanuts.", 900, importance=9),
            aged(vault, "The user's name is Ada.", 900, pinned=True),
            aged(vault, "The user likes tea.", 1),
            aged(vault, "The user likes tea.", 2, level=Level.ANONYMOUS),
            aged(vault, "Ana manages Bo.", 1),
            aged(vault, "Bo manages Ana.", 2),
            aged(vault, "The user owns a kayak.", 900, level=Level.ENCRYPTED),
            aged(vault, "The user owns a canoe.", 900, place=work),
            aged(vault, "The office is blue.", 900, place=Place(work.organization)),
        ],
    )
    assert await vault.memory(level="private").preview_tidy() == []


async def test_a_memory_that_changed_since_the_preview_is_left_alone(vault):
    (kayak,) = await stock(vault, [aged(vault, "The user owns a kayak.", 400)])
    memory = vault.memory()
    findings = await memory.preview_tidy()
    await vault.memories.edit([kayak.id], importance=9)
    assert await memory.tidy(findings) == []
    assert texts(await memory.all()) == [kayak.text]


async def test_an_expired_fact_leaves_the_lists_by_itself(vault, monkeypatch):
    tomorrow = vault.core.now() + timedelta(days=1)
    await stock(vault, [aged(vault, "The user is in Rome today.", 0, expires_at=tomorrow)])
    assert len(vault.memories.around(home(vault))) == 1
    monkeypatch.setattr(vault.core.host.clock, "now", lambda: tomorrow)
    assert vault.memories.around(home(vault)) == []


async def test_reset_clears_one_profile_with_its_projects(vault):
    for memory in (vault.memory(), vault.memory(project="Atlas"), vault.memory(profile="Work")):
        await memory.remember("The user likes tea.")
        await memory.learn("No, use single quotes")
    await vault.memories.clear(home(vault))

    assert await vault.memory(project="Atlas").context("Do I like tea?") is None
    assert len(await vault.memory(profile="Work").all()) == 1
    assert len(vault.core.store.all(Convention)) == 1
