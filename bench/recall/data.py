"""The public sets that recall is scored on. They live beside the repository."""

import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from keepsake import Turn

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
PERSONAS_IN_A_PROFILE = 200


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]
    """The ids of the texts that answer it."""


@dataclass(frozen=True)
class Conversation:
    source: str
    sessions: list[list[Turn]]
    questions: list[Question]

    @property
    def turns(self) -> list[Turn]:
        return [turn for turns in self.sessions for turn in turns]


@dataclass(frozen=True)
class Profile:
    facts: list[str]
    questions: list[Question]
    """A fact's id is its text."""


def conversations() -> list[Conversation]:
    return [*map(_locomo, _load("conversations.json")), *map(_history, _load("histories.json"))]


def profiles() -> list[Profile]:
    personas = _load("personas.json")[:PERSONAS_IN_A_PROFILE]
    return [
        Profile(
            list(dict.fromkeys([row["preference"] for row in group] + personas)),
            [Question(row["question"], frozenset([row["preference"]])) for row in group],
        )
        for group in _load("preferences.json")
    ]


def impersonal_prompts() -> list[str]:
    """The half that no head was fitted to."""
    return list(_load("prompts.json")[::2])


def _load(name: str) -> Any:
    if not (DATA / name).exists():
        raise SystemExit(
            f"{DATA / name} is missing. docs/reference/figures.md names the data and its sources."
        )
    return json.loads((DATA / name).read_text(encoding="utf-8"))


def _history(history: dict[str, Any]) -> Conversation:
    sessions = [
        [Turn(t["id"], t["speaker"], t["text"], datetime.fromisoformat(t["at"])) for t in session]
        for session in history["sessions"]
    ]
    questions = [Question(row["ask"], frozenset(row["evidence"])) for row in history["questions"]]
    return Conversation(history["name"].partition("-")[0], sessions, questions)


def _locomo(sample: dict[str, Any]) -> Conversation:
    fields = sample["conversation"]
    sessions = [
        [_locomo_turn(turn, fields[f"{name}_date_time"]) for turn in turns]
        for name, turns in fields.items()
        if re.fullmatch(r"session_\d+", name)
    ]
    ids = frozenset(turn.id for turns in sessions for turn in turns)
    questions = [Question(row["question"], ids & set(row["evidence"])) for row in sample["qa"]]
    return Conversation("locomo", sessions, [each for each in questions if each.evidence])


def _locomo_turn(turn: dict[str, Any], when: str) -> Turn:
    photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    at = datetime.strptime(when, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
    return Turn(turn["dia_id"], turn["speaker"], turn["text"] + photo, at)
