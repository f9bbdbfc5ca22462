"""Finds an embedded model's files, and downloads them from the Hugging Face Hub once."""

import json
import os
from contextlib import suppress
from pathlib import Path

from memagen.core.errors import UsageError
from memagen.core.seams import Warn
from memagen.models.exchange import ModelError

_WEIGHTS = ".safetensors"
_NEEDED = (".json", ".jinja", _WEIGHTS)


def folder_of(source: str, warn: Warn) -> Path:
    """`source` is a folder or a Hub id. Nothing is asked of the Hub about a model that is already here."""
    folder = _here(source)
    if folder and _is_whole(folder):
        return folder
    if _is_folder(source):
        raise UsageError(f"{source} is no model folder: it needs config.json and the *{_WEIGHTS} files.")
    return _download(source, warn)


def context_window(source: str) -> int | None:
    """Known before the weights are downloaded, from the model's config.json alone."""
    from huggingface_hub import hf_hub_download

    with suppress(Exception):  # Whatever is wrong is explained when the model is loaded.
        folder = _here(source)
        path = folder / "config.json" if folder else Path(hf_hub_download(source, "config.json"))
        return int(json.loads(path.read_bytes())["max_position_embeddings"])
    return None


def _is_folder(source: str) -> bool:
    return source.startswith(("/", ".", "~")) or os.path.isdir(source)


def _here(source: str) -> Path | None:
    if _is_folder(source):
        return Path(os.path.expanduser(source)).resolve()
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(source, "config.json") if source.count("/") == 1 else None
    return Path(config).parent if isinstance(config, str) else None


def _is_whole(folder: Path) -> bool:
    index = folder / f"model{_WEIGHTS}.index.json"
    if index.exists():
        return all(
            (folder / shard).exists() for shard in json.loads(index.read_bytes())["weight_map"].values()
        )
    return (folder / "config.json").exists() and any(folder.glob(f"*{_WEIGHTS}"))


def _download(source: str, warn: Warn) -> Path:
    from huggingface_hub import HfApi, RepoFile, hf_hub_download

    try:
        listed = (entry for entry in HfApi().list_repo_tree(source) if isinstance(entry, RepoFile))
        # The weights come last, so that a folder which holds them holds everything.
        files = sorted(
            (f for f in listed if f.path.endswith(_NEEDED)), key=lambda f: f.path.endswith(_WEIGHTS)
        )
        if files and files[-1].path.endswith(_WEIGHTS):
            warn(
                f"Downloading {source} ({sum(file.size for file in files) / 1e9:.1f} GB). This happens once."
            )
            paths = [hf_hub_download(source, file.path) for file in files]
            return Path(paths[0]).parent
    except Exception as error:  # The Hub's client raises errors of several unrelated families.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ModelError(
            f"Cannot download {source}: {cause}. Check its name, the connection and the free disk space, "
            "or name a folder: --model embedded/./FOLDER"
        ) from error
    raise UsageError(f"{source} has no {_WEIGHTS} weights. Choose another model, or run it with Ollama.")
