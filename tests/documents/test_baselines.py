"""A raised or lowered digit never joins the number beside it."""

import pytest

from keepsake import read_document
from keepsake.documents.baselines import Baseline, join_runs
from keepsake.index.terms import terms_of
from tests.support import documents as build

RUNS = [("Area 950", 0), ("2", 1), (" at 10", 0), ("-", 1), ("3", 1), (" in H", 0), ("2", -1)]


def each_run(template, *marks):
    """`marks` are for normal, raised and lowered text."""
    return "".join(template.format(text=text, mark=marks[shift]) for text, shift in RUNS)


ALIGNMENTS = ("baseline", "superscript", "subscript")
WORD_RUN = "<w:r><w:rPr>{mark}</w:rPr><w:t>{text}</w:t></w:r>"
WORD_STYLES = "".join(
    f'<w:style w:styleId="{name}"><w:rPr><w:vertAlign w:val="{name}"/></w:rPr></w:style>'
    for name in ALIGNMENTS
)
SLIDE_RUNS = each_run('<a:r><a:rPr baseline="{mark}"/><a:t>{text}</a:t></a:r>', 0, 30000, -25000)
CELL_RUNS = each_run('<r><rPr><vertAlign val="{mark}"/></rPr><t>{text}</t></r>', *ALIGNMENTS)
PDF_RUNS = each_run("/F1 {mark} Ts ({text}) Tj ", "10 Tf 0", "7 Tf 4", "7 Tf -2")


def word_file(setting, *values):
    runs = each_run(WORD_RUN, *(f'<w:{setting} w:val="{value}"/>' for value in values))
    return build.make_word_file(f"<w:p>{runs}</w:p>", styles=build.xml("w:styles", WORD_STYLES))


FILES = {
    "aligned.docx": word_file("vertAlign", *ALIGNMENTS),
    "styled.docx": word_file("rStyle", *ALIGNMENTS),
    "moved.docx": word_file("position", 0, 8, -4),
    "a.pptx": build.make_deck([f"<p:sp><p:txBody><a:p>{SLIDE_RUNS}</a:p></p:txBody></p:sp>"]),
    "a.xlsx": build.make_workbook(
        {"S": f"<sheetData><row><c><is>{CELL_RUNS}</is></c></row></sheetData>"}
    ),
    "a.pdf": build.make_drawn_pdf([f"BT 72 700 Td {PDF_RUNS} ET".encode()]),
    "turned.pdf": build.make_drawn_pdf([f"BT 0 1 -1 0 90 90 Tm {PDF_RUNS} ET".encode()]),
    "a.html": each_run("<{mark}>{text}</{mark}>", "b", "sup", "sub").encode(),
    "a.odt": build.make_odt(
        "<p>" + each_run('<span style-name="{mark}">{text}</span>', "", "up", "down") + "</p>",
        '<style name="up"><text-properties text-position="33% 58%"/></style>'
        '<style name="down"><text-properties text-position="sub 58%"/></style>',
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_a_number_never_changes(name):
    text = " ".join(read_document(name, FILES[name]).split())
    assert text.endswith("Area 950² at 10⁻³ in H₂")


@pytest.mark.parametrize(
    ("base", "raised", "expected"),
    [("1", "st", "1st"), ("2", "n+1", "2^(n+1)"), ("2", "x", "2^x"), ("9", "0.5 ", "9^(0.5) ")],
)
def test_what_has_no_raised_form_is_marked_unless_it_is_an_ending(base, raised, expected):
    assert join_runs([(base, Baseline.NORMAL), (raised, Baseline.RAISED)]) == expected


def test_search_finds_the_base_of_a_power_and_not_another_number():
    assert terms_of("950").keys() <= terms_of("950²").keys()
    assert not terms_of("9502").keys() & terms_of("950²").keys()
