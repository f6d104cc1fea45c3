from datetime import UTC, datetime

import pytest

import keepsake
from keepsake.errors import DocumentError, InvalidInputError, NotFoundError, PrivacyError
from keepsake.library.exporting import Selection
from keepsake.model.scopes import Place
from tests.support.documents import make_pdf
from tests.support.vaults import PASSPHRASE, home, say, start_chat, texts

WHEN = datetime(2026, 3, 9, 10, tzinfo=UTC)
PLAN = make_pdf(["The budget is forty thousand euros.", "The launch takes place in Lisbon."])


def test_every_exported_name_exists():
    assert all(getattr(keepsake, name) for name in keepsake.__all__)


async def test_what_is_stored_is_found_after_reopening(tmp_path):
    async with keepsake.create(tmp_path, passphrase=PASSPHRASE) as vault:
        memory = vault.memory(
            organization="Personal", profile="Default", project=None, level="private"
        )
        saved = await memory.remember("The user prefers metric units.", importance=7)
        await memory.record("kick-off", [keepsake.Turn("1", "Ana", "We chose Postgres.", WHEN)])
        await memory.import_document("plan.pdf", PLAN)
    async with keepsake.open(tmp_path, passphrase=PASSPHRASE) as vault:
        memory = vault.memory()
        assert (await memory.recall("Which units do I use?"))[0].id == saved.id
        assert (await memory.recall("Where is the launch?"))[0].source == "plan.pdf, page 2"
        assert [hit.id for hit in await memory.search_sessions("Which database?")] == ["1"]
        assert [each.importance for each in await memory.all()] == [7]


async def test_the_same_line_twice_is_one_memory(vault):
    first = await vault.memory().remember("The user prefers metric units.")
    second = await vault.memory().remember("the user prefers metric units")
    assert [each.id for each in await vault.memory().all()] == [first.id] == [second.id]
    assert second.importance > first.importance


async def test_the_same_seed_line_twice_is_one_and_unchanged_lines_keep_their_level(vault):
    organization = home(vault).organization
    await vault.seeds.save(organization, "Be brief.\r\n\r\nbe  brief.", keepsake.Level.ENCRYPTED)
    await vault.seeds.save(organization, "Be brief.\nUse metres.")
    lines = vault.seeds.lines(organization)
    assert [(each.text, each.level) for each in lines] == [
        ("Be brief.", "encrypted"),
        ("Use metres.", "anonymous"),
    ]


async def test_recording_a_turn_again_adds_nothing(vault):
    turns = [
        keepsake.Turn(str(number), "Ana", f"Point {number} of the agenda.", WHEN)
        for number in (1, 2)
    ]
    await vault.memory().record("kick-off", turns[:1])
    await vault.memory().record("kick-off", turns)
    assert sorted(hit.id for hit in await vault.memory().search_sessions("agenda")) == ["1", "2"]


async def test_a_caller_cannot_see_or_delete_what_is_above_it(vault):
    saved = await vault.memory(level="encrypted").remember("The user owns a canoe.")
    assert await vault.memory().all() == await vault.memory().recall("canoe") == []
    with pytest.raises(NotFoundError):
        await vault.memory().forget(saved.id)


async def test_a_confidential_caller_learns_nothing_and_is_told_why_if_it_asks(vault):
    memory = vault.memory(level="confidential")
    assert await memory.learn("I live in Ghent.") == []
    for attempt in (memory.learn("Remember that I row."), memory.remember("The user rows.")):
        with pytest.raises(PrivacyError, match="embedding step"):
            await attempt


async def test_saving_and_recall_go_on_while_the_gateway_is_down(gateway_vault, gateway):
    gateway.down()
    await gateway_vault.memory().remember("The user owns a canoe.")
    await gateway_vault.memory().remember("The user plays the oboe.")
    hits = await gateway_vault.memory().recall("Which boat do I have?")
    assert hits[0].text == "The user owns a canoe."
    assert gateway_vault.core.router.gateway_is_down


@pytest.mark.parametrize("dimensions", [384, 96])
async def test_memories_are_found_while_the_gateway_changes_model(
    gateway_vault, gateway, dimensions
):
    memory, facts = gateway_vault.memory(), ["The user owns a canoe.", "The user plays the oboe."]
    for fact in facts:
        await memory.remember(fact)
    await gateway_vault.memory(level="encrypted").remember("The user has asthma.")
    gateway.use_upstream("other", dimensions=dimensions)
    assert (await memory.recall("Which boat do I have?"))[0].text == facts[0]
    await gateway_vault.backfill.fill_everything()
    assert set(facts) <= set(gateway.forwarded_texts)
    assert "asthma" not in " ".join(gateway.texts)
    for level in ("private", "encrypted"):
        hits = await gateway_vault.memory(level=level).recall("Which instrument is mine?")
        assert hits[0].text == facts[1]


async def test_a_paused_document_is_not_recalled_until_it_is_resumed(vault):
    document = await vault.memory().import_document("plan.pdf", PLAN)
    for paused in (True, False):
        await vault.documents.set_paused(document.id, paused=paused)
        assert bool(await vault.memory().recall("launch")) != paused


async def test_the_fifty_first_document_is_refused_but_one_can_be_replaced(vault):
    for number in range(50):
        await vault.documents.add(
            f"{number}.txt", b"Old.", place=home(vault), level=keepsake.Level.PRIVATE
        )
    with pytest.raises(DocumentError, match="up to 50"):
        await vault.memory().import_document("another.txt", b"More.")
    await vault.memory().import_document("7.txt", b"The canoe is new.")
    assert (await vault.memory().recall("canoe"))[0].source == "7.txt"
    assert len(vault.documents.in_organization(home(vault).organization)) == 50


async def test_a_failed_import_leaves_the_earlier_file_as_it_was(vault):
    await vault.memory().import_document("plan.pdf", PLAN)
    with pytest.raises(DocumentError):
        await vault.memory().import_document("plan.pdf", PLAN[:200])
    assert "Lisbon" in (await vault.memory().recall("launch"))[0].text


async def chat_about_ghent(vault):
    conversation = await start_chat(vault)
    for text in ("I live in Ghent.", "The tram was late today.", "Good night."):
        await say(conversation, text)
    return conversation


async def test_a_deleted_memorys_turn_stays_in_its_chat_but_is_not_recalled(vault):
    conversation = await chat_about_ghent(vault)
    await vault.memory().forget((await vault.memory().all())[0].id)
    assert conversation.turns[0].text == "I live in Ghent."
    assert "Ghent" not in " ".join(texts(await vault.memory().search_sessions("Ghent")))


async def test_purging_chats_drops_the_quotes_and_keeps_the_memories(vault):
    await chat_about_ghent(vault)
    await vault.chats.purge()
    (memory,) = await vault.memory().all()
    assert (memory.text, memory.source.quote) == ("The user lives in Ghent.", "")
    assert await vault.memory().search_sessions("tram") == vault.chats.at(home(vault)) == []


async def test_clear_all_empties_one_organization_and_no_other(vault):
    conversation = await chat_about_ghent(vault)
    await vault.seeds.save(home(vault).organization, "Be brief.")
    await vault.memory(profile="Other").import_document("plan.pdf", PLAN)
    await vault.memory(organization="Work").remember("The office is in Leeds.")
    await vault.memories.clear(Place(home(vault).organization))
    assert await vault.memory().all() == await vault.memory().search_sessions("tram") == []
    assert await vault.memory(profile="Other").recall("launch") == []
    assert len(conversation.turns) == 6
    assert len(await vault.memory(organization="Work").all()) == 1


async def test_bad_input_raises_a_keepsake_error_and_stores_nothing(vault, tmp_path):
    memory = vault.memory()
    attempts = [
        memory.remember("  "),
        memory.remember(None),
        memory.remember("x" * 10_001),
        memory.remember("The user rows.", importance=11),
        memory.learn("I row.", at="yesterday"),
        memory.recall("rowing", limit=0),
        memory.forget("nothing"),
        memory.record("talk", [keepsake.Turn("1", "Ana", "Fine."), "not a turn"]),
        memory.import_document("plan.txt", "text, not bytes"),
        keepsake.open(tmp_path / "nowhere", passphrase=PASSPHRASE).__aenter__(),
        keepsake.create(tmp_path / "short", passphrase="short").__aenter__(),
    ]
    for attempt in attempts:
        with pytest.raises(keepsake.KeepsakeError):
            await attempt
    with pytest.raises(keepsake.KeepsakeError, match="anonymous, private"):
        vault.memory(level="secret")
    assert await memory.all() == await memory.search_sessions("Fine") == []


async def test_the_list_is_searched_as_one_types_and_follows_edits(vault):
    canoe = await vault.memory().remember("The user owns a canoe.")
    await vault.memory().remember("The user runs a café.")

    def found(words):
        return texts(vault.memories.containing(vault.memories.around(home(vault)), words))

    assert [len(found(words)) for words in ("ca", "CAFE", "cafe owns", "ca", "")] == [2, 1, 0, 2, 2]
    assert found("canoe") == [canoe.text]
    await vault.memories.edit([canoe.id], text="The user owns a kayak.")
    assert (found("canoe"), found("kayak")) == ([], ["The user owns a kayak."])


async def quotes_in_export(vault):
    return "".join(
        (await vault.exports.gather(Selection(home(vault), highest_level="private"))).ndjson()
    )


@pytest.mark.parametrize("change", ["delete", "reword", "raise"])
async def test_no_other_memory_keeps_a_quote_of_what_was_withdrawn(vault, change):
    ill, _ = await vault.memory().learn("I have epilepsy and I love jazz.")
    assert "epilepsy" in await quotes_in_export(vault)
    if change == "delete":
        await vault.memory().forget(ill.id)
    elif change == "reword":
        await vault.memories.edit([ill.id], text="The user avoids strobe lights.")
    else:
        await vault.memories.edit([ill.id], level=keepsake.Level.ENCRYPTED)
        assert "epilepsy" in vault.memories.find(ill.id).source.quote
    exported = await quotes_in_export(vault)
    assert "jazz" in exported
    assert "epilepsy" not in exported


async def test_a_value_of_the_wrong_type_is_refused_and_the_vault_still_opens(tmp_path):
    async with keepsake.create(tmp_path, passphrase=PASSPHRASE) as vault:
        memory = vault.memory()
        saved = await memory.remember("The user rows.")
        for call in (
            vault.configure(tier_aware="no"),
            vault.configure(no_such_switch=True),
            vault.configure_device(idle_minutes="5"),
            vault.memories.edit([saved.id], pinned=1),
            memory.record("call", None),
            memory.learn("I ran a race last week", at=datetime.min.replace(tzinfo=UTC)),
            memory.preview_tidy(age=5),
            memory.tidy([1]),
        ):
            with pytest.raises(InvalidInputError):
                await call
    async with keepsake.open(tmp_path, passphrase=PASSPHRASE) as vault:
        assert vault.settings.tier_aware is True


@pytest.mark.parametrize(("name", "data"), [(None, b"Text"), ("a.txt", "Text"), ("a.txt", None)])
def test_reading_a_document_takes_a_name_and_bytes(name, data):
    with pytest.raises(InvalidInputError):
        keepsake.read_document(name, data)
