"""Random lives on two devices, against a model that repeats every marker word that it is given."""

import io
import json
import random
import re
from dataclasses import dataclass, field

import pytest

import keepsake
from keepsake.chat import extraction
from keepsake.chat.conversation import Conversation
from keepsake.chat.correcting import edit_turn
from keepsake.model.levels import Level
from keepsake.model.records import Chat, Chip, Document, Memory, Role, State
from tests.support.exports import chatgpt_node
from tests.support.relay import LocalRelay, sync
from tests.support.thorough import IS_THOROUGH
from tests.support.vaults import PASSPHRASE, connect, home, say, start_chat

LEVELS = (Level.ANONYMOUS, Level.PRIVATE, Level.ENCRYPTED)
MARKER = re.compile(r"\bzq[a-z]{6}\b")
STEPS = 70


@dataclass
class Marker:
    level: Level
    """Of the turn that says it, if one does."""
    chat: str | None = None
    is_off: bool = False
    is_learned: bool = False


@dataclass
class Device:
    vault: keepsake.Vault
    known: set = field(default_factory=set)
    gone: set = field(default_factory=set)


class Life:
    def __init__(self, seed, devices, server, connection):
        self.random = random.Random(seed)
        self.devices, self.server, self.connection = devices, server, connection
        self.markers = {}
        self.repeated = set()
        self.device = devices[0]
        server.script = self.echo

    def echo(self, request):
        found = sorted(set(MARKER.findall(request.text)))
        self.repeated.update(found)
        return "[]" if "max_tokens" in request.body else f"Heard {' '.join(found)}."

    @property
    def vault(self):
        return self.device.vault

    def records(self, kind):
        return sorted(self.vault.core.store.all(kind), key=self.made)

    def made(self, record):
        return self.vault.core.store.entry(record.id).clock

    def pick(self, kind, keep=lambda _: True):
        found = list(filter(keep, self.records(kind)))
        return self.random.choice(found) if found else None

    def new_marker(self, level, **fields):
        word = "zq" + "".join(self.random.choices("bcfghjklmnprtvw", k=6))
        self.markers[word] = Marker(level, **fields)
        self.device.known.add(word)
        return word

    def level(self):
        return self.random.choice(LEVELS)

    def may_have(self, word, level, chat=None):
        """What the records of this device allow a reader, worked out apart from the product."""
        marker = self.markers[word]
        if word in self.device.gone or word not in self.device.known:
            return False
        if memories := [each for each in self.records(Memory) if word in each.text]:
            waits = any(each.state is State.AWAITING_APPROVAL for each in memories)
            return not waits and all(each.level <= level for each in memories)
        if documents := [each for each in self.records(Document) if word in each.name]:
            (document,) = documents
            is_picked = not document.workbench or (chat and document.id in chat.sources)
            return document.level <= level and not document.paused and is_picked
        is_own_chat = chat is not None and chat.id == marker.chat
        return marker.level <= level and (is_own_chat or not marker.is_off)

    async def conversation(self):
        chat = self.pick(Chat, lambda each: each.external_id is None)
        if chat and self.random.random() < 0.6:
            conversation = await Conversation.open(self.vault, chat.id)
        else:
            notes = [each.id for each in self.records(Document) if each.workbench]
            sources = tuple(each for each in notes if self.random.random() < 0.6)
            conversation = await start_chat(
                self.vault, self.connection, self.level(), sources=sources
            )
        await conversation.save(chip=self.random.choice([Chip.ON, Chip.ON, Chip.AUTOMATIC]))
        return conversation

    async def send(self, conversation, prompt):
        chat, start = conversation.chat, len(self.server.requests)
        allowed = {word for word in self.markers if self.may_have(word, chat.level, chat)}
        await say(conversation, prompt)
        await extraction.extract(conversation, None)
        for request in self.server.requests[start:]:
            assert set(MARKER.findall(request.text)) <= allowed

    async def ask(self):
        prompt = self.random.choice(["What have you heard?", "What did I say earlier?"])
        await self.send(await self.conversation(), prompt)

    async def mention(self):
        conversation, is_off = await self.conversation(), self.random.random() < 0.3
        chat = conversation.chat
        wordings = ["Is {} heard often?", "I have a {}.", "Remember that I collect {}"]
        wording = self.random.choice(wordings[: 1 if is_off else 3])
        is_learned = wording != wordings[0]
        word = self.new_marker(chat.level, chat=chat.id, is_off=is_off, is_learned=is_learned)
        if is_off:
            await conversation.save(chip=Chip.OFF)
        await self.send(conversation, wording.format(word))

    async def add_memory(self):
        level = self.level()
        text = f"The user has heard {self.new_marker(level)}."
        await self.vault.memories.add(text, place=home(self.vault), level=level)

    async def add_document(self):
        level = self.level()
        word, is_source = self.new_marker(level), self.random.random() < 0.5
        await self.vault.documents.add(
            f"{word}.txt",
            f"What was heard: {word}.".encode(),
            place=home(self.vault),
            level=level,
            workbench=is_source,
        )

    async def import_chat(self):
        word = self.new_marker(Level.PRIVATE, is_learned=True)
        nodes = {
            "asked": chatgpt_node("user", [f"I have heard {word} since school"], None),
            "saved": chatgpt_node("assistant", [f"Knows {word}."], "asked", recipient="bio"),
            "answer": chatgpt_node("assistant", [f"So you heard {word}."], "saved"),
        }
        data = json.dumps([{"id": word, "title": word, "mapping": nodes}]).encode()
        place = home(self.vault)
        await self.vault.imports.run("conversations.json", io.BytesIO(data), place=place)
        held = [each.id for each in self.vault.quarantine.waiting(place) if word in each.text]
        if self.random.random() < 0.7:
            await self.vault.quarantine.accept(held)
        else:
            await self.vault.quarantine.reject(held)
            self.device.gone.add(word)

    async def change_memory(self):
        memory = self.pick(Memory, lambda each: MARKER.search(each.text))
        if memory is None:
            return
        word, how = MARKER.search(memory.text)[0], self.random.random()
        if how < 0.4:
            await self.vault.memories.edit([memory.id], level=self.level())
        elif how < 0.7 and memory.state is State.AWAITING_APPROVAL:
            await self.vault.memories.approve([memory.id])
        elif how < 0.6:
            # Two rewordings made apart would each keep the other in the history.
            await self.synchronise()
            if self.vault.memories.find(memory.id) == memory:
                text = memory.text.replace(word, self.new_marker(memory.level))
                await self.vault.memories.edit([memory.id], text=text)
                self.device.gone.add(word)
                await self.ask_elsewhere()
        else:
            await self.vault.memories.delete([memory.id])
            self.device.gone.add(word)

    async def ask_elsewhere(self):
        """The other device goes on using the old text, later than the edit."""
        self.device = next(each for each in self.devices if each is not self.device)
        await self.ask()
        await self.synchronise()

    async def change_document(self):
        document, how = self.pick(Document), self.random.random()
        if document and how < 0.4:
            await self.vault.documents.set_paused(document.id, paused=not document.paused)
        elif document and how < 0.8:
            await self.vault.documents.set_level(document.id, self.level())
        elif document:
            await self.vault.documents.delete(document.id)
            self.device.gone.add(MARKER.search(document.name)[0])

    async def edit_prompt(self):
        await self.synchronise()
        conversation = await self.conversation()
        prompts = [each for each in conversation.turns if each.role is Role.USER]
        if marked := [each for each in prompts if MARKER.search(each.text)]:
            turn = self.random.choice(marked)
            await edit_turn(conversation, turn.id, "Never mind.")
            self.device.gone.add(MARKER.search(turn.text)[0])
            await self.ask_elsewhere()

    async def delete_chat(self):
        await self.synchronise()
        if chat := self.pick(Chat, lambda each: each.external_id is None):
            await self.vault.chats.delete(chat.id)
            said = (word for word, each in self.markers.items() if each.chat == chat.id)
            self.device.gone.update(word for word in said if not self.markers[word].is_learned)
            await self.synchronise()

    async def switch_approval(self):
        await self.vault.configure(require_approval=not self.vault.settings.require_approval)

    async def synchronise(self):
        one, other = self.devices
        await sync(one.vault, other.vault)
        one.known = other.known = one.known | other.known
        one.gone = other.gone = one.gone | other.gone
        other.known, other.gone = set(other.known), set(other.gone)

    async def check_readers(self):
        for level in LEVELS:
            memory = self.vault.memory(level=level)
            allowed = {word for word in self.markers if self.may_have(word, level)}
            for word in self.device.known:
                hits = [*await memory.recall(word), *await memory.search_sessions(word)]
                found = set(MARKER.findall(" ".join(hit.text for hit in hits)))
                assert found <= allowed
                assert word in found or word not in allowed


WEIGHTS = {
    Life.ask: 7,
    Life.mention: 5,
    Life.add_memory: 2,
    Life.add_document: 2,
    Life.import_chat: 1,
    Life.change_memory: 5,
    Life.change_document: 2,
    Life.edit_prompt: 1,
    Life.delete_chat: 0.5,
    Life.switch_approval: 1,
    Life.synchronise: 2,
}


@pytest.mark.parametrize("seed", range(4 if IS_THOROUGH else 2))
async def test_no_reader_gets_what_was_taken_back_and_the_rest_is_found(
    seed, vault, tmp_path, chat_server
):
    connection = await connect(vault, chat_server)
    with LocalRelay(tmp_path) as relay:
        code = await vault.start_sync(relay.url)
        async with keepsake.join(tmp_path / "phone", code, passphrase=PASSPHRASE) as phone:
            life = Life(seed, [Device(vault), Device(phone)], chat_server, connection)
            for step in life.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
                life.device = life.random.choice(life.devices)
                await step(life)
            await life.synchronise()
            await life.check_readers()
    assert life.repeated & life.device.gone
