"""Settings > Intelligence > Embeddings."""

from collections.abc import Mapping

from keepsake.model.levels import Level
from keepsake.model.privacy import gateway_may_embed
from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.session import Session


async def enter(session: Session, parts: list[str]) -> None:
    session.spawn(session.vault.router.check_gateway())


@screen("settings/intelligence/embeddings", "Embeddings", enter=enter, position=2)
def view(session: Session) -> Mapping[str, object]:
    router = session.vault.router
    known = router.known
    return {
        "router": router,
        "choice": session.vault.gateway,
        "received": [each for each in Level if known and gateway_may_embed(each, known.retention)],
    }


@action("gateway.edit")
async def edit(session: Session, form: Form) -> None:
    choice = session.vault.gateway
    suggested = session.vault.router.gateway or choice.default
    has_token = bool(choice.chosen and choice.chosen.token)
    session.open_dialog("gateway", url=suggested.url if suggested else "", has_token=has_token)


@action("gateway.save")
async def save(session: Session, form: Form) -> None:
    await session.vault.gateway.use(form["url"], form["token"])
    session.close_dialog()
    session.toast("Gateway saved.")


@action("gateway.none")
async def use_none(session: Session, form: Form) -> None:
    await session.vault.gateway.use_none()


@action("gateway.default")
async def use_default(session: Session, form: Form) -> None:
    await session.vault.gateway.use_default()


@action("model.download")
async def start_download(session: Session, form: Form) -> None:
    await session.vault.languages.start_download()


@action("model.cancel")
async def cancel_download(session: Session, form: Form) -> None:
    await session.vault.languages.cancel_download()
