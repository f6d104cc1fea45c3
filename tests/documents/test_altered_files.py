"""Whatever happens to a file, reading it gives text or a KeepsakeError."""

import asyncio
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from keepsake.documents.blocks import Scan
from keepsake.documents.chunking import chunk
from keepsake.documents.formats.pictures import read_picture
from keepsake.documents.formats.straightening import evenly_lit, line_angle, turned, without_rules
from keepsake.documents.reading import read_blocks
from keepsake.errors import DocumentError
from keepsake.hosts.native.recogniser import NativeRecogniser
from tests.support import documents as build
from tests.support.scans import saved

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
PAGE = (
    '<meta charset="utf-8"><h1>Plan</h1><ol start="2"><li>Dig<sup>2</sup>&#233;</ol><table>'
    '<tr><th colspan="2">A<th rowspan="2">B<tr><td>1<td><img alt="c"/></table>'
)
ODT_BODY = (
    '<h outline-level="1">Plan</h><list style-name="L"><list-item start-value="2"><p>Dig<s/></p>'
    '</list-item></list><table><table-row><table-cell number-columns-repeated="2" '
    'number-rows-spanned="2"><p>A</p></table-cell></table-row></table>'
)
ODT_STYLES = '<list-style name="L"><list-level-style-number level="1" num-format="i"/></list-style>'
ZIPPED_FILES = {
    "a.epub": build.make_epub({"a.xhtml": PAGE}),
    "a.odt": build.make_odt(ODT_BODY, ODT_STYLES),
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
FILES = ZIPPED_FILES | {
    "a.html": PAGE.encode(),
    "a.csv": 'Plan\n\nTool;Count\n"Spade; ""big""";1,5\nRâteau;2\n'.encode(),
    "a.eml": build.make_mail("Dig.", "<p>Dig.</p>", {"Pläne.csv": b"a,b\n1,2"}),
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


@pytest.mark.parametrize("name", ZIPPED_FILES)
@seeded
@given(data=st.data())
def test_an_altered_part_gives_text_or_a_refusal(name, data):
    parts = build.unzip(ZIPPED_FILES[name])
    part = data.draw(st.sampled_from(sorted(parts.keys() - {"mimetype"})))
    content = parts[part]
    start, end = data.draw(
        st.sampled_from([each.span() for each in VALUE_OR_TAG.finditer(content)])
    )
    odd = content[:start] + data.draw(st.sampled_from(ODD_VALUES)) + content[end:]
    parts[part] = data.draw(st.just(odd) | altered(content))
    assert_text_or_refusal(name, build.make_zip(parts))


TAGS = "p div li ol table tr td th caption nav pre sup del script select option msup font title"
MARKUP = [form.format(tag) for tag in TAGS.split() for form in ("<{}>", "</{}>", "<{} hidden>")]


@seeded
@given(
    st.lists(st.sampled_from([*MARKUP, *["word", "<!--", "<![", "&#", "<a b='"] * 3]), max_size=30),
    st.sampled_from([1, 150]),
)
def test_any_tags_in_any_order_and_depth_give_text_or_a_refusal(tags, times):
    assert_text_or_refusal("a.html", "".join(tags).encode() * times)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF"])
@settings(seeded, max_examples=30)
@given(data=st.data())
def test_an_altered_picture_is_prepared_for_recognition_or_refused(kind, data):
    picture = Image.radial_gradient("L").resize(data.draw(st.tuples(*[st.integers(1, 30)] * 2)))
    file = saved([picture] * (2 if kind == "TIFF" else 1), kind)
    try:
        for piece in read_picture(data.draw(st.just(file) | altered(file))):
            if isinstance(piece, Scan):
                pixels = evenly_lit(asyncio.run(NativeRecogniser().decode(piece.picture, print)))
                assert without_rules(turned(pixels, line_angle(pixels) or 20)).size
    except DocumentError as refusal:
        assert refusal.cause in ("damaged", "too-large")
