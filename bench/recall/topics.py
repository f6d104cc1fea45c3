"""Makes a vector of each everyday topic's words, for `bench.recall.fit`."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from pathlib import Path
from textwrap import wrap

import numpy as np

from keepsake.ports import Vectors
from keepsake.recall import topic_vectors
from keepsake.recall.topics import TOPICS

WORDINGS = ("{}", "The user: {}.")
"""As a prompt has a word, and as a fact has it."""
LINE_LENGTH = 88


def write_topic_vectors(embed: Callable[[Sequence[str]], Vectors]) -> None:
    """Each is the mean of its words, less what all topics have in common."""
    texts = [
        [wording.format(word) for word in words.split() for wording in WORDINGS]
        for words in TOPICS.values()
    ]
    centres = np.array([embed(each).mean(axis=0) for each in texts])
    centres -= centres.mean(axis=0)
    scaled = centres / np.abs(centres).max(axis=1, keepdims=True) * np.iinfo(np.int8).max
    codes = [b64encode(row.tobytes()).decode() for row in scaled.round().astype(np.int8)]
    # The weights that are fitted next must see the new vectors.
    topic_vectors.CODES.update(zip(TOPICS, codes, strict=True))
    lines = [
        '"""Each topic\'s vector as signed bytes in Base64, by `python -m bench.recall.fit`."""',
        "",
        "CODES = {",
    ]
    for name, code in zip(TOPICS, codes, strict=True):
        parts = (f'        "{part}"' for part in wrap(code, LINE_LENGTH))
        lines += [f'    "{name}": (', *parts, "    ),"]
    Path(topic_vectors.__file__).write_text("\n".join([*lines, "}", ""]), encoding="utf-8")
