"""Kills a browser with SIGKILL while its vault is being written, and checks what is left.

The vault runs in the built runtime on the browser's real storage, in one profile from kill to kill.
It tells a server when an operation begins, first writes and is acknowledged, and waits for each
answer, so what was acknowledged at the moment of a kill is known exactly.
"""

import asyncio
import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from playwright.sync_api import Error as BrowserError
from starlette.responses import FileResponse, Response
from starlette.routing import Route

import keepsake
from tests.support.engine import Engine, engine_app
from tests.support.gateway import RecordingGateway
from tests.support.vaults import PASSPHRASE
from tools.chromium import chromium_path

KINDS = ("saving", "importing", "deleting", "restoring", "passphrase")
IN_BROWSER = Path(__file__).with_name("killed_vault.py").read_text()
# Past the end of an operation too: what was just acknowledged must already be on disk.
OVERSHOOT = 1.15
RESTORED = frozenset({"saved.txt", *(f"Crate {number} is in the loft." for number in range(20))})


@dataclass(frozen=True)
class State:
    """What the vault should hold: its memories' texts and its documents' names."""

    passphrase: str = PASSPHRASE
    contents: frozenset = frozenset()

    def after(self, kind, subject):
        if kind == "passphrase":
            return replace(self, passphrase=subject)
        if kind == "deleting":
            return replace(self, contents=self.contents - set(subject))
        return replace(
            self, contents=self.contents | (RESTORED if kind == "restoring" else {subject})
        )


class Kills:
    """`outcomes` counts where the kills fell, and `losses` says what went wrong."""

    def __init__(self, playwright, folder, seed):
        self.outcomes = Counter()
        self.losses = []
        self._playwright = playwright
        self._folder = folder
        self._random = random.Random(seed)
        self._state = State()
        self._operations = 0
        self._durations = {}
        self._reached = {}
        self._aim = None

    def run(self, kinds):
        backup = self._folder / "saved.age"
        with ThreadPoolExecutor() as pool:
            pool.submit(asyncio.run, _make_backup(self._folder / "other", backup)).result()
        routes = [Route("/reached/{stage}", self._note), Route("/saved.age", FileResponse(backup))]
        with RecordingGateway(site=engine_app(routes)) as gateway:
            self._url = f"{gateway.url}/"
            self._launch()
            try:
                self._engine.run("await create(passphrase)", passphrase=PASSPHRASE)
                for kind in kinds:
                    if not self.losses:
                        self._kill_during(kind)
            finally:
                self._context.close()

    def _launch(self):
        self._context = self._playwright.chromium.launch_persistent_context(
            self._folder / "profile", executable_path=chromium_path()
        )
        session = self._context.browser.new_browser_cdp_session()
        processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
        self._process = next(each["id"] for each in processes if each["type"] == "browser")
        self._engine = Engine(self._context.pages[0], self._url)
        self._engine.run(IN_BROWSER)

    def _kill_during(self, kind):
        if kind not in self._durations:
            self._complete(kind, self._prepare(kind))
        subject = self._prepare(kind)
        # Writing is a small part of most operations, so half of the kills are aimed at it.
        stage = self._random.choice(["begun", "writing"])
        self._aim = (stage, self._random.uniform(0, OVERSHOOT) * self._durations[kind][stage])
        self._reached = {}
        with suppress(BrowserError):
            self._engine.run(
                "await perform(kind, subject); await forever()", kind=kind, subject=subject
            )
        if self._context.browser.is_connected() and "killed" not in self._reached:
            raise RuntimeError("The browser outlived its kill.")
        acknowledged = "acknowledged" in self._reached
        self._context.close()
        self._launch()
        self._check(kind, self._state.after(kind, subject), acknowledged=acknowledged)

    def _check(self, kind, after, *, acknowledged):
        passphrases = list(dict.fromkeys([self._state.passphrase, after.passphrase]))
        passphrase, contents = self._engine.run("await reopen(tried)", tried=passphrases)
        found = State(passphrase, frozenset(contents))
        if found == after:
            self.outcomes["acknowledged" if acknowledged else "committed unacknowledged"] += 1
        elif found == self._state and not acknowledged:
            self.outcomes["not committed"] += 1
        else:
            self.losses.append(f"{kind}: expected {after}, found {found}")
        self._state = found

    def _prepare(self, kind):
        """Return the operation's subject, having given it something to change."""
        self._operations += 1
        if kind == "deleting":
            for earlier in ("saving", "importing"):
                self._complete(earlier, self._prepare(earlier))
            held = sorted(self._state.contents)
            return self._random.sample(held, self._random.randint(1, min(len(held), 4)))
        if kind == "restoring" and self._state.contents & RESTORED:
            self._complete("deleting", sorted(RESTORED))
        return {
            "saving": f"Locker {self._operations} holds key {self._operations}.",
            "importing": f"notes-{self._operations}.txt",
            "restoring": PASSPHRASE,
            "passphrase": f"passphrase number {self._operations}",
        }[kind]

    def _complete(self, kind, subject):
        self._reached = {}
        self._engine.run("await perform(kind, subject)", kind=kind, subject=subject)
        self._state = self._state.after(kind, subject)
        end = self._reached["acknowledged"]
        self._durations[kind] = {stage: end - at for stage, at in self._reached.items()}

    async def _note(self, request):
        stage = request.path_params["stage"]
        self._reached[stage] = time.monotonic()
        if self._aim and self._aim[0] == stage:
            threading.Timer(self._aim[1], self._kill).start()
            self._aim = None
        return Response()

    def _kill(self):
        # Playwright starts a browser in a new group, whose leader may be a wrapping script.
        group = os.getpgid(self._process)
        assert group != os.getpgrp()
        self._reached["killed"] = time.monotonic()
        os.killpg(group, signal.SIGKILL)


async def _make_backup(folder, path):
    async with keepsake.create(folder, passphrase=PASSPHRASE) as vault:
        for name in sorted(RESTORED - {"saved.txt"}):
            await vault.memory().remember(name)
        await vault.memory().import_document("saved.txt", b"The loft is dry. " * 500)
        await vault.backup(path, passphrase=PASSPHRASE)
