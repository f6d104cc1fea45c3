"""From a prompt to a stored reply."""

from collections.abc import Callable, Sequence
from itertools import islice

from msgspec import structs

from keepsake.chat import commands
from keepsake.chat.asking import ModelCall
from keepsake.chat.conversation import Conversation
from keepsake.chat.correcting import learn_from_correction
from keepsake.chat.disclosure import attempts_of
from keepsake.chat.fitting import count_tokens, fit, reply_reserve
from keepsake.chat.requests import history
from keepsake.chat.streaming import PartialReply, Streams
from keepsake.errors import InvalidInputError, LimitError, PrivacyError
from keepsake.language import Forget, Remember, parse_command
from keepsake.model import privacy
from keepsake.model.chats import title_of
from keepsake.model.lineage import needs_trace
from keepsake.model.receipts import Receipt
from keepsake.model.records import Connection, Message, Outcome, Role
from keepsake.model.validation import valid_turn_text
from keepsake.recall.context import Context

_PROMPTS_FOR_A_FOLLOW_UP = 2


async def add_prompt(conversation: Conversation, text: str) -> None:
    """Store the user's turn. If this raises, nothing was stored or sent."""
    text = valid_turn_text(text)
    await conversation.vault.refresh()
    recipients = [*filter(None, [conversation.connection()]), *conversation.members()]
    chat, permissions = conversation.chat, conversation.permissions
    is_command = parse_command(text) is not None
    if not is_command:
        _prefetch(conversation, recipients)
    # A command is not indexed, or its words would outlive the memory that it makes.
    searchable = permissions.writes and not is_command
    prompt = conversation.next_turn(Role.USER, text, searchable=searchable)
    unlearned_from = chat.unlearned_from
    if unlearned_from is None and searchable and permissions.extracts:
        unlearned_from = prompt.position
    await conversation.save(
        prompt,
        title=chat.title or title_of(text),
        updated_at=prompt.at,
        unlearned_from=unlearned_from,
    )


def _prefetch(conversation: Conversation, recipients: Sequence[Connection]) -> None:
    """Ask the servers what a reply needs to know, while the prompt is stored. No text goes."""
    vault, permissions = conversation.vault, conversation.permissions
    for recipient in recipients:
        vault.connections.prefetch_context_size(recipient)
    if permissions.reads and permissions.query_embedded_by is privacy.EmbeddedBy.GATEWAY:
        vault.router.prefetch_route(conversation.chat.level)


def _is_only_for_keepsake(command: Remember | Forget, receipt: Receipt) -> bool:
    """Whether a command is answered here. Any other prompt goes on to the model."""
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
        self._streams = Streams(self._vault.host.http, on_text)

    def stop(self) -> None:
        self._streams.stop()

    async def run(self) -> Message:
        conversation = self._conversation
        conversation.arriving = arriving = PartialReply()
        try:
            await self._vault.refresh()
            connection, members = conversation.connection(), conversation.members()
            await self._prepare_history()
            turns, answers = self._last_exchange()
            reply = await self._answer(turns, answers, connection, members, arriving)
            return await self._replace(answers, reply)
        finally:
            conversation.arriving = None

    async def _prepare_history(self) -> None:
        """Load the sources, and wait for tracing if an untraced reply would be withheld."""
        conversation = self._conversation
        await conversation.load_sources()
        untraced = [turn for turn in conversation.turns if needs_trace(turn)]
        if untraced and not all(map(conversation.lineage().allows, untraced)):
            await self._vault.tracing.wait()

    def _last_exchange(self) -> tuple[list[Message], list[Message]]:
        """The turns up to the last prompt, and the answers that it has had."""
        turns, answers = self._conversation.turns, list[Message]()
        while turns and turns[-1].role is not Role.USER:
            answers.insert(0, turns.pop())
        if not turns:
            raise InvalidInputError("There is nothing to answer yet. Send a message first.")
        return turns, answers

    async def _answer(
        self,
        turns: Sequence[Message],
        answers: Sequence[Message],
        connection: Connection | None,
        members: Sequence[Connection],
        arriving: PartialReply,
    ) -> Message:
        prompt, earlier = turns[-1], (answers[-1].receipt if answers else None) or Receipt()
        self._skip_recall = self._skip_recall or earlier.note == privacy.SKIPPED
        command = parse_command(prompt.text)
        taught = tuple(each for each in earlier.taught if each.turn == prompt.id)
        receipt = await self._obey(command, prompt, Receipt(saved=earlier.saved, taught=taught))
        if command and (connection is None or _is_only_for_keepsake(command, receipt)):
            return await self._answer_locally(receipt)
        is_retry = bool(answers) and not isinstance(command, Forget)
        if is_retry and not self._conversation.lineage().allows(prompt):
            raise PrivacyError("This message is no longer sent to the model. Write a new one.")
        try:
            room = await self._room(prompt, connection, members) if connection else 0
        except LimitError as error:
            return await self._answer_locally(receipt, outcome=Outcome.FAILED, error=str(error))
        recalled, receipt = await self._recall(turns, command, receipt)
        if connection is None:
            return await self._answer_locally(self._with_uses(receipt, recalled))
        earlier_turns = history(turns[:-1], self._conversation.lineage())
        context, replay = fit(recalled, earlier_turns, room)
        receipt = structs.replace(
            self._with_uses(receipt, context),
            memories_left_out=len(recalled.used) - len(context.used),
            history_was_cut=bool(replay.tail) or len(replay.turns) < len(earlier_turns),
        )
        asking = ModelCall(self._conversation, self._streams, replay, prompt, context, receipt)
        return await asking.run(connection, members, arriving)

    async def _room(
        self, prompt: Message, connection: Connection, members: Sequence[Connection]
    ) -> int:
        """The tokens that every recipient has left for memory and history."""
        recipients = [connection, *members]
        sizes = [await self._vault.connections.context_size(each) for each in recipients]
        rooms = []
        for recipient, size in zip(recipients, sizes, strict=True):
            needed = count_tokens(recipient.system_prompt) + count_tokens(prompt.text)
            if size.is_firm and needed > size.tokens:
                raise LimitError(
                    f"This message was not sent: it is too long for {recipient.name}, which takes "
                    f"{size.tokens:,} tokens. Shorten it, add it as a document, or give the model "
                    "a larger context and enter that in the connection's settings."
                )
            rooms.append(size.tokens - reply_reserve(size.tokens) - needed)
        # The connection that merges reads the members' answers too.
        rooms[0] -= min(len(members) * reply_reserve(sizes[0].tokens), max(rooms[0], 0) // 2)
        return min(rooms)

    async def _replace(self, answers: Sequence[Message], reply: Message) -> Message:
        """An earlier answer that has text is replaced only by a complete one."""
        is_complete = reply.outcome is Outcome.COMPLETED
        replaced = [each for each in answers if is_complete or not each.text]
        if not replaced:
            return reply
        tries = tuple(each for answer in replaced for each in attempts_of(self._vault, answer))
        receipt = structs.replace(reply.receipt or Receipt(), retried=tries)
        await self._conversation.amend(reply.id, receipt=receipt)
        await self._conversation.save(remove=[each.id for each in replaced])
        return self._conversation.turn(reply.id)

    async def _obey(
        self, command: Remember | Forget | None, prompt: Message, earlier: Receipt
    ) -> Receipt:
        if isinstance(command, Forget):
            return await commands.offer_to_forget(self._conversation, prompt, command)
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
        memory = conversation.memory(skip_recall=self._skip_recall)
        lineage = conversation.lineage(outside=True)
        prompts = (turn for turn in reversed(turns[:-1]) if turn.role is Role.USER)
        # A command, or a turn said while memory was off, must not reach the gateway in a query.
        usable = (each for each in prompts if each.searchable or conversation.incognito)
        earlier = list(islice(filter(lineage.allows, usable), _PROMPTS_FOR_A_FOLLOW_UP))[::-1]
        prompt = turns[-1].text
        if isinstance(command, Forget):
            prompt, earlier = command.words, []
        context = await memory.build_context(
            prompt,
            [turn.text for turn in earlier],
            for_a_model=conversation.connection() is not None,
        )
        searched = tuple(turn.id for turn in (*earlier, turns[-1]))
        sent = [structs.replace(context.transfer, turns=searched)] if context.transfer else []
        return context, structs.replace(
            receipt,
            withheld=tuple(hit.id for hit in context.withheld),
            transfers=(*receipt.transfers, *sent),
            learning_note=receipt.note,
            note=memory.permissions.why_no_reads or "",
        )

    def _with_uses(self, receipt: Receipt, context: Context) -> Receipt:
        return structs.replace(
            receipt,
            used=(
                *(hit.use(standing=True) for hit in context.standing),
                *(hit.use() for hit in context.matches),
            ),
            edited=self._vault.contexts.edit_times(context),
            followed=tuple(hit.id for hit in context.conventions),
        )

    async def _answer_locally(self, receipt: Receipt, **fields: object) -> Message:
        """Store a reply that is only a receipt, and so holds no copy of a memory."""
        reply = self._conversation.next_turn(
            Role.ASSISTANT, "", receipt=receipt, searchable=False, **fields
        )
        await self._conversation.save(reply)
        return reply
