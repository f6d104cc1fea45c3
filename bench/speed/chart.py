"""The chart in docs/reference/figures.md: each peer's time as a full bar, and ours beside it."""

from collections.abc import Iterator, Mapping

from bench.speed.peers import Comparison

_TITLES = {
    "hybrid": "Hybrid search",
    "typed": "Typed question",
    "keyword": "Keyword search",
    "flexsearch": "Keyword search",
    "index": "Indexing",
    "open": "Opening",
    "start": "Start-up",
}
_WIDTH = 720
_ROW_HEIGHT = 60
_BAR_HEIGHT = 18
_BARS_START = 150
_LONGEST_BAR = 320
_TOP = 44
_STYLE = """
  text { font: 13px system-ui, sans-serif; fill: #59636e }
  .strong { font-weight: 600; fill: #1f2328 }
  .ground { fill: #fff } .ours { fill: #4f46e5 } .theirs { fill: #c4c9d0 }
  @media (prefers-color-scheme: dark) {
    text { fill: #9ea7b1 } .strong { fill: #f0f6fc }
    .ground { fill: #0d1117 } .ours { fill: #8b85ff } .theirs { fill: #444c56 }
  }
"""


def chart(comparisons: Mapping[str, Comparison]) -> str:
    height = _TOP + _ROW_HEIGHT * len(comparisons)
    title = "Median time in Chromium, each row to its own scale. Shorter is better."
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" role="img">',
        f"<title>{title}</title><style>{_STYLE}</style>",
        f'<rect class="ground" width="{_WIDTH}" height="{height}" rx="8"/>',
        f'<text x="16" y="24">{title}</text>',
    ]
    for number, (key, comparison) in enumerate(comparisons.items()):
        lines += _row(_TITLES[key], comparison, _TOP + number * _ROW_HEIGHT)
    return "\n".join([*lines, "</svg>\n"])


def _row(title: str, comparison: Comparison, top: int) -> Iterator[str]:
    ours, theirs = comparison.ours.median_ms, comparison.theirs.median_ms
    yield f'<text class="strong" x="16" y="{top + 14}">{title}</text>'
    yield f'<text x="16" y="{top + 35}">{comparison.ratio:.1f}× as fast</text>'
    bars = (("ours", "Keepsake", ours), ("theirs", comparison.peer, theirs))
    for line, (style, name, time) in enumerate(bars):
        y, length = top + line * (_BAR_HEIGHT + 3), round(_LONGEST_BAR * time / max(ours, theirs))
        size = f'width="{length}" height="{_BAR_HEIGHT}"'
        yield f'<rect class="{style}" x="{_BARS_START}" y="{y}" {size} rx="3"/>'
        label = f"{name}, {time:,.{1 if time < 100 else 0}f} ms"
        yield f'<text x="{_BARS_START + length + 8}" y="{y + 14}">{label}</text>'
