"""Chatting with a native vault, as the page does."""

from pathlib import Path

import pytest

from keepsake.chat import extraction
from keepsake.chat.conversation import Conversation
from keepsake.chat.replying import Replying, add_prompt
from keepsake.model.levels import Level
from keepsake.model.records import Connection, new_id

PASSPHRASE = "correct horse battery"
SHARED_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"

needs_shared_data = pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs ../shared")


def home(vault):
    return vault.places.nearest(None)


async def connect(vault, server, level=Level.ENCRYPTED, **fields):
    connection = Connection(
        id=new_id(), name="Scripted", url=server.url, model="scripted", level=level, **fields
    )
    return await vault.connections.save(connection)


async def start_chat(vault, connection=None, level=None, *, incognito=False, place=None, **fields):
    conversation = Conversation.new(vault, place or home(vault), connection)
    conversation.incognito = incognito
    if level:
        await conversation.choose_level(Level(level))
    await conversation.save(**fields)
    return conversation


async def say(conversation, text, *, skip_recall=False):
    """Send a prompt, wait for whatever learning follows, and return the reply."""
    await add_prompt(conversation, text)
    reply = await Replying(conversation, skip_recall=skip_recall).run()
    await conversation.vault.tracing.wait()
    if extraction.is_due(conversation):
        await extraction.extract(conversation, conversation.connection())
    return conversation.turn(reply.id)


async def tell(vault, text):
    """Say one thing in a new Private chat, and have it learned from at once."""
    conversation = await start_chat(vault, level="private")
    await say(conversation, text)
    await extraction.extract(conversation, None)


def texts(items):
    return [item.text for item in items]
