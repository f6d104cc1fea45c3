"""Levels and switches in every combination, judged by what two real servers received."""

import asyncio
from dataclasses import dataclass
from itertools import product

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import keepsake
from keepsake.model.levels import Level
from keepsake.model.records import Chip
from tests.support.vaults import PASSPHRASE, connect, home, say, start_chat

ANONYMOUS, PRIVATE, CONFIDENTIAL, ENCRYPTED = Level
KINDS = ("fact", "pin", "seed", "document", "turn")
PROMPT = "What is the name of my canoe?"

# The design's first table, written out again so that the code is not its own judge.
RECALLS = {
    ANONYMOUS: {ANONYMOUS},
    PRIVATE: {ANONYMOUS, PRIVATE},
    CONFIDENTIAL: set(),
    ENCRYPTED: set(Level),
}


@dataclass(frozen=True)
class Case:
    level: Level
    tier_aware: bool
    workspace_memory: bool
    chip: Chip
    incognito: bool
    skip_recall: bool

    @property
    def recalls(self):
        if not self.workspace_memory or self.chip is Chip.OFF or self.skip_recall:
            return set()
        return RECALLS[self.level] if self.tier_aware else set(Level)

    @property
    def writes(self):
        silenced = self.tier_aware and self.level is CONFIDENTIAL
        return (
            self.workspace_memory
            and self.chip is not Chip.OFF
            and not self.incognito
            and not silenced
        )


CASES = [
    Case(*values) for values in product(Level, *[[True, False]] * 2, Chip, *[[False, True]] * 2)
]


def marker(kind, level):
    return f"zq{kind}{level}"


def levels_in(text):
    return {level for level in Level for kind in KINDS if marker(kind, level) in text}


async def stock(vault):
    """Store text of every kind at every level."""
    place, seeds = home(vault), []
    await vault.configure(tier_aware=False)
    for number, level in enumerate(Level):
        await vault.memories.add(
            f"Canoe {marker('fact', level)} is kept.", place=place, level=level
        )
        await vault.memories.add(
            f"{marker('pin', level)} {number}", place=place, level=level, pinned=True
        )
        seeds.append(marker("seed", level))
        await vault.seeds.save(place.organization, "\n".join(seeds), level)
        memory = vault.memory(level=level)
        await memory.import_document(
            f"{level}.txt", f"My canoe: {marker('document', level)}".encode()
        )
        await memory.record(
            level, [keepsake.Turn("1", "Ana", f"A canoe, {marker('turn', level)}.")]
        )
    await vault.backfill.fill_everything()


async def chat_in(vault, connection, case):
    await vault.configure(tier_aware=case.tier_aware, workspace_memory=case.workspace_memory)
    return await start_chat(vault, connection, case.level, incognito=case.incognito, chip=case.chip)


@pytest.mark.parametrize("level", Level)
async def test_each_combination_reads_and_writes_what_the_tables_say(
    gateway_vault, gateway, chat_server, level
):
    vault = gateway_vault
    await stock(vault)
    connection = await connect(vault, chat_server)
    for number, case in enumerate(case for case in CASES if case.level is level):
        conversation = await chat_in(vault, connection, case)
        embedded_before = len(gateway.texts)
        await say(conversation, f"{PROMPT} Asking for order{number}.", skip_recall=case.skip_recall)
        await vault.backfill.fill_everything()
        assert levels_in(chat_server.requests[-1].text) == case.recalls, case
        embedded = [text for text in gateway.texts[embedded_before:] if f"order{number}" in text]
        expected = bool(case.recalls) + case.writes if level <= PRIVATE else 0
        assert len(embedded) == expected, case
        assert conversation.is_stored != case.incognito, case
        assert conversation.turns[0].searchable == case.writes, case

        reply = await say(conversation, f"Remember that order{number} has shipped.")
        saved = [each.memory for each in reply.receipt.saved]
        assert [vault.memories.find(each).level for each in saved] == [level] * case.writes, case
        assert case.writes or reply.receipt.learning_note, case
        await vault.memories.delete(saved)
        if conversation.is_stored:
            await vault.chats.delete(conversation.chat.id)
    assert levels_in(" ".join(gateway.texts)) == {ANONYMOUS, PRIVATE}


STEPS = st.one_of(
    st.tuples(st.just("chat"), st.sampled_from(CASES)),
    st.tuples(
        st.just("say"), st.sampled_from(["Remember that my canoe is {}.", "I like {}.", PROMPT])
    ),
    st.tuples(st.just("say"), st.just(PROMPT)),
    st.tuples(st.just("tier_aware"), st.booleans()),
    st.tuples(st.just("gateway"), st.sampled_from(["down", "own", "no-store", "stores"])),
)


@settings(derandomize=True, max_examples=12, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(STEPS, min_size=15, max_size=30))
def test_no_history_carries_text_above_its_level(tmp_path_factory, gateway, chat_server, steps):
    # The worst model: it repeats all that it was told, so that its replies hold recalled text.
    chat_server.script = lambda request: (
        None if "max_tokens" in request.body else request.text[-1500:]
    )
    gateway.use_minilm()
    gateway.up()
    asyncio.run(live_through(steps, tmp_path_factory.mktemp("vault"), gateway, chat_server))


async def live_through(steps, folder, gateway, chat_server):
    async with keepsake.create(folder, passphrase=PASSPHRASE, gateway=gateway.url) as vault:
        await stock(vault)
        connection = await connect(vault, chat_server)
        conversation = await start_chat(vault, connection, ANONYMOUS)
        allowed = {ANONYMOUS, PRIVATE}
        for step, value in steps:
            asked, embedded = len(chat_server.requests), len(gateway.requests)
            if step == "chat":
                conversation = await chat_in(vault, connection, value)
            elif step == "say":
                await say(conversation, value.format(marker("fact", conversation.chat.level)))
            elif step == "tier_aware":
                await vault.configure(tier_aware=value)
            else:
                allowed = change_gateway(gateway, value) or allowed
            await vault.backfill.fill_everything()
            for request in gateway.requests[embedded:]:
                assert levels_in(" ".join(request.texts)) <= allowed
            if vault.settings.tier_aware:
                level = conversation.chat.level
                for request in chat_server.requests[asked:]:
                    assert levels_in(request.text) <= RECALLS[level] | {level}


def change_gateway(gateway, mode):
    """Returns the levels that it may see from now on, if they change."""
    if mode == "down":
        return gateway.down()
    gateway.up()
    if mode == "own":
        gateway.use_minilm()
    else:
        gateway.use_upstream(f"upstream-{mode}", dimensions=128, no_store=mode == "no-store")
    return {ANONYMOUS} if mode == "stores" else {ANONYMOUS, PRIVATE}
