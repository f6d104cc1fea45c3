"""What recall is fitted to: our own rows, and two public sets whose licences allow it."""

import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from keepsake.index.items import Item, Kind
from keepsake.model.records import Role
from training.rows import FOLDER, read_rows

PUBLIC = FOLDER.parents[1] / "shared" / "data"
GROUP = "everything"
IMPERSONAL = "-"


@dataclass(frozen=True)
class LabelledPrompt:
    file: str
    language: str
    needs: str
    text: str


@dataclass(frozen=True)
class NeededMemory:
    file: str
    language: str
    letter: str
    importance: int
    risks: str
    """For a health fact, the letters of what it bears on. Empty if that is not labelled."""
    text: str
    prompts: list[str]
    """Those that need it."""


@dataclass(frozen=True)
class RecordedHistory:
    name: str
    turns: list[Item]
    evidence: dict[str, set[str]]
    """By question, the ids of the turns that answer it."""


def read_prompts() -> list[LabelledPrompt]:
    return [
        LabelledPrompt(file, language, needs, text)
        for file, (language, needs, *texts) in read_rows("prompts")
        for text in texts
    ]


def read_people() -> dict[tuple[str, str], list[NeededMemory]]:
    """Each invented person's memories, by file and language."""
    people = defaultdict(list)
    for file, (language, label, text, *prompts) in read_rows("people"):
        memory = NeededMemory(file, language, label[0], int(label[1]), label[2:], text, prompts)
        people[file, language].append(memory)
    return people


def public_prompts() -> list[LabelledPrompt]:
    """Every other one, which leaves the rest to test with."""
    return [LabelledPrompt("public", "en", IMPERSONAL, each) for each in _load("prompts")[1::2]]


def public_histories() -> list[RecordedHistory]:
    return [
        RecordedHistory(
            history["name"],
            [
                _turn(turn, str(number), position)
                for number, session in enumerate(history["sessions"])
                for position, turn in enumerate(session)
            ],
            {each["ask"]: set(each["evidence"]) for each in history["questions"]},
        )
        for history in _load("histories")
    ]


def _turn(fields: dict[str, str], thread: str, position: int) -> Item:
    at = datetime.fromisoformat(fields["at"]).replace(tzinfo=UTC)
    turn = Item(fields["id"], Kind.TURN, fields["text"], GROUP, at, thread, position)
    if fields["speaker"] in tuple(Role):
        turn.role = Role(fields["speaker"])
    else:
        turn.role, turn.speaker = Role.USER, fields["speaker"]
    return turn


def _load(name: str) -> Any:
    path = PUBLIC / f"{name}.json"
    if not path.exists():
        raise SystemExit(
            f"{path} is missing. docs/reference/figures.md names the data and its sources."
        )
    return json.loads(path.read_text(encoding="utf-8"))
