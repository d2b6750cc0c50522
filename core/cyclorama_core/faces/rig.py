"""Finds which of a model's morph targets make each movement of a face."""

import re

import numpy as np

from cyclorama_core.models.model import Model

# For each movement: the presets of VRM 1.0 and 0.x; then sets of morph targets, of which the first that a
# model has any of is used. Those are the built-in person's, ARKit's, and the Oculus visemes.
_MOVEMENTS: dict[str, tuple[tuple[str, ...], list[str]]] = {
    "open": (("aa", "a"), ["jawopen", "mouthopen", "visemeaa", "aa"]),
    "round": (("ou", "u"), ["round", "mouthpucker", "visemeu", "ou"]),
    "wide": (("ih", "i"), ["wide", "mouthstretch", "visemei", "ih"]),
    "blink": (("blink",), ["blink", "eyeblink", "eyesclosed"]),
    "smile": (("happy", "joy"), ["smile", "mouthsmile cheeksquint", "happy"]),
    "frown": (("angry",), ["frown", "browdown mouthfrown", "angry"]),
    "surprise": (("surprised",), ["surprise", "browinnerup browouterup eyewide", "surprised"]),
    "sad": (("sad", "sorrow"), ["sad", "browinnerup mouthfrown"]),
}
MOVEMENTS = list(_MOVEMENTS)


def _plain(name: str) -> str:
    """Without a prefix that ends in a dot, a side, or punctuation."""
    sideless = re.sub(r"(left|right|[_.][lr])$", "", name.lower())
    return re.sub("[^a-z]", "", sideless.rpartition(".")[2])


def face_rig(model: Model) -> np.ndarray:
    """A row for each of `MOVEMENTS`, with what it adds to each of the model's morph weights."""
    names = np.array([_plain(name) for name in model.weight_names], str)
    rig = np.zeros((len(MOVEMENTS), len(names)), np.float32)
    for row, (presets, choices) in zip(rig, _MOVEMENTS.values(), strict=True):
        binds = next((model.expressions[each] for each in presets if each in model.expressions), [])
        for weight, amount in binds:
            row[weight] = amount
        for choice in choices:
            if not row.any():
                row[np.isin(names, choice.split())] = 1
    return rig
