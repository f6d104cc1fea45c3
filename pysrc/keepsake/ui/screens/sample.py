"""Offering sample data on a first visit, and removing it."""

from collections.abc import Mapping

from keepsake.library.sample import QUESTIONS, add_sample, find_sample
from keepsake.model.places import place_of
from keepsake.model.records import Document, Memory
from keepsake.ui.events import Form
from keepsake.ui.registry import action
from keepsake.ui.screens.places import contents_of, move
from keepsake.ui.session import Session
from keepsake.ui.wording import listed


def sample_values(session: Session) -> Mapping[str, object]:
    sample, count = find_sample(session.vault), session.vault.count
    in_sample = sample is not None and sample.id == session.place.organization
    return {
        "sample_questions": QUESTIONS if in_sample else (),
        "offers_sample": count(Memory) + count(Document) == 0,
    }


@action("sample.add")
async def add(session: Session, form: Form) -> None:
    await move(session, await add_sample(session.vault))


@action("sample.remove")
async def remove(session: Session, form: Form) -> None:
    sample = find_sample(session.vault)
    if sample is None:
        return
    contents = listed([*contents_of(session, place_of(sample)), "its chats"])
    text = f"“{sample.name}” goes, with {contents}, and anything that you added to it."
    if await session.confirm("Remove the sample data?", text, "Remove"):
        await session.vault.places.delete(sample.id)
        await move(session, session.place)
