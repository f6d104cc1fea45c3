"""Putting a prompt to a chat's model, or in Fusion to several and then to the one that merges."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from msgspec import structs

from keepsake.chat.conversation import Conversation
from keepsake.chat.fitting import Replay, fit_history, reply_reserve, request_tokens
from keepsake.chat.requests import merging_request, reply_request
from keepsake.chat.streaming import PartialReply, Streams
from keepsake.errors import KeepsakeError
from keepsake.model import privacy
from keepsake.model.receipts import Purpose, Receipt, Transfer
from keepsake.model.records import Answer, Connection, Message, Outcome, Role, turn_mark
from keepsake.model.validation import valid_turn_text
from keepsake.providers.client import PromptMessage
from keepsake.recall.context import Context

_SAVING_SECONDS = 0.75
_NONE_ANSWERED = "None of this Fusion’s connections answered. Read why below, then retry."
_TOO_MUCH_TO_MERGE = (
    "The answers are too long for the model that merges them. Read them below, or have a "
    "connection with a larger context merge them."
)
_CHANGED_MEANWHILE = (
    "A memory or a connection changed while the answers arrived, so they were not merged. Retry."
)


class ModelCall:
    """Each request is on the stored receipt before it leaves, so closing the tab hides none."""

    def __init__(
        self,
        conversation: Conversation,
        streams: Streams,
        replay: Replay,
        prompt: Message,
        context: Context,
        receipt: Receipt,
    ) -> None:
        self._conversation = conversation
        self._streams = streams
        self._used, self._now = context.used, context.now
        self._receipt = receipt
        self._sent = [*replay.turns, prompt]
        self._replay = replay
        levels = [*(turn.level for turn in self._sent), *(hit.level for hit in self._used)]
        self._reply = conversation.next_turn(
            Role.ASSISTANT,
            "",
            level=privacy.derived_level(levels),
            outcome=Outcome.STOPPED,
            searchable=False,
        )

    async def run(
        self, connection: Connection, members: Sequence[Connection], arriving: PartialReply
    ) -> Message:
        self._receipt = structs.replace(self._receipt, model=connection.model)
        arriving.reply_id = self._reply.id
        is_over = asyncio.Event()
        saving = asyncio.create_task(self._save_as_it_arrives(arriving, is_over))
        try:
            if members:
                await self._ask_members(members, arriving)
                await self._merge(connection, arriving)
            else:
                await self._note(Purpose.REPLY, [connection], self._replay)
                await self._ask(connection, arriving)
        finally:
            is_over.set()
            await saving
        completed = arriving.outcome is Outcome.COMPLETED
        writes = self._conversation.permissions.writes
        # The prompt may have been taken out of memory while the reply arrived.
        prompt = self._conversation.turn(self._sent[-1].id)
        await self._save(
            text=valid_turn_text(arriving.text, may_be_empty=True),
            outcome=arriving.outcome,
            error=arriving.error,
            is_cut=arriving.is_cut,
            searchable=completed and prompt.searchable and writes,
        )
        await self._conversation.trace(self._reply)
        return self._reply

    async def _save_as_it_arrives(self, arriving: PartialReply, is_over: asyncio.Event) -> None:
        """Save the reply at intervals, so that a reload or a crash loses only its last moment."""
        while not is_over.is_set():
            try:
                await asyncio.wait_for(is_over.wait(), _SAVING_SECONDS)
            except TimeoutError:
                # If this save fails, so will the final one, which reports the error.
                with suppress(KeepsakeError):
                    text = valid_turn_text(arriving.text, may_be_empty=True)
                    if text != self._reply.text:
                        await self._save(text=text)

    async def _ask(self, connection: Connection, into: PartialReply) -> None:
        await self._streams.receive(connection, self._request(connection, self._replay), into)

    def _request(self, connection: Connection, replay: Replay) -> list[PromptMessage]:
        turns = [*replay.turns, self._sent[-1]]
        return reply_request(connection.system_prompt, self._used, self._now, turns, replay.tail)

    async def _may_still_send(self, connection: Connection) -> bool:
        """Whether all that the members were given is still allowed. They can take minutes."""
        conversation, vault = self._conversation, self._conversation.vault
        await vault.refresh()
        # The answers hold whatever the members were given, so all of that must still be allowed.
        answers = "\n".join(each.text for each in self._reply.answers)
        given = structs.replace(self._reply, text=answers, receipt=self._receipt)
        turns = {turn.id: turn for turn in conversation.turns} | {given.id: given}
        lineage = conversation.memory().lineage(list(turns.values()))
        recalls = conversation.permissions.recalls
        return (
            vault.connections.find(connection.id) == connection
            and lineage.allows(given)
            and all(turns.get(each.id) and turns[each.id].text == each.text for each in self._sent)
            and all(lineage.allows(turns[each.id]) for each in self._sent[:-1])
            and all(hit.level in recalls for hit in self._used)
        )

    async def _ask_members(self, members: Sequence[Connection], arriving: PartialReply) -> None:
        arriving.members = [PartialReply() for _ in members]
        waiting = tuple(Answer(member.name, member.model) for member in members)
        await self._note(Purpose.REPLY, members, self._replay, answers=waiting)
        await asyncio.gather(*map(self._ask, members, arriving.members))
        answers = tuple(
            structs.replace(
                answer,
                text=valid_turn_text(came.text, may_be_empty=True),
                outcome=came.outcome,
                error=came.error,
            )
            for answer, came in zip(waiting, arriving.members, strict=True)
        )
        self._reply = structs.replace(self._reply, answers=answers)

    async def _merge(self, connection: Connection, arriving: PartialReply) -> None:
        whole = [each for each in self._reply.answers if each.outcome is Outcome.COMPLETED]
        if self._streams.are_stopped:
            arriving.outcome = Outcome.STOPPED
        elif not whole:
            arriving.outcome, arriving.error = Outcome.FAILED, _NONE_ANSWERED
        elif len(whole) == 1:
            arriving.outcome, arriving.text = Outcome.COMPLETED, whole[0].text
            self._receipt = structs.replace(self._receipt, model=whole[0].model)
            arriving.is_cut = any(each.is_cut for each in arriving.members)
        else:
            await self._ask_to_merge(connection, arriving)

    async def _ask_to_merge(self, connection: Connection, arriving: PartialReply) -> None:
        """The history is cut again to fit the answers, whose length is known only now."""
        size = await self._conversation.vault.connections.context_size(connection)
        answers = self._reply.answers
        needed = request_tokens(merging_request(self._request(connection, Replay()), answers))
        if size.is_firm and needed > size.tokens:
            arriving.outcome, arriving.error = Outcome.FAILED, _TOO_MUCH_TO_MERGE
        elif not await self._may_still_send(connection):
            arriving.outcome, arriving.error = Outcome.FAILED, _CHANGED_MEANWHILE
        else:
            replay = fit_history(
                self._replay.turns, size.tokens - reply_reserve(size.tokens) - needed
            )
            await self._note(Purpose.MERGING, [connection], replay)
            request = merging_request(self._request(connection, replay), answers)
            await self._streams.receive(connection, request, arriving)

    async def _note(
        self,
        purpose: Purpose,
        connections: Sequence[Connection],
        replay: Replay,
        **reply_fields: object,
    ) -> None:
        turns, history = (self._sent[-1].id,), " ".join(turn_mark(turn.id) for turn in replay.turns)
        transfers = (
            Transfer(
                purpose,
                each.name,
                each.url,
                each.model,
                turns,
                each.system_prompt,
                history,
                replay.tail,
                local_time=self._now.isoformat(timespec="seconds") if self._now else "",
            )
            for each in connections
        )
        self._receipt = structs.replace(
            self._receipt, transfers=(*self._receipt.transfers, *transfers)
        )
        await self._save(**reply_fields)

    async def _save(self, **reply_fields: object) -> None:
        self._reply = structs.replace(self._reply, receipt=self._receipt, **reply_fields)
        await self._conversation.save(self._reply)
