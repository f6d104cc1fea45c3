import pytest

from keepsake.documents.chunking import chunk
from keepsake.documents.decoding import decode_text
from keepsake.documents.reading import read_blocks, read_document
from keepsake.errors import DocumentError

WESTERN = "Le garçon a mangé à côté de l’hôtel.\nIt cost £5, or “about €6”.\n\nGrüße aus Köln."


def locations(markdown):
    return [str(block.location) for block in read_blocks("a.md", markdown.encode())]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encoding_and_line_ends_do_not_change_the_text(encoding, line_end):
    assert read_document("a.txt", WESTERN.replace("\n", line_end).encode(encoding)) == WESTERN


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Un café à Zürich, près de la gare."),
        ("utf-8", "# Layout\n\nsrc/\n├── a.py\n│   └── c.py\n└── notes.md\n"),
        ("cp932", "会議は火曜日に延期されました。部屋が使えないからです。"),
        ("euc_jp", "会議は火曜日に延期されました。部屋が使えないからです。"),
        ("cp1251", "Встреча перенесена на вторник, потому что зал занят."),
        ("koi8-r", "Встреча перенесена на вторник, потому что зал занят."),
        ("cp1253", "Η συνάντηση μεταφέρθηκε για την Τρίτη."),
        ("cp1250", "Schůzka se přesouvá na úterý, protože sál je obsazený."),
        ("cp1254", "Toplantı salı gününe ertelendi, çünkü salon değişti."),
        ("cp1257", "Susitikimas perkeltas į antradienį, nes salė užimta."),
        ("cp874", "การประชุมถูกเลื่อนไปเป็นวันอังคาร"),
        ("cp1252", "It was 20°C, and tea cost £5."),
        ("utf-8", "One\n§\nTwo"),
        ("utf-8", "BMW and MZ make motorcycles."),
        ("gb18030", "会议推迟到星期二，因为房间已经有人用了。"),
    ],
)
def test_short_and_unusual_texts_are_decoded(encoding, text):
    assert decode_text(text.encode(encoding)) == text


def test_bytes_that_are_no_text_are_refused_with_advice():
    with pytest.raises(DocumentError, match="Save it as UTF-8"):
        decode_text(bytes(range(256)) * 8)


def test_a_coloured_log_is_text():
    assert read_document("a.txt", b"\x1b[31mfailed\x1b[0m") == "failed"


def test_terminal_colours_and_soft_hyphens_are_dropped():
    assert read_document("a.txt", "The \x1b[32mhar\xadbour\x1b[0m.".encode()) == "The harbour."


def test_a_charset_quoted_in_the_text_is_not_believed():
    text = '<meta charset="windows-1251"> is what the café’s old page said.'
    assert decode_text(text.encode()) == text


def test_markdown_headings_form_a_path():
    markdown = "Intro\n\n# Trip #\nGo.\n\nBags\n----\nPack.\n\n### C#\n\n# Home\nStay."
    expected = [
        "",
        "Trip",
        "Trip",
        "Trip › Bags",
        "Trip › Bags",
        "Trip › Bags › C#",
        "Home",
        "Home",
    ]
    assert locations(markdown) == expected


def test_code_and_front_matter_hold_no_headings():
    markdown = "---\ntitle: Notes\n---\n\n````sh\n# list\n\n```\nls <dir>\n````\n\n#hashtag"
    assert set(locations(markdown)) == set(locations(markdown.replace("-\n", "- \n"))) == {""}
    assert read_document("a.md", markdown.encode()) == markdown


def test_a_long_markdown_table_has_its_column_names_in_every_chunk():
    rows = "".join(f"| Crate {number} | {number * 3} |\n" for number in range(300))
    passages = chunk(list(read_blocks("a.md", f"| Item | Weight |\n|---|--:|\n{rows}".encode())))
    assert len(passages) > 3
    assert all(passage.text.startswith("| Item | Weight |\n|") for passage in passages)
    assert sum(passage.text.count("| Crate ") for passage in passages) == 300


@pytest.mark.parametrize("text", ["Crème brûlée", "Grüße aus Köln", "El niño pequeño"])
def test_a_few_western_words_are_not_taken_for_another_code_page(text):
    assert read_document("note.txt", text.encode("cp1252")) == text


def test_a_stray_byte_does_not_garble_the_rest_of_utf8():
    data = "Crème brûlée, façon Zoë.".encode() + b" \x92 " + "Déjà vu.".encode()
    assert decode_text(data) == "Crème brûlée, façon Zoë. \ufffd Déjà vu."


@pytest.mark.parametrize(
    "text", ["Café à Zürich", "One café. " + "Plain words. " * 99, "会議は火曜日"]
)
def test_one_stray_byte_costs_only_itself_and_is_named(read, text):
    assert read("a.txt", text.encode() + b"\x92") == (
        [text + "\ufffd"],
        ["bytes that are not text, shown as \ufffd (1)"],
    )


def test_json_is_never_read_as_a_code_page():
    assert decode_text('{"a": "Zoë"}\n{"b": "'.encode() + b'\x92"}').startswith('{"a": "Zoë"}')
    with pytest.raises(DocumentError, match="JSON, but has bytes that are not UTF-8"):
        decode_text('[{"a": "Zoë"}]'.encode("cp1252"))


@pytest.mark.parametrize(
    ("encoding", "text", "cause"),
    [
        ("utf-16-le", "会議は火曜日に延期されました。", "UTF-16 without a byte order mark"),
        ("mac-roman", "Le garçon a mangé à côté de l’hôtel.", "cannot be told for sure"),
        ("cp1252", "Café à Zürich", "cannot be told for sure"),
        ("cp850", "Grüße aus Köln, schöne Stadt", "cannot be told for sure"),
    ],
)
def test_a_doubtful_encoding_is_refused_with_the_cause(encoding, text, cause):
    with pytest.raises(DocumentError, match=cause):
        decode_text(text.encode(encoding))


@pytest.mark.parametrize("name", ["main.py", "page.vue", "Makefile", ".zshrc", "data.2026-01"])
def test_text_is_kept_as_written_whatever_its_extension(name):
    source = "def f():\n    # Not a heading\n    return '<b>'\n\n\tdone"
    assert read_document(name, source.encode()) == source
