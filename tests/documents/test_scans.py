"""Recognition, with the real engine."""

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

import keepsake
from keepsake.documents.chunking import chunk
from keepsake.documents.formats.straightening import cuts
from keepsake.documents.reading import read_file
from keepsake.errors import DocumentError
from keepsake.hosts.native.host import native_host
from tests.support.documents import draw_text, make_drawn_pdf
from tests.support.scans import picture_of, printed, saved, scanned_pdf

NOTICE = "The harbour closes at dusk during the winter,\nand the ferry leaves from the north pier."


async def test_a_typed_cover_and_its_scanned_pages_are_all_read_and_told_apart():
    things = ("rake", "hose", "fork", "saw", "mop")
    pages = [f"The {thing} is kept in the shed." for thing in things]
    shares = []
    data = scanned_pdf(pages, cover="Inventory")
    reading = await read_file(native_host(), "a.pdf", data, shares.append)
    assert [(passage.text, passage.location) for passage in chunk(reading.blocks)] == [
        ("Inventory", "page 1"),
        *((text, f"page {number} (recognised text)") for number, text in enumerate(pages, 2)),
    ]
    assert reading.left_out == ()
    assert shares == sorted(shares)
    assert shares[-1] == 1


def phone_photo():
    """Askew, in a shadow, and stored on its side."""
    page = np.asarray(picture_of(NOTICE).rotate(7, Image.BICUBIC, expand=True, fillcolor=255))
    shaded = Image.fromarray((page * np.linspace(0.4, 0.9, page.shape[1])).astype(np.uint8))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return saved([shaded.rotate(90, expand=True)], "JPEG", exif=exif)


@pytest.mark.parametrize(
    "make",
    [
        phone_photo,
        lambda: saved([picture_of(NOTICE).rotate(180)], "PNG"),
        lambda: saved([ImageOps.invert(picture_of(NOTICE)).rotate(-90, expand=True)], "WEBP"),
    ],
    ids=["photo", "upside down", "light on dark and sideways"],
)
async def test_a_picture_is_read_however_it_lies(make):
    assert keepsake.read_document("picture", make()).split() == NOTICE.split()


def test_each_page_of_a_tiff_is_read_and_one_without_text_is_named(read):
    disc = Image.radial_gradient("L").point(lambda grey: 255 * (grey > 90))
    pages = [
        picture_of("The first page."),
        disc,
        Image.new("L", (99, 99), 255),
        picture_of("Last."),
    ]
    assert read("a.tif", saved(pages, "TIFF", compression="tiff_lzw")) == (
        ["The first page.", "Last."],
        ["pictures in which no text could be recognised: page 2"],
    )


def test_accents_are_read_in_the_pages_own_language(read):
    text = "Die Prüfung findet für sämtliche Schüler in der großen Halle statt."
    assert read("a.png", saved([picture_of(text)], "PNG"))[0] == [text]


def test_a_boxed_table_is_read_in_rows(read):
    rows = [("Item", "Count", "Price"), ("Coffee", "2", "18.40"), ("Paper", "7", "3.25")] * 2
    drawing = b"".join(
        draw_text(text, x, 750 - 20 * index) + b"%d %d 150 20 re S\n" % (x - 8, 744 - 20 * index)
        for index, row in enumerate(rows)
        for x, text in zip((72, 222, 372), row, strict=True)
    )
    lines, _ = read("a.png", saved([printed(make_drawn_pdf([drawing]), 500)], "PNG"))
    assert "\n".join(lines).splitlines() == [" ".join(row) for row in rows]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (saved([Image.new("L", (50, 50), 255)], "PNG"), "no-text"),
        (saved([Image.linear_gradient("L")], "JPEG")[:700], "damaged"),
        (b"GIF89a\xff\x7f\xff\x7f\0\0\0,\0\0\0\0\xff\x7f\xff\x7f\0\x02\0;", "too-large"),
    ],
    ids=["blank", "cut", "a billion pixels"],
)
def test_a_picture_that_cannot_be_read_is_refused_with_the_cause(read, data, cause):
    with pytest.raises(DocumentError) as refusal:
        read("picture", data)
    assert refusal.value.cause == cause


def test_a_full_page_is_halved_between_lines_unless_it_has_columns():
    page = np.full((3000, 2400), 255, np.uint8)
    for top in range(200, 2800, 60):
        page[top : top + 35, 200:2200:4] = 0
    _, middle, _ = cuts(page)
    assert 1400 < middle < 1600
    assert page[middle - 2 : middle + 3].min() == 255
    page[:, 1170:1230] = 255
    assert cuts(page) == [0, 3000]
