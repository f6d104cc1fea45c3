"""Privacy levels and their order."""

from enum import StrEnum

from keepsake.errors import InvalidInputError


class Level(StrEnum):
    """Who may receive a text, weakest first. Levels compare by strength, not by spelling."""

    ANONYMOUS = "anonymous"
    PRIVATE = "private"
    CONFIDENTIAL = "confidential"
    ENCRYPTED = "encrypted"

    @classmethod
    def parse(cls, name: str) -> "Level":
        try:
            return cls(str(name).strip().lower())
        except ValueError:
            raise InvalidInputError(f"Choose one of these levels: {', '.join(cls)}.") from None

    @property
    def label(self) -> str:
        return self.capitalize()

    def __lt__(self, other: str) -> bool:
        return _STRENGTH[self] < _STRENGTH[other]

    def __le__(self, other: str) -> bool:
        return _STRENGTH[self] <= _STRENGTH[other]

    def __gt__(self, other: str) -> bool:
        return _STRENGTH[self] > _STRENGTH[other]

    def __ge__(self, other: str) -> bool:
        return _STRENGTH[self] >= _STRENGTH[other]


_STRENGTH: dict[str, int] = {level: strength for strength, level in enumerate(Level)}
