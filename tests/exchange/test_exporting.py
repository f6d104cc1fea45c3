"""What an export holds, and that importing it gives the same back."""

import json
from datetime import UTC, datetime

import pytest
from msgspec import structs

import keepsake
from keepsake.exchange.items import PortableMemory
from keepsake.library.exporting import Selection
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import (
    Category,
    Convention,
    Cue,
    Memory,
    Origin,
    Signal,
    Source,
    State,
)
from keepsake.model.scopes import Place
from tests.support.exports import accept_all, bring_in, mem0_export
from tests.support.vaults import PASSPHRASE, home, say, start_chat, texts

MAY = datetime(2024, 5, 1, 9, 30, tzinfo=UTC)
JUNE = datetime(2024, 6, 1, tzinfo=UTC)
SOURCE = Source(Origin.CHAT, "Planning", "top", quote="I am away\u2028till 2090")


@pytest.fixture
async def other(tmp_path):
    async with keepsake.create(tmp_path / "other", passphrase=PASSPHRASE) as vault:
        yield vault


async def exported(vault, place=None, *, form="ndjson", **options):
    export = await vault.exports.gather(Selection(place or home(vault), **options))
    return "".join(getattr(export, form)())


async def fill(vault):
    here, project = home(vault), await vault.places.create(home(vault), "Garden")
    plain = Memory(id="", text="", level=Level.ANONYMOUS, place=here, source=SOURCE, said_at=MAY)
    memories = {
        "full": {
            "text": "The user is away.\nAsk Ida.",
            "level": Level.ENCRYPTED,
            "place": project,
            "category": Category.PROJECT,
            "importance": 9,
            "pinned": True,
            "repeats": (Source(Origin.AGENT, "Editor"),),
            "repeated_at": JUNE,
            "edited_at": JUNE,
            "expires_at": datetime(2090, 1, 1, tzinfo=UTC),
        },
        "skied": {"text": "The user skied.", "state": State.ARCHIVED},
        "brief": {
            "text": "Be brief.",
            "place": Place(here.organization),
            "source": Source(Origin.SEED),
        },
        "ghent": {"text": "The user lives in Ghent.", "said_at": JUNE},
        "porto": {
            "text": "The user lives in Porto.",
            "state": State.SUPERSEDED,
            "superseded_by": "ghent",
        },
        "oslo": {
            "text": "The user lives in Oslo.",
            "state": State.SUPERSEDED,
            "superseded_by": "porto",
        },
    }
    signals = (Signal(MAY, True, Cue.CORRECTION, SOURCE), Signal(JUNE, False, Cue.EDIT, SOURCE))
    async with vault.core.store.change() as change:
        for name, fields in memories.items():
            change.put(structs.replace(plain, id=name, **fields))
        change.put(
            Convention(
                id="tabs",
                text="Use tabs.",
                topic="indent",
                level=Level.PRIVATE,
                place=here,
                signals=signals,
            )
        )
    await vault.memory().import_document("plan.md", b"# Plan\nDig in March.")
    await vault.documents.save_note("Kiln", "Fire it *hot*.", place=here, level=Level.CONFIDENTIAL)
    await vault.memory().record("Call", [keepsake.Turn("1", "Ana", "We sow beans.", MAY)])


def without_ids(ndjson):
    """Each line, with every id replaced by the text that it stands for."""
    lines = [json.loads(line) for line in ndjson.splitlines()[1:]]
    for record in [each for line in lines for each in (line, *line.get("history", ()))]:
        if "id" in record:
            ndjson = ndjson.replace(f'"{record["id"]}"', json.dumps(record.get("text", "")))
    return sorted(ndjson.splitlines()[1:])


async def test_a_round_trip_loses_no_field(vault, other):
    await fill(vault)
    before = await exported(vault)
    report = await bring_in(other, before.encode(), level=Level.ANONYMOUS)
    assert (report.memories, report.documents, report.conversations, report.problems) == (
        5,
        2,
        1,
        [],
    )
    await accept_all(other)
    assert without_ids(await exported(other)) == without_ids(before)

    (away,) = await other.memory(project="Garden", level="encrypted").recall("away", limit=1)
    assert (away.record.source.quote, away.record.expires_at.year) == (SOURCE.quote, 2090)
    assert not any(map(privacy.is_accepted_rule, other.core.store.all(Convention)))


async def test_each_turn_keeps_its_own_level_through_a_round_trip(vault, other):
    turns = [keepsake.Turn("1", "Ana", "We sow beans."), keepsake.Turn("2", "Ana", "We sow peas.")]
    await vault.memory(level="encrypted").record("Call", turns)
    (beans,) = await vault.memory(level="encrypted").search_sessions("beans", limit=1)
    await vault.memories.lower(beans.record.id, Level.ANONYMOUS)
    before = await exported(vault)
    assert json.loads(before.splitlines()[0])["levels"] == ["anonymous", "encrypted"]

    await bring_in(other, before.encode(), level=Level.PRIVATE)
    found = await other.memory(level="encrypted").search_sessions("sow")
    assert {hit.id: hit.level for hit in found} == {"1": Level.PRIVATE, "2": Level.ENCRYPTED}


def test_every_field_of_a_memory_has_a_place_in_the_format():
    derived = {"subject", "proposal", "place", "derived_from"}
    derived |= {"competed_with", "acknowledged"}  # A notice about this vault's own devices.
    derived |= {"context", "conflicts_with"}  # Links within this vault. The text has the words.
    derived |= {"forgotten"}  # It withholds turns here, and an export leaves withheld turns out.
    assert set(Memory.__struct_fields__) - derived <= set(PortableMemory.__struct_fields__)


async def test_importing_an_export_where_it_came_from_adds_nothing_until_that_is_deleted(vault):
    await fill(vault)
    data = (await exported(vault)).encode()
    assert (await bring_in(vault, data)).kinds == []
    await vault.memories.clear(Place(home(vault).organization))
    assert (await bring_in(vault, data)).memories == 5


async def test_an_export_says_that_it_is_plain_text_and_which_levels_it_holds(vault):
    await fill(vault)
    text = await exported(vault, highest_level=Level.PRIVATE)
    header = json.loads(text.splitlines()[0])
    assert (header["version"], header["levels"]) == (2, ["anonymous", "private"])
    assert "plain text" in header["notice"]
    assert "Ask Ida" not in text
    assert "Fire it" not in text


async def test_a_project_exports_itself_and_if_asked_what_it_inherits(vault):
    await fill(vault)
    kitchen = await vault.places.create(home(vault), "Kitchen")
    await vault.memory(project="Kitchen").remember("The oven runs hot.")
    inherited = await exported(vault, kitchen)
    assert "Ghent" in inherited
    assert "Ask Ida" not in inherited
    assert len((await exported(vault, kitchen, inherited=False)).splitlines()) == 2


async def test_what_is_deleted_or_quarantined_is_in_no_export(vault):
    chat = await start_chat(vault)
    for prompt in ("I live in Ghent.", "Is it raining?", "And tomorrow?"):
        await say(chat, prompt)
    (learned,) = await vault.memory().all()
    await vault.memory().forget(learned.id)
    await bring_in(vault, mem0_export("The user smokes."))
    for form in ("ndjson", "markdown"):
        text = await exported(vault, form=form)
        assert "raining" in text
        assert "Ghent" not in text
        assert "smokes" not in text


async def test_markdown_is_readable_and_its_memories_return_at_their_levels(vault, other):
    await fill(vault)
    text = await exported(vault, form="markdown")
    assert "plain text" in text.splitlines()[0]
    assert all(part in text for part in ("- Be brief.", "Use tabs.", "> Dig in March.", "**Ana**"))
    await bring_in(other, text.encode(), name="renamed.md")
    waiting = other.quarantine.waiting(home(other))
    assert sorted(texts(waiting)) == sorted(texts(vault.memories.around(home(vault))))
    higher = [each for each in waiting if each.level is not Level.PRIVATE]
    assert [(each.level, each.pinned) for each in higher] == [(Level.ENCRYPTED, True)]
    assert texts(each for each in waiting if each.pinned) == ["The user is away.\nAsk Ida."]


async def test_a_quote_keeps_its_turn_so_deleting_the_memory_still_retires_it(vault, other):
    chat = await start_chat(vault)
    for prompt in ("I keep bees.", "Hello", "Thanks"):
        await say(chat, prompt)
    await bring_in(other, (await exported(vault)).encode())
    await accept_all(other)
    (memory,) = await other.memory().all()
    found = await other.memory().search_sessions("bees", limit=1)
    assert [hit.record.id for hit in found] == [memory.source.turn]
    await other.memory().forget(memory.id)
    assert "bees" not in await exported(other)


async def test_what_awaited_approval_still_does_after_a_round_trip(vault, other):
    await vault.configure(require_approval=True)
    await vault.memory().learn("I keep bees.")
    await vault.memory().learn("No, use single quotes")
    await bring_in(other, (await exported(vault)).encode())
    await accept_all(other)
    held = [*other.core.store.all(Memory), *other.core.store.all(Convention)]
    assert [each.state for each in held] == [State.AWAITING_APPROVAL] * 2
    assert "quotes" not in await exported(other, form="markdown")
