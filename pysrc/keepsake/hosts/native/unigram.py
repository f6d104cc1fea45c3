"""The multilingual model's tokenizer, in a quarter of the library's memory and loading time.

`tokenizers` would build a trie of 300 MB from the vocabulary. So it is given only the single
characters, and normalises the text into those. They are joined into pieces here.
"""

import math
import re
from array import array
from itertools import groupby
from pathlib import Path

import msgspec
from tokenizers import Tokenizer

_WORD = re.compile("▁?[^▁]+|▁")


class UnigramTokenizer:
    def __init__(self, path: Path) -> None:
        definition = msgspec.json.decode(path.read_bytes(), type=dict[str, msgspec.Raw])
        model = msgspec.json.decode(definition["model"], type=dict[str, msgspec.Raw])
        vocabulary = msgspec.json.decode(model["vocab"], type=list[tuple[str, float]])
        self._ids = {piece: number for number, (piece, _) in enumerate(vocabulary)}
        self._scores = array("d", [score for _, score in vocabulary])
        self._longest = max(map(len, self._ids))

        added = msgspec.json.decode(definition["added_tokens"])
        special = {token["content"] for token in added}
        kept = [each for each in vocabulary if len(each[0]) == 1 or each[0] in special]
        self._symbols = [piece for piece, _ in kept]
        renumbered = [token | {"id": self._symbols.index(token["content"])} for token in added]
        reduced = {**definition, "added_tokens": renumbered, "model": {**model, "vocab": kept}}
        self._splitter = Tokenizer.from_str(msgspec.json.encode(reduced).decode()).compile()

    def ids(self, text: str) -> list[int]:
        split = self._splitter.encode(text, add_special_tokens=False, padding=None, truncation=None)
        symbols = (self._symbols[each] for each in split.ids)
        pieces: list[str] = []
        for is_special, run in groupby(symbols, key=lambda symbol: len(symbol) > 1):
            if is_special:
                pieces += run
            else:
                for word in _WORD.findall("".join(run)):
                    pieces += self._likeliest_pieces(word)
        return [self._ids[piece] for piece in pieces]

    def _likeliest_pieces(self, word: str) -> list[str]:
        """By Viterbi's algorithm. Of two equal ways, the one with the longer last piece wins."""
        best, starts = [0.0], [0]
        for end in range(1, len(word) + 1):
            best.append(-math.inf)
            starts.append(0)
            for start in range(max(end - self._longest, 0), end):
                number = self._ids.get(word[start:end])
                if number is not None and (score := best[start] + self._scores[number]) > best[end]:
                    best[end], starts[end] = score, start
        pieces, end = [], len(word)
        while end:
            pieces.append(word[starts[end] : end])
            end = starts[end]
        return pieces[::-1]
