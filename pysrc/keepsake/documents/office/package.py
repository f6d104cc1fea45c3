"""The zip container: its parts, the links between them, and one budget for all that is unpacked."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from functools import cached_property
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from keepsake.documents import limits, refusals
from keepsake.documents.blocks import EMBEDDED_OBJECT, LINK_ADDRESS, PICTURE, Omission
from keepsake.documents.office.markup import XmlReader
from keepsake.documents.zips import ZIP_ERRORS, require_readable

_USUAL_MAIN_PARTS = ("word/document.xml", "ppt/presentation.xml", "xl/workbook.xml")
_DIRECTORY_ENTRY_SIGNATURE = b"PK\x01\x02"
# Opening a part costs about as much as this many tags, however small it is.
_TAGS_PER_PART = 100
_UNREAD_LINKS = {
    "image": PICTURE,
    **dict.fromkeys(("oleobject", "package", "video", "audio"), EMBEDDED_OBJECT),
}
# A template's pictures are decoration, and a chart's workbook is what the chart shows.
_WITHOUT_OWN_CONTENT = ("/slidelayouts/", "/slidemasters/", "/charts/", "/numbering")


class Package:
    def __init__(self, data: bytes, parent: "Package | None" = None) -> None:
        """A package that is embedded in `parent` spends that one's budget."""
        self.outermost: Package = parent.outermost if parent else self
        self._bytes_read = self._tags_read = 0
        self._parts_read: dict[str, None] = {}
        self.omissions: list[Omission] = parent.omissions if parent else []
        """What its readers have left out so far."""
        limits.check_count(data.count(_DIRECTORY_ENTRY_SIGNATURE), limits.MAX_PARTS, "parts")
        try:
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        except ZIP_ERRORS:
            raise refusals.damaged() from None
        self._entries = {_normal_name(entry.filename): entry for entry in self._archive.infolist()}
        # Pictures do not pack, so a large file is allowed twice its own size.
        unpacked = sum(entry.file_size for entry in self._entries.values())
        limits.check_unpacked_size(unpacked, max(limits.MAX_UNPACKED_BYTES, 2 * len(data)))

    def part(self, name: str) -> "Part | None":
        name = _normal_name(name)
        return Part(self, name) if name in self._entries else None

    def main_part(self) -> "Part":
        candidates = (*Part(self).linked("officeDocument"), *map(self.part, _USUAL_MAIN_PARTS))
        if main := next(filter(None, candidates), None):
            return main
        raise refusals.damaged() if self.part("[Content_Types].xml") else refusals.unsupported()

    def unread_links(self) -> Iterator[Omission]:
        """The pictures, objects and addresses in the parts that were read, each once."""
        parts = [
            Part(self, name)
            for name in self._parts_read
            if not any(folder in name for folder in _WITHOUT_OWN_CONTENT)
        ]
        found = {
            linked.name: omission
            for part in parts
            for kind, omission in _UNREAD_LINKS.items()
            for linked in part.linked(kind)
        }
        found |= {address: LINK_ADDRESS for part in parts for address in part.hyperlinks()}
        return iter(found.values())

    def unpack(self, name: str) -> bytes:
        self._parts_read[name] = None
        entry = self._entries[name]
        require_readable(entry)
        budget = self.outermost
        budget._bytes_read += entry.file_size
        limits.check_unpacked_size(budget._bytes_read)
        try:
            with self._archive.open(entry) as file:
                data = file.read(entry.file_size)
        except ZIP_ERRORS:
            raise refusals.damaged() from None
        budget._tags_read += data.count(b"<") + _TAGS_PER_PART
        limits.check_count(budget._tags_read, limits.MAX_XML_TAGS, "XML tags")
        return data


class Part:
    """One file of a package. The package itself is the part with no name."""

    def __init__(self, package: Package, name: str = "") -> None:
        self.package = package
        self.name = name
        self._data: bytes | None = None

    def load(self) -> bytes:
        if self._data is None:
            self._data = self.package.unpack(self.name)
        return self._data

    def reader(self) -> XmlReader:
        return XmlReader(self.load())

    def xml(self) -> Element:
        return self.reader().read()

    def linked(self, kind: str) -> list["Part"]:
        """The parts linked in one way, named by the last word of the relationship's type."""
        names = (name for link_kind, name in self._links.values() if link_kind == kind.lower())
        return list(filter(None, map(self.package.part, dict.fromkeys(names))))

    def follow(self, element: Element, name: str = "id") -> "Part | None":
        """The part that an attribute such as `r:id` points to."""
        for key, value in element.items():
            if key.endswith("}" + name) and value in self._links:
                return self.package.part(self._links[value][1])
        return None

    def hyperlinks(self) -> list[str]:
        """The addresses outside the package to which its text links."""
        return [
            link.get("Target", "")
            for link in self._relationships
            if link.get("TargetMode") == "External" and link.get("Type", "").endswith("/hyperlink")
        ]

    @cached_property
    def _relationships(self) -> list[Element]:
        folder, file = posixpath.split(self.name)
        listing = self.package.part(f"{folder}/_rels/{file}.rels")
        return list(listing.xml()) if listing else []

    @cached_property
    def _links(self) -> dict[str, tuple[str, str]]:
        folder = posixpath.dirname(self.name)
        return {
            link.get("Id", ""): (
                link.get("Type", "").rpartition("/")[2].lower(),
                posixpath.join(folder, link.get("Target", "").replace("\\", "/")),
            )
            for link in self._relationships
            if link.get("TargetMode") != "External"
        }


def _normal_name(name: str) -> str:
    """Writers differ in case, slashes and escaping, even within one file."""
    return posixpath.normpath(unquote(name).replace("\\", "/").lower()).lstrip("/")
