"""Turns an utterance into English text, with a Moonshine model in ONNX form."""

import json
import os
from pathlib import Path

import numpy as np
import soxr

from cyclorama_effects.speech.activity import Samples
from cyclorama_proto.errors import SetupError
from cyclorama_proto.speech import Speech

FILES = ("config.json", "tokenizer.json", "onnx/encoder_model.onnx", "onnx/decoder_model_merged.onnx")
_SAMPLE_RATE, _PEAK = 16_000, 0.5
_MOST_TOKENS_A_SECOND = 8
"""Such models can repeat themselves without end."""


def _find_files(settings: Speech) -> list[Path]:
    if settings.folder:
        files = [Path(settings.folder).expanduser() / name for name in FILES]
        if missing := [file for file in files if not file.is_file()]:
            raise SetupError(f"the model's folder lacks {missing[0]}")
        return files
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def fetch(name: str) -> Path:
        cached = try_to_load_from_cache(settings.model, name)
        return Path(cached if isinstance(cached, str) else hf_hub_download(settings.model, name))

    try:
        return [fetch(name) for name in FILES]
    except Exception as error:  # the hub's client has many kinds
        why = str(error).partition("\n")[0][:200]
        raise SetupError(f"{settings.model} cannot be downloaded ({why}); name a copy in `folder`") from None


class Moonshine:
    def __init__(self, settings: Speech) -> None:
        # ONNX Runtime reports its use to its makers, unless this is set before it is imported.
        os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
        import onnxruntime
        from tokenizers import Tokenizer

        config_file, tokens_file, *networks = _find_files(settings)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores are the lab's
        try:
            config = json.loads(config_file.read_bytes())
            if config["model_type"] != "moonshine":
                raise ValueError(f"it is of type {config['model_type']}")
            self._start, self._end = config["decoder_start_token_id"], config["eos_token_id"]
            self._tokenizer = Tokenizer.from_file(str(tokens_file)).compile()
            self._encoder, self._decoder = (onnxruntime.InferenceSession(each, options) for each in networks)
        except Exception as error:  # ONNX Runtime's have no other base
            raise SetupError(f"{config_file.parent} is no Moonshine model: {str(error)[:200]}") from None
        self._no_past = {
            each.name: np.zeros((1, each.shape[1], 0, each.shape[3]), np.float32)
            for each in self._decoder.get_inputs()
            if each.name.startswith("past_key_values.")
        }
        self._presents = [name.replace("past_key_values", "present") for name in self._no_past]

    def transcribe(self, samples: Samples, sample_rate: int) -> str:
        sound = soxr.resample(samples - samples.mean(), sample_rate, _SAMPLE_RATE)
        sound *= _PEAK / max(float(np.abs(sound).max()), 1e-6)
        (heard,) = self._encoder.run(None, {"input_values": sound[None]})
        tokens, past = [self._start], dict(self._no_past)
        while tokens[-1] != self._end and len(tokens) <= _MOST_TOKENS_A_SECOND * len(sound) / _SAMPLE_RATE:
            is_first = len(tokens) == 1
            given = {"input_ids": np.array([tokens[-1:]], np.int64), "encoder_hidden_states": heard}
            given["use_cache_branch"] = np.array([not is_first])
            logits, *presents = self._decoder.run(["logits", *self._presents], given | past)
            for name, present in zip(list(past), presents, strict=True):
                if is_first or ".decoder." in name:  # what comes from the sound is worked out only once
                    past[name] = present
            tokens.append(int(logits[0, -1].argmax()))
        return str(self._tokenizer.decode(tokens))
