"""What each hooked session has been sent. It is on disk, since sessions outlive the service."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from keepsake.assistants.hooks.contracts import START
from keepsake.assistants.service.files import ServiceFiles

_DAY = 24 * 60 * 60
# As long as Claude Code and Gemini CLI keep a session that can be resumed.
_KEPT_SECONDS = 30 * _DAY


class SessionState(msgspec.Struct):
    """It holds no text."""

    sent: dict[str, list[str]] = {}
    """The marks of the texts, by the moment at which they went."""
    awaits_reply: bool = False
    lacks_opening: bool = False
    """The model lost the opening context at a moment when it could not be sent again."""

    def lose(self, moments: tuple[str, ...]) -> None:
        for moment in moments:
            self.sent.pop(moment, None)
        self.lacks_opening |= START in moments


class SessionFiles:
    def __init__(self, files: ServiceFiles) -> None:
        self._files = files
        self._next_pruning = 0.0

    @contextmanager
    def state(self, session: str) -> Iterator[SessionState]:
        """Changes to it are saved."""
        path = self._files.folder / f"{hashlib.sha256(session.encode()).hexdigest()[:24]}.session"
        stored = self._files.read(path) or ""
        try:
            state = msgspec.json.decode(stored, type=SessionState)
        except msgspec.DecodeError:
            state = SessionState()
        yield state
        # On a full disk, repeating a memory is better than sending none.
        with suppress(OSError):
            if (text := msgspec.json.encode(state).decode()) != stored:
                self._files.write(path, text)
            self._prune()

    def _prune(self) -> None:
        if (now := time.time()) < self._next_pruning:
            return
        self._next_pruning = now + _DAY
        for path in self._files.folder.glob("*.session"):
            if path.stat().st_mtime < now - _KEPT_SECONDS:
                path.unlink()
