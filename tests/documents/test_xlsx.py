from xml.sax.saxutils import quoteattr

import pytest

from keepsake.documents.reading import read_blocks, read_document
from tests.support.documents import (
    linked_parts,
    make_workbook,
    make_xlsx,
    sheet_data,
    slide_shape,
    xml,
)

TABLE = [["Fruit", "Crates"], ["Pears", 4], ["Plums", None], ["Figs", 7]]
LINES = ["Fruit | Crates", "Fruit: Pears | Crates: 4", "Fruit: Plums", "Fruit: Figs | Crates: 7"]


def lines(data):
    return read_document("a.xlsx", data).split("\n\n")[1:]


def one_cell(cell, **options):
    (line,) = lines(make_workbook({"S": f"<sheetData><row>{cell}</row></sheetData>"}, **options))
    return line


def styles(format_id, code=None):
    custom = f'<numFmt numFmtId="{format_id}" formatCode={quoteattr(code)}/>' if code else ""
    used = f'<cellXfs><xf numFmtId="{format_id}"/></cellXfs>'
    return xml("styleSheet", f"<numFmts>{custom}</numFmts>{used}")


def test_every_filled_sheet_stands_under_its_name():
    blocks = read_blocks("a.xlsx", make_xlsx({"R&D": [["a"]], "Blank": [], "Sales": [[1]]}))
    assert [(str(block.location), block.text) for block in blocks] == [
        ("R&D", "R&D"),
        ("R&D", "a"),
        ("Sales", "Sales"),
        ("Sales", "1"),
    ]


@pytest.mark.parametrize(
    "rows",
    [
        TABLE,
        [["Harvest"], *TABLE],
        [["Harvest"], [], [], *TABLE],
        [["Author:", "Ines"], ["Week", 14], [], *TABLE],
        [[], *([None, None, *row] for row in TABLE)],
        [spaced for row in TABLE for spaced in (row, [None, " "])],
    ],
    ids=["clean", "title", "title and gap", "details", "margins", "empty rows"],
)
def test_rows_keep_their_column_names_however_the_sheet_is_laid_out(rows):
    assert lines(make_xlsx({"S": rows}))[-4:] == LINES


@pytest.mark.parametrize(
    "above", [[["Stock", None, "Sales"], []], [["Author", "Ines"], ["Site", "North"]], []]
)
def test_the_header_is_found_below_narrower_rows_and_may_leave_its_corner_empty(above):
    rows = [
        *above,
        [None, "Kind", "Farm", "Grade", "Buyer"],
        ["Lot A", "Pear", "Hill", "Top", "Co"],
    ]
    expected = "Lot A | Kind: Pear | Farm: Hill | Grade: Top | Buyer: Co"
    assert lines(make_xlsx({"S": rows}))[-1] == expected


def test_a_second_table_brings_its_own_column_names():
    rows = [*TABLE, [], ["Picker", "Hours"], ["Ines", 6], [], ["By year"], [None, 2023, 2024]]
    text = lines(make_xlsx({"S": [*rows, ["Pears", 1, 2]]}))
    assert "Picker: Ines | Hours: 6" in text
    assert text[-1] == "Pears | 2023: 1 | 2024: 2"


@pytest.mark.parametrize(
    ("format_id", "code", "stored", "expected"),
    [
        (0, None, "0.30000000000000004", "0.3"),
        (14, None, "45351", "2024-02-29"),
        (14, None, "1", "1900-01-01"),
        (14, None, "1e99", "1e99"),
        (22, None, "45351.75", "2024-02-29 18:00:00"),
        (20, None, "0.5625", "13:30:00"),
        (46, None, "1.5", "36:00:00"),
        (10, None, "0.075", "7.5%"),
        (170, "[$-407]mmmm\\ yyyy", "45351", "2024-02-29"),
        (170, '0.0 "days"', "3", "3"),
        (170, "[Red]0.00E+00", "3", "3"),
        (170, '"$"#,##0.00', "-1200.5", "-$1200.5"),
        (170, "#,##0\\ [$CHF-807]", "80", "80 CHF"),
        (170, "00000", "2134", "02134"),
    ],
)
def test_numbers_are_written_as_what_they_stand_for(format_id, code, stored, expected):
    assert one_cell(f"<c><v>{stored}</v></c>", styles=styles(format_id, code)) == expected


def test_dates_can_count_from_1904():
    options = {"styles": styles(14), "settings": '<workbookPr date1904="1"/>'}
    assert one_cell("<c><v>366</v></c>", **options) == "1905-01-01"


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ('<c t="s"><v>0</v></c>', "富士山"),
        ('<c t="b"><v>1</v></c>', "TRUE"),
        ('<c t="e"><v>#N/A</v></c>', "#N/A"),
        ('<c t="d"><v>2024-02-29T00:00:00Z</v></c>', "2024-02-29"),
        ('<c t="str"><f>A1&amp;B1</f><v>one_x000D_\ntwo</v></c>', "one\ntwo"),
    ],
)
def test_each_type_of_cell_is_read(cell, expected):
    entry = "<si><r><t>富士</t></r><r><t>山</t></r><rPh><t>フジサン</t></rPh></si>"
    assert one_cell(cell, sharedStrings=xml("sst", entry)) == expected


def test_a_cell_merged_downwards_belongs_to_each_of_its_rows():
    rows = sheet_data([["Fruit", "Crates"], ["Pears", 4], [None, 5], [None, 6]])
    data = make_workbook({"S": rows + '<mergeCells><mergeCell ref="A2:A3"/></mergeCells>'})
    assert lines(data)[2:] == ["Fruit: Pears | Crates: 5", "Crates: 6"]


def test_a_far_cell_costs_no_more_than_a_near_one():
    far = '<row r="1048576"><c r="XFD1048576"><v>2</v></c></row>'
    sheet = f'<sheetData><row r="1"><c r="A1"><v>1</v></c></row>{far}</sheetData>'
    assert lines(make_workbook({"S": sheet})) == ["1", "2"]


def test_text_boxes_comments_and_printed_headers_are_read():
    notes = "".join(
        f'<comment ref="{cell}"><text><t>{text}</t></text></comment>'
        for cell, text in (("A1", "Estimate"), ("B1", "Notice for old programs"))
    )
    linked = {
        "drawing": xml("wsDr", slide_shape("Boxed")),
        "comments": xml("comments", f"<commentList>{notes}</commentList>"),
        "threadedComment": xml("list", '<comment ref="B1"><text>Agreed</text></comment>'),
    }
    header = '<headerFooter><oddHeader>&amp;L&amp;"Arial"&amp;12R&amp;&amp;D&amp;RDraft</oddHeader>'
    sheet = f"{sheet_data([[1]])}{header}</headerFooter>"
    assert lines(make_workbook({"S": sheet}, linked_parts("xl/s1.xml", linked))) == [
        "1",
        "Boxed",
        "Comment on B1: Agreed",
        "Comment on A1: Estimate",
        "R&D Draft",
    ]


@pytest.mark.parametrize(
    "header",
    [
        [[None, 2025, None, 2026], ["Site", "Plan", "Actual", "Plan", "Actual"]],
        [["Site", 2025, None, 2026], [None, "Plan", "Actual", "Plan", "Actual"]],
        [["Site", 2025, None, 2026], ["Site", "Plan", "Actual", "Plan", "Actual"]],
        [[None, 2025, 2025, 2026, 2026], ["Site", "Plan", "Actual", "Plan", "Actual"]],
        [["Budget"], [], ["Site", 2025, 2025, 2026, 2026], [None, *["Plan", "Actual"] * 2]],
        [["Budget"], [None, 2025, None, 2026], ["Site", "Plan", "Actual", "Plan", "Actual"]],
    ],
)
def test_a_value_under_two_header_rows_has_both_names(header):
    assert lines(make_xlsx({"S": [*header, ["North", 1, 2, 3, 4]]}))[-1] == (
        "Site: North | 2025 Plan: 1 | 2025 Actual: 2 | 2026 Plan: 3 | 2026 Actual: 4"
    )


def test_one_group_or_three_header_rows_are_kept_too():
    names, values = ["Site", "Plan", "Actual"], ["North", 1, 2]
    one = lines(make_xlsx({"S": [[None, 2025], names, values]}))
    assert one[-1] == "Site: North | 2025 Plan: 1 | 2025 Actual: 2"
    above = [[None, 2025, None, None, None, 2026], [None, "Q1", None, "Q2", None, "Q1"]]
    three = lines(make_xlsx({"S": [*above, names + names[1:] * 2, [*values, 3, 4, 5, 6]]}))
    assert three[-1].endswith("2025 Q2 Actual: 4 | 2026 Q1 Plan: 5 | 2026 Q1 Actual: 6")


def test_a_row_of_words_below_two_header_rows_is_data():
    header = [[None, "Home", None, "Work"], ["Name", "Town", "Keys", "Town", "Keys"]]
    rows = [["Ines", "Porto", "Yes", "Porto", "No"], ["Rui", "Faro", "No", "Faro", "No"]]
    assert lines(make_xlsx({"S": header + rows}))[-1] == (
        "Name: Rui | Home Town: Faro | Home Keys: No | Work Town: Faro | Work Keys: No"
    )
