import pytest

from keepsake.documents.chunking import chunk
from keepsake.documents.formats.typesetting import undo_typesetting
from keepsake.documents.reading import read_blocks, read_document
from tests.support.documents import draw_text, make_drawn_pdf, make_pdf


def read(data):
    return read_document("a.pdf", data)


def test_pages_keep_their_numbers_past_an_empty_one():
    blocks = read_blocks("a.pdf", make_pdf(["Café (one)", "", "Three", "Four"]))
    assert [(block.text, str(block.location), block.progress) for block in blocks] == [
        ("Café (one)", "page 1", 0.25),
        ("Three", "page 3", 0.75),
        ("Four", "page 4", 1),
    ]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("a long expe-\ndition", "a long expedition"),
        ("in non-\nEnglish text", "in non-English text"),
        ("a well-fed cat, a well-\nfed dog", "a well-fed cat, a well-fed dog"),
        ("a list -\nof things", "a list -\nof things"),
    ],
)
def test_words_broken_at_a_line_end_are_rejoined(lines, expected):
    assert read(make_pdf([lines])) == expected


def test_a_word_broken_at_a_page_end_is_rejoined():
    pages = ["a long expe-\n1", "dition, north-", "West"]
    assert read(make_pdf(pages)) == "a long expedition,\n1\n\nnorth-\n\nWest"


def test_ligatures_become_letters():
    assert undo_typesetting("e\ufb03cient \ufb02ow") == "efficient flow"


def test_arabic_vowel_signs_and_spaces_return_to_their_places():
    assert undo_typesetting("شك \u064bرا Rustجيد") == "شكر\u064bا Rust جيد"


def test_columns_are_read_one_after_the_other():
    page = b"".join(
        draw_text(f"{side} {line}", x, 700 - 12 * line)
        for side, x in (("west", 72), ("east", 330))
        for line in (1, 2)
    )
    assert read(make_drawn_pdf([page])) == "west 1\nwest 2\neast 1\neast 2"


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("turn", ["1 0 0 1", "0 1 -1 0", "-1 0 0 -1", "0 -1 1 0"])
def test_rotated_pages_and_rotated_text_read_the_same(turn, degrees):
    lines = draw_text("first", 0, 20) + draw_text("line", 23, 20) + draw_text("second line", 0, 0)
    page = f"{turn} 300 400 cm ".encode() + lines
    text = read(make_drawn_pdf([page], page_entries=f"/Rotate {degrees}"))
    assert text == "first line\nsecond line"


def test_running_headers_appear_once_and_repeated_body_text_stays():
    page = draw_text("Harbour report", y=760) + draw_text("All is calm.") + draw_text("Draft", y=30)
    text = read(make_drawn_pdf([page] * 3))
    assert [text.count(line) for line in ("Harbour report", "Draft", "All is calm.")] == [1, 1, 3]


def test_notes_and_filled_form_fields_are_read():
    box = b"/Type /Annot /Rect [72 600 200 620]"
    annotations = [
        b"<< %s /Subtype /Text /Contents (Check this sum) >>" % box,
        b"<< %s /Subtype /Text /F 2 /Contents (Hidden) >>" % box,
        b"<< %s /Subtype /Widget /FT /Tx /T (f1) /TU (Surname) /V (Okafor) >>" % box,
        b"<< %s /Subtype /Widget /FT /Tx /T (Unfilled) >>" % box,
    ]
    data = make_drawn_pdf(
        [draw_text("Claim form")],
        page_entries="/Annots [4 0 R 5 0 R 6 0 R 7 0 R]",
        catalog_entries="/AcroForm << /Fields [6 0 R 7 0 R] >>",
        extra_objects=annotations,
    )
    assert read(data) == "Claim form\n\nCheck this sum\n\nSurname: Okafor"


def draw_rows(rows, top=700, lefts=(72, 220, 400)):
    return b"".join(
        draw_text(cell, x, top - 14 * number)
        for number, row in enumerate(rows)
        for x, cell in zip(lefts, row, strict=False)
        if cell
    )


def column_names(*pages):
    blocks = read_blocks("a.pdf", make_drawn_pdf(list(pages)))
    return [block.column_names for block in blocks]


NAMES = ("Crop", "Grower", "Stored in")
ROW = ("Winter pears", "Ida of the hill", "The loft")
PROSE = "The harvest was good that year and nobody had a word to say against the weather"


@pytest.mark.parametrize("row", [ROW, ("Winter pears", "12", "4.50")])
@pytest.mark.parametrize("overleaf", [[], [NAMES]])
def test_a_table_has_its_column_names_in_every_chunk(row, overleaf):
    first = draw_rows([[PROSE], NAMES, *[row] * 40]) + draw_text("1", 300, 80)
    pdf = make_drawn_pdf([first, draw_rows([*overleaf, *[row] * 40]), draw_text(PROSE)])
    passages = [each.text for each in chunk(list(read_blocks("a.pdf", pdf)))]
    tables = [text for text in passages if "pears" in text]
    assert len(tables) > 1
    assert all(text.count("Crop Grower Stored in\n") == 1 for text in tables)
    assert sum(text.count("pears") for text in tables) == 80
    assert passages[-1] == PROSE


def test_names_and_cells_may_wrap():
    rows = [("Crop", "Grown"), ("", "by", "Store"), *[ROW, ("", "and Tom")] * 4, ROW, [PROSE]]
    assert column_names(draw_rows(rows)) == ["Crop Grown by Store", ""]


def test_two_tables_keep_their_own_names():
    rows = [NAMES, *[ROW] * 4, [PROSE], ("Tool", "Owner", "Shed"), *[ROW] * 4]
    assert column_names(draw_rows(rows)) == ["Crop Grower Stored in", "", "Tool Owner Shed"]


@pytest.mark.parametrize("turn", ["0 1 -1 0 750 0", "-1 0 0 -1 612 792", "0 -1 1 0 -150 700"])
def test_a_table_may_lie_on_its_side(turn):
    assert column_names(f"{turn} cm ".encode() + draw_rows([NAMES, *[ROW] * 4])) == [
        " ".join(NAMES)
    ]


@pytest.mark.parametrize("row", [["Winter Pears"], ("•", "Winter pears"), ("Crop:", "Pears")])
def test_lists_and_forms_are_no_tables(row):
    assert column_names(draw_rows([row] * 8)) == [""]
