"""Each feature's entry point, built once for an open vault."""

from keepsake.backup.backups import Backups
from keepsake.backup.repairs import Repairs
from keepsake.core import Core
from keepsake.documents.catalog import Documents
from keepsake.exchange.quarantine import Quarantine
from keepsake.learning.conventions.weighing import Conventions
from keepsake.library.connections import Connections
from keepsake.library.exporting import Exports
from keepsake.library.gateway_choice import GatewayChoice
from keepsake.library.sifting import Imports
from keepsake.memories.editing import Memories
from keepsake.memories.files import Files
from keepsake.memories.history import History
from keepsake.memories.replacements import Replacements
from keepsake.memories.seeds import Seeds
from keepsake.memories.tidy import Tidy
from keepsake.recall.backfill import Backfill
from keepsake.recall.context import Contexts
from keepsake.recall.searching import Recalling
from keepsake.recall.tracing import Tracing
from keepsake.storage.places import Places
from keepsake.sync.syncing import Syncing


class Services:
    """No level limits these. `ScopedMemory` applies a caller's policy to them."""

    def __init__(self, core: Core) -> None:
        self.core = core
        self.gateway = GatewayChoice(core)
        self.backfill = Backfill(core)
        self.backups = Backups(core)
        self.places = Places(core.store)
        self.memories = Memories(core)
        self.seeds = Seeds(core)
        self.documents = Documents(core)
        self.history = History(core)
        self.exports = Exports(core)
        self.imports = Imports(core)
        self.quarantine = Quarantine(core)
        self.connections = Connections(core)
        self.recalling = Recalling(core, self.backfill)
        self.contexts = Contexts(core, self.recalling)
        self.conventions = Conventions(core)
        self.files = Files(core, self.recalling, self.memories)
        self.replacements = Replacements(core)
        self.tidy = Tidy(core)
        self.syncing = Syncing(core)
        self.repairs = Repairs(core, self.syncing)
        self.tracing = Tracing(core)
