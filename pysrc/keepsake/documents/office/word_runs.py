"""The visible text of one Word paragraph, with tracked changes accepted."""

import sys
from xml.etree.ElementTree import Element

from keepsake.documents.baselines import Baseline, Run, join_runs
from keepsake.documents.blocks import DELETED_TEXT, HIDDEN_TEXT, LINK_ADDRESS, Omission
from keepsake.documents.office.equations import equation_text
from keepsake.documents.office.markup import attribute, is_on, number_in
from keepsake.documents.office.word_styles import Styles

# Deleted text, phonetic guides and settings. Field codes have their own tag, and never show.
UNSEEN = frozenset({"del", "moveFrom", "rt", "pPr", "sdtPr", "tcPr"})
NOTE_REFERENCES = {
    "footnoteReference": "footnote",
    "endnoteReference": "endnote",
    "commentReference": "comment",
}
DRAWINGS = frozenset({"chart", "relIds", "txBody"})
_ANCHORED = frozenset({"txbxContent", "textpath", *DRAWINGS, *NOTE_REFERENCES})
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_PRIVATE_USE = range(0xE000, 0xF900)
_SYMBOL_FONT = dict(
    zip(
        b"abcdefghiklmnpqrstuwxyzDFGLPQSW\xa3\xb3\xb1\xb4\xb0\xae\xb9\xbb\xa5",
        "αβχδεφγηικλμνπθρστυωξψζΔΦΓΛΠΘΣΩ≤≥±×°→≠≈∞",
        strict=True,
    )
)


class Runs:
    def __init__(self, paragraph: Element, styles: Styles) -> None:
        self.anchored: list[Element] = []
        """Text boxes, drawings and notes, which are read after the paragraph."""
        self.omissions: set[Omission] = set()
        self._styles = styles
        self._baseline = Baseline.NORMAL
        self._runs: list[Run] = []
        self._open_fields: list[bool] = []
        """For each field that is open, whether its code is still running."""
        self._read(paragraph)
        self.text = join_runs(self._runs).strip()

    def _read(self, parent: Element) -> None:
        for element in parent:
            tag = element.tag
            if tag == "t":
                self._add(element.text or "")
            elif tag == "rPr":
                if parent.tag == "r" and not self._start_run(parent, element):
                    return
            elif tag in _ANCHORED:
                self.anchored.append(element)
            elif tag == "fldChar":
                self._field_mark(element)
            elif tag == "del":
                self.omissions.add(DELETED_TEXT)
            elif tag not in UNSEEN:
                self._other(element)
        self._baseline = Baseline.NORMAL

    def _start_run(self, run: Element, properties: Element) -> bool:
        """Return whether the run shows."""
        if not is_on(properties.find("vanish")):
            self._baseline = self._styles.baseline(properties)
            return True
        if run.findtext("t", "").strip():
            self.omissions.add(HIDDEN_TEXT)
        for mark in run.iterfind("fldChar"):
            self._field_mark(mark)
        return False

    def _other(self, element: Element) -> None:
        code = element.text if element.tag == "instrText" else attribute(element, "instr")
        if (code or "").lstrip().startswith('HYPERLINK "'):
            self.omissions.add(LINK_ADDRESS)
        if element.tag in _CHARACTERS:
            self._add(_CHARACTERS[element.tag])
        elif element.tag in ("oMath", "oMathPara"):
            self._add(equation_text(element))
        elif element.tag in ("sym", "symEx"):
            self._add(_symbol(element))
        else:
            self._read(element)

    def _add(self, text: str) -> None:
        if not (self._open_fields and self._open_fields[-1]):
            self._runs.append((text, self._baseline))

    def _field_mark(self, mark: Element) -> None:
        """A field inside another's code has a result too, but nobody sees it."""
        kind = attribute(mark, "fldCharType")
        if kind == "begin":
            self._add(_form_value(mark))
            self._open_fields.append(True)
        elif kind == "separate" and self._open_fields:
            self._open_fields[-1] = any(self._open_fields[-2:-1])
        elif self._open_fields:
            self._open_fields.pop()


def _form_value(mark: Element) -> str:
    """Old-style check boxes and drop-down lists keep their state in the field's settings."""
    if (box := mark.find("ffData/checkBox")) is not None:
        checked = box.find("checked")
        return "☒" if is_on(box.find("default") if checked is None else checked) else "☐"
    entries = dict(enumerate(mark.iterfind("ffData/ddList/listEntry")))
    return attribute(entries.get(number_in(mark, "ffData/ddList/result")))


def _symbol(element: Element) -> str:
    try:
        code = int(attribute(element, "char"), 16)
    except ValueError:
        return ""
    font = attribute(element, "font")
    if font == "Symbol":
        return _SYMBOL_FONT.get(code % 256, "")
    is_picture = code in _PRIVATE_USE or "dings" in font
    return "" if is_picture or not 0 <= code <= sys.maxunicode else chr(code)
