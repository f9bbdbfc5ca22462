"""An ONNX sentence model that runs in this process, fetched once from the model hub."""

import atexit
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from memagen.core.errors import MissingExtraError
from memagen.search.embedding import EmbeddingError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256
_WEIGHTS = "onnx/model_quantized.onnx"
_TOKENIZER = "tokenizer.json"


class LocalModel:
    """Making one loads it, which takes a while."""

    def __init__(self, model: str) -> None:
        if not all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers"))):
            raise MissingExtraError("Search by meaning", "semantic")
        weights, tokenizer = _locate(model, _WEIGHTS), _locate(model, _TOKENIZER)
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # By default, the runtime reports to its maker.
        self._queue = threading.Lock()
        self._running = threading.RLock()
        atexit.register(self._take_turn)
        with self._native():
            # The runtime enters numpy by a submodule, which breaks when another thread is importing it.
            import_module("numpy")
        with self._native():
            import onnxruntime  # type: ignore[import-untyped]
        with self._native():
            from tokenizers import Tokenizer

            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
        with self._native():
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1  # The cores are for the language model.
            options.log_severity_level = 4
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]

    def __call__(self, texts: Sequence[str]) -> list[Any]:
        # A quantised model's vectors shift with the rest of the batch, so each text runs alone.
        return [self._embed(text) for text in texts]

    def _embed(self, text: str) -> Any:
        import numpy as np

        with self._native():
            ids = self._tokenizer.encode(text[: MAX_TOKENS * 10], padding=None, truncation=None).ids
            row = np.array([ids if len(ids) <= MAX_TOKENS else [*ids[: MAX_TOKENS - 1], ids[-1]]], np.int64)
            feed = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": row * 0}
            return self._session.run(None, {name: feed[name] for name in self._inputs})[0][0].mean(axis=0)

    @contextmanager
    def _native(self) -> Iterator[None]:
        """Python aborts when a daemon thread comes back from C++ during its exit.

        So the exit takes the next turn here, and keeps it.
        """
        self._take_turn()
        try:
            yield
        finally:
            self._running.release()

    def _take_turn(self) -> None:
        with self._queue:  # Without it, a busy thread would take every turn.
            self._running.acquire()


def _locate(model: str, file: str) -> str:
    folder = Path(model).expanduser()
    if folder.is_absolute():
        if not (folder / file).is_file():
            raise EmbeddingError(f"{folder / file} does not exist. Check [embeddings] in config.toml.")
        return str(folder / file)

    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if isinstance(cached := try_to_load_from_cache(model, file), str):
        return cached
    try:
        # Offline, this fails at once, while a download would retry aloud for half a minute.
        get_hf_file_metadata(hf_hub_url(model, file), timeout=10)
        with disable_progress_bars():
            return hf_hub_download(model, file)
    except Exception as error:
        raise EmbeddingError(
            f"Could not fetch {file} of the embedding model {model}. "
            "Run Memagen once while online, or check [embeddings] in config.toml."
        ) from error
