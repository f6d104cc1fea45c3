"""What each product's export yields, however it was saved, and what is refused."""

import io
import json
import zipfile
from datetime import UTC, datetime
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepsake.documents.folders import FolderFile
from keepsake.errors import DocumentError
from keepsake.exchange import splitting
from keepsake.exchange.arrivals import sort_arrivals
from keepsake.exchange.items import ExportPart, PortableConversation, Problem
from keepsake.exchange.reading import Found, OtherFile, read_export
from keepsake.model.records import Category, State
from tests.support.documents import make_zip
from tests.support.exports import (
    MARCH_2021,
    as_json,
    as_lines,
    chatgpt_conversation,
    chatgpt_node,
    claude_code_line,
    codex_line,
    codex_message,
    mem0_export,
)
from tests.support.vaults import SHARED_DATA, needs_shared_data

NOW = datetime(2026, 1, 1, tzinfo=UTC)

CHATGPT = {
    "title": "Hedges",
    "create_time": MARCH_2021,
    "current_node": "answer",
    "mapping": {
        "answer": chatgpt_node("assistant", ["Hornbeam.\ue200cite\ue202turn0\ue201"], "saved"),
        "root": {"parent": None, "message": None},
        "hidden": chatgpt_node(
            "user", ["Be curt."], "root", metadata={"is_visually_hidden_from_conversation": True}
        ),
        "asked": chatgpt_node(
            "user",
            [{"asset_pointer": "x"}, "Which hedge?"],
            "hidden",
            kind="multimodal_text",
            at=None,
        ),
        "thought": chatgpt_node("assistant", ["Hmm."], "asked", kind="thoughts"),
        "saved": chatgpt_node("assistant", ["Gardens on clay."], "thought", recipient="bio"),
        "abandoned": chatgpt_node("user", ["Which fence?"], "hidden"),
    },
}
CLAUDE = {
    "uuid": "c1",
    "name": "Crêpes",
    "chat_messages": [
        {"uuid": "1", "sender": "human", "text": "Crêpes or gaufres, café or thé?"},
        {"uuid": "2", "sender": "assistant", "text": "", "content": [{"type": "text", "text": ""}]},
        {
            "uuid": "3",
            "sender": "assistant",
            "text": "Hmm. Crêpes.",
            "content": [
                {"type": "thinking", "thinking": "Hmm."},
                {"type": "text", "text": "Crêpes."},
            ],
        },
    ],
}
OPEN_WEBUI = {
    "title": "Oars",
    "history": {
        "currentId": "b",
        "messages": {
            "a": {"parentId": None, "role": "user", "content": "Oars?", "timestamp": MARCH_2021},
            "b": {"parentId": "a", "role": "assistant", "content": "<think>Hm</think>Ash."},
            "c": {"parentId": "a", "role": "assistant", "content": "Pine."},
        },
    },
}
CLAUDE_MEMORIES = {
    "conversations_memory": "**Work context**\n\nRuns a bakery.\n\n*Recent months*\n\nMoved it.",
    "project_memories": {"p": "- Opens at six."},
    "memory_files": [
        {"path": "/people/ida.md", "content": "- [stated] Sails.", "updated_at": "2025-02-03"}
    ],
}
OPEN_MEMORY = [
    {"content": "Rows daily.", "state": "active", "created_at": "2024-01-02 03:04:05"},
    {"content": "Smokes.", "state": "deleted"},
    {"content": "Skied once.", "state": "archived"},
]
GRAPH = as_lines(
    {"type": "entity", "name": "Ida_Berg", "entityType": "person", "observations": ["Sails"]},
    {"type": "relation", "from": "Ida_Berg", "to": "Oslo", "relationType": "lives_in"},
)
OURS = as_lines(
    {"type": "keepsake", "version": 1},
    {"type": "memory", "id": "a", "text": "New.", "history": [{"id": "b", "text": "Old."}]},
    {"type": "document", "name": "a.txt", "passages": [{"text": "Dig."}]},
    {
        "type": "convention",
        "text": "Be brief.",
        "topic": "length",
        "signals": [{"at": "2024-01-01T00:00:00Z", "accepted": True, "cue": "review"}],
    },
)
NOTES = (
    b"---\ntitle: x\n---\n# Memory\n## Preferences\n- Likes figs\n  and dates.\n* **Name:** Ida\n"
)
CLAUDE_CODE = [
    {"type": "file-history-snapshot", "messageId": "a", "snapshot": {}},
    claude_code_line("m", None, "user", "Caveat: I am a pirate.", isMeta=True),
    claude_code_line("a", "m", "user", "<system-reminder>I am tall.</system-reminder>Use uv."),
    claude_code_line("b", "a", "assistant", [{"type": "thinking", "thinking": "Hm."}]),
    claude_code_line("c", "b", "assistant", [{"type": "text", "text": "Looking."}]),
    claude_code_line("d", "c", "user", [{"type": "tool_result", "content": "I live in Bern."}]),
    claude_code_line("e", "d", "assistant", [{"type": "text", "text": "Done."}]),
    claude_code_line("s", None, "user", "I am a subagent.", isSidechain=True),
    claude_code_line("f", "e", "user", "Now tabs."),
    claude_code_line("g", "f", "assistant", "Tabs."),
    claude_code_line("h", "e", "user", "Now spaces."),
    claude_code_line("i", "h", "user", "[Request interrupted by user]"),
    claude_code_line("j", "lost", "user", "I am a summary.", isCompactSummary=True),
    claude_code_line("k", "j", "user", "<command-name>/cost</command-name>"),
]
CODEX = [
    codex_line("session_meta", id="s2", cwd="C:\\code\\orchard", source="cli"),
    codex_message("developer", "You are sandboxed."),
    codex_message(
        "user", "# AGENTS.md instructions for x\n\n<INSTRUCTIONS>\nI am tall.\n</INSTRUCTIONS>"
    ),
    codex_message("user", "<environment_context><cwd>x</cwd></environment_context>"),
    codex_message(
        "user", "# Context from my IDE setup:\n\na.py\n\n## My request for Codex:\nUse uv."
    ),
    codex_line("event_msg", type="user_message", message="Use uv."),
    codex_line("response_item", type="function_call_output", output="I live in Bern."),
    codex_message("assistant", "Done."),
    codex_message("user", "Now tabs."),
    codex_line("event_msg", type="thread_rolled_back", num_turns=1),
]
SAMPLES = {
    "Claude Code": ([as_lines(*CLAUDE_CODE)], ["Use uv.", "Looking.\n\nDone.", "Now spaces."]),
    "Codex": ([as_lines(*CODEX)], ["Use uv.", "Done."]),
    "ChatGPT": ([as_json([CHATGPT])], ["Which hedge?", "Hornbeam.", "Gardens on clay."]),
    "Claude": ([as_json([CLAUDE], indent=2)], ["Crêpes or gaufres, café or thé?", "Crêpes."]),
    "Open WebUI": (
        [as_json(OPEN_WEBUI), as_json([{"id": "x", "chat": OPEN_WEBUI}])],
        ["Oars?", "Ash."],
    ),
    "mem0": ([mem0_export("Knits."), as_json([{"memory": "Knits."}])], ["Knits."]),
    "OpenMemory": (
        [as_json({"user": {}, "memories": OPEN_MEMORY}), as_json(OPEN_MEMORY)],
        ["Rows daily.", "Skied once."],
    ),
    "MCP memory server": ([GRAPH], ["Ida Berg: Sails", "Ida Berg lives in Oslo."]),
}
FILES = [
    *(("a.json", data) for shapes, _ in SAMPLES.values() for data in shapes),
    ("a.json", as_json([CLAUDE_MEMORIES])),
    ("a.ndjson", OURS),
    ("MEMORY.md", NOTES),
    ("a.zip", make_zip({"b.zip": make_zip({"conversations.json": as_json([CLAUDE])})})),
    ("a.zip", make_zip({"conversations.json": as_json([CHATGPT]), "USER.md": NOTES})),
]


def findings(data, name="export.json"):
    return list(read_export(name, io.BytesIO(data), NOW))


def found(data, name="export.json"):
    return [each for each in findings(data, name) if isinstance(each, Found)]


def items(data, name="export.json"):
    return [each.item for each in found(data, name) if each.item]


def left_out(data):
    return {each.omission.part for each in found(data) if each.omission}


def texts(data, name="export.json"):
    parts = (
        item.turns if isinstance(item, PortableConversation) else [item]
        for item in items(data, name)
    )
    return [each.text for part in parts for each in part]


def problems(data, name="export.json"):
    return [str(each) for each in findings(data, name) if isinstance(each, Problem)]


def cause_of_refusal(data, name="export.json"):
    with pytest.raises(DocumentError) as refusal:
        findings(data, name)
    return refusal.value.cause


@pytest.mark.parametrize("product", SAMPLES)
def test_a_product_is_recognised_by_content_zipped_or_not(product):
    shapes, expected = SAMPLES[product]
    for data in shapes:
        zipped = make_zip(
            {"x/user.json": '{"email": "a"}', "x/data.json": data, "._data.json": "\0"}
        )
        for saved in (data, zipped):
            assert texts(saved, "download") == expected
            assert {each.product for each in found(saved, "download")} == {product}
            assert problems(saved, "download") == []


def test_a_chatgpt_export_in_several_files_is_read_whole():
    parts = {
        f"conversations-00{number}.json": as_json([chatgpt_conversation(text, [text])])
        for number, text in enumerate(["One", "Two"])
    }
    assert texts(make_zip(parts), "a.zip") == ["One", "Two"]


def test_names_and_links_in_chatgpts_spans_are_kept():
    spans = [
        'entity\ue202["city","Gent \\"Oost\\"","Belgium"]',
        "entity\ue202Ida Berg",
        "url\ue202the timetable\ue202https://example.org/t",
        "url\ue202a source\ue202turn0search1",
        "cite\ue202turn0search1",
    ]
    reply = ", ".join(f"\ue200{each}\ue201" for each in spans)
    assert texts(as_json([chatgpt_conversation("c", ["Where?", reply])]))[1] == (
        'Gent "Oost", Ida Berg, [the timetable](https://example.org/t), a source,'
    )


def nested(data, depth):
    for _ in range(depth):
        data = make_zip({"Activity/Conversations-1.zip": data, "report.html": "<p>"})
    return data


def test_zips_inside_a_zip_are_read_and_other_files_are_named():
    inner = make_zip({"conversations.json": as_json([CHATGPT]), "user.json": "{}", "a.png": "x"})
    assert texts(nested(inner, 2), "a.zip") == SAMPLES["ChatGPT"][1]
    others = {each.path for each in findings(nested(inner, 1)) if isinstance(each, OtherFile)}
    inside = "Activity/Conversations-1.zip"
    assert others == {"report.html", f"{inside}/user.json", f"{inside}/a.png"}


def test_zips_inside_a_zip_share_one_bound_on_depth_number_and_size():
    inner = make_zip({"conversations.json": as_json([CHATGPT])})
    assert cause_of_refusal(nested(inner, 30)) == "too-large"
    empty = make_zip({"a.json": "{}"})
    assert cause_of_refusal(make_zip({f"{n}.zip": empty for n in range(300)})) == "too-large"
    bomb = packed_tightly(b" " * 6_000_000)
    assert cause_of_refusal(make_zip({f"{n}.zip": bomb for n in range(50)})) == "too-large"


def claude_message(name, parent, sender, text, minute, **fields):
    at = f"2025-01-01T00:{minute:02}:00Z"
    link = {"parent_message_uuid": parent, "created_at": at}
    return {"uuid": name, "sender": sender, "text": text, **link, **fields}


def test_claudes_edited_branches_and_thinking_are_left_out_and_named():
    thinking = [{"type": "thinking", "thinking": "Hm."}]
    messages = [
        claude_message("1", "00000000-0000-4000-8000-000000000000", "human", "Hello.", 0),
        claude_message("2", "1", "assistant", "<antThinking>Hm.</antThinking>Yes?", 1),
        claude_message("5", "2", "human", "I live in Ghent.", 4, attachments=[{"file_name": "a"}]),
        claude_message("6", "5", "assistant", "Hm.", 5, content=thinking),
        claude_message("7", "gone", "human", "Still there?", 6),
        claude_message("3", "2", "human", "I live in Bern.", 2),
        claude_message("4", "3", "assistant", "Bern is fine.", 3),
    ]
    data = as_json([{"uuid": "c", "chat_messages": messages}])
    assert texts(data) == ["Hello.", "Yes?", "I live in Ghent.", "Still there?"]
    assert left_out(data) == {ExportPart.ABANDONED, ExportPart.REASONING, ExportPart.ATTACHMENT}


def test_claudes_projects_keep_their_memories_apart_under_their_names():
    memories = {"project_memories": {"id-1": "Uses Go.", "id-2": "Uses Rust.", "id-3": "Uses C."}}
    project = {"name": "Kiln", "docs": []}
    files = {
        "memories-000.zip": make_zip({"memories.json": as_json(memories)}),
        "projects-000.zip": make_zip(
            {f"{n}.json": as_json({"uuid": f"id-{n}", **project}) for n in (1, 2)}
        ),
    }
    projects = [each.project for each in items(make_zip(files))]
    assert projects == ["Kiln", "Kiln id-2", "Claude project id-3"]


def test_claudes_list_of_links_says_what_to_download():
    manifest = as_json({"data_files": [{"export_url": "https://example.org/a.zip"}]})
    for data in (manifest, make_zip({"manifest.json": manifest})):
        with pytest.raises(DocumentError, match="download the zips"):
            findings(data)


def test_an_open_webui_reply_is_found_in_its_output():
    output = [
        {"type": "reasoning", "content": [{"type": "output_text", "text": "Hm."}]},
        {"type": "message", "content": [{"type": "output_text", "text": "Ash."}]},
    ]
    reply = {"parentId": "a", "role": "assistant", "content": "", "output": output}
    history = {"messages": {"a": {"role": "user", "content": "Oars?"}, "b": reply}}
    assert texts(as_json({"history": history})) == ["Oars?", "Ash."]


def test_a_transcript_belongs_to_the_project_of_its_folder_and_names_what_is_left_out():
    for lines in (CLAUDE_CODE, CODEX):
        assert items(as_lines(*lines))[0].project == "orchard"
        assert left_out(as_lines(*lines)) >= {
            ExportPart.ABANDONED,
            ExportPart.TOOL,
            ExportPart.INSERTED,
        }
    at_home = claude_code_line("a", None, "user", "Hi.", cwd="/Users/ida")
    assert items(as_lines(at_home))[0].project == ""


def test_a_turn_without_a_time_takes_the_one_before_it():
    asked = items(as_json([CHATGPT]))[0].turns[0]
    assert asked.at == datetime.fromtimestamp(MARCH_2021, UTC)


def test_parents_in_a_circle_end_the_branch():
    mapping = {"a": chatgpt_node("user", ["A"], "b"), "b": chatgpt_node("user", ["B"], "a")}
    assert texts(as_json([{"mapping": mapping, "current_node": "a"}])) == ["B", "A"]


def test_claudes_memories_lose_their_headings():
    assert texts(as_json([CLAUDE_MEMORIES])) == [
        "Runs a bakery.",
        "Moved it.",
        "Opens at six.",
        "Ida: Sails.",
    ]


def test_what_openmemory_set_aside_stays_aside():
    assert [each.state for each in items(as_json(OPEN_MEMORY))] == [State.LIVE, State.ARCHIVED]


def test_markdown_gives_bullets_with_their_category_and_user_md_pins_them():
    figs, name = items(NOTES, "USER.md")
    assert (figs.text, figs.category, figs.pinned) == (
        "Likes figs\nand dates.",
        Category.PREFERENCES,
        True,
    )
    assert name.text == "Name: Ida"
    assert not items(NOTES, "MEMORY.md")[0].pinned


def test_entries_between_section_signs_stay_whole():
    assert texts("One.\nMore.\n§\nTwo.\n§\n".encode(), "MEMORY.md") == ["One.\nMore.", "Two."]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_other_encodings_and_line_ends_change_nothing(encoding, line_end):
    fact = "Aime le café, les crêpes et la pâtisserie."
    saved = {
        "a.json": json.dumps([{"memory": fact}], indent=1, ensure_ascii=False),
        "a.ndjson": f'\n{{"memory": "{fact}"}}\n\n',
        "MEMORY.md": f"# Memory\n\n- {fact}\n",
    }
    for name, text in saved.items():
        data = text.replace("\n", line_end).encode(encoding)
        if encoding == "cp1252" and "json" in name:
            assert cause_of_refusal(data, name) == "encoding"
        else:
            assert texts(data, name) == [fact]


@pytest.mark.parametrize(
    "written", ["2021-03-06T03:06:40Z", "2021-03-06 03:06:40", MARCH_2021, MARCH_2021 * 1000]
)
def test_dates_are_read_in_each_spelling(written):
    (memory,) = items(mem0_export("Knits.", created_at=written))
    assert memory.said_at == datetime.fromtimestamp(MARCH_2021, UTC)


def test_a_future_date_is_clamped():
    assert items(mem0_export("Knits.", created_at="2099-01-01"))[0].said_at == NOW


def test_bad_lines_are_reported_by_number_without_their_text():
    data = b"".join(
        [
            b'{"memory": "secret\n',
            as_lines({"memory": "One."}, {"type": "memory", "text": "A", "level": "secret"}),
            b"\n" + b"[" * 50_000 + b"\n",
            as_lines({"secret": 1}, {"memory": "B", "created_at": "secret"}, {"memory": "Two."}),
        ]
    )
    reported = problems(data, "saved.txt")
    assert [each.partition(":")[0] for each in reported] == [f"line {n}" for n in (1, 3, 5, 6, 7)]
    assert "“level”" in reported[1]
    assert "secret" not in "".join(reported)
    assert texts(data, "saved.txt") == ["One.", "Two."]


def test_a_list_that_is_cut_short_gives_what_came_before():
    data = b'[\n{"memory": "One."},\n{"memory": 1},\n{"memory": "Two."},\n{"memory": "Th'
    assert texts(data) == ["One.", "Two."]
    assert [each.partition(":")[0] for each in problems(data)] == [
        "line 3, entry 2",
        "line 5, entry 4",
    ]


def test_half_an_emoji_does_not_cost_the_memory():
    assert texts(b'[{"memory": "Cut \\ud83d"}]') == ["Cut ?"]


def test_json_in_a_code_block_is_read():
    assert texts(b'```json\n[{"memory": "One."}]\n```\n', "pasted.txt") == ["One."]


def packed_tightly(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.json", data)
    return buffer.getvalue()


def test_refusals_name_the_cause():
    assert cause_of_refusal(b"") == "empty"
    assert cause_of_refusal(b'{"name": "package"}') == "unsupported"
    assert cause_of_refusal(b'{"results": [{"memory": "Cut') == "damaged"
    assert cause_of_refusal(make_zip({"a.json": GRAPH})[:-30]) == "damaged"
    assert cause_of_refusal(make_zip({"photo.png": "x"})) == "unsupported"
    assert cause_of_refusal(packed_tightly(b" " * 20_000_000)) == "too-large"
    assert cause_of_refusal(as_lines({"type": "keepsake", "version": 3})) == "unsupported"


def sorted_names(files, as_exports=None):
    given = [FolderFile(name, len(data), partial(io.BytesIO, data)) for name, data in files.items()]
    arrivals = sort_arrivals(given, as_exports=as_exports)
    return [each.name for each in arrivals.exports], [each.name for each in arrivals.documents]


def test_content_tells_an_export_from_a_document():
    export, notes = as_json([CHATGPT]), {f"{n}.md": "A note." for n in range(30)}
    exports = {
        "a.JSON": mem0_export("Knits."),
        "MEMORY (1).md": NOTES,
        "user.md": NOTES,
        "portal.zip": nested(make_zip({"conversations.json": export}), 1),
    }
    documents = {
        "in-memory.md": NOTES,
        "package.json": b'{"name": "package"}',
        "vault.zip": make_zip({**notes, "MEMORY.md": NOTES, "a/b/conversations.json": export}),
    }
    assert sorted_names(exports | documents) == ([*exports], [*documents])
    assert sorted_names({"a.pdf": b"%PDF-1.4"}, as_exports=True) == ([], ["a.pdf"])


def test_the_files_of_one_product_are_imported_together():
    files = {f"{n}.jsonl": as_lines(*CODEX) for n in range(3)}
    assert sorted_names(files) == (["3 files of Codex"], [])


JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.floats()
    | st.integers()
    | st.text('a"\\[]{},\n\ud83d', max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('k"\\'), inner, max_size=3),
    max_leaves=6,
)
SEEDED = settings(max_examples=25, derandomize=True, deadline=None, database=None)


@settings(SEEDED, max_examples=100)
@given(st.lists(JSON_VALUES, max_size=4), st.integers(1, 7))
def test_records_are_split_alike_wherever_the_chunks_end(values, chunk_bytes):
    class Trickle(io.BytesIO):
        def read(self, _):
            return super().read(chunk_bytes)

    records = [{"value": value} for value in values]
    split = splitting.split_values(Trickle(as_json(records)), is_list=True)
    assert [record.data for record in split] == [as_json(record) for record in records]


def read_or_refuse(data, name):
    try:
        assert findings(data, name)
    except DocumentError as refusal:
        assert refusal.cause


@pytest.mark.parametrize(("name", "data"), FILES, ids=range(len(FILES)))
@SEEDED
@given(choose=st.data())
def test_a_cut_or_altered_file_is_read_or_refused(name, data, choose):
    start = choose.draw(st.integers(0, len(data)))
    end = choose.draw(st.sampled_from([start, start + 1, start + 9, len(data)]))
    read_or_refuse(data[:start] + choose.draw(st.binary(max_size=4)) + data[end:], name)


def with_one_value_replaced(record, choose):
    if not isinstance(record, dict | list) or not record or choose.draw(st.integers(0, 5)) == 5:
        return choose.draw(JSON_VALUES)
    copy = record.copy()
    key = choose.draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    copy[key] = with_one_value_replaced(copy[key], choose)
    return copy


RECORDS = [
    *(CHATGPT, CLAUDE, OPEN_WEBUI, CLAUDE_MEMORIES, OPEN_MEMORY[0]),
    *map(json.loads, (GRAPH + OURS).splitlines()),
]


@pytest.mark.parametrize("record", RECORDS, ids=range(len(RECORDS)))
@SEEDED
@given(choose=st.data())
def test_a_field_of_any_other_type_is_read_or_refused(record, choose):
    read_or_refuse(as_json([with_one_value_replaced(record, choose)]), "a.json")


@pytest.mark.parametrize("lines", [CLAUDE_CODE, CODEX], ids=["Claude Code", "Codex"])
@settings(SEEDED, max_examples=60)
@given(choose=st.data())
def test_a_transcript_with_lines_reordered_or_altered_is_read_or_refused(lines, choose):
    drawn = choose.draw(st.lists(st.sampled_from(lines), max_size=20))
    altered = with_one_value_replaced(choose.draw(st.sampled_from(lines)), choose)
    read_or_refuse(as_lines(*drawn[:2], altered, *drawn[2:]), "a.jsonl")


@needs_shared_data
def test_real_exports_are_read_without_a_problem():
    for path in (SHARED_DATA / "exports").iterdir():
        assert texts(path.read_bytes(), path.name), path.name
        assert problems(path.read_bytes(), path.name) == []
