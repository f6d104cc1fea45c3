"""What the user asked in a request, and the marks by which its conversation is known."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from keepsake.assistants.proxy.apis import HistoryItem
from keepsake.language import ClientText, without_inserted
from keepsake.model.records import Role
from keepsake.recall.message import without_memory_message

# Enough to follow "and her?", and to find a conversation whose latest turns were never recorded.
_EARLIER_PROMPTS = 4
# Clients keep a reply's reasoning in several ways, or drop it.
_REASONING = re.compile(r"\A\s*<(think|details)\b.*?</\1>", re.DOTALL)


@dataclass(frozen=True)
class Prompt:
    text: str
    """What the user typed."""
    previous_reply: str = ""
    follows_tool: bool = False
    """It came with a tool's result or straight after one, so it may be the tool's."""
    is_answered: bool = False
    """The model or a tool has spoken since."""

    def mark(self, previous_response: str = "") -> str:
        """The same in a retry or a regeneration, and another once it is edited."""
        return digest_of("prompt", previous_response or self.previous_reply, self.text)


def digest_of(*texts: str) -> str:
    """A digest of a text, ignoring white space, which clients keep differently."""
    joined = "\0".join("".join(each.split()) for each in texts)
    return hashlib.sha256(joined.encode(errors="replace")).hexdigest()[:16]


def reply_mark(prompt: str, reply: str) -> str:
    return digest_of("reply", prompt, reply)


def answer_in(reply: str) -> str:
    return _REASONING.sub("", reply).strip()


def unpacked(history: list[HistoryItem]) -> list[HistoryItem]:
    """Split a prompt into which a program has written the whole conversation."""
    is_alone = len(history) == 1 and history[0].role is Role.USER
    turns = ClientText(history[0].text).packed_turns if is_alone else []
    items = [HistoryItem(Role.USER if is_user else Role.ASSISTANT, text) for is_user, text in turns]
    return items or history


def latest_prompts(history: Sequence[HistoryItem]) -> list[Prompt]:
    """Oldest first. A message that holds only what the client inserted is no prompt."""
    return list(islice(_backwards(history), _EARLIER_PROMPTS + 1))[::-1]


def untyped_prompts(history: Sequence[HistoryItem]) -> list[Prompt]:
    """What to search for where a program puts all that it says in tags."""
    return [Prompt(item.text) for item in history if item.role is Role.USER and item.text][-1:]


def _backwards(history: Sequence[HistoryItem]) -> Iterator[Prompt]:
    is_answered = False
    for position in reversed(range(len(history))):
        item = history[position]
        if item.role is not Role.USER:
            is_answered = True
        elif typed := without_inserted(without_memory_message(item.text)).strip():
            follows_tool = position > 0 and history[position - 1].role is Role.TOOL
            earlier = (history[each] for each in reversed(range(position)))
            reply = next((each.text for each in earlier if each.role is Role.ASSISTANT), "")
            yield Prompt(typed, answer_in(reply), follows_tool, is_answered)
