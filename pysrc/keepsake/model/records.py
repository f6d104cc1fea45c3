"""What a vault stores. Field names and defaults are part of the format in docs/reference/format.md.

Records refer to each other by id, so deleting one leaves no copy of its text in another.
"""

import secrets
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from keepsake.model.levels import Level
from keepsake.model.receipts import Attempt, Receipt, Trace
from keepsake.model.scopes import Place, Scope

DEFAULT_IMPORTANCE = 5
MAX_IMPORTANCE = 10
ID_LENGTH = 16
_MARK_LENGTH = 8
# Together they stay under `ID_LENGTH`, by which a passage's id is told from a turn's.
FILE_NUMBER_DIGITS = 11
_POSITION_DIGITS = 4
# An older signal's share of a convention's confidence is far below a millionth.
_MAX_SIGNALS = 40


def new_id() -> str:
    return secrets.token_hex(ID_LENGTH // 2)


def turn_mark(turn_id: str) -> str:
    """A short form of a turn's id, unique within its chat. Each reply lists hundreds of them."""
    return turn_id[-_MARK_LENGTH:]


def owned_id(owner: str, name: str | int) -> str:
    """The id of a turn or a passage, which is stored with its chat or document and goes with it."""
    return f"{owner}/{name}"


def content_id(document: str) -> str:
    return owned_id(document, "content")


def file_id(collection: str, number: int) -> str:
    """The id of the `Content` that holds one file of a collection."""
    return owned_id(collection, f"file-{number:0{FILE_NUMBER_DIGITS}}")


def passage_id(content: str, position: int) -> str:
    """A passage's id.

    In a collection the file's number comes first, so no other file's change alters the id.
    """
    owner, _, name = content.partition("/")
    _, is_file, number = name.partition("-")
    return owned_id(owner, f"{number}{position:0{_POSITION_DIGITS}}" if is_file else position)


def content_and_position(passage: str) -> tuple[str, int]:
    """The reverse of `passage_id`."""
    owner, _, name = passage.partition("/")
    if len(name) <= FILE_NUMBER_DIGITS:
        return content_id(owner), int(name)
    return file_id(owner, int(name[:FILE_NUMBER_DIGITS])), int(name[FILE_NUMBER_DIGITS:])


def owner_of(record_id: str) -> str | None:
    owner, separator, _ = record_id.partition("/")
    return owner if separator else None


def is_passage_id(text_id: str) -> bool:
    """A passage is named by its position, and a turn by an id of full length."""
    _, _, name = text_id.partition("/")
    return name.isdigit() and len(name) < ID_LENGTH


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=str.lower):
    id: str


class Organization(Record, frozen=True, kw_only=True):
    name: str
    is_sample: bool = False
    raised_limits: bool = False
    """It holds ten times as many documents, each ten times as large."""
    merged_into: str | None = None
    """An older place of the same name, made on another device, which now stands for this one."""


class Profile(Record, frozen=True, kw_only=True):
    name: str
    place: Place
    merged_into: str | None = None


class Repository(Struct, frozen=True, omit_defaults=True):
    """What identifies a source repository, in any clone."""

    name: str
    folder: str
    roots: tuple[str, ...] = ()
    """Its first commits."""
    origin: str = ""


class Project(Record, frozen=True, kw_only=True):
    name: str
    place: Place
    merged_into: str | None = None
    repository: Repository | None = None
    shared_digest: str = ""
    """The digest of the repository's shared file, as it was last written or received."""


SWITCHES = ("workspace_memory", "require_approval", "tier_aware")
"""The fields of `Settings` that the user sets."""


class Settings(Record, frozen=True, kw_only=True):
    """The account's switches. There is one such record."""

    id: str = "settings"
    workspace_memory: bool = False
    require_approval: bool = False
    tier_aware: bool = True
    backed_up_at: datetime | None = None
    backup_postponed_until: datetime | None = None


class GatewayAddress(Struct, frozen=True, omit_defaults=True):
    url: str
    """Empty for no gateway at all."""
    token: str = ""


class RecentSave(Struct, frozen=True, omit_defaults=True):
    """A save of seed memory, USER.md or MEMORY.md that may be half of a move. It holds no text."""

    file: str
    at: datetime
    removed: Level = Level.ANONYMOUS
    """The highest level of the words that it took out."""
    added: tuple[str, ...] = ()
    """The memories that it gave new words."""


class ProviderAccess(Struct, frozen=True, omit_defaults=True):
    """Where the proxy forwards an assistant's requests, and with which key."""

    url: str
    key: str = ""


class AssistantKey(Struct, frozen=True, omit_defaults=True):
    assistant: str
    token_hash: str
    upstream: ProviderAccess | None = None


class DeviceSettings(Record, frozen=True, kw_only=True):
    """What belongs to one device, and is neither synced nor backed up. There is one such record."""

    id: str = "device"
    gateway: GatewayAddress | None = None
    """None leaves the choice to the site or the program that opens the vault."""
    device_key_ceiling: Level | None = None
    """How far the command line reads when the system keyring unlocked it."""
    idle_minutes: int = 15
    last_place: Place | None = None
    last_connection: str | None = None
    recent_saves: tuple[RecentSave, ...] = ()
    recent_chats: tuple[str, ...] = ()
    """The last few in which a prompt was sent from this device."""
    multilingual: bool = False
    """Text in another language than English was seen, so the multilingual model is used too."""
    download_cancelled: bool = False
    """The user stopped that model's download."""
    assistant_keys: tuple[AssistantKey, ...] = ()


class Category(StrEnum):
    FACT = "fact"
    PREFERENCES = "preferences"
    PROJECT = "project"
    CORRECTIONS = "corrections"
    PATTERNS = "patterns"
    SESSION = "session"


class Topic(StrEnum):
    """What part of a life a memory is about, as the judge sees it."""

    IDENTITY = "identity"
    HOME = "home"
    PEOPLE = "people"
    WORK = "work"
    HEALTH = "health"
    """An allergy, drug or condition, of the user or of somebody in their care."""
    FOOD = "food"
    TASTES = "tastes"
    ACTIVITIES = "activities"
    POSSESSIONS = "possessions"
    PROJECT = "project"
    RULE = "rule"
    EVENT = "event"


class State(StrEnum):
    LIVE = "live"
    AWAITING_APPROVAL = "awaiting-approval"
    QUARANTINED = "quarantined"
    SUPERSEDED = "superseded"
    ARCHIVED = "archived"


class Origin(StrEnum):
    HAND = "hand"
    SEED = "seed"
    CHAT = "chat"
    DOCUMENT = "document"
    IMPORT = "import"
    AGENT = "agent"
    SUMMARY = "summary"


class Source(Struct, frozen=True, omit_defaults=True):
    """Where a text came from."""

    origin: Origin
    name: str = ""
    """The file, product, agent or conversation."""
    location: str = ""
    """The page, slide, sheet or heading."""
    turn: str | None = None
    quote: str = ""
    """The user's own words."""
    original: Origin | None = None
    """For an import: what the file gave as its origin. It is kept, but never trusted."""
    asked: bool = False
    """The user said "Remember that…", so the memory keeps a secret."""

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.name or _ORIGIN_NAMES[self.origin], self.location)))


_ORIGIN_NAMES = {
    Origin.HAND: "Added by hand",
    Origin.SEED: "Seed line",
    Origin.CHAT: "Chat",
    Origin.DOCUMENT: "Document",
    Origin.IMPORT: "Import",
    Origin.AGENT: "Agent",
    Origin.SUMMARY: "Summary",
}


class Memory(Record, frozen=True, kw_only=True):
    text: str
    level: Level
    place: Place
    source: Source
    said_at: datetime
    category: Category = Category.FACT
    importance: int = DEFAULT_IMPORTANCE
    state: State = State.LIVE
    pinned: bool = False
    kept_out_of_core: bool = False
    """The user took it out of About you."""
    forgotten: bool = False
    """It is archived because an assistant or a program was told to forget it."""
    subject: str = ""
    """What it is about, where a later statement can replace it: "lives in"."""
    topic: Topic | None = None
    """None until it has been judged."""
    context: tuple[Source, ...] = ()
    """The question or earlier words that its text quotes, besides the user's own clause."""
    conflicts_with: tuple[str, ...] = ()
    """Earlier memories that it may have replaced. While both are live, the user is asked."""
    repeats: tuple[Source, ...] = ()
    repeated_at: datetime | None = None
    edited_at: datetime | None = None
    expires_at: datetime | None = None
    """When a temporary fact ends, or when a quarantined memory is purged."""
    superseded_by: str | None = None
    derived_from: tuple[str, ...] = ()
    proposal: "Proposal | None" = None
    """Set only in quarantine."""
    competed_with: str | None = None
    """For the losing text of two concurrent edits: the id of the memory that was edited."""
    acknowledged: bool = False
    """Whether the user has dismissed the notice about that."""

    @property
    def last_said_at(self) -> datetime:
        return self.repeated_at or self.said_at

    @property
    def last_touched_at(self) -> datetime:
        return max(self.last_said_at, self.edited_at or self.said_at)

    @property
    def turns(self) -> list[str]:
        """The ids of the turns in which it was said."""
        return [source.turn for source in (self.source, *self.repeats) if source.turn]

    @property
    def is_from_history(self) -> bool:
        """Whether Keepsake itself learned it from an imported turn, as no export says."""
        source = self.source
        is_imported = source.origin is Origin.IMPORT and source.original is None
        return is_imported and bool(source.turn and source.quote)

    def has_expired(self, now: datetime) -> bool:
        return self.expires_at is not None and self.expires_at <= now


class Cue(StrEnum):
    """How the user showed what they think of a pattern."""

    CORRECTION = "correction"
    EDIT = "edit"
    REVIEW = "review"


class Signal(Struct, frozen=True):
    at: datetime
    accepted: bool
    cue: Cue
    source: Source

    @property
    def occasion(self) -> tuple[datetime, bool, Cue]:
        """Identifies this signal among its convention's, even after its chat was deleted."""
        return self.at, self.accepted, self.cue


def latest_signals(signals: Iterable[Signal]) -> tuple[Signal, ...]:
    """Those that a convention keeps, oldest first."""
    return tuple(sorted(signals, key=lambda signal: signal.at)[-_MAX_SIGNALS:])


class Pattern(Struct, frozen=True):
    """The fields that turn a quarantined memory into a convention when it is accepted."""

    topic: str
    signals: tuple[Signal, ...]
    ignored: bool


class Proposal(Struct, frozen=True, omit_defaults=True):
    """What an imported file says of a memory. It applies only once the user accepts the memory."""

    scope: Scope
    project: str = ""
    """The name of the project that it was bound to."""
    state: State = State.LIVE
    expires_at: datetime | None = None
    pattern: Pattern | None = None


class Convention(Record, frozen=True, kw_only=True):
    """A pattern of style. Its confidence is computed from its signals, and never stored."""

    text: str
    """An order to the assistant: "Use single quotes in code."."""
    topic: str
    """Patterns of one topic exclude each other."""
    level: Level
    place: Place
    signals: tuple[Signal, ...]
    """Oldest first, and at least one."""
    state: State = State.LIVE
    ignored: bool = False

    @property
    def source(self) -> Source:
        return self.signals[0].source

    @property
    def said_at(self) -> datetime:
        return self.signals[0].at

    @property
    def turns(self) -> list[str]:
        """The ids of the turns that accepted or rejected it."""
        return [signal.source.turn for signal in self.signals if signal.source.turn]


class Document(Record, frozen=True, kw_only=True):
    name: str
    level: Level
    place: Place
    added_at: datetime
    size: int
    chunks: int
    paused: bool = False
    workbench: bool = False
    """A Workbench source is recalled only by the chats that pick it."""
    is_note: bool = False
    """It was typed or pasted, and can be edited."""
    files: int | None = None
    """Set for a collection, which has one `Content` for each file of a folder."""
    left_out: tuple[str, ...] = ()
    """What its file held that was not read: "3 pictures"."""
    replaces: tuple[str, ...] = ()
    """The ids of its latest earlier versions, which replies may have cited."""


class Passage(Struct, frozen=True, array_like=True):
    text: str
    location: str = ""
    """Its page, slide, sheet or heading."""


class CollectedFile(Struct, frozen=True, array_like=True):
    path: str
    """Within its folder, with forward slashes."""
    size: int
    digest: str
    """A hash of its bytes, to tell whether it has changed."""


class Content(Record, frozen=True, kw_only=True):
    """A document's passages. It never changes: a replaced file is a new document."""

    passages: tuple[Passage, ...]
    note: str = ""
    """A note's whole text, as it was typed."""
    file: CollectedFile | None = None


class Connection(Record, frozen=True, kw_only=True):
    name: str
    url: str
    model: str
    level: Level
    api_key: str = ""
    system_prompt: str = ""
    context_tokens: int | None = None
    """How much its model reads and writes in one request. None is what is usual for the server."""


class Delivery(Struct, frozen=True, omit_defaults=True):
    """What an assistant was sent at one time, by id."""

    at: datetime
    texts: tuple[str, ...]
    session: str = ""
    """A digest of the conversation's name. Empty if the assistant named none."""


class Assistant(Record, frozen=True, kw_only=True):
    """Another program that uses the memory. Revoking it deletes this record."""

    name: str
    level: Level
    place: Place
    connected_at: datetime
    upstream: str = ""
    """The provider's address, for display. The proxy uses the one in `AssistantKey`."""
    paused: bool = False
    trusted: bool = False
    """Its turns in the user's role count as the user's own word."""
    last_used_at: datetime | None = None
    deliveries: tuple[Delivery, ...] = ()
    """The latest, oldest first."""


class Chip(StrEnum):
    ON = "on"
    OFF = "off"
    AUTOMATIC = "automatic"


class Bookmark(Struct, frozen=True, omit_defaults=True):
    """The first turn of an imported conversation from which no memories were proposed yet."""

    position: int
    at: datetime
    connection: str | None = None
    """The model that the user picked to read it."""


class Chat(Record, frozen=True, kw_only=True):
    title: str
    level: Level
    place: Place
    updated_at: datetime
    connection: str | None = None
    """None is Memory only. In Fusion, this one merges the answers."""
    members: tuple[str, ...] = ()
    """In Fusion, the connections that each answer the prompt."""
    chip: Chip = Chip.AUTOMATIC
    sources: tuple[str, ...] = ()
    """The Workbench sources that it draws on."""
    external_id: str | None = None
    """Its name in the program or product that recorded it."""
    unlearned_from: int | None = None
    """The position of the first turn that extraction has yet to read."""
    bookmark: Bookmark | None = None
    traced: bool = False
    """False for a chat of format 1, until its replies have been given their traces."""


class Role(StrEnum):
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"
    FILE = "file"


class Outcome(StrEnum):
    COMPLETED = "completed"
    STOPPED = "stopped"
    FAILED = "failed"


class Answer(Struct, frozen=True, omit_defaults=True):
    """What one member of a Fusion said, before the answers were merged."""

    connection: str
    """Its name at the time."""
    model: str
    text: str = ""
    outcome: Outcome = Outcome.STOPPED
    error: str = ""


class Message(Record, frozen=True, kw_only=True):
    """One turn of a chat."""

    position: int
    role: Role
    text: str
    at: datetime
    level: Level
    follows: str = ""
    """The `turn_mark` of the turn before it, on the device that wrote it."""
    speaker: str = ""
    searchable: bool = True
    """Whether it may be recalled and learned from."""
    external_id: str | None = None
    outcome: Outcome = Outcome.COMPLETED
    error: str = ""
    receipt: Receipt | None = None
    answers: tuple[Answer, ...] = ()
    is_cut: bool = False
    """The model reached its limit of tokens before the reply's end."""
    edited_at: datetime | None = None
    taken_back: tuple[str, ...] = ()
    """Words of this turn that no model may have again. An empty text stands for all of it."""
    trace: Trace | None = None

    @property
    def chat(self) -> str:
        return self.id.partition("/")[0]

    @property
    def attempts(self) -> tuple[Attempt, ...]:
        """Every try at this reply, its own last."""
        if (receipt := self.receipt) is None:
            return ()
        own = Attempt(self.at, receipt.transfers, receipt.used, receipt.followed)
        return (*receipt.retried, own)


def is_edited_after(record: Memory | Message, time: datetime) -> bool:
    return record.edited_at is not None and record.edited_at > time
