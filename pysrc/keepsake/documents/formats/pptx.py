"""PPTX: slides in the order they are shown, each with its notes and comments."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from keepsake.documents import refusals
from keepsake.documents.blocks import Block, Location
from keepsake.documents.office.drawings import drawing_texts, text_body
from keepsake.documents.office.markup import flag
from keepsake.documents.office.package import Part

_TITLES = ("title", "ctrTitle")
_RUNNING = ("hdr", "ftr", "dt", "sldNum")
_SHAPES = "cSld/spTree/*"


def read_pptx(presentation: Part) -> Iterator[Block]:
    slides = [
        _load_slide(presentation, entry) for entry in presentation.xml().iterfind("sldIdLst/*")
    ]
    deck = _Deck()
    for number, slide in enumerate(slides, start=1):
        location = Location(unit="slide", number=number)
        for text in deck.texts(slide):
            yield Block(text, number / len(slides), location)


def _load_slide(presentation: Part, entry: Element) -> Part:
    slide = presentation.follow(entry)
    if slide is None:
        raise refusals.damaged()
    # Loading every slide first refuses an oversized deck before any time goes into it.
    slide.load()
    return slide


class _Deck:
    """Reads slides, and gives what they share only with the first that shows it."""

    def __init__(self) -> None:
        self._shared_texts: set[str] = set()
        self._templates: set[str] = set()

    def texts(self, slide: Part) -> Iterator[str]:
        root = slide.xml()
        yield from self._shapes(root, slide)
        yield from self._inherited(root, slide, "slideLayout")
        for notes in slide.linked("notesSlide"):
            if text := "\n".join(filter(None, self._shapes(notes.xml(), notes))):
                yield f"Notes: {text}"
        for comments in slide.linked("comments"):
            yield from (f"Comment: {text}" for text in _comments(comments.xml()) if text)

    def _shapes(self, root: Element, part: Part) -> Iterator[str]:
        for shape in sorted(root.iterfind(_SHAPES), key=lambda shape: _role(shape) not in _TITLES):
            role = _role(shape)
            if role in _RUNNING:
                yield from self._once(drawing_texts(shape, part))
            else:
                yield from drawing_texts(shape, part)

    def _inherited(self, root: Element, part: Part, kind: str) -> Iterator[str]:
        """Text drawn on a layout or its master. Their placeholders only prompt the author."""
        for template in part.linked(kind) if flag(root, "showMasterSp", default=True) else ():
            if template.name in self._templates:
                continue
            self._templates.add(template.name)
            template_root = template.xml()
            for shape in template_root.iterfind(_SHAPES):
                if not _role(shape):
                    yield from self._once(drawing_texts(shape, template))
            if kind == "slideLayout":
                yield from self._inherited(template_root, template, "slideMaster")

    def _once(self, texts: Iterator[str]) -> Iterator[str]:
        for text in texts:
            if text not in self._shared_texts:
                self._shared_texts.add(text)
                yield text


def _role(shape: Element) -> str:
    """The kind of placeholder that a shape fills, if any."""
    placeholder = shape.find("*/nvPr/ph")
    return "" if placeholder is None else placeholder.get("type", "obj")


def _comments(root: Element) -> Iterator[str]:
    for comment in root:
        # Classic comments hold plain text. Threaded ones hold a text body, as do their replies.
        yield comment.findtext("text", "")
        yield from map(text_body, comment.findall("txBody") + comment.findall("replyLst/*/txBody"))
