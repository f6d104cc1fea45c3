"""A chart's titles and data, from the copy of its cells that the chart keeps."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from keepsake.documents.office.markup import is_on
from keepsake.documents.office.number_formats import NumberFormat


def chart_data(chart: Element) -> Iterator[str]:
    """A line for each series, and for each title that comes from a cell."""
    counts_from_1904 = is_on(chart.find("date1904"))
    for title in chart.iterfind("chart//title/tx"):
        yield title.findtext(".//v", "")
    for series in chart.iterfind("chart/plotArea/*/ser"):
        yield _series(series, counts_from_1904)
    # Waterfalls, treemaps and the other kinds added in Office 2016 keep plain lists.
    for name in chart.iterfind("chart/plotArea/plotAreaRegion/series/tx/txData/v"):
        yield name.text or ""
    for level in chart.iterfind("chartData/data/*/lvl"):
        yield ", ".join(point.text for point in level if point.text)


def _series(series: Element, counts_from_1904: bool) -> str:
    name = " ".join(value.text or "" for value in series.iterfind("tx//v"))
    points: dict[str, list[str]] = {}
    for axis in ("cat", "xVal", "val", "yVal"):
        code = series.findtext(f"{axis}//formatCode")
        number_format = NumberFormat.parse(code, counts_from_1904) if code else None
        for point in series.iterfind(f"{axis}//pt"):
            value = point.findtext("v", "")
            written = number_format.write(value) if number_format else value
            points.setdefault(point.get("idx", ""), []).append(written)
    values = ", ".join(" ".join(point) for point in points.values())
    return ": ".join(filter(None, (name, values)))
