"""Whatever happens to a file, reading it gives text or a KeepsakeError."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepsake.documents.chunking import chunk
from keepsake.documents.reading import read_blocks
from keepsake.errors import DocumentError
from tests.support import documents as build

NUMBERING = (
    '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="1"/>'
    '<w:numFmt w:val="lowerRoman"/><w:lvlText w:val="%1."/></w:lvl></w:abstractNum>'
    '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
)
WORD_BODY = (
    build.word_paragraph("# Plan")
    + '<w:p><w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr></w:pPr>'
    '<w:r><w:t>Dig</w:t><w:sym w:font="Arial" w:char="2713"/></w:r></w:p>'
    '<w:tbl><w:tr><w:tc><w:tcPr><w:gridSpan w:val="2"/></w:tcPr><w:p/></w:tc></w:tr></w:tbl>'
    '<w:altChunk r:id="aFChunk"/>'
)
SHEET = (
    '<sheetData><row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" s="0"><v>45000</v></c></row>'
    '</sheetData><mergeCells><mergeCell ref="A1:A2"/></mergeCells>'
)
OFFICE_FILES = {
    "a.docx": build.make_word_file(
        WORD_BODY,
        numbering=build.xml("w:numbering", NUMBERING),
        aFChunk="<h1>Tools</h1><table><tr><td>Spade<td>2</table>",
    ),
    "a.pptx": build.make_deck(
        [build.slide_shape("Plan", "title")],
        build.linked_parts("ppt/s1.xml", {"notesSlide": build.slide(build.slide_shape("Dig"))}),
    ),
    "a.xlsx": build.make_workbook(
        {"Plan": SHEET},
        sharedStrings=build.xml("sst", "<si><t>Dig</t></si>"),
        styles=build.xml("styleSheet", '<cellXfs><xf numFmtId="14"/></cellXfs>'),
    ),
}
FILES = OFFICE_FILES | {
    "a.txt": "Première ligne.\r\n\r\nSecond line.".encode("utf-16"),
    "a.md": b"---\na: b\n---\n# Plan\n```\ncode\n```\n| a | b |\n|---|---|\n| 1 | 2 |\nEnd\n===\n",
    "a.pdf": build.make_pdf(["A long expe-\ndition.", "Home again."]),
}
VALUE_OR_TAG = re.compile(rb'(?<==")[^"]*|(?<=>)[^<]+|<[^<>]*/>')
ODD_VALUES = [b"", b"-1", b"0", b"999999999", b"9" * 5000, b"nan", b"D800", b"_xD800_", b"../.."]

seeded = settings(derandomize=True, deadline=None, max_examples=100)


def assert_text_or_refusal(name, data):
    try:
        passages = chunk(list(read_blocks(name, data)))
    except DocumentError as refusal:
        assert refusal.cause
    else:
        assert passages
        assert all((passage.text + passage.location).encode() for passage in passages)


@st.composite
def altered(draw, data):
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(data)))
        patch = draw(st.binary(max_size=4))
        data = data[:start] + patch + data[start + draw(st.sampled_from([len(patch), 0, 30])) :]
    return data


@pytest.mark.parametrize("name", FILES)
def test_a_truncated_file_gives_text_or_a_refusal(name):
    for length in range(0, len(FILES[name]), 7):
        assert_text_or_refusal(name, FILES[name][:length])


@pytest.mark.parametrize("name", FILES)
@seeded
@given(data=st.data())
def test_altered_bytes_give_text_or_a_refusal(name, data):
    assert_text_or_refusal(name, data.draw(altered(FILES[name])))


@pytest.mark.parametrize("name", OFFICE_FILES)
@seeded
@given(data=st.data())
def test_an_altered_part_gives_text_or_a_refusal(name, data):
    parts = build.unzip(OFFICE_FILES[name])
    part = data.draw(st.sampled_from(sorted(parts)))
    content = parts[part]
    start, end = data.draw(
        st.sampled_from([each.span() for each in VALUE_OR_TAG.finditer(content)])
    )
    odd = content[:start] + data.draw(st.sampled_from(ODD_VALUES)) + content[end:]
    parts[part] = data.draw(st.just(odd) | altered(content))
    assert_text_or_refusal(name, build.make_zip(parts))
