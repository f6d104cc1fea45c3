"""Settings > Intelligence > Memory."""

from collections.abc import Mapping

from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.session import Session

_SWITCHES = ("workspace_memory", "require_approval", "tier_aware")


@screen("settings/intelligence/memory", "Memory")
def view(session: Session) -> Mapping[str, object]:
    return {"seeds": session.vault.seeds.lines(session.place.organization)}


@action("settings.switch")
async def flip(session: Session, form: Form) -> None:
    if form["switch"] in _SWITCHES:
        await session.vault.configure(**{form["switch"]: form.flag("on")})


@action("settings.seeds")
async def save_seeds(session: Session, form: Form) -> None:
    await session.vault.seeds.save(session.place.organization, form["seeds"], form.level())
    session.toast("Seed memory saved.")
