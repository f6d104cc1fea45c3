"""Reads the word lists in data/: words under [headings], with comments after "#"."""

from importlib.resources import files


def read_list(name: str) -> dict[str, list[str]]:
    """A file's words, by the heading above them. The first heading is empty."""
    text = files(__package__).joinpath(f"data/{name}.txt").read_text(encoding="utf-8")
    sections: dict[str, list[str]] = {}
    heading = ""
    for line in text.splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
        elif not line.startswith("#"):
            sections.setdefault(heading, []).extend(line.split())
    return sections
