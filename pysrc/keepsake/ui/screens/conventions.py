"""Settings > Project knowledge > Convention memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from keepsake.learning.conventions.confidence import (
    THRESHOLD,
    UNDECIDED,
    ConventionStatus,
    Step,
    confidence,
    history,
    status,
)
from keepsake.model import privacy
from keepsake.model.records import Convention
from keepsake.ui.events import Form
from keepsake.ui.registry import action, screen
from keepsake.ui.session import Session

_PLOT_WIDTH, _PLOT_HEIGHT = 96, 32


@dataclass(frozen=True)
class ConventionView:
    convention: Convention
    status: ConventionStatus
    confidence: float
    steps: list[Step]

    @classmethod
    def of(cls, convention: Convention, now: datetime) -> "ConventionView":
        return cls(
            convention, status(convention, now), confidence(convention, now), history(convention)
        )

    @property
    def is_followed(self) -> bool:
        """An imported one is only quoted to a model, until the user accepts it."""
        return self.status is ConventionStatus.ACTIVE and privacy.is_accepted_rule(self.convention)

    @property
    def points(self) -> list[tuple[float, float]]:
        """Points for the start, each signal and today, evenly spaced as signals come in bursts."""
        values = [UNDECIDED, *(step.after for step in self.steps), self.confidence]
        gap = _PLOT_WIDTH / (len(values) - 1)
        return [(round(number * gap, 1), _height(value)) for number, value in enumerate(values)]


def _height(value: float) -> float:
    return round((1 - value) * _PLOT_HEIGHT, 1)


def convention_views(session: Session) -> list[ConventionView]:
    now = session.vault.now()
    return [
        ConventionView.of(each, now) for each in session.vault.conventions.around(session.place)
    ]


@screen("settings/knowledge/conventions", "Convention memory")
def view(session: Session) -> Mapping[str, object]:
    views = convention_views(session)
    return {
        "by_status": {
            each: [one for one in views if one.status is each] for each in ConventionStatus
        },
        "plot_width": _PLOT_WIDTH,
        "plot_height": _PLOT_HEIGHT,
        "threshold": _height(THRESHOLD),
    }


@action("convention.review")
async def review(session: Session, form: Form) -> None:
    await session.vault.conventions.review(form["id"], accepted=form.flag("accepted"))


@action("convention.ignore")
async def ignore(session: Session, form: Form) -> None:
    await session.vault.conventions.edit(form["id"], ignored=form.flag("ignored"))


@action("convention.level")
async def set_level(session: Session, form: Form) -> None:
    await session.vault.conventions.edit(form["id"], level=form.level())


@action("convention.widen")
async def widen(session: Session, form: Form) -> None:
    await session.vault.conventions.widen(form["id"])


@action("convention.undo")
async def undo(session: Session, form: Form) -> None:
    await session.vault.conventions.undo(form["id"], form["turn"])


@action("convention.delete")
async def delete(session: Session, form: Form) -> None:
    convention = session.vault.conventions.require(form["id"])
    text = f"“{convention.text}” goes for good, with its history. Ignore would only silence it."
    if await session.confirm("Delete this convention?", text, "Delete"):
        await session.vault.conventions.delete(convention.id)
