import pytest

from keepsake.documents import limits
from keepsake.documents.reading import check_size
from keepsake.errors import DocumentError
from keepsake.hosts.reading import read_document
from tests.support.documents import (
    draw_text,
    make_docx,
    make_drawn_pdf,
    make_epub,
    make_odt,
    make_package,
    make_pdf,
    make_pptx,
    make_word_file,
    make_workbook,
    make_xlsx,
    make_zip,
    relationships,
    unzip,
    xml,
)

COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504)
REPEATED_CELL = (
    '<table><table-row><c number-columns-repeated="999999999"><p>a</p></c></table-row></table>'
)
WORDS = {
    "password": "password",
    "no-text": "no text",
    "legacy-format": "old binary format",
    "empty": "empty",
    "damaged": "damaged",
    "too-large": "too large",
    "unsupported": "not supported",
}


def assert_refused(name, data, cause, detail=""):
    with pytest.raises(DocumentError, match=WORDS[cause]) as refusal:
        read_document(name, data)
    assert refusal.value.cause == cause
    assert detail in str(refusal.value)


def locked_pdf():
    hashes = b"/O <%s> /U <%s>" % (b"11" * 32, b"22" * 32)
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 %s >> /ID [<00> <00>] /Root" % hashes
    return make_pdf(["Secret"]).replace(b"/Root", lock)


def without(part, data):
    return make_zip({name: content for name, content in unzip(data).items() if name != part})


FILES = {
    "nothing.txt": (b"", "empty"),
    "blank.md": (b" \r\n\t\n", "no-text"),
    "scan.pdf": (make_pdf(["", ""]), "no-text"),
    "blank.docx": (make_docx([" "]), "no-text"),
    "blank.xlsx": (make_xlsx({"Sheet1": []}), "no-text"),
    "locked.pdf": (locked_pdf(), "password"),
    "locked.xlsx": (COMPOUND_FILE + "EncryptedPackage".encode("utf-16-le"), "password"),
    "renamed.docx": (COMPOUND_FILE, "legacy-format"),
    "cut.pdf": (make_pdf(["Text"])[:60], "damaged"),
    "error-page.pdf": (b"<h1>Not found</h1>", "damaged"),
    "cut.docx": (make_docx(["Text"])[:-40], "damaged"),
    "slide-lost.pptx": (without("ppt/s2.xml", make_pptx(["One", "Two"])), "damaged"),
    "binary.txt": (bytes(range(256)) * 8, "damaged"),
    "photo.png": (b"\x89PNG\r\n", "damaged"),
    "program.exe": (bytes(range(256)) * 8, "unsupported"),
    "archive.zip": (make_zip({"a.txt": "Text"}), "unsupported"),
    "rich.doc": (b"{\\rtf1 Text}", "unsupported"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_refusal_names_its_cause(name):
    assert_refused(name, *FILES[name])


@pytest.mark.parametrize("name", ["a.PDF", "a.docx", "a.txt", "a.doc", "download"])
def test_content_decides_the_format(name):
    files = [make_pdf(["Hi"]), make_docx(["Hi"]), make_pptx(["Hi"]), make_xlsx({"S": [["Hi"]]})]
    assert all(read_document(name, data).endswith("Hi") for data in files)


def test_a_note_that_mentions_the_pdf_signature_is_text():
    assert read_document("NOTE.TXT", b"It starts with %PDF-1.7") == "It starts with %PDF-1.7"


def test_the_size_limit_is_inclusive():
    check_size(limits.MAX_FILE_BYTES)
    assert_refused("a.txt", b"a" * (limits.MAX_FILE_BYTES + 1), "too-large", "10 MiB")


def test_unpacked_size_is_bounded():
    padding = bytes(limits.MAX_UNPACKED_BYTES)
    assert_refused("a.docx", make_word_file("", image=padding), "too-large", "unpacks")


def test_a_pdf_stream_is_bounded():
    data = make_drawn_pdf([b" " * (limits.MAX_PDF_STREAM_BYTES + 1)])
    assert_refused("a.pdf", data, "too-large", "unpacks")


def test_a_part_is_paid_for_each_time_it_is_used():
    chart = xml("c:chartSpace", f"<!--{'<' * (limits.MAX_XML_TAGS // 10)}-->")
    data = make_word_file("<w:p>" + '<c:chart r:id="chart"/>' * 11 + "</w:p>", chart=chart)
    assert_refused("a.docx", data, "too-large", "XML tags")


def test_depth_is_bounded():
    depth = limits.MAX_XML_DEPTH
    data = make_word_file("<w:sdt>" * depth + "</w:sdt>" * depth)
    assert_refused("a.docx", data, "too-large", "nests")


def test_what_is_held_at_once_is_bounded():
    attributes = "=" * limits.MAX_XML_NODES_HELD
    assert_refused("a.docx", make_docx([attributes]), "too-large", "holds too much")


def test_cells_are_bounded_across_sheets():
    half = f"<sheetData>{'<row><c><v>1</v></c></row>' * (limits.MAX_CELLS // 2 + 1)}</sheetData>"
    assert_refused("a.xlsx", make_workbook({"A": half, "B": half}), "too-large", "cells")


def test_a_shared_string_cannot_multiply_without_end():
    row = "<sheetData><row>" + '<c t="s"><v>0</v></c>' * 1000 + "</row></sheetData>"
    data = make_workbook({"S": row}, sharedStrings=xml("sst", f"<si><t>{'a' * 10**6}</t></si>"))
    assert_refused("a.xlsx", data, "too-large", "characters")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entities_are_refused(encoding):
    body = xml("w:document", "<w:body><w:p><w:t>&a;</w:t></w:p></w:body>")
    part = f'<!DOCTYPE d [<!ENTITY a "text">]>{body}'.encode(encoding)
    assert_refused("a.docx", make_package({"word/document.xml": part}), "damaged")


def test_empty_paragraphs_count_towards_the_limit():
    assert_refused("hollow.docx", make_word_file("<p/>" * 260_000), "too-large")


@pytest.mark.parametrize(
    ("name", "make", "detail"),
    [
        ("a.html", lambda: b"<a " + b"b " * limits.MAX_XML_NODES_HELD + b">", "tags"),
        ("a.csv", lambda: (b"a," * 999 + b"a\n") * (limits.MAX_CELLS // 1000 + 1), "cells"),
        ("a.csv", lambda: b"a," + b"b" * 200_000, "a cell has more than"),
        ("a.eml", lambda: b"Content-Type: message/rfc822\n\n" * 200, "nested"),
        ("a.eml", lambda: b"A: b\n" + b"\n--b" * (limits.MAX_PARTS + 1), "parts"),
        ("a.eml", lambda: b"A: b" + b"\n" * limits.MAX_XML_TAGS, "lines"),
        ("a.odt", lambda: make_odt("<list>" * 200 + "</list>" * 200), "nests"),
        ("a.odt", lambda: make_odt(REPEATED_CELL), "cells"),
        ("a.epub", lambda: make_epub({"a.xhtml": "<" * limits.MAX_XML_TAGS}), "XML tags"),
    ],
)
def test_the_other_formats_are_bounded_too(name, make, detail):
    assert_refused(name, make(), "too-large", detail)


def test_what_an_office_file_leaves_out_is_named(read):
    body = (
        "<w:p><w:r><w:t>Kept</w:t></w:r><w:del><w:r><w:delText>Gone</w:delText></w:r></w:del>"
        "<w:r><w:rPr><w:vanish/></w:rPr><w:t>Hidden</w:t></w:r></w:p>"
    )
    lines, left_out = read("a.docx", make_word_file(body, image=b"PNG", oleObject=b"OLE"))
    assert lines == ["Kept"]
    assert sorted(left_out) == [
        "embedded objects, sounds and videos (1)",
        "pictures (1)",
        "pieces of hidden text (1)",
        "tracked deletions (1)",
    ]


def test_the_address_behind_a_link_s_words_is_named_as_left_out(read):
    address = "https://example.org/tides"
    links = f'<a href="{address}">Tides</a> <a href="#a">Up</a> <a href="{address}">{address}</a>'
    external = relationships({"hyperlink": address}).replace(" Id=", ' TargetMode="External" Id=')
    field = f'<w:r><w:instrText> HYPERLINK "{address}" </w:instrText><w:t>Tides</w:t></w:r>'
    annotation = f"<< /Subtype /Link /Rect [0 0 9 9] /A << /S /URI /URI ({address}) >> >>"
    files = {
        "a.html": links,
        "a.epub": make_epub({"one.xhtml": f'{links} <a href="two.xhtml">Next</a>'}),
        "a.odt": make_odt(f"<p>{links}</p>"),
        "a.docx": make_zip(unzip(make_docx(["Tide"])) | {"word/_rels/document.xml.rels": external}),
        "field.docx": make_word_file(f"<w:p>{field}</w:p>"),
        "a.pdf": make_drawn_pdf([draw_text("Tides")], f"/Annots [{annotation}]"),
    }
    for name, data in files.items():
        assert read(name, data)[1] == ["addresses of links (1)"], name
