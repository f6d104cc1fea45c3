"""BERT's forward pass in plain numpy, over the float weights: what a conversion must match."""

import math

import numpy as np

from keepsake.hosts.native.conversion import HEADS, LAYERS

erf = np.vectorize(math.erf, otypes=[np.float32])


def float_vector(weights, ids):
    def dense(states, name):
        return states @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normalise(states, name):
        centred = states - states.mean(axis=1, keepdims=True)
        scaled = centred / np.sqrt(centred.var(axis=1, keepdims=True) + 1e-12)
        return scaled * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    def attend(states, name):
        query, key, value = (
            dense(states, f"{name}.{part}").reshape(len(ids), HEADS, -1).transpose(1, 0, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.transpose(0, 2, 1) / math.sqrt(query.shape[2])
        shares = np.exp(scores - scores.max(axis=2, keepdims=True))
        shares /= shares.sum(axis=2, keepdims=True)
        return (shares @ value).transpose(1, 0, 2).reshape(len(ids), -1)

    states = normalise(
        weights["embeddings.word_embeddings.weight"][ids]
        + weights["embeddings.position_embeddings.weight"][: len(ids)]
        + weights["embeddings.token_type_embeddings.weight"][0],
        "embeddings",
    )
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        mixed = dense(attend(states, f"{layer}.attention.self"), f"{layer}.attention.output.dense")
        states = normalise(states + mixed, f"{layer}.attention.output")
        wide = dense(states, f"{layer}.intermediate.dense")
        narrow = dense(wide * (1 + erf(wide / math.sqrt(2))) / 2, f"{layer}.output.dense")
        states = normalise(states + narrow, f"{layer}.output")
    total = states.sum(axis=0)
    return total / np.linalg.norm(total)
