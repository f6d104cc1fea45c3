"""A "Forget…" in a conversation held elsewhere, where nobody can be asked to confirm it."""

from collections.abc import Sequence
from contextlib import suppress

from keepsake.core import Core
from keepsake.language import Forget, People, parse_command, restates
from keepsake.learning.judge import JudgeUnavailableError
from keepsake.learning.own_words import own_sentences
from keepsake.learning.settling import Settling
from keepsake.learning.statements import LASTING_ABOVE
from keepsake.model import privacy
from keepsake.model.callers import Caller
from keepsake.model.records import Memory, Message, Role, State
from keepsake.storage import removal
from keepsake.storage.groupings import by_turn

_MOST_TURNS_JUDGED = 20


async def turns_about(settling: Settling, subject: str, turns: Sequence[Message]) -> list[str]:
    """Those that tell of a subject, in its words or else in others."""
    found = [turn.id for turn in turns if restates(turn.text, subject)]
    # "My sister" and "my job at Acme" name one thing among others of their kind.
    if found or People(subject).names or People(subject).relations:
        return found
    judge = settling.judge_for(subject)
    with suppress(JudgeUnavailableError):
        for turn in turns[-_MOST_TURNS_JUDGED:]:
            judged = await judge.clauses(own_sentences(turn.text), "")
            told = [each.clause.text for each in judged if each.lasting > LASTING_ABOVE]
            found += [turn.id] if any(await judge.share_attribute(subject, told)) else []
    return found


async def obey_forget(
    core: Core, caller: Caller, chat: Sequence[Message], order: Message, *, trusted: bool
) -> None:
    """Archive what it names, which the user can restore, and take back the turns that tell it."""
    command = parse_command(order.text) if order.role is Role.USER and not order.speaker else None
    if not isinstance(command, Forget) or (command.may_be_idiom and not command.is_about_the_user):
        return
    earlier = [turn for turn in chat if turn.role is Role.USER and turn.position < order.position]
    if command.words:
        said = await turns_about(Settling(core), command.words, earlier)
    else:
        said = [turn.id for turn in earlier[-1:]]
    is_named = any(restates(turn.text, command.words) for turn in earlier)
    async with core.store.change() as change:
        levels = core.permissions(caller.situation).recalls
        named = [
            memory
            for memory in core.store.all(Memory)
            if memory.state is State.LIVE
            and memory.level in levels
            and caller.place.sees(memory.place)
            and (
                restates(memory.text, command.words)
                or (not is_named and any(each in memory.turns for each in said))
            )
        ]
        if command.may_be_idiom and len(named) > 1:
            # "Forget my job" does not say which of them is meant, and nobody can be asked.
            return
        is_sure = trusted and not command.may_be_idiom
        for memory in (each for each in named if is_sure or not privacy.is_protected(each)):
            change.update(memory, state=State.ARCHIVED, forgotten=True)
            if trusted:
                await removal.take_back(core.store, change, memory.turns, memory)
        # A turn that taught something goes with its memory, and so comes back if that is restored.
        taught = core.store.grouped(by_turn, Memory)
        gone = [each for each in said if trusted or each not in taught]
        await removal.take_back(core.store, change, [*gone, order.id])
