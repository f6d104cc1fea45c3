"""Settings > Intelligence > Connections."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from keepsake.errors import InvalidInputError
from keepsake.model import privacy
from keepsake.model.levels import Level
from keepsake.model.records import Connection, new_id
from keepsake.model.scopes import Scope
from keepsake.providers.addresses import normalize_url
from keepsake.providers.client import list_models
from keepsake.providers.context_size import told_context_size
from keepsake.providers.presets import PRESETS, preset_at, usual_context_size
from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.screens.open_chat import conversation_of
from keepsake.ui.session import Session
from keepsake.ui.wording import counted, listed


@screen("settings/intelligence/connections", "Connections", position=1)
def view(session: Session) -> Mapping[str, object]:
    return {"connections": session.vault.connections.all(), "presets": PRESETS}


@action("connections.open")
async def open_form(session: Session, form: Form) -> None:
    vault = session.vault
    connection = vault.connections.find(form["id"])
    chosen = next((each for each in PRESETS if each.key == form["preset"]), None)
    known = connection or chosen
    session.open_dialog(
        "connection",
        connection=connection,
        preset=preset_at(connection.url) if connection else chosen,
        reach=_reach(session),
        models=None,
        told_size=None,
        usual_size=usual_context_size(known.url) if known else None,
    )


def _reach(session: Session) -> dict[Level, str]:
    """What a connection of each level could be sent from this profile and its projects."""
    vault, profile = session.vault, session.place.widened(Scope.PERSONAL)
    documents = vault.documents.in_organization(profile.organization)
    reach = partial(privacy.counts_by_level, vault.settings)
    counts = {
        "memory": reach(vault.memories.around(profile)),
        "document": reach(each for each in documents if profile.overlaps(each.place)),
        "chat": reach(each for each in vault.chats.all() if profile.overlaps(each.place)),
    }
    return {
        level: listed([counted(seen[level], noun) for noun, seen in counts.items() if seen[level]])
        or counted(0, "memory")
        for level in Level
    }


def _typed(session: Session, form: Form, level: Level) -> Connection:
    """A stored key is never shown again. It is kept if left blank, unless the address changed."""
    old, url = session.vault.connections.find(form["id"]), normalize_url(form["url"])
    kept_key = old.api_key if old and old.url == url and not form.flag("remove_key") else ""
    return Connection(
        id=old.id if old else new_id(),
        name=form["name"],
        url=url,
        model=form["model"],
        level=level,
        api_key=form["api_key"].strip() or kept_key,
        system_prompt=form["system_prompt"],
        context_tokens=_typed_size(form["context_tokens"]),
    )


def _typed_size(typed: str) -> int | None:
    digits = re.sub(r"[\s,]", "", typed)
    if digits and not re.fullmatch("[0-9]{1,12}", digits):
        raise InvalidInputError("Give the context size as a whole number, or leave it empty.")
    return int(digits) if digits else None


@action("connections.models")
async def fetch_models(session: Session, form: Form) -> None:
    dialog = session.dialog
    http, typed = session.vault.host.http, _typed(session, form, Level.ANONYMOUS)
    models = await list_models(http, typed)
    sizes = {
        "told_size": await told_context_size(http, typed),
        "usual_size": usual_context_size(typed.url),
    }
    if dialog and session.dialog is dialog:
        session.dialog = replace(dialog, values={**dialog.values, "models": models, **sizes})


@action("connections.save")
async def save(session: Session, form: Form) -> None:
    if not form["level"]:
        raise InvalidInputError("Choose the privacy level that you trust this server with.")
    connection = await session.vault.connections.save(_typed(session, form, form.level()))
    session.close_dialog()
    conversation = conversation_of(session)
    if not form["id"]:
        await session.vault.configure_device(last_connection=connection.id)
    is_chosen = not form["id"] or conversation.chat.connection == connection.id
    if is_chosen and not conversation.has_started:
        await conversation.connect(connection)
    session.toast(f"Saved {connection.name}.")


@action("connections.delete")
async def delete(session: Session, form: Form) -> None:
    connection = session.vault.connections.require(form["id"])
    text = "Its address, key and system prompt go. Chats that used it stay."
    if await session.confirm(f"Delete “{connection.name}”?", text, "Delete"):
        await session.vault.connections.delete(connection.id)
        conversation = conversation_of(session)
        if conversation.chat.connection == connection.id and not conversation.has_started:
            await conversation.connect(None)
