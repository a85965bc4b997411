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
        options.intra_op_num_threads = cores()
        options.log_severity_level = 4  # fatal errors alone
        try:
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            settings = Tokenizer.from_file(tokenizer)
            settings.padding = None
            settings.truncation = Truncation(_MOST_TOKENS)
            self._tokenizer = settings.compile()
            self.embed(["a trial"])
        except Exception as error:  # Neither library has a base class for its errors.
            raise UsageError(f"{model} is not a usable embedding model: {str(error).splitlines()[0]}") from None

    def embed(self, texts: Sequence[str]) -> Array:
        """Returns a row of length 1 for each text, in the direction of the mean of its tokens' vectors."""
        encoded = list(map(self._token_ids, texts))
        order = np.argsort([len(ids) for ids in encoded])  # Texts of like length need little padding.
        by_length = [encoded[number] for number in order]
        parts = [self._pooled(by_length[at : at + _BATCH]) for at in range(0, len(texts), _BATCH)]
        vectors = np.concatenate(parts)[np.argsort(order)]
        unit_vectors: Array = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        return unit_vectors

    def _token_ids(self, text: str) -> list[int]:
        valid_start = text[: 20 * _MOST_TOKENS].encode("utf-8", "replace").decode()
        return list(self._tokenizer.encode(valid_start).ids)

    def _pooled(self, encoded: list[list[int]]) -> Array:
        """Runs the model, and returns one vector for each text."""
        ids = np.zeros((len(encoded), max(map(len, encoded))), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(encoded):
            ids[row, : len(tokens)] = tokens
            mask[row, : len(tokens)] = 1
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        inputs = {given.name: known[given.name] for given in self._session.get_inputs()}
        vectors: Array = self._session.run(None, inputs)[0]
        if vectors.ndim == 3:  # This model gives a vector for each token.
            vectors = (vectors * mask[:, :, None].astype(np.float32)).sum(axis=1)
        return vectors


def _from_folder(folder: str) -> tuple[str, str]:
    weights = next(filter(os.path.isfile, (os.path.join(folder, name) for name in _MODEL_FILES)), None)
    tokenizer = os.path.join(folder, "tokenizer.json")
    if weights is None or not os.path.isfile(tokenizer):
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
