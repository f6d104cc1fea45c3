"""A "Forget…" in a conversation held elsewhere, where nobody can be asked to confirm it."""

from collections.abc import Sequence

from keepsake.core import Core
from keepsake.language.commands import Forget, parse_command
from keepsake.language.overlap import restates
from keepsake.model import privacy
from keepsake.model.callers import Caller
from keepsake.model.records import Memory, Message, Role, State, Topic
from keepsake.storage import removal


async def obey_forget(
    core: Core, caller: Caller, chat: Sequence[Message], order: Message, *, trusted: bool
) -> None:
    """Archive what it names, which the user can restore, and take back the turns that tell it."""
    command = parse_command(order.text) if order.role is Role.USER and not order.speaker else None
    if not isinstance(command, Forget) or (command.may_be_idiom and not command.is_about_the_user):
        return
    async with core.store.change() as change:
        levels = core.permissions(caller.situation).recalls
        named = [
            memory
            for memory in core.store.all(Memory)
            if memory.state is State.LIVE
            and memory.level in levels
            and caller.place.sees(memory.place)
            and (trusted or not (privacy.is_guarded(memory) or memory.topic is Topic.HEALTH))
            and restates(memory.text, command.words)
        ]
        for memory in named:
            change.update(memory, state=State.ARCHIVED)
            if trusted:
                await removal.take_back(core.store, change, memory.turns, memory)
        said = [
            turn.id
            for turn in chat
            if turn.role is Role.USER
            and turn.position <= order.position
            and restates(turn.text, command.words)
        ]
        await removal.take_back(core.store, change, said)
