"""What happens around a command unasked: syncing, indexing, and receiving a shared file."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from keepsake.assistants.git import Checkout
from keepsake.cli import terminal
from keepsake.errors import KeepsakeError
from keepsake.exchange.shared_file import SHARED_FILE
from keepsake.library.scoped import ScopedMemory
from keepsake.library.sharing import Sharing
from keepsake.library.vault import Vault
from keepsake.sync.syncing import Phase
from keepsake.ui.wording import counted

# A relay that does not answer may cost a command this much. What was exchanged by then is kept.
_FETCH_SECONDS = 2
_SEND_SECONDS = 10
_PROGRESS_SECONDS = 0.2


@asynccontextmanager
async def synced(vault: Vault, wrote: asyncio.Event | None = None) -> AsyncIterator[None]:
    """Fetch before a command and, if it wrote anything, send after it.

    The service gives the event that its commits set. While its live sync works, it has fetched.
    """
    is_live = wrote is not None and vault.syncing.status.phase is Phase.SYNCED
    is_reachable = vault.syncing.is_on and (is_live or await try_sync(vault, _FETCH_SECONDS))
    if wrote is None:
        wrote = asyncio.Event()
        vault.on_commit(lambda _: wrote.set())
    wrote.clear()
    try:
        yield
    finally:
        if vault.repairs.found:
            terminal.tell("Part of this vault is damaged and was left out. See `keepsake doctor`.")
    if is_reachable and wrote.is_set():
        await try_sync(vault, _SEND_SECONDS)


async def try_sync(vault: Vault, seconds: float) -> bool:
    try:
        async with asyncio.timeout(seconds):
            await vault.syncing.run()
    except TimeoutError:
        terminal.tell("Not fully synced: the relay is slow. `keepsake sync` waits for it.")
    except KeepsakeError as error:
        terminal.tell(f"Working offline; changes stay here until the next sync. {error}")
    else:
        return True
    return False


async def index_everything(vault: Vault) -> int:
    await vault.backfill.load_everything()
    return await index(vault)


async def index(vault: Vault) -> int:
    """Embed the loaded text that lacks a vector, with a progress bar. Says how many."""
    backfill = vault.backfill
    total = backfill.waiting()
    if total:
        with terminal.progress(f"Indexing {counted(total, 'text')}") as advance:
            filling = asyncio.create_task(backfill.fill_everything())
            while not filling.done():
                await asyncio.wait([filling], timeout=_PROGRESS_SECONDS)
                advance(1 - backfill.waiting() / total)
            await filling
    return total - backfill.waiting()


async def receive_shared(vault: Vault, memory: ScopedMemory, checkout: Checkout) -> None:
    """Quarantine a repository's shared file, and say so until it is reviewed. It never raises."""
    try:
        data = checkout.read_shared()
        if data is None:
            return
        await Sharing(vault, memory).receive(data)
    except (KeepsakeError, OSError) as error:
        terminal.tell(f"This repository's {SHARED_FILE} was not read. {error}")
        return
    place = (await memory.for_reading()).place
    if held := sum(each.place == place for each in vault.quarantine.waiting(place)):
        terminal.tell(
            f"This repository shares memory in {SHARED_FILE}. In quarantine, and unused until you "
            f"accept: {counted(held, 'memory')}. See `keepsake review`."
        )
