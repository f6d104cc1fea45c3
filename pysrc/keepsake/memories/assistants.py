"""The programs that the user has connected to their memory, and their tokens."""

import hashlib
import hmac
import secrets

from msgspec import structs

from keepsake.core import Core
from keepsake.errors import InvalidInputError, PausedError, PrivacyError, TokenError
from keepsake.model import privacy
from keepsake.model.callers import Address, Policy
from keepsake.model.levels import Level
from keepsake.model.records import (
    Assistant,
    AssistantKey,
    Memory,
    Origin,
    ProviderAccess,
    Repository,
    State,
    new_id,
)
from keepsake.model.scopes import Place
from keepsake.model.validation import assistant_name, valid_name, valid_text
from keepsake.providers.addresses import normalize_url
from keepsake.storage.change import Change
from keepsake.storage.credentials import Passphrase
from keepsake.storage.places import Places

TOKEN_PREFIX = "keepsake_"
_MAX_KEY_LENGTH = 8192
_UNKNOWN = "Keepsake does not know this token. Run `keepsake connect` to make one."
_REVOKED = "This assistant was revoked. Run `keepsake connect` to connect it again."
_PAUSED = "This assistant is paused. Resume it in Settings > Intelligence > Assistants."


class Assistants:
    """An assistant's record syncs. Its token's hash and its provider's key stay on this device."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._store = core.store
        self._places = Places(core.store)

    def all(self) -> list[Assistant]:
        """Those of every paired device, by name."""
        found = filter(self._has_place, self._store.all(Assistant))
        return sorted(found, key=lambda each: (each.name.casefold(), each.connected_at))

    def on_this_device(self) -> list[Assistant]:
        ids = {key.assistant for key in self._keys}
        return [each for each in self.all() if each.id in ids]

    def named(self, name: str) -> Assistant | None:
        """The one that was connected on this device under that name."""
        wanted = assistant_name(name).casefold()
        return next((a for a in self.on_this_device() if a.name.casefold() == wanted), None)

    async def connect(
        self,
        name: str,
        level: Level,
        place: Place,
        *,
        passphrase: str,
        upstream: str | None = None,
        upstream_key: str | None = None,
    ) -> tuple[Assistant, str]:
        """The assistant and its new token. Any token that it had stops working.

        With the same `upstream` as before and no `upstream_key`, the sealed key is kept.
        """
        name, url = assistant_name(valid_name(name)), normalize_url(upstream) if upstream else ""
        secret = valid_text(upstream_key or "", "API key", _MAX_KEY_LENGTH, may_be_empty=True)
        if not (secret.isascii() and secret.isprintable()):
            raise InvalidInputError("That API key has characters that no key has. Copy it again.")
        await self._store.sealed.verify(Passphrase(passphrase))
        token = TOKEN_PREFIX + secrets.token_hex(24)
        async with self._store.change() as change:
            place, now = self._places.nearest(place), self._core.now()
            known = self.named(name) or Assistant(
                id=new_id(), name=name, level=level, place=place, connected_at=now
            )
            before = self.upstream(known)
            if before and before.url == url and not secret:
                secret = before.key
            assistant = change.update(known, level=level, place=place, upstream=url, paused=False)
            key = AssistantKey(
                known.id, _hashed(token), ProviderAccess(url, secret) if url else None
            )
            others = [each for each in self._keys if each.assistant != known.id]
            self._put_keys(change, [*others, key])
        return assistant, token

    async def verify(self, token: str, *, even_paused: bool = False) -> Assistant:
        """Whose token it is. Raises `TokenError`, or `PausedError`, which is one."""
        await self._store.refresh()
        await self.destroy_revoked_keys()
        hashed = _hashed(token)
        for key in self._keys:
            if hmac.compare_digest(key.token_hash, hashed):
                return self.require_active(key.assistant, even_paused=even_paused)
        raise TokenError(_UNKNOWN)

    def require_active(self, assistant_id: str, *, even_paused: bool = False) -> Assistant:
        assistant = self._find(assistant_id)
        if assistant is None:
            raise TokenError(_REVOKED)
        if assistant.paused and not even_paused:
            raise PausedError(_PAUSED)
        return assistant

    def behind(self, policy: Policy) -> Assistant | None:
        """The connected assistant that a policy is for. Raises if the user has since stopped it."""
        assistant = self.require_active(policy.assistant) if policy.assistant else None
        if assistant and assistant.level is not policy.situation.level:
            raise PrivacyError("This assistant's level was changed. Start it again.")
        return assistant

    def require_connected(self, policy: Policy) -> Assistant:
        if assistant := self.behind(policy):
            return assistant
        raise PrivacyError("Only a connected assistant has sessions. Run `keepsake connect`.")

    def speaks_for_user(self, policy: Policy) -> bool:
        """Whether this caller's turns in the user's role count as the user's own word."""
        assistant = self.behind(policy)
        return assistant.trusted if assistant else not policy.is_assistant

    def name_of(self, policy: Policy, claimed: str) -> str:
        """A connected assistant goes by the name that the user gave it, whatever it claims."""
        assistant = self.behind(policy)
        return assistant.name if assistant else assistant_name(claimed)

    def upstream(self, assistant: Assistant) -> ProviderAccess | None:
        """Where its requests go. It is kept on this device, so no sync or backup can change it."""
        return next((key.upstream for key in self._keys if key.assistant == assistant.id), None)

    def where(self, assistant: Assistant, project: str | Repository | None) -> Address | Place:
        """Its own place, or a project in it. One that is bound to a project stays there."""
        if project is None or assistant.place.project:
            return assistant.place
        organization, profile = self._places.path(assistant.place)
        return Address(organization.name, profile.name, project)

    async def pause(self, assistant_id: str, paused: bool = True) -> None:
        await self._store.update(Assistant, assistant_id, paused=paused)

    async def trust(self, assistant_id: str, trusted: bool = True) -> None:
        """Whether its turns in the user's role count as the user's own word."""
        await self._store.update(Assistant, assistant_id, trusted=trusted)

    async def revoke(self, assistant_id: str) -> None:
        """End its token for good. What it taught stays."""
        async with self._store.change() as change:
            change.delete(self._store.require(Assistant, assistant_id).id)
        await self.destroy_revoked_keys()

    async def destroy_revoked_keys(self) -> None:
        """Delete revoked assistants' provider keys. Token hashes stay, to explain refusals."""
        if any(key.upstream and not self._find(key.assistant) for key in self._keys):
            async with self._store.change() as change:
                kept = [
                    key if self._find(key.assistant) else structs.replace(key, upstream=None)
                    for key in self._keys
                ]
                self._put_keys(change, kept)

    def counts_by_level(self, place: Place) -> dict[Level, int]:
        """How many live memories an assistant of each level would see, there or in its projects."""
        live = (each for each in self._store.all(Memory) if each.state is State.LIVE)
        near = (each for each in live if place.overlaps(each.place))
        return privacy.counts_by_level(self._core.settings, near, is_capped=True)

    def taught(self, assistant: Assistant) -> list[Memory]:
        """In any state, newest first."""
        named = self._store.grouped(_by_teacher, Memory)[assistant.name]
        near = (each for each in named if assistant.place.overlaps(each.place))
        return sorted(near, key=lambda each: each.said_at, reverse=True)

    @property
    def _keys(self) -> tuple[AssistantKey, ...]:
        return self._core.device_settings.assistant_keys

    def _put_keys(self, change: Change, keys: list[AssistantKey]) -> None:
        change.update(self._core.device_settings, assistant_keys=tuple(keys))

    def _find(self, assistant_id: str) -> Assistant | None:
        assistant = self._store.get(Assistant, assistant_id)
        return assistant if assistant and self._has_place(assistant) else None

    def _has_place(self, assistant: Assistant) -> bool:
        ids = filter(None, structs.astuple(assistant.place))
        return len(self._places.path(assistant.place)) == len(list(ids))


def _hashed(token: str) -> str:
    """A token is 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _by_teacher(memory: Memory) -> list[str]:
    source = memory.source
    return [source.name] if source.name and source.origin in (Origin.AGENT, Origin.CHAT) else []
