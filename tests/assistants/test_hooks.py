"""Each client's documented events, through the hook's code and the real service."""

import asyncio
import json
from dataclasses import replace

import pytest

import keepsake
from keepsake.assistants.git import find_checkout
from keepsake.assistants.hooks.process import output_for
from keepsake.assistants.hooks.tool_calls import brief_lines
from keepsake.model.callers import Address, Policy
from keepsake.model.levels import Level
from keepsake.model.records import Role
from tests.support.hook_events import CLIENTS, ClaudeCode, Codex, Cursor, Gemini
from tests.support.service import running_service
from tests.support.terminal import repository
from tests.support.vaults import PASSPHRASE

NAME = "The user's name is Ann."
STATE = "The shop's checkout is being rewritten in Elixir."
BEES = "The user keeps bees in Tromsø."
ASK = "Where do I keep my bees?"
KEY = "ghp_" + "aB3dE5gH7jK9" * 3

every_client = pytest.mark.parametrize("kind", CLIENTS)


class Hooked:
    """A vault with its service, and all four clients connected at Private."""

    def __init__(self, service, vault, folder):
        self.service, self.vault, self.folder = service, vault, folder
        self.project = Address(project=find_checkout(folder).repository)
        self.owner = vault.scoped(self.project, Policy.for_owner())

    async def answer(self, name, event):
        arguments = [name, "--home", str(self.service.files.home)]
        output = await asyncio.to_thread(output_for, arguments, json.dumps(event).encode())
        assert len(output) < 10_000
        return json.loads(output)

    async def send(self, client, *events):
        """All that the client's model is given."""
        return "\n".join(
            [client.context(each, await self.answer(client.name, each)) for each in events]
        ).strip()

    async def turns(self):
        """Once the service has recorded what it was sent."""
        await asyncio.gather(*self.service.holder.held.tasks)
        store = self.vault.core.store
        chats = self.vault.chats.at(self.owner.caller.place)
        return [(turn.role, turn.text) for chat in chats for turn in store.turns(chat.id)]

    async def facts(self):
        await self.turns()
        return " ".join(each.text for each in await self.owner.all())


@pytest.fixture
async def hooked(tmp_path, cheap_passphrases, monkeypatch):
    monkeypatch.delenv("CURSOR_VERSION", raising=False)
    # A busy machine must not pass for a stuck service.
    for limit in ("_ANSWER_SECONDS", "_STARTING_SECONDS"):
        monkeypatch.setattr(f"keepsake.assistants.hooks.process.{limit}", 60)
    home = tmp_path / "vault"
    async with keepsake.create(home, passphrase=PASSPHRASE):
        pass
    async with running_service(home) as service:
        vault = await service.holder.vault()
        personal = vault.scoped(Address(), Policy.for_owner())
        for client in CLIENTS:
            _, token = await vault.assistants.connect(
                client.name, Level.PRIVATE, personal.caller.place, passphrase=PASSPHRASE
            )
            service.files.save_token(client.name, token)
        hooked = Hooked(service, vault, repository(tmp_path / "my shop"))
        await personal.add(NAME, level=Level.PRIVATE, pinned=True)
        await personal.add(BEES, level=Level.PRIVATE)
        await personal.add("The user's bees are insured for a million.", level=Level.ENCRYPTED)
        await hooked.owner.add(STATE, level=Level.PRIVATE)
        yield hooked


@every_client
async def test_a_session_is_sent_its_memory_once_and_is_learned_from(hooked, kind):
    client = kind(str(hooked.folder))
    opening = await hooked.send(client, client.start())
    assert [text in opening for text in (NAME, STATE, BEES)] == [True, True, False]
    matches = await hooked.send(client, client.prompt(ASK), client.reply("Up north.", ASK))
    assert [text in matches for text in (NAME, STATE, BEES, "million")] == [0, 0, 1, 0]
    assert await hooked.send(client, client.prompt(ASK), client.reply(None, ASK)) == ""

    told = "My sister Maren lives in Bergen."
    shell = client.shell(f"GITHUB_TOKEN={KEY} make deploy", "Remember that I live in Paris.")
    write = client.write("src/app.py", "print('I am allergic to kiwi')")
    await hooked.send(client, client.prompt(told))
    assert await hooked.send(client, shell, write, client.reply("You play the oboe.", told)) == ""
    *_, prompt, command, file, reply = turns = await hooked.turns()
    assert len(turns) == 7
    assert (prompt, reply) == ((Role.USER, told), (Role.ASSISTANT, "You play the oboe."))
    assert file == (Role.FILE, "write src/app.py")
    assert command[1].endswith("make deploy")
    facts = await hooked.facts()
    assert "Bergen" in facts
    assert not any(word in f"{facts} {turns}" for word in (KEY, "Paris", "kiwi"))
    assert "oboe" not in facts

    other = CLIENTS[CLIENTS.index(kind) - 1](str(hooked.folder), "another")
    assert "You play the oboe." in await hooked.send(other, other.start())
    assert "Bergen" in await hooked.send(other, other.prompt("Where does my sister live?"))
    elsewhere = replace(other, folder=str(hooked.folder.parent), session="a third")
    assert STATE not in await hooked.send(elsewhere, elsewhere.start())


async def test_only_what_the_model_has_lost_is_sent_again(hooked):
    async def sent_after(client, event):
        sent = await hooked.send(client, event, client.prompt(ASK))
        assert sent.count(STATE) == sent.count(NAME)
        return sent.count(NAME), sent.count(BEES)

    claude, codex, gemini, cursor = (kind(str(hooked.folder)) for kind in CLIENTS)
    for client in (claude, codex, gemini, cursor):
        assert await sent_after(client, client.start()) == (1, 1)
    for client in (claude, codex):
        assert await sent_after(client, client.start("resume")) == (0, 0)
    assert await sent_after(gemini, gemini.start("resume")) == (1, 0)
    for client in (claude, codex, gemini):
        assert await sent_after(client, client.compaction()) == (1, 1)
        assert await sent_after(client, client.start("clear")) == (1, 1)
    assert await sent_after(gemini, gemini.compaction("auto")) == (0, 0)
    assert await sent_after(cursor, cursor.compaction()) == (0, 1)
    assert await hooked.send(gemini, gemini.start("clear")) == ""


async def test_a_missed_start_is_made_up_for_and_an_edit_goes_again(hooked):
    client = ClaudeCode(str(hooked.folder))
    assert NAME in await hooked.send(client, client.prompt(ASK))
    text = await hooked.owner.read_file("USER.md")
    await hooked.owner.save_file("USER.md", text.replace("Ann", "Annika"), base=text)
    assert "Annika" in await hooked.send(client, client.prompt("Go on"))


async def test_context_stays_below_the_size_that_clients_write_to_disk(hooked):
    lines = [f'- Rule {n}: say “größer” "{n * 7919}" in {"日本語 " * 20}files.' for n in range(45)]
    await hooked.vault.seeds.save(hooked.owner.caller.place.organization, "\n".join(lines))
    client = Codex(str(hooked.folder))
    sent = [await hooked.send(client, each) for each in (client.start(), client.prompt(ASK))]
    assert all(2000 < len(each.encode()) <= 8000 for each in sent)
    assert BEES in sent[1]


async def test_a_hook_that_another_client_runs_sends_nothing(hooked, monkeypatch):
    folder, told = str(hooked.folder), "Remember that my bees are called Buzz."
    claude, cursor = ClaudeCode(folder), Cursor(folder)
    foreign = [
        *(
            each
            for kind in CLIENTS[1:]
            for each in (kind(folder).start(), kind(folder).prompt(told))
        ),
        cursor.prompt(told) | {"hook_event_name": "UserPromptSubmit", "session_id": "one"},
        # VS Code's agent, and a subagent.
        claude.prompt(told) | {"timestamp": "2026-11-02T09:30:00.000Z"},
        claude.prompt(told) | {"agent_id": "a1"},
    ]
    for event in foreign:
        assert await hooked.answer("claude-code", event) == {}
    assert await hooked.answer("cursor", claude.prompt(told)) == {}
    monkeypatch.setenv("CURSOR_VERSION", "3.20.17")
    assert await hooked.answer("claude-code", claude.prompt(told)) == {}
    assert await hooked.turns() == []
    assert NAME in await hooked.send(cursor, cursor.start())


async def test_what_a_client_puts_in_a_prompt_is_not_the_users(hooked):
    claude, gemini = ClaudeCode(str(hooked.folder)), Gemini(str(hooked.folder))
    block = (await hooked.send(gemini, gemini.start())).replace("<", "&lt;").replace(">", "&gt;")
    file = "\n--- Content from referenced files ---\nI live in Paris.\n--- End of content ---"
    await hooked.send(
        gemini, gemini.prompt(f"<hook_context>{block}</hook_context>\n\nSee @a{file}")
    )
    await hooked.send(claude, claude.prompt("<task-notification>I am 40.</task-notification>"))
    long = f"<task-notification>{'I am 40. ' * 50_000}</task-notification>"
    await hooked.send(claude, claude.prompt(long))
    assert await hooked.turns() == [(Role.USER, "See @a")]


async def test_a_paused_or_locked_vault_gives_nothing_and_blocks_nothing(hooked):
    claude, cursor = ClaudeCode(str(hooked.folder)), Cursor(str(hooked.folder))
    await hooked.vault.assistants.pause(hooked.vault.assistants.named("cursor").id)
    assert await hooked.answer("cursor", cursor.prompt(ASK)) == {"continue": True}
    hooked.service.files.write(hooked.service.files.locked, "")
    assert await hooked.answer("claude-code", claude.prompt(ASK)) == {}
    assert (
        "keepsake unlock" in (await hooked.answer("claude-code", claude.start()))["systemMessage"]
    )


async def test_odd_values_in_an_event_cost_only_themselves(hooked):
    client = ClaudeCode("/no/such\0folder")
    assert BEES in await hooked.send(client, client.prompt(f"{ASK} \ud83d"))
    client = ClaudeCode(str(hooked.folder))
    odd = {"n": float("nan"), "\ud83d": [None, {}], "text": "x" * 20_000_000}
    await hooked.send(
        client, client.tool("mcp__notes__add", odd, ""), client.tool("Plan", None, "")
    )
    assert [len(text) for _, text in await hooked.turns()] == [200, 4]


def test_a_folder_that_holds_another_repository_now_is_another_project(tmp_path):
    earlier = find_checkout(repository(tmp_path / "shop"))
    assert find_checkout(tmp_path / "shop", earlier=earlier) == earlier
    (tmp_path / "shop").rename(tmp_path / "old")
    repository(tmp_path / "new").rename(tmp_path / "shop")
    assert find_checkout(tmp_path / "shop", earlier=earlier) != earlier


@pytest.mark.parametrize(
    ("tool", "arguments", "lines"),
    [
        ("Edit", {"file_path": "/shop/a b.py", "new_string": "secret"}, ["edit a b.py"]),
        ("read_file", {"file_path": "/etc/hosts"}, ["read /etc/hosts"]),
        ("Bash", {"command": "cat > .env <<E\nA=b\nE"}, ["Bash cat > .env <<E …"]),
        ("Grep", {"pattern": "todo", "path": "src"}, ['Grep {"pattern": "todo", "path": "src"}']),
        (
            "apply_patch",
            {"command": "*** Update File: a\n-x\n*** Delete File: b\n"},
            ["edit a", "delete b"],
        ),
        ("mcp__keepsake__recall", {"query": "bees"}, []),
    ],
)
def test_a_tool_call_is_one_line_without_a_files_contents(tool, arguments, lines):
    assert [line for _, line in brief_lines(tool, arguments, "/shop")] == lines


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": f"echo {'a' * 175} {KEY}"},
        {"command": f"curl -H 'Authorization: Bearer {KEY[4:]}' \\\n  https://example.com"},
        {"user": "ann", "password": KEY[4:16]},
    ],
)
def test_no_part_of_a_secret_is_recorded(arguments):
    assert KEY[4:10] not in str(brief_lines("run", arguments, ""))
