"""Text in DrawingML, which all three formats use for shapes, charts and SmartArt."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from keepsake.documents.baselines import Baseline, baseline_at, join_runs
from keepsake.documents.blocks import HIDDEN_TEXT
from keepsake.documents.office.charts import chart_data
from keepsake.documents.office.equations import equation_text
from keepsake.documents.office.markup import attribute, flag, whole_number
from keepsake.documents.office.numbering import BULLET, spell
from keepsake.documents.office.package import Part
from keepsake.documents.office.tables import Row, repeated, table_lines

_NUMBER_STYLES = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}


def drawing_texts(element: Element, part: Part) -> Iterator[str]:
    """The text of every shape, table, chart and diagram at or below an element of `part`."""
    match element.tag:
        case "txBody":
            yield text_body(element)
        case "tbl":
            yield from table_lines(_rows(element))
        case "chart":
            if chart := part.follow(element):
                yield from _chart(chart)
        case "relIds":
            if diagram := part.follow(element, "dm"):
                yield "\n".join(filter(None, map(text_body, diagram.xml().iterfind("ptLst/pt/t"))))
        case _ if _is_hidden(element):
            if any(text.text for text in element.iter("t")):
                part.package.omissions.append(HIDDEN_TEXT)
        case _:
            for child in element:
                yield from drawing_texts(child, part)


def text_body(body: Element) -> str:
    lines = []
    counts: dict[int, int] = {}
    for paragraph in body.iterfind("p"):
        if text := join_runs((_run(run), _baseline(run)) for run in paragraph).strip():
            lines.append(f"{_label(paragraph, counts)} {text}".lstrip())
    return "\n".join(lines)


def _is_hidden(shape: Element) -> bool:
    return len(shape) > 0 and flag(shape[0].find("cNvPr"), "hidden")


def _run(run: Element) -> str:
    match run.tag:
        case "br":
            return "\n"
        case "m" | "AlternateContent":
            return equation_text(run)
        case _:
            return "" if run.get("type") == "slidenum" else run.findtext("t", "")


def _baseline(run: Element) -> Baseline:
    """Strict files give the offset as "30%", and others as "30000"."""
    offset = attribute(run.find("rPr"), "baseline")
    return baseline_at(whole_number(offset.rstrip("%").partition(".")[0]))


def _label(paragraph: Element, counts: dict[int, int]) -> str:
    """The bullet or number that a paragraph sets for itself. `counts` holds each level's last."""
    depth = whole_number(attribute(paragraph.find("pPr"), "lvl"))
    number = paragraph.find("pPr/buAutoNum")
    previous = counts.get(depth)
    while counts and next(reversed(counts)) >= depth:
        counts.popitem()
    if number is None:
        return "" if paragraph.find("pPr/buChar") is None else BULLET
    counts[depth] = whole_number(number.get("startAt"), 1) if previous is None else previous + 1
    scheme = number.get("type", "")
    style = next((style for name, style in _NUMBER_STYLES.items() if scheme.startswith(name)), "")
    return spell(counts[depth], style) + (")" if "Paren" in scheme else ".")


def _rows(table: Element) -> Iterator[Row]:
    above: Row = {}
    for row in table.iterfind("tr"):
        cells: Row = {}
        for column, cell in enumerate(row.iterfind("tc")):
            text = "\n".join(map(text_body, cell.iterfind("txBody")))
            if not text and flag(cell, "vMerge"):
                text = repeated(above.get(column, ""))
            if text:
                cells[column] = text
        yield cells
        above = cells


def _chart(part: Part) -> Iterator[str]:
    chart = part.xml()
    lines = [*map(text_body, chart.iter("rich")), *chart_data(chart)]
    for shapes in part.linked("chartUserShapes"):
        lines += map(text_body, shapes.xml().iter("txBody"))
    if text := "\n".join(filter(None, lines)):
        yield f"Chart: {text}"
