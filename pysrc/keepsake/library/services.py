"""Each feature's entry point, built once for an open vault."""

from collections.abc import Callable, Hashable, Sequence
from datetime import datetime

from keepsake.backup.backups import Backups
from keepsake.backup.repairs import Repairs
from keepsake.core import Core
from keepsake.documents.catalog import Documents
from keepsake.documents.collections import Collections
from keepsake.exchange.proposing import HistoryLearning
from keepsake.exchange.quarantine import Quarantine
from keepsake.learning.chats import ChatLearning
from keepsake.learning.conflicts import Conflicts
from keepsake.learning.conventions.weighing import Conventions
from keepsake.learning.observing import Observer
from keepsake.learning.settling import Settling
from keepsake.library.connections import Connections
from keepsake.library.exporting import Exports
from keepsake.library.gateway_choice import GatewayChoice
from keepsake.library.sifting import Imports
from keepsake.memories.assistants import Assistants
from keepsake.memories.chats import Chats
from keepsake.memories.deliveries import Deliveries
from keepsake.memories.editing import Memories
from keepsake.memories.files import Files
from keepsake.memories.history import History
from keepsake.memories.receipts import ReceiptLookup
from keepsake.memories.recording import Recorder
from keepsake.memories.seeds import Seeds
from keepsake.memories.sessions import Sessions
from keepsake.memories.tidy import Tidy
from keepsake.model.records import Chat, Convention, Document, Memory
from keepsake.model.scopes import Place
from keepsake.recall.about_you import AboutYou
from keepsake.recall.backfill import Backfill
from keepsake.recall.context import Contexts
from keepsake.recall.languages import Languages
from keepsake.recall.searching import Recalling
from keepsake.recall.tracing import Tracing
from keepsake.storage.change import Change
from keepsake.storage.places import Places
from keepsake.storage.views import ViewT
from keepsake.sync.syncing import Syncing


class Services:
    """The features, with no limit of level. `ScopedMemory` applies a caller's policy to them."""

    def __init__(self, core: Core) -> None:
        self.core = core
        self.host = core.host
        self.router = core.router
        self.gateway = GatewayChoice(core)
        self.languages = Languages(core)
        self.backfill = Backfill(core, self.languages)
        self.backups = Backups(core)
        self.places = Places(core.store)
        self.memories = Memories(core)
        self.settling = Settling(core)
        self.observer = Observer(core, self.settling)
        self.chat_learning = ChatLearning(core, self.observer)
        self.conflicts = Conflicts(core)
        self.seeds = Seeds(core)
        self.documents = Documents(core)
        self.collections = Collections(core)
        self.history = History(core)
        self.chats = Chats(core)
        self.receipts = ReceiptLookup(core.store)
        self.exports = Exports(core)
        self.imports = Imports(core, HistoryLearning(core, self.observer, self.settling))
        self.quarantine = Quarantine(core)
        self.connections = Connections(core)
        self.recalling = Recalling(core, self.backfill, self.languages)
        self.about_you = AboutYou(core, self.recalling)
        self.contexts = Contexts(core, self.recalling)
        self.conventions = Conventions(core)
        self.files = Files(core, self.recalling, self.memories)
        self.tidy = Tidy(core)
        self.syncing = Syncing(core)
        self.repairs = Repairs(core, self.syncing)
        self.tracing = Tracing(core)
        self.assistants = Assistants(core)
        self.deliveries = Deliveries(core)
        self.recorder = Recorder(core, self.observer, self.deliveries, self.tracing)
        self.sessions = Sessions(core, self.recalling, self.contexts, self.deliveries)

    def now(self) -> datetime:
        return self.core.now()

    async def refresh(self) -> None:
        """Take in what other tabs and processes have written."""
        await self.core.store.refresh()

    def cached(self, key: Hashable, make: Callable[[], ViewT]) -> ViewT:
        """What `make` returns, kept until any record changes."""
        return self.core.store.views.get(key, make)

    def on_update(self, listener: Callable[[], None]) -> None:
        """Call it whenever a record has changed, here or elsewhere."""
        self.core.store.on_update.append(listener)

    def on_commit(self, listener: Callable[[Change], None]) -> None:
        """Call it after each change that is made here."""
        self.core.store.on_commit.append(listener)

    def count(
        self, kind: type[Memory | Convention | Document | Chat], within: Place | None = None
    ) -> int:
        """Records in any state, in the whole account or within one place."""
        if within is None:
            return self.core.store.count(kind)
        records: Sequence[Memory | Convention | Document | Chat] = self.core.store.all(kind)
        return sum(within.contains(each.place) for each in records)
