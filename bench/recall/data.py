"""The public sets that recall is fitted to and scored on. They live beside the repository."""

import json
import re
import tomllib
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
PERSONAS_IN_A_PROFILE = 200
SESSION_LIMIT = 10
PREFERENCE_LIMIT = 5
MESSAGE_LIMIT = 8


@dataclass(frozen=True)
class Utterance:
    id: str
    speaker: str
    text: str
    at: datetime


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]
    """The ids of the texts that answer it."""

    def share_found(self, ids: list[str]) -> float:
        return len(self.evidence.intersection(ids)) / len(self.evidence)


@dataclass(frozen=True)
class Conversation:
    sessions: dict[str, list[Utterance]]
    questions: list[Question]

    @property
    def turns(self) -> list[Utterance]:
        return [turn for turns in self.sessions.values() for turn in turns]


@dataclass(frozen=True)
class Profile:
    facts: list[str]
    questions: list[Question]
    """A fact's id is its text."""


def conversations() -> list[Conversation]:
    return [_conversation(sample) for sample in _load("conversations.json")]


def profiles() -> list[Profile]:
    personas = _load("personas.json")[:PERSONAS_IN_A_PROFILE]
    return [
        Profile(
            list(dict.fromkeys([row["preference"] for row in group] + personas)),
            [Question(row["question"], frozenset([row["preference"]])) for row in group],
        )
        for group in _load("preferences.json")
    ]


def example_profile() -> tuple[Profile, list[str]]:
    """Our own third-person profile, and prompts that are unrelated to it."""
    text = Path(__file__).with_name("examples.toml").read_text(encoding="utf-8")
    examples = tomllib.loads(text)
    questions = [
        Question(prompt, frozenset([fact]))
        for fact, prompts in examples["facts"].items()
        for prompt in prompts
    ]
    return Profile(list(examples["facts"]), questions), examples["unrelated"]


def impersonal_prompts() -> list[str]:
    return list(_load("prompts.json"))


def _load(name: str) -> Any:
    if not (DATA / name).exists():
        raise SystemExit(
            f"{DATA / name} is missing. docs/recall.md names the data and its sources."
        )
    return json.loads((DATA / name).read_text(encoding="utf-8"))


def _conversation(sample: dict[str, Any]) -> Conversation:
    fields = sample["conversation"]
    sessions = {
        name: [_utterance(turn, fields[f"{name}_date_time"]) for turn in turns]
        for name, turns in fields.items()
        if re.fullmatch(r"session_\d+", name)
    }
    ids = frozenset(turn.id for turns in sessions.values() for turn in turns)
    questions = [Question(row["question"], ids & set(row["evidence"])) for row in sample["qa"]]
    return Conversation(sessions, [question for question in questions if question.evidence])


def _utterance(turn: dict[str, Any], when: str) -> Utterance:
    photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
    at = datetime.strptime(when, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
    return Utterance(turn["dia_id"], turn["speaker"], turn["text"] + photo, at)
