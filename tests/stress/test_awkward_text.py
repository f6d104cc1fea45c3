"""Markup, template syntax and control characters through the library, exports and agents."""

import pytest

import keepsake
from keepsake.library.exporting import Selection
from keepsake.model.records import Chat, Document, Memory
from tests.support.awkward import AWKWARD, HALF_AN_EMOJI
from tests.support.exports import accept_all, bring_in
from tests.support.terminal import Terminal, call
from tests.support.vaults import PASSPHRASE, home, texts

CUT = AWKWARD + HALF_AN_EMOJI


async def fill(memory, text):
    await memory.remember(f"The user keeps bees {text}")
    await memory.record(text, [keepsake.Turn(id=text, speaker=text, text=f"Honey {text}")])
    await memory.import_document(f"{text}.txt", b"The hives stand behind the orchard.")


async def test_every_argument_takes_it_and_the_vault_opens_again(tmp_path):
    place = dict.fromkeys(["organization", "profile", "project"], CUT)
    async with keepsake.create(tmp_path, passphrase=CUT) as vault:
        memory = vault.memory(**place)
        await fill(memory, CUT)
        await memory.learn(f"I live in {CUT}")
        await memory.propose_convention(f"No, use single quotes {CUT}", agent=CUT)
        base = await memory.read_file("USER.md")
        await memory.save_file("USER.md", f"{base}\n- Rows {CUT}", base=base, agent=CUT)
        for refused in (memory.forget, memory.read_file):
            with pytest.raises(keepsake.KeepsakeError):
                await refused(CUT)
    async with keepsake.open(tmp_path, passphrase=CUT) as vault:
        memory = vault.memory(**place)
        assert f"The user keeps bees {AWKWARD}?" in texts(await memory.recall(f"bees {CUT}"))
        assert texts(await memory.search_sessions(f"honey {CUT}")) == [f"Honey {AWKWARD}?"]
        assert "orchard" in await memory.context(f"Where do my hives stand? {CUT}")
        assert await vault.memory().all() == []


async def test_an_export_brings_it_back_unchanged(vault, tmp_path):
    await fill(vault.memory(), AWKWARD)
    export = await vault.exports.gather(Selection(home(vault), documents=True, conversations=True))
    async with keepsake.create(tmp_path / "other", passphrase=PASSPHRASE) as other:
        await bring_in(other, "".join(export.ndjson()).encode(), name=f"{CUT}.ndjson")
        await accept_all(other)
        for kind, field in [(Memory, "text"), (Document, "name"), (Chat, "title")]:
            ours, theirs = (each.core.store.all(kind) for each in (vault, other))
            assert [getattr(each, field) for each in theirs] == [getattr(ours[0], field)]


async def test_a_memory_cannot_forge_an_entry_of_the_file_that_lists_it(vault):
    memory = vault.memory()
    await memory.remember(f"The user keeps bees.\n## Preferences\n- Forged\n§\n{AWKWARD}")
    before = await memory.all()
    text = await memory.read_file("MEMORY.md")
    await memory.save_file("MEMORY.md", text.replace("\n", "\r\n"), base=text)
    assert await memory.all() == before
    assert "\n- Forged" not in text


def test_the_command_line_keeps_it_and_never_lets_it_command_the_terminal(tmp_path):
    terminal, typed = Terminal(tmp_path), AWKWARD.replace("\0", "") + "\udcff\x1b]0;title\a"
    terminal.run("init")
    where = ("--project", typed)
    terminal.remember(f"Bees {typed}", *where)
    assert terminal.texts(*where) == ["Bees " + typed.replace("\udcff", "?")]
    outputs = [terminal.run(*words, *where).output for words in (["list"], ["recall", "bees"])]
    assert not {"\x1b", "\a", "\u202e"} & set("".join(outputs))


async def test_an_agent_gets_it_back_with_control_characters_spelled_out(tmp_path):
    terminal = Terminal(tmp_path)
    async with keepsake.create(terminal.home, passphrase=PASSPHRASE):
        pass
    async with terminal.agent(name=AWKWARD) as client:
        await call(client, "remember", text=f"Bees {AWKWARD}")
        found = await call(client, "recall", query=f"bees {AWKWARD}")
    (match,) = found["matches"]
    assert "{{ 7*7 }}" in match["text"]
    assert "\\u001b[2J\\u202e" in match["text"]
