"""English speech to text with Moonshine, on this machine. Needs the `speech` extra."""

import os
import threading
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from watchdog.core.errors import UserError
from watchdog.probe.audio.spans import Floats
from watchdog.probe.audio.voice import MODEL_RATE

REPOSITORY = "onnx-community/moonshine-base-ONNX"
REVISION = "b1e9b6aae3c3c7298f10c3798393fdf38e8fbbad"
FILES = ("onnx/encoder_model.onnx", "onnx/decoder_model_merged.onnx", "tokenizer.json")
_START, _STOP = 1, 2
_TOKENS_A_SECOND = 8  # faster than anybody talks: beyond it, the model is repeating itself

_loading = threading.Lock()


class SpeechModelError(UserError):
    """The model could not be had. The recording can still be judged by its sound."""


def transcriber(folder: Path | None = None) -> Callable[[Floats], str] | None:
    """None without the extra. The model is loaded at the first speech, and downloaded unless in `folder`."""
    if not all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers"))):
        return None

    def transcribe(audio: Floats) -> str:
        with _loading:
            model = _load(folder)
        return model.transcribe(audio)

    return transcribe


@cache
def _load(folder: Path | None) -> "_Moonshine":
    paths = [folder / name for name in FILES] if folder else _downloaded()
    try:
        return _Moonshine(*paths)
    except Exception as error:  # neither library has a base class for its errors
        missing = [name for name, path in zip(FILES, paths, strict=True) if not path.is_file()]
        raise SpeechModelError(
            f"Could not load the speech model from {paths[-1].parent}.",
            cause=f"It lacks {', '.join(missing)}." if missing else "One of its files is damaged.",
            fix=f"Fetch it again: hf download {REPOSITORY} {' '.join(FILES)} --local-dir FOLDER",
        ) from error


def _downloaded() -> list[Path]:
    """With a whole revision named, files that are already here cost no request."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download

    try:
        return [Path(hf_hub_download(REPOSITORY, name, revision=REVISION)) for name in FILES]
    except Exception as error:  # the hub's, its HTTP client's or the disk's
        raise SpeechModelError(
            f"Could not download the speech model {REPOSITORY} (251 MB).",
            cause=f"Hugging Face is out of reach, or its cache is not writable ({type(error).__name__}).",
            fix="Try again, or name a folder that holds the model: see docs/listen.md.",
        ) from error


class _Moonshine:
    def __init__(self, encoder: Path, decoder: Path, tokenizer: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the daemon has calls to answer meanwhile
        options.log_severity_level = 3
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._encoder, self._decoder = (
            onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
            for path in (encoder, decoder)
        )
        self._no_past = {
            slot.name: np.zeros((0, slot.shape[1], 1, slot.shape[3]), np.float32)
            for slot in self._decoder.get_inputs()
            if slot.name.startswith("past_key_values")
        }

    def transcribe(self, audio: Floats) -> str:
        """Greedy decoding. The decoder returns its cache in the order in which it takes it."""
        (encoded,) = self._encoder.run(None, {"input_values": audio[None]})
        tokens, past = [_START], dict(self._no_past)
        for step in range(_TOKENS_A_SECOND * (len(audio) // MODEL_RATE + 2)):
            inputs = {
                "input_ids": np.array([tokens[-1:]], np.int64),
                "encoder_hidden_states": encoded,
                "use_cache_branch": np.array([step > 0]),
            }
            logits, *present = self._decoder.run(None, inputs | past)
            tokens.append(int(logits[0, -1].argmax()))
            if tokens[-1] == _STOP:
                break
            past |= {
                name: value
                for name, value in zip(past, present, strict=True)
                if not step or "decoder" in name
            }
        return str(self._tokenizer.decode(tokens))
