"""Small exports in the shapes that other products write."""

import io
import json

from keepsake.exchange.import_plan import Choices
from tests.support.vaults import home

MARCH_2021 = 1_615_000_000


def chatgpt_node(role, parts, parent, *, kind="text", at=MARCH_2021, **fields):
    content = {"content_type": kind, "parts": parts}
    message = {"author": {"role": role}, "create_time": at, "content": content, **fields}
    return {"parent": parent, "message": message}


def chatgpt_conversation(name, texts, *, at=MARCH_2021, **node_fields):
    """The user and the assistant take turns, a minute apart."""
    mapping, parent = {"root": {"parent": None, "message": None}}, "root"
    for position, text in enumerate(texts):
        role = "assistant" if position % 2 else "user"
        node = chatgpt_node(role, [text], parent, at=at + 60 * position, **node_fields)
        parent = f"{name}-{position}"
        mapping[parent] = node
    return {
        "id": name,
        "title": name,
        "create_time": at,
        "mapping": mapping,
        "current_node": parent,
    }


def mem0_export(*texts, created_at="2024-05-06T07:08:09Z"):
    return as_json({"results": [{"memory": text, "created_at": created_at} for text in texts]})


def as_json(value, **options):
    return json.dumps(value, **options).encode()


def as_lines(*records):
    return b"".join(as_json(record) + b"\n" for record in records)


async def bring_in(vault, data, *, name="export.json", place=None, **choices):
    place = place or home(vault)
    return await vault.imports.run(name, io.BytesIO(data), place=place, choices=Choices(**choices))


async def accept_all(vault, place=None, **options):
    waiting = vault.quarantine.waiting(place or home(vault))
    return await vault.quarantine.accept([memory.id for memory in waiting], **options)


def claude_code_line(name, parent, role, content, **fields):
    return {
        "type": role,
        "uuid": name,
        "parentUuid": parent,
        "sessionId": "s1",
        "cwd": "/home/ida/code/orchard",
        "timestamp": "2025-03-01T09:00:00.000Z",
        "message": {"role": role, "content": content},
        **fields,
    }


def codex_line(kind, **payload):
    return {"timestamp": "2025-03-01T09:00:00.000Z", "type": kind, "payload": payload}


def codex_message(role, text):
    kind = "output_text" if role == "assistant" else "input_text"
    content = [{"type": kind, "text": text}]
    return codex_line("response_item", type="message", role=role, content=content)
