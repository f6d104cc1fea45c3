"""Devices that sync through the real relay, in memory, over a network that misbehaves by seed."""

import asyncio
import random
import sqlite3
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

from keepsake.core import Core
from keepsake.embedding.minilm import MODEL
from keepsake.embedding.router import Router
from keepsake.errors import ServiceError, UnreachableError
from keepsake.hosts.native.host import native_host
from keepsake.model.levels import Level
from keepsake.model.records import Chat, Memory, Message, Origin, Role, Source, owner_of
from keepsake.server.access import Access
from keepsake.server.relay.app import Relay
from keepsake.server.relay.limits import Limits
from keepsake.server.relay.sqlite import Sqlite
from keepsake.storage.credentials import RecoveryKey
from keepsake.storage.places import Places
from keepsake.storage.record_store import RecordStore
from keepsake.storage.sealed_store import SealedStore
from keepsake.sync.syncing import Syncing
from tests.support.backups import stored_entries

START = datetime(2030, 1, 1, tzinfo=UTC)
STEPS = 24


class _MissingModel:
    """A real one runs on a thread, which would make a history depend on more than its seed."""

    model = MODEL

    async def embed(self, texts):
        raise ServiceError("There is no model here.")


class MemoryStorage:
    def __init__(self):
        self.key_file, self.rows, self.lock = None, {}, asyncio.Lock()

    def exclusive(self):
        return self.lock

    async def location(self):
        return "memory"

    def known_key_file(self):
        return None

    async def read_key_file(self):
        return self.key_file

    async def write_key_file(self, data):
        self.key_file = data

    async def row_ids(self):
        return list(self.rows)

    async def read_rows(self, ids):
        return [self.rows.get(each) for each in ids]

    async def write_rows(self, rows, *, remove=()):
        self.rows.update(rows)
        for each in remove:
            self.rows.pop(each, None)

    async def discard_rows(self, ids):
        await self.write_rows({}, remove=ids)

    async def reserve(self, size):
        pass


@dataclass
class Answer:
    status: int = 0
    body: bytes = b""

    async def chunks(self):
        yield self.body


class Network:
    """Loses, delays and repeats requests, and loses answers, while `is_stormy`."""

    def __init__(self, chance):
        self.chance = chance
        self.is_stormy = False
        self.database = Sqlite(Path(":memory:"))
        self._app = Relay(self.database, Access(), Limits()).app()
        self._strays = []

    async def carry(self, request):
        if not self.is_stormy:
            return await self._deliver(*request)
        for _ in range(self.chance.randrange(4)):
            await asyncio.sleep(0)
        if self._strays and self.chance.random() < 0.3:
            await self._deliver(*self._strays.pop(self.chance.randrange(len(self._strays))))
        if self.chance.random() < 0.3:
            self._strays.append(request)
        fate = self.chance.random()
        answer = await self._deliver(*request) if fate > 0.07 else None
        if fate < 0.14:
            raise UnreachableError("Lost.")
        for _ in range(self.chance.randrange(4)):
            await asyncio.sleep(0)
        return answer

    async def _deliver(self, url, headers, body):
        answer = Answer()

        async def receive():
            return {"type": "http.request", "body": body}

        async def send(message):
            answer.status = message.get("status", answer.status)
            answer.body += message.get("body", b"")

        fields = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
        scope = {"type": "http", "method": "POST", "path": urlsplit(url).path, "headers": fields}
        await self._app(scope | {"query_string": b""}, receive, send)
        return answer


class Device:
    """Is its own clock and its own network adapter."""

    def __init__(self, network, skew):
        self.network = network
        self.time = START + skew
        self.is_cut_off = False
        self.storage = MemoryStorage()
        self.key = RecoveryKey.generate()
        self.host = replace(native_host(), http=self, clock=self)
        self.seen_deleted = set()

    def now(self):
        self.time += timedelta(milliseconds=1)
        return self.time

    @asynccontextmanager
    async def request(self, method, url, *, headers, body=None):
        if self.is_cut_off:
            raise UnreachableError("Cut off.")
        yield await self.network.carry((url, headers, body))

    async def start(self):
        """Also after a crash: nothing outlives it but what was stored."""
        if self.storage.key_file:
            store = await SealedStore.open(self.storage, self.host.cipher, self.key)
        else:
            store = await SealedStore.create(self.storage, self.host.cipher, [self.key])
        self.store = RecordStore(store, self)
        await self.store.refresh()
        router = Router(replace(self.host, embedder=_MissingModel()), None)
        core = Core(self.store, self.host, router)
        self.places, self.syncing = Places(core.store), Syncing(core)

    async def entries(self):
        return await stored_entries(self.store)


@dataclass
class History:
    """One run. `writes` and `deleted` hold all that any device acknowledged."""

    seed: int
    writes: dict = field(default_factory=dict)
    deleted: set = field(default_factory=set)
    winners: dict = field(default_factory=dict)
    """By losing wording that a device went on to edit: the memory whose deletion takes it."""

    async def run(self):
        self.chance = random.Random(self.seed)
        self.network = Network(self.chance)
        self.snapshot = sqlite3.connect(":memory:")
        await self._pair()
        self.network.is_stormy = True
        async with asyncio.TaskGroup() as self.tasks:
            self.syncs = {}
            for self.step in range(STEPS):
                await self._act(self.chance.choice(self.devices))
                for _ in range(self.chance.randrange(12)):
                    await asyncio.sleep(0)
        await self._heal()
        await self._check()
        await self.network.database.aclose()
        self.snapshot.close()

    async def _pair(self):
        skews = [timedelta(days=day) for day in (0, 1, -1, 0.5, 0)]
        self.chance.shuffle(skews)
        self.devices = [Device(self.network, skew) for skew in skews[: self.chance.randint(3, 5)]]
        for device in self.devices:
            await device.start()
        first, *others = self.devices
        self.place = await first.places.ensure(["Personal", "Default"])
        await first.syncing.start("http://relay.test")
        await self._add_memory(first)
        await self._add_turn(first)
        for device in others:
            await device.syncing.pair(await first.syncing.invite())
        self.relay = self.network.database._connection
        self.relay.backup(self.snapshot)

    async def _act(self, device):
        weights = {
            self._sync: 36,
            self._add_memory: 8,
            self._edit_memory: 18,
            self._add_turn: 10,
            self._delete: 9,
            self._cut_off_or_reconnect: 9,
            self._crash: 4,
            self._upset_relay: 3,
        }
        (action,) = self.chance.choices(list(weights), list(weights.values()))
        await action(device)
        self._check_nothing_returned(device)

    async def _sync(self, device):
        async def attempt():
            with suppress(UnreachableError):
                await device.syncing.run()

        self.syncs.setdefault(device, []).append(self.tasks.create_task(attempt()))

    async def _cut_off_or_reconnect(self, device):
        device.is_cut_off = not device.is_cut_off

    async def _crash(self, device):
        running = self.syncs.pop(device, [])
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        await device.start()

    async def _upset_relay(self, _):
        async with self.network.database._one_at_a_time:
            upset = self.chance.randrange(3)
            if upset == 0:
                self.snapshot.backup(self.relay)
            elif upset == 1:
                self.relay.execute("DELETE FROM relay_vaults")
            else:
                self.relay.execute(
                    "UPDATE relay_blobs SET sealed = x'00000000' WHERE rowid % 3 = 0"
                )

    async def _add_memory(self, device):
        memory = Memory(
            id=f"memory-{len(self.writes)}",
            text=f"first {len(self.writes)}",
            level=Level.PRIVATE,
            place=self.place,
            source=Source(Origin.HAND),
            said_at=START,
        )
        async with device.store.change() as change:
            change.put(memory)
        self._note(change, memory.id, "text", "importance")

    async def _edit_memory(self, device):
        async with device.store.change() as change:
            if not (memory := self._pick(device.store.all(Memory))):
                return
            name = self.chance.choice(["text", "importance"])
            value = f"edit {self.step}" if name == "text" else memory.importance % 10 + 1
            seen = device.store.entry(memory.id).clock_of(name)
            change.update(memory, **{name: value})
        assert change.entries[memory.id].clock_of(name) > seen, "An edit must beat what it saw."
        self._note(change, memory.id, name)

    async def _add_turn(self, device):
        async with device.store.change() as change:
            chat = self._pick(device.store.all(Chat))
            if chat is None:
                chat_id, level = f"chat-{len(self.writes)}", Level.PRIVATE
                chat = Chat(id=chat_id, title="", level=level, place=self.place, updated_at=START)
            await device.store.load([chat.id])
            change.update(chat, updated_at=device.now())
            turn = Message(
                id=f"{chat.id}/{len(self.writes)}",
                position=len(device.store.owned(Message, chat.id)),
                role=Role.USER,
                text="turn",
                at=START,
                level=chat.level,
                searchable=False,
            )
            change.put(turn)
        self._note(change, turn.id, "text")

    async def _delete(self, device):
        async with device.store.change() as change:
            if record := self._pick([*device.store.all(Memory), *device.store.all(Chat)]):
                change.delete(record.id)
                self.deleted.add(record.id)

    def _pick(self, records):
        return self.chance.choice(sorted(records, key=lambda each: each.id)) if records else None

    def _note(self, change, record_id, *names):
        entry = change.entries[record_id]
        memory = change.get(Memory, record_id)
        while memory and memory.competed_with:
            self.winners[memory.id] = memory.competed_with
            memory = change.get(Memory, memory.competed_with)
        for name in names:
            write = (entry.clock_of(name), getattr(entry.record, name))
            self.writes.setdefault((record_id, name), []).append(write)

    def _check_nothing_returned(self, device):
        assert all(map(device.store.is_deleted, device.seen_deleted))
        device.seen_deleted.update(filter(device.store.is_deleted, self.deleted))

    async def _heal(self):
        """Sync in turn until a whole round changes nothing."""
        self.network.is_stormy = False
        for device in self.devices:
            device.is_cut_off = False
        for _ in range(5):
            reports = [await device.syncing.run() for device in self.devices]
            if not any(each.sent or each.received or each.repaired for each in reports):
                return
        raise AssertionError("The devices never came to rest.")

    async def _check(self):
        entries, *others = [await device.entries() for device in self.devices]
        assert all(each == entries for each in others)
        for _ in self.winners:
            self.deleted.update(each for each, won in self.winners.items() if won in self.deleted)
        assert all(entries[record_id].record is None for record_id in self.deleted)
        for (record_id, name), writes in self.writes.items():
            if owner_of(record_id) in self.deleted:
                assert record_id not in entries
            elif record_id not in self.deleted:
                assert getattr(entries[record_id].record, name) == max(writes)[1]
        query = "SELECT count(*) FROM relay_blobs WHERE length(sealed) > 0"
        assert self.relay.execute(query).fetchone() == (len(entries),)
