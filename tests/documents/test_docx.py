import pytest

from keepsake.documents.reading import read_blocks, read_document
from tests.support.documents import (
    drawing_paragraphs,
    make_docx,
    make_word_file,
    make_zip,
    unzip,
    xml,
)
from tests.support.documents import word_paragraph as paragraph
from tests.support.documents import word_run as run


def read(body, **linked):
    return read_document("a.docx", make_word_file(body, **linked)).split("\n\n")


def field(kind, settings=""):
    return f'<w:r><w:fldChar w:fldCharType="{kind}">{settings}</w:fldChar></w:r>'


def cell(text, settings=""):
    return f"<w:tc><w:tcPr>{settings}</w:tcPr>{paragraph(text)}</w:tc>"


def table(*rows):
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in rows) + "</w:tbl>"


def item(text, list_id, depth=0):
    numbering = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr>'
    return f"<w:p><w:pPr>{numbering}</w:pPr>{run(text)}</w:p>"


def math(tag, text):
    return f"<m:{tag}><m:r><m:t>{text}</m:t></m:r></m:{tag}>"


CODE = "<w:r><w:instrText>IF 1</w:instrText></w:r>"
INNER_FIELD = field("begin") + CODE + field("separate") + run("inner") + field("end")
CHECK_BOX = "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>"
DROP_DOWN = (
    '<w:ffData><w:ddList><w:result w:val="1"/>'
    '<w:listEntry w:val="tea"/><w:listEntry w:val="milk"/></w:ddList></w:ffData>'
)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"<w:ins>{run('new')}</w:ins><w:del>{run('old')}</w:del>", "new"),
        (f"<w:moveFrom>{run('there')}</w:moveFrom><w:moveTo>{run('here')}</w:moveTo>", "here"),
        (
            f"<w:hyperlink>{run('in ')}</w:hyperlink><w:smartTag>{run('Oslo')}</w:smartTag>",
            "in Oslo",
        ),
        (f"<w:sdt><w:sdtPr/><w:sdtContent>{run('filled')}</w:sdtContent></w:sdt>", "filled"),
        (field("begin") + INNER_FIELD + field("separate") + run("shown") + field("end"), "shown"),
        (field("begin", CHECK_BOX) + CODE + field("end"), "☒"),
        (field("begin", DROP_DOWN) + CODE + field("end"), "milk"),
        (f"<w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>{run('seen')}", "seen"),
        (f"<w:ruby><w:rt>{run('やま')}</w:rt><w:rubyBase>{run('山')}</w:rubyBase></w:ruby>", "山"),
        (f"{run('e')}<w:r><w:noBreakHyphen/></w:r>{run('ma')}<w:softHyphen/>{run('il')}", "e-mail"),
        (f'{run("5 ")}<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r>{run("m")}', "5 μm"),
        (f"<m:oMath><m:f>{math('num', 'a+b')}{math('den', '2')}</m:f></m:oMath>", "(a+b)/2"),
        (f"<m:oMath><m:sSup>{math('e', 'x')}{math('sup', '3')}</m:sSup></m:oMath>", "x^3"),
    ],
)
def test_a_paragraph_reads_as_it_is_shown(content, expected):
    assert read(f"<w:p>{content}</w:p>") == [expected]


def test_a_text_box_is_read_once():
    box = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
    choices = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    anchor = f"<w:r><mc:AlternateContent>{choices}</mc:AlternateContent></w:r>"
    assert read(f"<w:p>{run('Be')}{anchor}{run('side')}</w:p>") == ["Beside", "Boxed"]


def test_headings_come_from_style_names_in_any_language():
    styles = xml(
        "w:styles",
        '<w:style w:styleId="Titre1"><w:name w:val="heading 1"/></w:style>'
        '<w:style w:styleId="Mine"><w:basedOn w:val="Titre1"/></w:style>',
    )
    heading = f'<w:p><w:pPr><w:pStyle w:val="Mine"/></w:pPr>{run("Plan")}</w:p>'
    data = make_word_file(heading + paragraph("## Costs") + paragraph("Low."), styles=styles)
    assert str(list(read_blocks("a.docx", data))[-1].location) == "Plan › Costs"


def test_lists_are_numbered_as_word_numbers_them():
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/>'
        f'<w:numFmt w:val="{style}"/><w:lvlText w:val="{template}"/></w:lvl>'
        for depth, (style, template) in enumerate(
            [("upperRoman", "%1."), ("lowerLetter", "%1.%2)")]
        )
    )
    numbering = xml(
        "w:numbering",
        f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
        '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride></w:num>',
    )
    places = [(1, 0), (1, 1), (1, 1), (1, 0), (1, 1), (2, 0), (2, 0), (0, 0)]
    lines = read("".join(item("x", *place) for place in places), numbering=numbering)
    assert lines == ["I. x", "I.a) x", "I.b) x", "II. x", "II.a) x", "IX. x", "X. x", "x"]


def test_rows_keep_their_column_names_through_merges_and_deletions():
    body = table(
        cell("Port") + cell("Ship") + cell("Tons"),
        cell("Bergen", '<w:vMerge w:val="restart"/>') + cell("Tern") + cell("40"),
        cell("", "<w:vMerge/>") + f"<w:sdt><w:sdtContent>{cell('Auk')}</w:sdtContent></w:sdt>",
        "<w:trPr><w:del/></w:trPr>" + cell("Gone"),
        cell("All", '<w:gridSpan w:val="2"/>') + cell("90"),
    )
    assert read(body) == [
        "Port | Ship | Tons",
        "Port: Bergen | Ship: Tern | Tons: 40",
        "Port: Bergen | Ship: Auk",
        "Port: All | Tons: 90",
    ]


def test_a_form_has_no_column_names_and_a_nested_table_is_read():
    nested = f"<w:tc>{table(cell('12') + cell('Mill Lane'))}</w:tc>"
    body = table(cell("Name:") + cell("Ines"), cell("Address:") + nested)
    assert read(body) == ["Name: | Ines", "Address: | 12 | Mill Lane"]


def test_notes_follow_their_paragraph_and_headers_appear_once():
    cited = f'<w:p>{run("Claim")}<w:r><w:endnoteReference w:id="2"/></w:r></w:p>'
    lines = read(
        cited + paragraph("Next"),
        endnotes=xml("w:endnotes", f'<w:endnote w:id="2">{paragraph("Proof")}</w:endnote>'),
        comments=xml("w:comments", f'<w:comment w:id="2">{paragraph("Sure?")}</w:comment>'),
        header=xml("w:hdr", paragraph("Draft")),
        footer=xml("w:ftr", paragraph("Draft") + paragraph("7") + paragraph("Internal")),
        glossaryDocument=xml("w:glossaryDocument", paragraph("Building block")),
    )
    assert lines == ["Draft", "Claim", "Endnote: Proof", "Next", "Comment: Sure?", "Internal"]


def test_charts_and_smartart_are_read():
    def points(tag, *values):
        cache = "".join(
            f'<c:pt idx="{i}"><c:v>{text}</c:v></c:pt>' for i, text in enumerate(values)
        )
        return f"<c:{tag}><c:strRef>{cache}</c:strRef></c:{tag}>"

    series = points("tx", "Rain") + points("cat", "May", "June") + points("val", 4, 9)
    title = f"<c:title><c:tx><c:rich>{drawing_paragraphs('Weather')}</c:rich></c:tx></c:title>"
    plot = f"<c:plotArea><c:barChart><c:ser>{series}</c:ser></c:barChart></c:plotArea>"
    node = f"<dgm:ptLst><dgm:pt><dgm:t>{drawing_paragraphs('Sow')}</dgm:t></dgm:pt></dgm:ptLst>"
    lines = read(
        '<w:p><w:r><c:chart r:id="chart"/><dgm:relIds r:dm="diagramData"/></w:r></w:p>',
        chart=xml("c:chartSpace", f"<c:chart>{title}{plot}</c:chart>"),
        diagramData=xml("dgm:dataModel", node),
    )
    assert lines == ["Chart: Weather\nRain: May 4, June 9", "Sow"]


@pytest.mark.parametrize(
    "embedded",
    [
        "<style>p {margin: 0}</style><h1>Menu</h1><!-- <p>no --><p>Fish &amp; <b>ch</b>ips",
        "MIME-Version: 1.0\nContent-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n"
        "\n<p class=3Da>Menu</p><p>Fish &amp; ch=\nips</p>",
        make_docx(["Menu", "Fish & chips"]),
    ],
    ids=["html", "mht", "docx"],
)
def test_embedded_files_are_merged_in(embedded):
    assert read('<w:altChunk r:id="aFChunk"/>', aFChunk=embedded) == ["Menu", "Fish & chips"]


def test_strict_namespaces_odd_names_and_utf16_read_the_same():
    clean = make_word_file(paragraph("Zoë"), header=xml("w:hdr", paragraph("Top")))
    odd = {
        name.upper().replace("/", "\\"): content.decode()
        .replace("schemas.openxmlformats.org", "purl.oclc.org/ooxml")
        .replace('"header.xml"', '"/word/../word/head%65r.xml"')
        .encode("utf-16")
        for name, content in unzip(clean).items()
    }
    assert read_document("a.docx", make_zip(odd)) == "Top\n\nZoë"
