"""Settings > Intelligence > Assistants."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from keepsake.errors import NotFoundError
from keepsake.model.records import Assistant, State
from keepsake.sync.protocol import INVITATION_SECONDS
from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.screens.sync import SyncPage
from keepsake.ui.session import Session

_MOST_TAUGHT_SHOWN = 50


@dataclass(frozen=True)
class ClientChoice:
    name: str
    title: str
    is_proxied: bool = False


CLIENTS = {
    each.name: each
    for each in (
        ClientChoice("claude-code", "Claude Code"),
        ClientChoice("codex", "Codex"),
        ClientChoice("gemini", "Gemini CLI"),
        ClientChoice("cursor", "Cursor"),
        ClientChoice("claude-desktop", "Claude Desktop"),
        ClientChoice("vscode", "VS Code"),
        ClientChoice("open-webui", "Open WebUI", is_proxied=True),
        ClientChoice("my-app", "Another app", is_proxied=True),
    )
}


@dataclass(frozen=True)
class AssistantRow:
    assistant: Assistant
    title: str
    place: str
    sent: int
    taught: int
    waiting: int


@screen("settings/intelligence/assistants", "Assistants", position=3)
def view(session: Session) -> Mapping[str, object]:
    rows = [_row(session, each) for each in session.vault.assistants.all()]
    return {"rows": rows, "clients": CLIENTS.values(), "sync": session.vault.syncing.status}


def _row(session: Session, assistant: Assistant) -> AssistantRow:
    vault, client = session.vault, CLIENTS.get(assistant.name)
    taught = vault.assistants.taught(assistant)
    return AssistantRow(
        assistant,
        client.title if client and client.name != "my-app" else assistant.name,
        " / ".join(each.name for each in vault.places.path(assistant.place)),
        len({text for each in assistant.deliveries for text in each.texts}),
        len(taught),
        sum(each.state is State.AWAITING_APPROVAL for each in taught),
    )


def _chosen(session: Session, form: Form) -> AssistantRow:
    for assistant in session.vault.assistants.all():
        if assistant.id == form["id"]:
            return _row(session, assistant)
    raise NotFoundError("That assistant was revoked.")


@action("assistants.connect")
async def connect(session: Session, form: Form) -> None:
    """The command reaches this vault as one more paired device, so sync comes first."""
    if (client := CLIENTS.get(form["client"])) is None:
        return
    syncing = session.vault.syncing
    if form["url"] and not syncing.status.is_paired:
        await syncing.start(form["url"], name="", token=form["token"])
    words: list[str] = []
    if syncing.status.is_paired:
        upstream = ["--upstream", "http://127.0.0.1:11434/v1"] if client.is_proxied else []
        words = ["keepsake", "connect", client.name, *upstream, *_place_options(session)]
        words += ["--code", await syncing.invite()]
    session.open_dialog(
        "assistant_command",
        client=client,
        words=[shlex.quote(each) for each in words],
        url=syncing.status.url or session.state(SyncPage).relay,
        minutes=INVITATION_SECONDS // 60,
    )


def _place_options(session: Session) -> list[str]:
    """The command's options for this profile, since the terminal may have another as current."""
    places = session.vault.places
    organization, profile, *_ = places.path(session.place)
    several = len(places.children(None)) > 1
    several |= len(places.children(places.find([organization.name]))) > 1
    return ["--organization", organization.name, "--profile", profile.name] if several else []


@action("assistants.activity")
async def activity(session: Session, form: Form) -> None:
    row, vault = _chosen(session, form), session.vault
    latest_first = reversed(row.assistant.deliveries)
    session.open_dialog(
        "assistant_activity",
        row=row,
        deliveries=[(each, await vault.deliveries.texts(each)) for each in latest_first],
        taught=vault.assistants.taught(row.assistant)[:_MOST_TAUGHT_SHOWN],
    )


@action("assistants.pause")
async def pause(session: Session, form: Form) -> None:
    await session.vault.assistants.pause(form["id"], form.flag("paused"))


@action("assistants.trust")
async def trust(session: Session, form: Form) -> None:
    await session.vault.assistants.trust(form["id"], form.flag("on"))


@action("assistants.revoke")
async def revoke(session: Session, form: Form) -> None:
    row = _chosen(session, form)
    text = (
        "Its token stops working for good, as soon as its computer has synced. What it taught "
        "stays, and that computer stays paired."
    )
    if await session.confirm(f"Revoke “{row.title}”?", text, "Revoke"):
        await session.vault.assistants.revoke(row.assistant.id)
