import pytest

from keepsake.documents.reading import read_blocks
from keepsake.errors import DocumentError
from tests.support.documents import make_epub, make_odt, xml

CHAPTERS = {
    "part one.xhtml": "<html><head><title/></head><body><h1>Ebb</h1><p>Out.</p></body></html>",
    "lost.xhtml": "",
    "b.xhtml": "<h2>Mud</h2><a id='x'/><p>Walk.</p>",
}


def test_a_book_is_read_in_its_order_under_its_headings(read):
    book = make_epub(CHAPTERS)
    assert read("a.epub", book) == (
        ["Tides", "Ebb", "Out.", "Mud", "Walk."],
        ["chapters that the file lacks: 2"],
    )
    assert str(read_blocks("a.epub", book)[-1].location) == "Ebb › Mud"


def test_a_book_with_copy_protection_is_refused(read):
    listing = xml("encryption", '<CipherReference URI="book/b.xhtml"/>')
    with pytest.raises(DocumentError, match="copy protection"):
        read("a.epub", make_epub(CHAPTERS, {"META-INF/encryption.xml": listing}))


def test_open_document_text_keeps_lists_tables_notes_and_footers(read):
    body = """<tracked-changes><deletion><p>Gone</p></deletion></tracked-changes>
    <h outline-level="1">Plan</h>
    <p>Dig<s/>deep<note note-class="footnote"><note-citation>1</note-citation>
      <note-body><p>With care</p></note-body></note>.<frame><image/></frame></p>
    <p style-name="secret">Hidden</p>
    <list style-name="L"><list-item><p>Spade</p></list-item><list-item><p>Fork</p>
      <list><list-item><p>Small</p></list-item></list></list-item></list>
    <table><table-header-rows><table-row>
      <table-cell><p>Bed</p></table-cell><table-cell><p>May</p></table-cell>
      <table-cell><p>June</p></table-cell></table-row></table-header-rows>
      <table-row><table-cell><p>East</p></table-cell>
      <table-cell number-columns-repeated="2"><p>4</p></table-cell></table-row></table>"""
    styles = """<style name="secret"><text-properties display="none"/></style><list-style name="L">
    <list-level-style-number level="1" num-format="a" num-suffix=")"/></list-style>"""
    footer = "<footer><p>Draft <page-number>3</page-number></p></footer>"
    assert read("a.odt", make_odt(body, styles, footer)) == (
        [
            *("Plan", "Dig deep.", "Footnote: With care", "a) Spade", "b) Fork", "• Small"),
            *("Bed | May | June", "Bed: East | May: 4 | June: 4", "Draft"),
        ],
        ["tracked deletions (1)", "pictures (1)", "pieces of hidden text (1)"],
    )
