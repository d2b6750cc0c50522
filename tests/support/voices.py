"""Synthesised speech: espeak-ng's own voices, and Piper's, which take espeak-ng's phonemes."""

import io
import json
import os
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
import soxr

RATE = 48_000


def _espeak(*arguments):
    return subprocess.run(["espeak-ng", *arguments], capture_output=True, check=True).stdout


def espeak(words, voice="en-us"):
    samples, rate = soundfile.read(io.BytesIO(_espeak("-v", voice, "-s", "150", "--stdout", words)))
    return soxr.resample(samples.astype(np.float32), rate, RATE)


@cache
def _piper_voice(name):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from huggingface_hub import hf_hub_download

    locale, person, quality = name.split("-")
    file = f"{locale[:2]}/{locale}/{person}/{quality}/{name}.onnx"
    network, config = (hf_hub_download("rhasspy/piper-voices", each) for each in (file, f"{file}.json"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(network, options), json.loads(Path(config).read_bytes())


def piper(words, name):
    """Without its random variation, so that counts can be repeated."""
    network, config = _piper_voice(name)
    phonemes = " ".join(_espeak("-v", config["espeak"]["voice"], "-q", "--ipa", words).decode().split())
    table = config["phoneme_id_map"]
    ids = [code for each in f"^{phonemes}." if each in table for code in table[each] + table["_"]] + table[
        "$"
    ]
    given = {"input": np.array([ids]), "input_lengths": np.array([len(ids)])}
    samples = network.run(None, given | {"scales": np.array([0, 1, 0], np.float32)})[0].ravel()
    return soxr.resample(samples, config["audio"]["sample_rate"], RATE)


def in_a_room(samples, noise_db=-55.0):
    """At a peak of -12 dB, with a second of hiss on either side, and under it."""
    padded = np.pad(0.25 * samples / np.abs(samples).max(), RATE)
    return (padded + np.random.default_rng(0).normal(0, 10 ** (noise_db / 20), len(padded))).astype(
        np.float32
    )
