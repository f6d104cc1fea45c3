"""The room left in the memory message, and the texts chosen for it so far."""

from collections.abc import Iterable, Sequence

from keepsake.recall.hits import Hit

BYTES_PER_TOKEN = 4
_BYTES_AROUND_A_LINE = 3
_BYTES_OF_A_HEADING = 17


class Budget:
    def __init__(self, tokens: int) -> None:
        self.bytes_left = tokens * BYTES_PER_TOKEN
        self.taken: dict[str, Hit] = {}
        self._headings: set[object] = set()

    def may_fit(self, hit: Hit, *, leaving: int = 0) -> bool:
        """A quick first test, which leaves out its label and what must go along."""
        least = len(hit.sent_text) + _BYTES_AROUND_A_LINE
        return hit.id in self.taken or least <= self.bytes_left - leaving

    def take(self, hits: Sequence[Hit], *, leaving: int = 0) -> bool:
        """Add all of these texts or none. They fit only if `leaving` bytes remain afterwards."""
        new = {hit.id: hit for hit in hits if hit.id not in self.taken}
        items = [hit.message_item() for hit in new.values()]
        headings = {(item.section, item.chat, item.day) for item in items} - self._headings
        cost = sum(len(item.line.encode()) + _BYTES_AROUND_A_LINE for item in items)
        cost += _BYTES_OF_A_HEADING * len(headings)
        if new and cost > self.bytes_left - leaving:
            return False
        self.bytes_left -= cost
        self.taken |= new
        self._headings |= headings
        return True


def within_budget(hits: Iterable[Hit], tokens: int) -> list[Hit]:
    """The leading hits that fit, whole. One that is too long gives way to the next."""
    budget = Budget(tokens)
    for hit in hits:
        if budget.bytes_left < 2 * _BYTES_OF_A_HEADING:
            break
        budget.take([hit])
    return list(budget.taken.values())
