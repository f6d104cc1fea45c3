"""Builds small documents in memory."""

import io
import textwrap
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from email.message import EmailMessage
from urllib.parse import quote
from xml.sax.saxutils import escape, quoteattr

Parts = dict[str, str | bytes]
Rows = Sequence[Sequence[object]]

PDF_LINE_CHARACTERS = 95
PDF_LINES_PER_PAGE = 54

SCHEMAS = "http://schemas.openxmlformats.org"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{SCHEMAS}/{path}"'
    for prefix, path in {
        "a": "drawingml/2006/main",
        "c": "drawingml/2006/chart",
        "dgm": "drawingml/2006/diagram",
        "m": "officeDocument/2006/math",
        "mc": "markup-compatibility/2006",
        "p": "presentationml/2006/main",
        "r": "officeDocument/2006/relationships",
        "w": "wordprocessingml/2006/main",
    }.items()
)


def make_pdf(pages: list[str]) -> bytes:
    """One page per string, in Western European letters. Long lines wrap."""
    return make_drawn_pdf([_draw_lines(page) for page in pages])


def make_drawn_pdf(
    drawings: list[bytes],
    page_entries: str = "",
    catalog_entries: str = "",
    extra_objects: Sequence[bytes] = (),
) -> bytes:
    """One page per content stream. `extra_objects` are numbered from 4."""
    first_page = 4 + len(extra_objects)
    kids = " ".join(f"{first_page + 2 * index} 0 R" for index in range(len(drawings)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog_entries} >>".encode(),
        f"<< /Type /Pages /Kids [{kids}] /Count {len(drawings)} >>".encode(),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
        *extra_objects,
    ]
    for drawing in drawings:
        page = (
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] {page_entries} "
            f"/Resources << /Font << /F1 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>"
        )
        objects += [page.encode(), pdf_stream(drawing)]
    return _pdf_file(objects)


def pdf_stream(content: bytes) -> bytes:
    packed = zlib.compress(content, 1)
    return b"<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream" % (len(packed), packed)


def draw_text(text: str, x: float = 72, y: float = 700, size: float = 10) -> bytes:
    literal = text.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
    return f"BT /F1 {size:.3f} Tf {x} {y:.3f} Td ({literal}) Tj ET\n".encode("cp1252")


def _draw_lines(page: str) -> bytes:
    lines = [
        line
        for paragraph in page.splitlines()
        for line in textwrap.wrap(paragraph, PDF_LINE_CHARACTERS, break_on_hyphens=False)
    ]
    scale = PDF_LINES_PER_PAGE / max(len(lines), PDF_LINES_PER_PAGE)
    return b"".join(
        draw_text(line, y=710 - 12 * scale * index, size=10 * scale)
        for index, line in enumerate(lines)
    )


def _pdf_file(objects: list[bytes]) -> bytes:
    body = bytearray(b"%PDF-1.7\n")
    table = b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, content in enumerate(objects, start=1):
        table += b"%010d 00000 n \n" % len(body)
        body += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    trailer = b"trailer\n<< /Size %d /Root 1 0 R >>\n" % (len(objects) + 1)
    return bytes(body) + table + trailer + b"startxref\n%d\n%%%%EOF\n" % len(body)


def make_docx(paragraphs: list[str]) -> bytes:
    """A paragraph that starts with "# " or "## " is a heading."""
    return make_word_file("".join(map(word_paragraph, paragraphs)))


def make_pptx(slides: list[str]) -> bytes:
    """One slide per string, each with one text box."""
    return make_deck([slide_shape(text) for text in slides])


def make_xlsx(sheets: Mapping[str, Rows]) -> bytes:
    """Rows of strings and numbers, by sheet name. None leaves a cell empty."""
    return make_workbook({name: sheet_data(rows) for name, rows in sheets.items()})


def make_word_file(body: str, **linked: str | bytes) -> bytes:
    """Each keyword is the kind and the id of a link, and its value is the linked part."""
    parts = {"word/document.xml": xml("w:document", f"<w:body>{body}</w:body>")}
    return make_package(parts | linked_parts("word/document.xml", linked))


def make_deck(slides: list[str], parts: Parts | None = None) -> bytes:
    """Each slide is the XML of its shapes. They are stored as ppt/s1.xml and onward."""
    ids = [f"s{number}" for number in range(1, len(slides) + 1)]
    order = "".join(f'<p:sldId id="{256 + index}" r:id="{id}"/>' for index, id in enumerate(ids))
    main = {"ppt/presentation.xml": xml("p:presentation", f"<p:sldIdLst>{order}</p:sldIdLst>")}
    linked = dict(zip(ids, map(slide, slides), strict=True))
    return make_package(main | linked_parts("ppt/presentation.xml", linked) | (parts or {}))


def make_workbook(
    sheets: dict[str, str], parts: Parts | None = None, settings: str = "", **linked: str
) -> bytes:
    """Each sheet is its inner XML. They are stored as xl/s1.xml and onward."""
    entries = ""
    for number, (name, content) in enumerate(sheets.items(), start=1):
        entries += f'<sheet name={quoteattr(name)} sheetId="{number}" r:id="s{number}"/>'
        linked[f"s{number}"] = xml("worksheet", content)
    main = {"xl/workbook.xml": xml("workbook", f"{settings}<sheets>{entries}</sheets>")}
    return make_package(main | linked_parts("xl/workbook.xml", linked) | (parts or {}))


def make_package(parts: Parts) -> bytes:
    """The first part is the main one."""
    root = {"_rels/.rels": relationships({"officeDocument": next(iter(parts))})}
    return make_zip({"[Content_Types].xml": "<Types/>"} | root | parts)


def make_zip(files: Parts) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def unzip(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def linked_parts(owner: str, linked: Mapping[str, str | bytes]) -> Parts:
    folder, _, file = owner.rpartition("/")
    links = relationships({kind: f"{kind}.xml" for kind in linked})
    parts = {f"{folder}/{kind}.xml": content for kind, content in linked.items()}
    return parts | {f"{folder}/_rels/{file}.rels": links}


def relationships(targets: dict[str, str]) -> str:
    links = "".join(
        f'<Relationship Id="{kind}" Target="{target}" '
        f'Type="{SCHEMAS}/officeDocument/2006/relationships/{kind}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{links}</Relationships>'


def xml(root: str, content: str) -> str:
    return f'<{root} xmlns="{SCHEMAS}/spreadsheetml/2006/main" {NAMESPACES}>{content}</{root}>'


def word_paragraph(text: str) -> str:
    hashes, _, title = text.partition(" ")
    if hashes in ("#", "##"):
        style = f'<w:pPr><w:pStyle w:val="Heading{len(hashes)}"/></w:pPr>'
        return f"<w:p>{style}{word_run(title)}</w:p>"
    return f"<w:p>{word_run(text)}</w:p>"


def word_run(text: str) -> str:
    return f'<w:r><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def slide(shapes: str) -> str:
    return xml("p:sld", f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>")


def slide_shape(text: str, placeholder: str = "") -> str:
    role = f'<p:ph type="{placeholder}"/>' if placeholder else ""
    settings = f'<p:nvSpPr><p:cNvPr id="2"/><p:nvPr>{role}</p:nvPr></p:nvSpPr>'
    return f"<p:sp>{settings}<p:txBody>{drawing_paragraphs(text)}</p:txBody></p:sp>"


def drawing_paragraphs(text: str) -> str:
    return "".join(f"<a:p><a:r><a:t>{escape(line)}</a:t></a:r></a:p>" for line in text.splitlines())


def sheet_data(rows: Rows) -> str:
    content = "".join(f"<row>{''.join(map(_cell, row))}</row>" for row in rows)
    return f"<sheetData>{content}</sheetData>"


def _cell(value: object) -> str:
    if isinstance(value, str):
        return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    return "<c/>" if value is None else f"<c><v>{value}</v></c>"


def make_odt(body: str, styles: str = "", master_page: str = "") -> bytes:
    """Readers ignore namespaces, so one stands for all of OpenDocument's."""
    content = f"<automatic-styles>{styles}</automatic-styles><body><text>{body}</text></body>"
    shared = f"<master-styles><master-page>{master_page}</master-page></master-styles>"
    return make_zip(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "content.xml": xml("document-content", content),
            "styles.xml": xml("document-styles", shared),
        }
    )


def make_epub(chapters: Parts, parts: Parts | None = None) -> bytes:
    """Chapters by their paths, in reading order. The zip holds them the other way round."""
    items = "".join(f'<item id="{path}" href="{quote(path)}"/>' for path in chapters)
    spine = "".join(f'<itemref idref="{path}"/>' for path in chapters)
    contents = f"<metadata><title>Tides</title></metadata><manifest>{items}</manifest>"
    return make_zip(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": xml("container", '<rootfile full-path="book/a.opf"/>'),
            "book/a.opf": xml("package", f"{contents}<spine>{spine}</spine>"),
            **{f"book/{path}": page for path, page in reversed([*chapters.items()]) if page},
            **(parts or {}),
        }
    )


def make_mail(text: str, html: str = "", attachments: Mapping[str, bytes] | None = None) -> bytes:
    message = EmailMessage()
    message["Subject"], message["From"] = "Grüße", "Zoë <zoe@example.com>"
    message.set_content(text)
    if html:
        message.add_alternative(html, subtype="html", charset="iso-8859-15", cte="base64")
    for name, data in (attachments or {}).items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    # Python draws the boundaries at random.
    for number, part in enumerate(message.walk()):
        if part.is_multipart():
            part.set_boundary(f"part{number}")
    return message.as_bytes()
