"""Adding Keepsake's entries to the text of a client's settings, and taking them out again."""

import json
from collections.abc import Iterator
from pathlib import Path

from keepsake.assistants.clients.catalogue import ClientApp
from keepsake.assistants.clients.json_text import JsonText, KeyPath, holds_no_value
from keepsake.assistants.hooks.contracts import COMPACT, CONTRACTS
from keepsake.errors import InvalidInputError

_SERVER = "keepsake"
_BYTE_ORDER_MARK = "\ufeff"
_KINDS = {"{": "an object", "[": "a list"}
# Keys of `Entries.displaced` that are not paths.
_BLANK, _VERSION = "blank", "version"


class Entries:
    """Keepsake's entries in one file.

    `displaced` is what adding overwrote, which removing puts back: the text of empty containers,
    and of a server of our name. It holds nothing else of the file.
    """

    def __init__(self, app: ClientApp, text: str, displaced: dict[str, str]) -> None:
        self.displaced = dict(displaced)
        self._app = app
        self._blank = text if holds_no_value(text, app.dialect) else None
        self._json = JsonText(text if self._blank is None else _with_root(text), app.dialect)
        self._require((), "{")

    @property
    def are_present(self) -> bool:
        if key := self._app.servers_key:
            arguments = self._json.value((key, _SERVER, "args"))
            return isinstance(arguments, list) and self._app.name in arguments
        return any(self._own_hooks(event) for event in self._events())

    @property
    def obstacle(self) -> str | None:
        """What else in the file keeps the client from running hooks. It is the user's to change."""
        switch = self._app.off_switch
        if switch and self._json.value(switch[0]) is switch[1]:
            return f"change “{'.'.join(switch[0])}”"
        if self._json.text.startswith(_BYTE_ORDER_MARK) and not self._app.reads_byte_order_mark:
            return "remove the byte order mark"
        return None

    def added(self, home: Path) -> str:
        if not self.are_present:
            self.displaced = {} if self._blank is None else {_BLANK: self._blank}
        if key := self._app.servers_key:
            self._add_server(key, self._app.server_words(home))
        else:
            self._add_hooks(self._app.hook_command(home))
        return self._json.text

    def removed(self) -> str:
        if not self.are_present:
            return self._json.text if self._blank is None else self._blank
        if key := self._app.servers_key:
            self._remove((key, _SERVER))
        else:
            self._remove_hooks()
        blank, text = self.displaced.get(_BLANK), self._json.text
        return blank if blank is not None and text == _with_root(blank) else text

    def _add_server(self, key: str, words: list[str]) -> None:
        path = (key, _SERVER)
        self._require((key,), "{")
        present, (command, *arguments) = self._json.value(path), words
        server = {"command": command, "args": arguments}
        if self._json.find(path) is None:
            self._append((key,), server, _SERVER)
        elif not (self.are_present and isinstance(present, dict)):
            self.displaced[json.dumps(path)] = self._json.source(path)
            self._json.replace(path, json.dumps(server, ensure_ascii=False))
        elif [present.get("command"), *present["args"]][: len(words)] != words:
            self._json.replace(path, json.dumps(present | server, ensure_ascii=False))

    def _add_hooks(self, command: str) -> None:
        contract = CONTRACTS[self._app.name]
        if contract.is_flat and self._json.find((_VERSION,)) is None:
            self._append((), 1, _VERSION)
            self.displaced[_VERSION] = json.dumps(self._events())
        self._require(("hooks",), "{")
        for event, moment in contract.moments.items():
            self._require(("hooks", event), "[")
            own = self._own_hooks(event)
            for repeat in reversed(own[1:]):
                self._remove_hook(repeat)
            if not own:
                # At the end, since Codex knows a trusted hook by its position.
                self._append(("hooks", event), self._hook(command, moment))
            elif self._json.value((*own[0], "command")) != command:
                self._json.replace((*own[0], "command"), json.dumps(command, ensure_ascii=False))

    def _hook(self, command: str, moment: str) -> dict[str, object]:
        hook: dict[str, object] = {"command": command, "timeout": self._app.timeout}
        if CONTRACTS[self._app.name].is_flat:
            return hook
        matcher = {"matcher": "manual"} if moment == COMPACT else {}
        return {**matcher, "hooks": [{"type": "command", **hook}]}

    def _remove_hooks(self) -> None:
        for event in self._events():
            for path in reversed(self._own_hooks(event)):
                self._remove_hook(path)
        # Hooks that the user has added since need the version that we added.
        is_as_before = self.displaced.get(_VERSION) == json.dumps(self._events())
        if is_as_before and self._json.find((_VERSION,)):
            self._remove((_VERSION,))

    def _remove_hook(self, path: KeyPath) -> None:
        """Remove our hook, and its group unless the user has put other hooks there."""
        is_alone = path[-2] == "hooks" and self._json.find((*path[:-1], 1)) is None
        self._remove(path[:-2] if is_alone else path)

    def _remove(self, path: KeyPath) -> None:
        """Containers that this empties go too, unless they were there before."""
        if (earlier := self.displaced.get(json.dumps(path))) is not None:
            self._json.replace(path, earlier)
        elif path:
            self._json.remove(path)
            if self._json.is_empty(path[:-1]):
                self._remove(path[:-1])

    def _append(self, path: KeyPath, value: object, key: str | None = None) -> None:
        """Makes the containers on the way that are missing."""
        while self._json.find(path) is None:
            value, key, path = [value] if key is None else {key: value}, str(path[-1]), path[:-1]
        if self._json.is_empty(path):
            self.displaced[json.dumps(path)] = self._json.source(path)
        self._json.append(path, value, key)

    def _require(self, path: KeyPath, opener: str) -> None:
        node = self._json.find(path)
        if node and node.opener != opener:
            name = f"“{'.'.join(map(str, path))}”" if path else "its JSON"
            raise InvalidInputError(f"{name} is not {_KINDS[opener]}")

    def _events(self) -> list[str]:
        hooks = self._json.value(("hooks",))
        return list(hooks) if isinstance(hooks, dict) else []

    def _own_hooks(self, event: str) -> list[KeyPath]:
        groups = self._elements(("hooks", event))
        hooks = (hook for each in groups for hook in (each, *self._elements((*each, "hooks"))))
        return [
            hook for hook in hooks if self._app.is_own_hook(self._json.value((*hook, "command")))
        ]

    def _elements(self, path: KeyPath) -> Iterator[KeyPath]:
        node = self._json.find(path)
        return ((*path, item.key) for item in (node.items if node and node.opener == "[" else ()))


def _with_root(blank: str) -> str:
    """A file with no value may still hold comments."""
    newline = "\r\n" if "\r\n" in blank else "\n"
    kept = blank.rstrip()
    if kept.strip(_BYTE_ORDER_MARK):
        kept += newline
    return kept + "{}" + newline
