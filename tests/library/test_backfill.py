import asyncio
from contextlib import aclosing, closing
from dataclasses import replace

import pytest

import keepsake
from keepsake.errors import ServiceError
from keepsake.hosts.native.host import native_host
from keepsake.hosts.native.storage import FolderStorage
from keepsake.index.segment import Segment
from keepsake.library.vault import Vault
from keepsake.model.levels import Level
from keepsake.model.records import Chat, new_id
from keepsake.storage.searchable import items_of
from tests.support.vaults import PASSPHRASE, home, texts

CANOE, OBOE = FACTS = ["The user owns a canoe.", "The user plays the oboe."]
BOAT = "Which boat do I have?"


class NoEmbedder:
    model = "absent"
    download_bytes = 0

    async def is_stored(self):
        return True

    async def embed(self, texts):
        raise ServiceError("There is no model.")


async def settled(vault):
    async with asyncio.timeout(30):
        while vault.backfill.waiting():  # noqa: ASYNC110 (the status bar polls it too)
            await asyncio.sleep(0.01)


def spaces(vault):
    segment = vault.core.store.shard("memories/0").segment
    return {model: (len(held.rows), held.dimensions) for model, held in segment.vectors.items()}


async def test_mixed_scripts_are_found_with_no_embedder_at_all(tmp_path):
    text, host = (
        "明天用docker部署新版本",
        replace(native_host(), embedder=NoEmbedder(), multilingual=NoEmbedder()),
    )
    with closing(FolderStorage(tmp_path)) as storage:
        async with aclosing(await Vault.create(storage, host, PASSPHRASE)) as vault:
            await vault.configure(workspace_memory=True)
            memory = vault.memory()
            for fact in (*FACTS, text):
                await memory.remember(fact)
            await memory.record("plans", [keepsake.Turn(id="1", speaker="Mei", text=text)])
            for query in ("docker", "部署"):
                assert texts(await memory.recall(query)) == [text]
                assert texts(await memory.search_sessions(query)) == [text]


@pytest.mark.parametrize("dimensions", [384, 256])
async def test_a_new_model_re_embeds_by_itself(gateway_vault, gateway, dimensions):
    for fact in FACTS:
        await gateway_vault.memory().remember(fact)
    await gateway_vault.memory(level="encrypted").remember("The user has asthma.")
    gateway.use_upstream("other", dimensions=dimensions)
    await gateway_vault.core.router.check_gateway()
    assert gateway_vault.backfill.waiting() == len(FACTS)
    await settled(gateway_vault)
    assert spaces(gateway_vault)["other"] == (len(FACTS), dimensions)
    assert sorted(gateway.forwarded_texts) == FACTS


async def test_a_model_that_keeps_its_name_but_not_its_dimension_does_no_harm(tmp_path, gateway):
    gateway.use_upstream("other", dimensions=256)
    async with keepsake.create(tmp_path, passphrase=PASSPHRASE, gateway=gateway.url) as vault:
        for fact in FACTS:
            await vault.memory().remember(fact)
        await settled(vault)
        gateway.use_upstream("other", dimensions=192)
        assert (await vault.memory().recall(BOAT))[0].text == CANOE
    async with keepsake.open(tmp_path, passphrase=PASSPHRASE, gateway=gateway.url) as vault:
        assert (await vault.memory().recall(BOAT))[0].text == CANOE
        await settled(vault)
        assert spaces(vault)["other"] == (len(FACTS), 192)
        assert (await vault.memory().recall(BOAT))[0].text == CANOE


async def test_an_index_of_another_tokeniser_is_renewed_with_its_vectors(tmp_path):
    async with keepsake.create(tmp_path, passphrase=PASSPHRASE) as vault:
        await vault.memory().remember(CANOE)
        shard, before = vault.core.store.shard("memories/0"), spaces(vault)
        (item,) = items_of(shard.entries.values(), None)
        other_terms = Segment.build([replace(item, text="unrelated")]).postings
        async with vault.core.store.change() as change:
            change.set_segment(
                "memories/0", replace(shard.segment, version=0, postings=other_terms)
            )
    async with keepsake.open(tmp_path, passphrase=PASSPHRASE) as vault:
        assert vault.core.store.stale == {"memories/0"}
        (hit,) = await vault.memory().recall("canoe")
        assert "words: canoe" in hit.reasons
        assert spaces(vault) == before
    async with keepsake.open(tmp_path, passphrase=PASSPHRASE) as vault:
        assert not vault.core.store.stale


async def test_short_chats_share_a_commit_and_each_turn_gets_its_own_vector(vault):
    store, commits = vault.core.store, []
    said = {"private": FACTS, "encrypted": ["I keep bees."], "anonymous": ["It rains.", BOAT]}
    async with store.change() as change:
        for level, text in ((Level(key), text) for key in said for text in said[key]):
            chat = Chat(
                id=new_id(),
                title="",
                level=level,
                place=home(vault),
                updated_at=vault.core.now(),
                external_id=text,
            )
            vault.history.add_turns(change, chat, [(keepsake.Turn("1", "user", text), level)])
    store.on_commit.append(commits.append)
    await vault.backfill.fill_everything()

    assert len(commits) == len(said)
    for chat in store.all(Chat):
        (shard,), (turn,) = store.shards(chat.id).values(), store.turns(chat.id)
        (stored,) = shard.segment.vectors[vault.router.device_model].vectors()
        assert stored @ (await vault.host.embedder.embed([turn.text]))[0] > 0.99
