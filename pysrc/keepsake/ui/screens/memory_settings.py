"""Settings > Intelligence > Memory."""

from collections.abc import Mapping

from keepsake.model.records import SWITCHES
from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.session import Session
from keepsake.ui.wording import kept_levels


@screen("settings/intelligence/memory", "Memory")
def view(session: Session) -> Mapping[str, object]:
    return {"seeds": session.vault.seeds.read(session.place.organization)}


@action("settings.switch")
async def flip(session: Session, form: Form) -> None:
    if form["switch"] in SWITCHES:
        await session.vault.configure(**{form["switch"]: form.flag("on")})


@action("settings.seeds")
async def save_seeds(session: Session, form: Form) -> None:
    organization, base = session.place.organization, next(iter(form.all("base")), None)
    changes = await session.vault.seeds.save(organization, form["seeds"], form.level(), base=base)
    session.toast(f"Seed memory saved.{kept_levels(changes)}")
