"""Parts of a screen that are kept from one redraw to the next."""

from collections.abc import Callable


class Fragments:
    """For a template's `{% call fragments.kept(name, inputs) %}`."""

    def __init__(self) -> None:
        self._earlier: dict[str, tuple[object, str]] = {}
        self._current: dict[str, tuple[object, str]] = {}

    def for_next_redraw(self) -> "Fragments":
        """Fragments that the last redraw did not use are dropped."""
        self._earlier, self._current = self._current, {}
        return self

    def kept(self, name: str, inputs: object, caller: Callable[[], str]) -> str:
        """The block's HTML, rendered again only if `inputs`, which are all it shows, differ."""
        fragment = self._earlier.get(name)
        if fragment is None or fragment[0] != inputs:
            fragment = (inputs, caller())
        self._current[name] = fragment
        return fragment[1]
