from keepsake.documents.reading import read_blocks
from tests.support.documents import (
    drawing_paragraphs,
    linked_parts,
    make_deck,
    make_pptx,
    make_zip,
    relationships,
    slide,
    unzip,
    xml,
)
from tests.support.documents import slide_shape as shape


def read(data):
    return [(block.location.number, block.text) for block in read_blocks("a.pptx", data)]


def test_slides_come_in_their_shown_order():
    parts = unzip(make_pptx(["Stored first", "Stored second"]))
    parts["ppt/_rels/presentation.xml.rels"] = relationships({"s1": "s2.xml", "s2": "s1.xml"})
    assert read(make_zip(parts)) == [(1, "Stored second"), (2, "Stored first")]


def test_the_title_leads_groups_are_opened_and_hidden_shapes_are_left_out():
    hidden = shape("Hidden").replace('id="2"', 'id="2" hidden="1"')
    group = f"<p:grpSp><p:grpSp>{shape('Grouped')}{hidden}</p:grpSp></p:grpSp>"
    assert read(make_deck([group + shape("Title", "title")])) == [(1, "Title"), (1, "Grouped")]


def test_notes_and_comments_stay_with_their_slide():
    answer = f"<p:txBody>{drawing_paragraphs('Yes')}</p:txBody>"
    reply = f"<p:replyLst><p:reply>{answer}</p:reply></p:replyLst>"
    thread = f"<p:cm>{reply}<p:txBody>{drawing_paragraphs('Ready?')}</p:txBody></p:cm>"
    number = shape("2", "sldNum").replace("<a:r>", '<a:fld type="slidenum">')
    number = number.replace("</a:r>", "</a:fld>")
    linked = {
        "notesSlide": slide(shape("Pause here", "body") + number),
        "comments": xml("p:cmLst", f"<p:cm><p:text>Too long</p:text></p:cm>{thread}"),
    }
    data = make_deck([shape("One"), ""], linked_parts("ppt/s2.xml", linked))
    texts = ["Notes: Pause here", "Comment: Too long", "Comment: Ready?", "Comment: Yes"]
    assert read(data) == [(1, "One"), *((2, text) for text in texts)]


def test_footers_and_a_masters_own_text_appear_once_and_its_prompts_never():
    layout = {"slideLayout": slide(shape("Type a title", "title"))}
    parts = (
        linked_parts("ppt/s1.xml", layout)
        | linked_parts("ppt/s2.xml", layout)
        | linked_parts("ppt/slideLayout.xml", {"slideMaster": slide(shape("Motto"))})
    )
    data = make_deck([shape(text) + shape("Footer", "ftr") for text in ("One", "Two")], parts)
    assert read(data) == [(1, "One"), (1, "Footer"), (1, "Motto"), (2, "Two")]


def test_numbered_items_are_labelled():
    numbered = '<a:p><a:pPr><a:buAutoNum type="alphaLcParenR" startAt="2"/></a:pPr>'
    data = make_deck([shape("Wash\nDry").replace("<a:p>", numbered)])
    assert read(data) == [(1, "b) Wash\nc) Dry")]


def test_table_rows_keep_their_column_names():
    def row(*texts):
        cells = (
            f"<a:tc><a:txBody>{drawing_paragraphs(text)}</a:txBody></a:tc>"
            if text
            else '<a:tc vMerge="1"/>'
            for text in texts
        )
        return f"<a:tr>{''.join(cells)}</a:tr>"

    rows = row("Day", "Task") + row("Monday", "Dig") + row("", "Plant")
    data = make_deck([f"<p:graphicFrame><a:tbl>{rows}</a:tbl></p:graphicFrame>"])
    assert read(data)[-1] == (1, "Day: Monday | Task: Plant")
