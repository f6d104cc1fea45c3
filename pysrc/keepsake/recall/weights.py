"""The rankers' fitted weights. `python -m training.recall` writes their file."""

from functools import cache
from importlib.resources import files

from msgspec import Struct, json

FILE_NAME = "rankers.json"


class RankerWeights(Struct, frozen=True):
    """Each is a linear model: a weight by the name of its signal."""

    fact_similarity: dict[str, float]
    fact_order: dict[str, float]
    fact_relevance: dict[str, float]
    turn_similarity: dict[str, float]
    turn_order: dict[str, float]


@cache
def ranker_weights() -> RankerWeights:
    source = files(__package__) / "heads" / FILE_NAME
    return json.decode(source.read_bytes(), type=RankerWeights)
