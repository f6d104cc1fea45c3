"""A QR code as the path of an SVG."""

from dataclasses import dataclass

from keepsake.ports import Host


@dataclass(frozen=True)
class Drawing:
    size: int
    """In modules, the quiet margin included."""
    path: str


async def qr_code(host: Host, text: str) -> Drawing:
    if host.install:
        await host.install("segno")
    import segno

    rows = [list(row) for row in segno.make_qr(text).matrix_iter()]
    squares = (
        f"M{x} {y}h1v1h-1z" for y, row in enumerate(rows) for x, dark in enumerate(row) if dark
    )
    return Drawing(len(rows), "".join(squares))
