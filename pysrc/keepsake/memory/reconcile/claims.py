"""What a sentence asserts, in a form that two wordings of one fact share."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Claim:
    subject: str
    """Empty if the sentence fits no known frame. Then the value is all of its words."""
    value: tuple[str, ...]
    negated: bool = False
    kind: str = ""
    """Two values of one subject exclude each other if they are of the same, named kind."""
    changed: bool = False
    """It reports a change ("now", "moved to"), so it also excludes values of other kinds."""
    detail: frozenset[str] = frozenset()
    """Words that add to the claim without altering it: "severely", "since 2019"."""
