"""EPUB: the title and authors, then each chapter in reading order."""

import posixpath
from collections.abc import Iterator

from keepsake.documents import refusals
from keepsake.documents.blocks import Block, Location, Omission, Outline, Piece, as_part
from keepsake.documents.formats.web_pages import read_web_page
from keepsake.documents.office.package import Package, Part

CONTAINER = "META-INF/container.xml"


def read_epub(container: Part) -> Iterator[Piece]:
    package = container.package
    listed = (entry.get("full-path", "") for entry in container.xml().iter("rootfile"))
    contents = next(filter(None, map(package.part, listed)), None)
    if contents is None:
        raise refusals.damaged()
    root, folder = contents.xml(), posixpath.dirname(contents.name)
    for tag in ("title", "creator"):
        yield from (Block(each.text or "", 0, Location()) for each in root.iterfind(f".//{tag}"))
    items = {item.get("id"): item for item in root.iterfind("manifest/item")}
    spine = list(dict.fromkeys(entry.get("idref") for entry in root.iterfind("spine/itemref")))
    locked, outline = _locked_parts(package), Outline()
    for index, key in enumerate(spine):
        path = items[key].get("href", "").partition("#")[0] if key in items else ""
        chapter = package.part(posixpath.join(folder, path))
        if chapter is None:
            yield Omission("chapters that the file lacks", str(index + 1))
        elif chapter.name in locked:
            raise refusals.copy_protected()
        elif items[key].get("media-type", "").startswith("image/"):
            yield Omission("chapters that are pictures", str(index + 1))
        else:
            yield from as_part(read_web_page(chapter.load(), outline=outline), index, len(spine))


def _locked_parts(package: Package) -> set[str]:
    """The names of the encrypted parts. Books without copy protection list their fonts here."""
    listing = package.part("META-INF/encryption.xml")
    entries = listing.xml().iter("CipherReference") if listing else ()
    parts = (package.part(entry.get("URI", "")) for entry in entries)
    return {part.name for part in parts if part}
