"""What a reply shows beneath it: what it used, withheld, saved and sent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from msgspec import structs

from keepsake.chat.disclosure import disclose
from keepsake.index.items import Kind
from keepsake.language import parse_command
from keepsake.learning.own_words import sounds_like_statement
from keepsake.model.receipts import Receipt, Saved, Use
from keepsake.model.records import (
    Convention,
    Document,
    Memory,
    Message,
    Role,
    is_passage_id,
    owner_of,
)
from keepsake.recall.hits import Hit
from keepsake.recall.reasons import LOOSELY_RELATED
from keepsake.ui.events import Form
from keepsake.ui.registry import action
from keepsake.ui.screens.open_chat import conversation_of
from keepsake.ui.session import Session

_LONGER_TEXTS_SHOWN = 3
# With the chip On, each reply uses hundreds, and the page would hold them all for every reply.
_LISTED = 25
_HEADINGS = {Kind.FACT: "Memories", Kind.PASSAGE: "Documents", Kind.TURN: "Past chats"}
_CORE = "About you"


@dataclass
class Receipts:
    listed_whole: set[str] = field(default_factory=set)
    """The ids of the replies for which the user has asked to see all that they used."""


@dataclass(frozen=True)
class SavedView:
    saved: Saved
    memory: Memory | None
    """None once it has been deleted or undone."""
    replaced: Sequence[Memory] = ()

    @property
    def is_repeat(self) -> bool:
        return self.memory is not None and self.memory.source.turn != self.saved.turn


@dataclass
class TurnView:
    turn: Message
    receipt: Receipt
    prompt: str = ""
    matches: list[Hit] = field(default_factory=list)
    standing: list[Hit] = field(default_factory=list)
    deleted: int = 0
    """How many of the texts that it used no longer exist."""
    rewritten: list[Document] = field(default_factory=list)
    """The present versions of documents that it used, and that were edited or replaced since."""
    unlisted: int = 0
    withheld: list[Hit] = field(default_factory=list)
    saved: list[SavedView] = field(default_factory=list)
    followed: list[Convention | None] = field(default_factory=list)
    taught: list[tuple[Saved, Convention | None]] = field(default_factory=list)
    to_forget: list[Hit | None] = field(default_factory=list)
    """None for each that is forgotten."""
    is_withheld: bool = False
    """It may repeat something that was taken back, so it no longer goes to this chat's model."""
    recipients: list[str] = field(default_factory=list)

    @property
    def answers(self) -> list[Hit]:
        """What Memory only shows outright: every fact, and the best few longer texts.

        Those that are only loosely related show when there is nothing else.
        """
        longer = [hit for hit in self.matches if hit.kind is not Kind.FACT]
        shown = [hit.id for hit in longer if LOOSELY_RELATED not in hit.reasons]
        del shown[_LONGER_TEXTS_SHOWN:]
        clear = [hit for hit in self.matches if hit.kind is Kind.FACT or hit.id in shown]
        return clear or self.matches[:_LONGER_TEXTS_SHOWN]

    @property
    def groups(self) -> list[tuple[str, list[Hit]]]:
        """What a model was given, by heading, less what goes with every prompt."""
        groups: dict[str, list[Hit]] = {heading: [] for heading in (*_HEADINGS.values(), _CORE)}
        for hit in self.matches:
            groups[_CORE if hit.is_core else _HEADINGS[hit.kind]].append(hit)
        return [(heading, hits) for heading, hits in groups.items() if hits]

    @property
    def is_command(self) -> bool:
        return parse_command(self.prompt) is not None

    @property
    def is_statement(self) -> bool:
        """Whether the prompt told Keepsake something rather than asked."""
        return not self.is_command and sounds_like_statement(self.prompt)


def turn_views(session: Session, turns: Sequence[Message]) -> list[TurnView]:
    views, prompt, lineage = [], None, conversation_of(session).lineage()
    for turn in turns:
        prompt = turn if turn.role is Role.USER else prompt
        view = TurnView(turn, turn.receipt or Receipt(), prompt.text if prompt else "")
        view.is_withheld = bool(turn.text) and not lineage.allows(turn)
        if turn.receipt:
            _resolve(session, view, prompt)
        views.append(view)
    return views


def _resolve(session: Session, view: TurnView, prompt: Message | None) -> None:
    vault, receipt = session.vault, view.receipt
    is_whole = view.turn.id in session.state(Receipts).listed_whole
    listed = receipt.used if is_whole else _first_uses(receipt)
    view.unlisted = len(receipt.used) - len(listed)
    for use in listed:
        if hit := vault.receipts.used(use) if use.summarises else vault.receipts.find(use.id):
            (view.standing if use.standing else view.matches).append(
                structs.replace(hit, reasons=use.reasons, excerpt=use.excerpt, is_core=use.is_core)
            )
        elif document := vault.documents.successor(owner_of(use.id) or ""):
            if document not in view.rewritten:
                view.rewritten.append(document)
        else:
            view.deleted += 1
    view.withheld = [hit for each in receipt.withheld if (hit := vault.receipts.find(each))]
    view.followed = [vault.conventions.find(each) for each in receipt.followed]
    view.taught = [(each, vault.conventions.find(each.memory)) for each in receipt.taught]
    view.to_forget = [_unforgotten(session, each) for each in receipt.to_forget]
    for saved in receipt.saved:
        memory = vault.memories.find(saved.memory)
        replaced = session.vault.memories.history(memory)[:1] if memory else []
        view.saved.append(SavedView(saved, memory, replaced))
    indexed = [view.turn.id, *([prompt.id] if prompt else []), *(s.memory for s in receipt.saved)]
    recipients = [each.recipient for attempt in view.turn.attempts for each in attempt.transfers]
    if any(vault.receipts.gateways(text_id) for text_id in indexed):
        recipients.append("Gateway")
    view.recipients = list(dict.fromkeys(recipients))


def _unforgotten(session: Session, text_id: str) -> Hit | None:
    hit = session.vault.receipts.find(text_id)
    if hit and isinstance(hit.record, Message):
        return hit if conversation_of(session).lineage().allows(hit.record) else None
    return hit


def _first_uses(receipt: Receipt) -> list[Use]:
    """The uses to list at first. Cited passages and Memory only's matches are always among them."""
    matches_first = sorted(receipt.used, key=attrgetter("standing"))
    return [
        use
        for number, use in enumerate(matches_first)
        if number < _LISTED or not (use.standing or receipt.model) or is_passage_id(use.id)
    ]


@action("receipt.list_all")
async def list_all(session: Session, form: Form) -> None:
    session.state(Receipts).listed_whole.add(form["id"])


@action("receipt.sent")
async def show_what_was_sent(session: Session, form: Form) -> None:
    conversation = conversation_of(session)
    disclosures = await disclose(conversation, conversation.turn(form["id"]))
    session.open_dialog("sent", disclosures=disclosures)


@action("receipt.passage")
async def show_passage(session: Session, form: Form) -> None:
    if hit := session.vault.receipts.find(form["id"]):
        session.open_dialog("text", title=hit.source, text=hit.text)


@action("receipt.lower")
async def lower(session: Session, form: Form) -> None:
    level = conversation_of(session).chat.level
    await session.memory.lower(form["id"], level)
    session.toast(f"Lowered to {level.label}. Retry the reply to use it.")


@action("receipt.undo")
async def undo_saving(session: Session, form: Form) -> None:
    session.dismiss_toast(form["toast"])
    for memory, turn in reversed(list(zip(form.all("memory"), form.all("turn"), strict=False))):
        await session.memory.undo(Saved(memory, turn))


@action("receipt.forget")
async def forget(session: Session, form: Form) -> None:
    """There is no confirmation dialog: the reply has already asked."""
    ids = form.all("id")
    await session.memory.delete([each for each in ids if not owner_of(each)])
    await session.vault.chats.take_back([each for each in ids if owner_of(each)])
