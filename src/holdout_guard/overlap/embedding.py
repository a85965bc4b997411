"""Sentence embeddings from an ONNX model, on the Hugging Face hub or in a folder."""

import os
from collections.abc import Sequence

import numpy as np

from holdout_guard.cases.matching.tokens import Array
from holdout_guard.core.errors import CannotCheck, UsageError
from holdout_guard.core.workers import cores

_ONNX_COPIES = {"sentence-transformers/all-MiniLM-L6-v2": "Xenova/all-MiniLM-L6-v2"}
_MODEL_FILES = ("onnx/model.onnx", "model.onnx")
_MOST_TOKENS, _BATCH = 256, 16


class Embedder:
    def __init__(self, model: str) -> None:
        try:
            import onnxruntime
            from tokenizers import Tokenizer, Truncation
        except ImportError as error:
            raise CannotCheck(
                f"--similar needs the `similar` extra, and {error.name} is missing or too old.\n"
                '  fix: in the folder that you installed holdout-guard from, run: pip install ".[similar]"\n'
                "       or install onnxruntime, tokenizers and huggingface-hub beside it"
            ) from None
        weights, tokenizer = _from_folder(model) if os.path.isdir(model) else _from_hub(model)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = cores(), 4
        try:
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            settings = Tokenizer.from_file(tokenizer)
            settings.padding, settings.truncation = None, Truncation(_MOST_TOKENS)
            self._tokenizer = settings.compile()
            self.embed(["a trial"])
        except Exception as error:  # Neither library has a base class for its errors.
            raise UsageError(f"{model} is not a usable embedding model: {str(error).splitlines()[0]}") from None

    def embed(self, texts: Sequence[str]) -> Array:
        """A row of length 1 for each text: the mean of its tokens' vectors."""
        encoded = [
            self._tokenizer.encode(text[: 20 * _MOST_TOKENS].encode("utf-8", "replace").decode()).ids for text in texts
        ]
        order = np.argsort([len(ids) for ids in encoded])  # Texts of like length need little padding.
        parts = [self._pooled([encoded[n] for n in order[at : at + _BATCH]]) for at in range(0, len(texts), _BATCH)]
        vectors = np.concatenate(parts)[np.argsort(order)]
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)  # type: ignore[no-any-return]

    def _pooled(self, encoded: list[list[int]]) -> Array:
        ids, mask = np.zeros((2, len(encoded), max(map(len, encoded))), np.int64)
        for row, tokens in enumerate(encoded):
            ids[row, : len(tokens)], mask[row, : len(tokens)] = tokens, 1
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        vectors: Array = self._session.run(
            None, {given.name: known[given.name] for given in self._session.get_inputs()}
        )[0]
        return vectors if vectors.ndim == 2 else (vectors * mask[:, :, None].astype(np.float32)).sum(axis=1)


def _from_folder(folder: str) -> tuple[str, str]:
    weights = next(filter(os.path.isfile, (os.path.join(folder, name) for name in _MODEL_FILES)), None)
    if weights is None or not os.path.isfile(tokenizer := os.path.join(folder, "tokenizer.json")):
        raise UsageError(f"{folder} must hold tokenizer.json, and model.onnx or onnx/model.onnx")
    return weights, tokenizer


def _from_hub(name: str) -> tuple[str, str]:
    from huggingface_hub import hf_hub_download

    if name.startswith((".", "/", "~")) or os.path.exists(name):
        raise UsageError(f"there is no folder {name}")
    repository = _ONNX_COPIES.get(name, name)
    try:
        return hf_hub_download(repository, _MODEL_FILES[0]), hf_hub_download(repository, "tokenizer.json")
    except Exception as error:  # Its errors for a refusal, a lost connection and a bad name share no base.
        raise CannotCheck(
            f"the model {repository} could not be fetched from the Hugging Face hub ({type(error).__name__}).\n"
            f"  fix: download its {_MODEL_FILES[0]} and tokenizer.json elsewhere, and give their folder as --model"
        ) from None
