"""The patterns of style that Keepsake knows by name, from data/styles.toml."""

import tomllib
from dataclasses import dataclass
from functools import cache

from keepsake.language.word_lists import phrase, read_data


@dataclass(frozen=True)
class Opinion:
    topic: str
    """Styles of one topic exclude each other."""
    text: str
    accepted: bool = True
    quote: str = ""


@dataclass(frozen=True)
class Trait:
    """Something that a reply can have. The data file explains the fields."""

    topic: str
    names: str
    wanted: str
    refused: str = ""
    is_extra: bool = False
    in_prose: str = ""
    in_code: str = ""

    def opinion(self, *, wanted: bool = True) -> Opinion:
        if not wanted and self.refused:
            return Opinion(self.topic, self.refused)
        return Opinion(self.topic, self.wanted, accepted=wanted)

    def count(self, prose: str, code: str) -> int:
        marks, text = (self.in_code, code) if self.in_code else (self.in_prose, prose)
        return len(phrase(marks).findall(text)) if marks else 0


@cache
def traits() -> dict[str, Trait]:
    return {name: Trait(**row) for name, row in tomllib.loads(read_data("styles.toml")).items()}
