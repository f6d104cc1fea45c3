"""From a prompt to a stored reply."""

from collections.abc import Callable, Sequence
from textwrap import shorten

from msgspec import structs

from keepsake.chat import commands
from keepsake.chat.asking import Asking
from keepsake.chat.conversation import Conversation
from keepsake.chat.correcting import learn_from_correction
from keepsake.chat.disclosure import attempts_of
from keepsake.chat.streaming import Arriving, Streams
from keepsake.errors import InvalidInputError
from keepsake.library.context import Context
from keepsake.memory import privacy
from keepsake.memory.commands import Forget, Remember, parse_command
from keepsake.memory.receipts import Receipt
from keepsake.memory.records import Message, Role
from keepsake.memory.validation import valid_turn_text

_TITLE_LENGTH = 60
_PROMPTS_FOR_A_FOLLOW_UP = 2


async def add_prompt(conversation: Conversation, text: str) -> None:
    """Store the user's turn. If this raises, nothing was stored or sent."""
    text = valid_turn_text(text)
    await conversation.vault.core.ledger.refresh()
    conversation.connection()
    conversation.members()
    chat, permissions = conversation.chat, conversation.permissions
    # What a command says lives in the memory that it makes, and must go when that is deleted.
    searchable = permissions.writes and parse_command(text) is None
    prompt = conversation.next_turn(Role.USER, text, searchable=searchable)
    unlearned_from = chat.unlearned_from
    if unlearned_from is None and searchable and permissions.extracts:
        unlearned_from = prompt.position
    await conversation.save(
        prompt,
        title=chat.title or _title(text),
        updated_at=prompt.at,
        unlearned_from=unlearned_from,
    )


def _title(prompt: str) -> str:
    opening = privacy.reusable_text(prompt[: _TITLE_LENGTH * 20])
    # Text without spaces, as in Chinese, has no word to stop at.
    whole_words = shorten(opening, _TITLE_LENGTH, placeholder="…")
    return opening[:_TITLE_LENGTH] if whole_words == "…" else whole_words


def _is_only_for_keepsake(command: Remember | Forget, receipt: Receipt) -> bool:
    """Any other prompt goes on to the model, with a notice if it could not be obeyed."""
    if isinstance(command, Remember):
        return False
    return bool(receipt.to_forget or receipt.withheld) or not command.may_be_idiom


class Replying:
    """Answers a chat's last prompt, in place of any answer that it has."""

    def __init__(
        self,
        conversation: Conversation,
        *,
        skip_recall: bool = False,
        on_text: Callable[[], None] = lambda: None,
    ) -> None:
        self._conversation = conversation
        self._vault = conversation.vault
        self._skip_recall = skip_recall
        self._streams = Streams(self._vault.core.host.http, on_text)

    def stop(self) -> None:
        self._streams.stop()

    async def run(self) -> Message:
        conversation = self._conversation
        conversation.arriving = arriving = Arriving()
        try:
            await self._vault.core.ledger.refresh()
            connection, members = conversation.connection(), conversation.members()
            turns, replaced = await self._rewind()
            command = parse_command(turns[-1].text)
            receipt = await self._obey(command, turns[-1], replaced)
            receipt = structs.replace(receipt, retried=replaced.retried)
            if command and (connection is None or _is_only_for_keepsake(command, receipt)):
                return await self._answer_locally(receipt)
            context, receipt = await self._recall(turns, command, receipt)
            if connection is None:
                return await self._answer_locally(receipt)
            asking = Asking(conversation, self._streams, turns, context.used, receipt)
            return await asking.run(connection, members, arriving)
        finally:
            conversation.arriving = None

    async def _rewind(self) -> tuple[list[Message], Receipt]:
        """Remove any earlier answer, and keep from its receipt what it saved and what it sent."""
        turns, answers = self._conversation.turns, []
        while turns and turns[-1].role is not Role.USER:
            answers.append(turns.pop())
        if not turns:
            raise InvalidInputError("There is nothing to answer yet. Send a message first.")
        if not answers:
            return turns, Receipt()
        retried = tuple(
            attempt for each in reversed(answers) for attempt in attempts_of(self._vault.core, each)
        )
        await self._conversation.save(remove=[answer.id for answer in answers])
        earlier = answers[-1].receipt or Receipt()
        if earlier.note == privacy.SKIPPED:
            self._skip_recall = True
        taught = tuple(each for each in earlier.taught if each.turn == turns[-1].id)
        return turns, Receipt(saved=earlier.saved, taught=taught, retried=retried)

    async def _obey(
        self, command: Remember | Forget | None, prompt: Message, earlier: Receipt
    ) -> Receipt:
        if isinstance(command, Forget):
            return await commands.offer_to_forget(self._conversation, prompt)
        if isinstance(command, Remember) and not earlier.saved:
            return await commands.remember(self._conversation, prompt, command)
        if command or earlier.taught:
            return earlier
        taught = await learn_from_correction(self._conversation, prompt)
        return structs.replace(earlier, taught=taught)

    async def _recall(
        self, turns: Sequence[Message], command: Remember | Forget | None, receipt: Receipt
    ) -> tuple[Context, Receipt]:
        conversation = self._conversation
        reader = conversation.reader(skip_recall=self._skip_recall)
        # A turn said while memory was off must not reach the gateway as part of a later query.
        earlier = [
            turn
            for turn in turns[:-1]
            if turn.role is Role.USER and (turn.searchable or conversation.incognito)
        ][-_PROMPTS_FOR_A_FOLLOW_UP:]
        prompt = turns[-1].text
        if isinstance(command, Forget):
            prompt, earlier = command.words, []
        context = await self._vault.contexts.build(reader, prompt, [turn.text for turn in earlier])
        searched = tuple(turn.id for turn in (*earlier, turns[-1]))
        sent = [structs.replace(context.transfer, turns=searched)] if context.transfer else []
        return context, structs.replace(
            receipt,
            used=(
                *(hit.use(standing=True) for hit in context.standing),
                *(hit.use() for hit in context.matches),
            ),
            followed=tuple(hit.id for hit in context.conventions),
            withheld=tuple(hit.id for hit in context.withheld),
            transfers=(*receipt.transfers, *sent),
            learning_note=receipt.note,
            note=self._vault.core.permissions(reader.situation).why_no_reads or "",
        )

    async def _answer_locally(self, receipt: Receipt) -> Message:
        """Such a reply is only its receipt, so it holds no copy of a memory."""
        reply = self._conversation.next_turn(Role.ASSISTANT, "", receipt=receipt, searchable=False)
        await self._conversation.save(reply)
        return reply
