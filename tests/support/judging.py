"""The judge and the checks on a model's proposals, with the real heads and no vault."""

import json
from functools import cache

from keepsake.hosts.native.model import native_embedder
from keepsake.hosts.native.multilingual import native_multilingual
from keepsake.language.detection import fits_multilingual
from keepsake.learning.extraction import supported
from keepsake.learning.judge import Judge
from keepsake.learning.proposals import read_proposals
from keepsake.learning.statements import Exchange, statements
from keepsake.model.levels import Level
from keepsake.model.records import Message, Origin, Role, Source
from tests.support.learning_cases import SAID_AT


@cache
def _judge(is_foreign):
    embedder = native_multilingual() if is_foreign else native_embedder()

    async def embed(texts):
        distinct = list(dict.fromkeys(texts))
        return dict(zip(distinct, await embedder.embed(distinct), strict=True))

    return Judge("multilingual" if is_foreign else "english", embed)


def said(text, role=Role.USER):
    return Message(id="1", position=0, role=role, text=text, at=SAID_AT, level=Level.PRIVATE)


def _exchange(turn, question, earlier=""):
    asked = Source(Origin.AGENT, quote=question) if question else None
    return Exchange("1", turn, SAID_AT, asked, (Source(Origin.CHAT, quote=earlier),))


async def judged(turn, *, question="", earlier=""):
    return await statements(_judge(fits_multilingual(turn)), _exchange(turn, question, earlier))


async def checked(turn, reply, *, question=""):
    judge, exchange = _judge(fits_multilingual(turn)), _exchange(turn, question)
    return await supported(judge, read_proposals(reply), exchange, [], question)


async def believed(turn, *texts, quote=None, question=""):
    reply = json.dumps({"memories": [{"quote": quote or turn, "text": text} for text in texts]})
    return [each.text for each in await checked(turn, reply, question=question)]
