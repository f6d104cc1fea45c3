import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepsake.errors import KeepsakeError, ServiceError
from keepsake.providers.replies import MAX_REPLY_CHARACTERS, ReplyReader
from keepsake.providers.sse import MAX_EVENT_CHARACTERS, EventParser
from keepsake.providers.thinking import ThinkingSplitter
from tests.support.chat_server import DONE, delta, event


@pytest.fixture(params=["whole", "a byte at a time"])
def pieces(request):
    if request.param == "whole":
        return lambda body: [body]
    return lambda body: [bytes([byte]) for byte in body]


def reasoning_and_answer(deltas):
    return tuple("".join(d.text for d in deltas if d.reasoning is kind) for kind in (True, False))


def read(chunks):
    reader = ReplyReader()
    deltas = [delta for chunk in chunks for delta in reader.feed(chunk)]
    return reasoning_and_answer([*deltas, *reader.finish()])


@pytest.mark.parametrize(
    ("body", "events"),
    [
        (b"data: a\n\ndata:b\n\n", ["a", "b"]),
        (b"data: a\r\ndata:  b\r\n\r\n", ["a\n b"]),
        (b"data: a\r\rdata: b\r\r:", ["a", "b"]),
        (b": keep-alive\n\nevent: x\nid: 1\nretry: 5\ndata: a\n\n", ["a"]),
        ("\ufeffdata: é\u2028部\x0c署\n\n".encode(), ["é\u2028部\x0c署"]),
        (b"data: \xff\n\n", ["\ufffd"]),
        (b"data: unfinished\n", []),
    ],
)
def test_events_follow_the_standard(pieces, body, events):
    parser = EventParser()
    assert [event for chunk in pieces(body) for event in parser.feed(chunk)] == events


def test_an_endless_event_is_refused():
    with pytest.raises(ServiceError, match="far too much"):
        EventParser().feed(b"data: " + b"a" * MAX_EVENT_CHARACTERS)


def test_an_endless_reply_is_refused():
    with pytest.raises(ServiceError, match="far too long"):
        read([delta(reasoning="a" * (MAX_REPLY_CHARACTERS // 10))] * 11)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<think>a < b</think>\n\nYes.", ("a < b", "Yes.")),
        ("\n<think>one</think><think>two</think>Yes.", ("onetwo", "Yes.")),
        ("Use <think> and </think>.", ("", "Use <think> and </think>.")),
        ("<thin air", ("", "<thin air")),
        ("<th", ("", "<th")),
        ("<think>unfinished </thi", ("unfinished </thi", "")),
    ],
)
def test_inline_reasoning_is_found_wherever_the_chunks_end(text, expected):
    for chunks in [list(text), *([text[:cut], text[cut:]] for cut in range(len(text)))]:
        splitter = ThinkingSplitter()
        deltas = [delta for chunk in chunks for delta in splitter.feed(chunk)]
        assert reasoning_and_answer(deltas + splitter.finish()) == expected


YES = delta(content="Yes.")
WHOLE = json.dumps({"choices": [{"message": {"content": "<think>Hm</think>Yes."}}]}, indent=1)


@pytest.mark.parametrize(
    ("body", "reasoning"),
    [
        (b": processing\n\n" + delta(role="assistant", content=None) + YES + DONE, ""),
        (event({"choices": []}) + YES + delta("stop") + event({"choices": [], "usage": {}}), ""),
        (YES + delta("length"), ""),
        (YES + b"data: [DONE]", ""),
        (YES + DONE + b"data: stray\n\n", ""),
        (delta(content=[{"type": "text", "text": "Yes."}]) + DONE, ""),
        (delta(refusal="Yes.") + DONE, ""),
        (delta(reasoning="Hm") + YES + DONE, "Hm"),
        (delta(reasoning_content="Hm") + YES + DONE, "Hm"),
        (delta(reasoning="Hm", reasoning_content="Hm") + YES + DONE, "Hm"),
        (
            delta(content="<thi") + delta(content="nk>Hm</") + delta(content="think>") + YES + DONE,
            "Hm",
        ),
        (b"\n\n" + WHOLE.encode(), "Hm"),
    ],
)
def test_each_servers_way_of_replying_is_read(pieces, body, reasoning):
    assert read(pieces(body)) == (reasoning, "Yes.")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (YES, "before the reply was complete"),
        (YES + YES[:25], "before the reply was complete"),
        (YES + event({"error": {"message": "marker", "code": 502}}) + DONE, "status 502"),
        (YES + event({"error": "marker"}), "failed to reply"),
        (YES + delta("error") + DONE, "failed to reply"),
        (YES + delta("content_filter") + DONE, "content filter"),
        (b'{"error": {"code": "context_length_exceeded"}}', "too long for this model"),
        (delta(reasoning="marker") + delta("length") + DONE, "no answer"),
        (DONE, "no answer"),
        (b"", "OpenAI-compatible"),
        (b"<html>marker</html>", "OpenAI-compatible"),
        (b'{"status": "marker"}', "OpenAI-compatible"),
        (b'data: {"error": ' + b'{"a":' * 5000 + b"\n\n", "OpenAI-compatible"),
    ],
    ids=lambda value: repr(value[-30:]),
)
def test_a_broken_reply_is_an_error_that_quotes_nothing(pieces, body, cause):
    with pytest.raises(ServiceError, match=cause) as raised:
        read(pieces(body))
    assert "marker" not in str(raised.value)


FIELDS = st.sampled_from(["choices", "delta", "message", "content", "error", "code", "text"])
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner, max_size=2),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(JSON.map(event) | st.binary(max_size=8) | st.sampled_from([YES, DONE]), max_size=4))
def test_any_body_gives_an_answer_or_a_keepsake_error(chunks):
    try:
        _, answer = read(chunks)
    except KeepsakeError:
        return
    assert answer
