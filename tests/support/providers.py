"""Scripts for `ChatServer` that answer in each of the three chat APIs, streamed or not."""

import json

from tests.support.chat_server import DEFAULT_REPLY, Reply


def _events(*events):
    lines = (f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
    return Reply(chunks=[each.encode() for each in lines])


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def anthropic_reply(request, text=DEFAULT_REPLY, tool=None):
    message = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }
    if not request.body.get("stream"):
        calls = [{"type": "tool_use", "id": "t1", "name": tool, "input": {}}] if tool else []
        return Reply(json=message | {"content": [{"type": "text", "text": text}, *calls]})
    deltas = ({"type": "text_delta", "text": each} for each in _halves(text))
    return _events(
        {"type": "message_start", "message": message | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        *({"type": "content_block_delta", "index": 0, "delta": each} for each in deltas),
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": message["usage"]},
        {"type": "message_stop"},
    )


def responses_reply(request, text=DEFAULT_REPLY, tool=None):
    part = {"type": "output_text", "text": text, "annotations": []}
    item = {"type": "message", "id": "msg_1", "role": "assistant", "content": [part]}
    if tool:
        item = {"type": "function_call", "call_id": "c1", "name": tool, "arguments": "{}"}
    response = {"id": f"resp_{id(request)}", "object": "response", "model": "scripted"}
    whole = response | {"status": "completed", "output": [item]}
    if not request.body.get("stream"):
        return Reply(json=whole)
    return _events(
        {"type": "response.created", "response": response | {"output": []}},
        *({"type": "response.output_text.delta", "delta": each} for each in _halves(text)),
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    )


def in_any_api(request):
    if request.path.startswith("/v1/messages"):
        return anthropic_reply(request)
    if request.path.startswith("/v1/responses"):
        return responses_reply(request)
    choice = {"index": 0, "message": {"role": "assistant", "content": DEFAULT_REPLY}}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return None if request.body.get("stream") else Reply(json={"choices": [choice], "usage": usage})
