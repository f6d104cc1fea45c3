"""What is taken back stays back: the one rule for which turns and titles a caller may have.

A turn is withheld from a caller if it may repeat something that is taken back from that caller,
and was made from it, directly or through other replies. These are taken back:

- a memory or convention that is deleted, forgotten, reworded, awaiting approval or above the
  caller, along with the words that taught it;
- a document that is deleted, paused, above the caller, or a source that the caller did not pick;
- a turn that is deleted, and the words that were edited out of one or forgotten;
- what was said with memory off, from every caller but its own chat.

A deleted text cannot be compared with anything, so each reply is compared with its sources when
it is made, and keeps the result as its `Trace`. Until then it counts as repeating them all.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Protocol

from keepsake.language import (
    Forget,
    copies,
    may_repeat,
    parse_command,
    shared_words,
    terms,
    words_only_in,
)
from keepsake.model.levels import Level
from keepsake.model.receipts import Echo, Purpose
from keepsake.model.records import (
    Convention,
    Document,
    Memory,
    Message,
    Record,
    Role,
    Source,
    State,
    is_edited_after,
    owner_of,
    turn_mark,
)
from keepsake.model.secrets import repeats_secret

WHOLE_TURN = ""
"""In `Message.taken_back`: all of the turn."""
EDIT_MARK = "…"
"""In `Message.taken_back`: an edit removed words. Any that another turn has come after it."""
_UNKNOWN = Echo("", None)
_NEVER = datetime(1970, 1, 1, tzinfo=UTC)
# Only untraced replies recurse, into the chats that they recalled.
_DEEPEST_RECURSION = 20
# An edit that removes more words than this is no correction of spelling.
_MOST_RESPELLED = 10

Taught = Memory | Convention


class Records(Protocol):
    def source(self, text_id: str) -> Record | None:
        """A memory, convention or turn by its id, or a passage's document."""

    def turns(self, chat: str) -> Sequence[Message]:
        """In order."""

    def taught_by(self, turn: str) -> Sequence[Taught]: ...

    def lost_its_guard(self, turn: str) -> bool:
        """Whether a record that withheld this turn from some callers is damaged."""


@dataclass(frozen=True)
class Audience:
    levels: frozenset[Level]
    """The levels that are not above this caller."""
    chat: str | None = None
    sources: Collection[str] = ()
    """The Workbench sources that it picked."""


class Lineage:
    """Applies the rule for one caller. Its answers are cached, so make a new one after a change."""

    def __init__(self, records: Records, audience: Audience) -> None:
        self._records = records
        self._audience = audience
        self._ancestry = Ancestry(records)
        self._taken_back: dict[str, dict[str, list[str]]] = {}
        self._by_term: dict[str, dict[str, set[tuple[str, str]]]] = {}
        self._lost_answers: dict[str, list[Message]] = {}
        self._repeaters: dict[tuple[str, str], set[str]] = {}

    def allows(self, turn: Message) -> bool:
        if turn.level not in self._audience.levels:
            return False
        if turn.role is Role.USER and turn.searchable:
            return not any(_holds(turn, words) for words in self._words_taken_from(turn))
        if any(self._repeated_in_chat(turn)):
            return False
        if turn.role is Role.USER:
            return True
        # A prompt goes to its model once as typed, and the reply may hold its secret unlabelled.
        prompt = self._ancestry.prompt_of(turn)
        return not (
            (prompt and repeats_secret(turn.text, prompt.text))
            or any(
                each.id == turn.id or _follows_and_copies(turn, each)
                for each in self._answers_lost_in(turn.chat)
            )
            or any(self._is_taken_back(echo, turn) for echo in self._ancestry.echoes(turn))
        )

    def allows_title(self, chat: str, title: str) -> bool:
        """Whether a title may go to this caller. It is made from its chat's first turn."""
        first = next((turn for turn in self._records.turns(chat) if turn.text), None)
        if first and not self.allows(first) and may_repeat(title, first.text):
            return False
        taken_back = self._taken_back_in(chat).values()
        return not any(may_repeat(title, words) for each in taken_back for words in each)

    def _is_taken_back(self, echo: Echo, reply: Message) -> bool:
        match self._records.source(echo.id):
            case Memory() as memory:
                return self._is_out_of_reach(memory) or has_changed(memory, echo, reply)
            case Convention() as convention:
                return self._is_out_of_reach(convention)
            case Document() as document:
                is_unpicked = document.workbench and document.id not in self._audience.sources
                return document.paused or is_unpicked or document.level not in self._audience.levels
            case Message() as turn:
                repeated = self._repeated_in_chat(turn)
                return (
                    has_changed(turn, echo, reply)
                    or any(may_repeat(reply.text, words) for words in repeated)
                    or any(
                        copies(reply.text, each.text) for each in self._answers_lost_in(turn.chat)
                    )
                )
        return True

    def _is_out_of_reach(self, taught: Taught) -> bool:
        return is_on_hold(taught) or taught.level not in self._audience.levels

    def _answers_lost_in(self, chat: str) -> list[Message]:
        """The replies whose prompts were taken back.

        The answer to a prompt can give it away in other words, so it goes with the prompt.
        """
        if chat not in self._lost_answers:
            taken_back = self._taken_back_in(chat)
            self._lost_answers[chat] = [
                reply
                for reply in (self._records.turns(chat) if taken_back else ())
                if (prompt := self._ancestry.prompt_of(reply))
                and prompt.id in taken_back
                and (
                    (prompt.taken_back and is_edited_after(prompt, reply.at))
                    or any(self._repeated_in_chat(prompt))
                )
            ]
        return self._lost_answers[chat]

    def _repeated_in_chat(self, turn: Message) -> Iterator[str]:
        """The words taken back from this turn, or from earlier ones, that it may repeat."""
        own = self._taken_back_in(turn.chat).get(turn.id, ())
        yield from (words for words in own if _holds(turn, words))
        if turn.role is not Role.USER and (by_term := self._by_term[turn.chat]):
            sharing = set().union(*(by_term[term] for term in by_term.keys() & terms(turn.text)))
            for origin, words in sharing:
                if may_repeat(turn.text, words) and turn.id in self._repeating(origin, words):
                    yield words

    def _repeating(self, origin: str, words: str) -> set[str]:
        """The ids of the replies that repeat a turn's words, directly or through another reply."""
        if (origin, words) not in self._repeaters:
            found = self._repeaters[origin, words] = set()
            marks: set[str] = set()
            for turn in self._records.turns(owner_of(origin) or ""):
                if turn.id == origin:
                    marks.add(turn_mark(turn.id))
                elif marks and turn.role is not Role.USER and may_repeat(turn.text, words):
                    given = _history_of(turn)
                    if given is None or not marks.isdisjoint(given):
                        marks.add(turn_mark(turn.id))
                        found.add(turn.id)
        return self._repeaters[origin, words]

    def _taken_back_in(self, chat: str) -> dict[str, list[str]]:
        """The words that were taken back from each turn of a chat, by the turn's id."""
        if chat not in self._taken_back:
            turns = self._records.turns(chat)
            found = {turn.id: each for turn in turns if (each := self._words_taken_from(turn))}
            if not all(turn.searchable for turn in turns):
                for turn in self._wholly_taken_back(turns):
                    found.setdefault(turn.id, []).append(turn.text)
            self._taken_back[chat], self._by_term[chat] = found, defaultdict(set)
            for origin, wordings in found.items():
                for words in wordings:
                    for term in terms(words):
                        self._by_term[chat][term].add((origin, words))
        return self._taken_back[chat]

    def _words_taken_from(self, turn: Message) -> list[str]:
        words = [each or turn.text for each in turn.taken_back]
        if self._records.lost_its_guard(turn.id):
            words.append(turn.text)
        for taught in self._records.taught_by(turn.id):
            if self._is_out_of_reach(taught):
                words += [taught.text, *teaching_words(taught, turn)]
        return words

    def _wholly_taken_back(self, turns: Sequence[Message]) -> Iterator[Message]:
        """The turns that count as taken back whole, though `taken_back` does not say so."""
        receipts = [turn.receipt for turn in turns if turn.receipt]
        saved = (each for receipt in receipts for each in (*receipt.saved, *receipt.taught))
        # Format 1 recorded neither which words taught a memory that is gone, nor an edit's.
        orphaned = {each.turn for each in saved if self._is_gone(each.memory, each.turn)}
        is_off = is_edited = False
        for turn, following in zip(turns, [*turns[1:], None], strict=True):
            is_unexplained = not turn.searchable and not turn.taken_back
            # An edit leaves a note too, but is not why a turn is kept out.
            is_kept_out = not turn.searchable and all(
                each.startswith(EDIT_MARK) for each in turn.taken_back
            )
            if turn.role is Role.USER:
                is_off = is_kept_out and not self._records.taught_by(turn.id)
                is_edited = turn.edited_at is not None and not turn.taken_back
                is_gone = turn.id in orphaned or (is_off and _is_order_to_forget(turn, following))
            else:
                is_gone = is_edited
            is_elsewhere = turn.chat != self._audience.chat
            if (is_unexplained and is_gone) or (is_kept_out and is_off and is_elsewhere):
                yield turn

    def _is_gone(self, taught_id: str, turn: str) -> bool:
        taught = self._records.source(taught_id)
        if isinstance(taught, Memory):
            quotes = (each.quote for each in sources_of(taught) if each.turn == turn)
            return taught.edited_at is not None and not any(quotes)
        return taught is None


class Ancestry:
    """What each reply was made from. Its answers are cached, so make a new one after a change."""

    def __init__(self, records: Records) -> None:
        self._records = records
        self._candidates: dict[str, frozenset[Echo]] = {}
        self._prompts: dict[str, dict[str, Message | None]] = {}
        self._depth = 0

    def echoes(self, reply: Message) -> Collection[Echo]:
        """The texts from outside its chat that a reply may repeat."""
        if not needs_trace(reply):
            return reply.trace.echoes if reply.trace else ()
        if reply.id not in self._candidates and self._depth < _DEEPEST_RECURSION:
            # Oldest first, so that no reply has to recurse through those before it.
            self._depth += 1
            for turn in filter(needs_trace, self._records.turns(reply.chat)):
                if turn.id not in self._candidates:
                    self._candidates[turn.id] = frozenset({_UNKNOWN})
                    self._candidates[turn.id] = frozenset(self.candidates(turn))
                if turn.id == reply.id:
                    break
            self._depth -= 1
        return self._candidates.get(reply.id, {_UNKNOWN})

    def candidates(self, reply: Message) -> set[Echo]:
        """All that its model was given, and all that those texts may repeat in turn."""
        found = given_to(reply)
        return found.union(*map(self.carried_by, self.turns_behind(reply)))

    def carried_by(self, turn: Message) -> set[Echo]:
        """What a model may have had from a turn: all that it may repeat, and that it taught."""
        taught = (each for each in self._records.taught_by(turn.id) if isinstance(each, Memory))
        return {*self.echoes(turn), *(echo_of(each.id, each) for each in taught)}

    def turns_behind(self, reply: Message) -> Iterator[Message]:
        """The turns that its model was given, as history or by recall."""
        marks = _history_of(reply) or ()
        yield from (turn for turn in self._records.turns(reply.chat) if turn_mark(turn.id) in marks)
        recalled = (self._records.source(echo.id) for echo in given_to(reply))
        yield from (turn for turn in recalled if isinstance(turn, Message))

    def prompt_of(self, reply: Message) -> Message | None:
        if reply.chat not in self._prompts:
            prompts = self._prompts[reply.chat] = {}
            prompt = None
            for turn in self._records.turns(reply.chat):
                if turn.role is Role.USER:
                    prompt = turn
                else:
                    prompts[turn.id] = prompt
        return self._prompts[reply.chat].get(reply.id)


def is_on_hold(taught: Taught) -> bool:
    """Whether it is taken back from everyone until the user approves or restores it."""
    if taught.state is State.ARCHIVED:
        return isinstance(taught, Memory) and taught.forgotten
    return taught.state is State.AWAITING_APPROVAL


def needs_trace(turn: Message) -> bool:
    is_traced = turn.trace is not None and turn.trace.length == len(turn.text)
    return bool(turn.receipt and turn.text) and not is_traced


def given_to(reply: Message) -> set[Echo]:
    """The memories, conventions, passages and recalled turns that went with its prompt."""
    if (receipt := reply.receipt) is None:
        return set()
    used = (each for use in receipt.used for each in use.summarises or (use.id,))
    edited = receipt.edited
    return {
        Echo(each, None if edited is None else edited.get(each, _NEVER))
        for each in (*used, *receipt.followed)
    }


def echo_of(text_id: str, source: Record) -> Echo:
    edited_at = source.edited_at if isinstance(source, Memory | Message) else None
    return Echo(text_id, edited_at or _NEVER)


def has_changed(source: Memory | Message, echo: Echo, reply: Message) -> bool:
    """Whether a source was edited since a reply used it.

    Versions are compared, not times, because an offline device goes on using the old text.
    """
    if echo.version is None:
        return is_edited_after(source, reply.at)
    return (source.edited_at or _NEVER) != echo.version


def sources_of(taught: Taught) -> list[Source]:
    if isinstance(taught, Memory):
        return [taught.source, *taught.repeats]
    return [signal.source for signal in taught.signals]


def teaching_words(taught: Taught, turn: Message) -> list[str]:
    """What of a turn taught something: its quotes, or else the whole turn."""
    quotes = [each.quote for each in sources_of(taught) if each.turn == turn.id and each.quote]
    return [quote for quote in quotes if may_repeat(turn.text, quote)] or [turn.text]


def taken_back_by_edit(before: Message, text: str, others: Sequence[Message]) -> tuple[str, ...]:
    """A turn's `taken_back` once it reads `text`. It keeps no word that no turn has any more."""
    texts = [turn.text for turn in others]
    removed, added = words_only_in(before.text, text), words_only_in(text, before.text)
    wordings = [shared_words(removed, texts)]
    for earlier in before.taken_back:
        wordings.append(shared_words(words_only_in(earlier or before.text, ""), [text, *texts]))
    # The leading mark keeps the first word from opening a sentence, so a capital shows a name.
    kept = tuple(f"{EDIT_MARK} {' '.join(words)}" for words in wordings if words)
    is_respelled = len(removed) <= _MOST_RESPELLED and all(
        word.isalpha() and get_close_matches(word, added, cutoff=0.75) for word in removed
    )
    return kept or (() if is_respelled and not before.taken_back else (EDIT_MARK,))


def _follows_and_copies(turn: Message, earlier: Message) -> bool:
    return turn.position > earlier.position and copies(turn.text, earlier.text)


def _holds(turn: Message, words: str) -> bool:
    return words == turn.text or may_repeat(turn.text, words)


def _history_of(reply: Message) -> set[str] | None:
    """The marks of its chat's turns that its model was given. None, if unrecorded, means all."""
    if reply.receipt is None:
        return None
    asked = [each for each in reply.receipt.transfers if each.purpose is Purpose.REPLY]
    return {mark for each in asked for mark in (*each.history.split(), *map(turn_mark, each.turns))}


def _is_order_to_forget(prompt: Message, following: Message | None) -> bool:
    went_to_a_model = following and following.role is Role.ASSISTANT and following.text
    return not went_to_a_model and isinstance(parse_command(prompt.text), Forget)
