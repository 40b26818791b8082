"""A transformer's vector for a name. Needs only torch, numpy and transformers."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atomsense.errors import InputError
from atomsense.runtime.storage import read_json, read_manifest, stored

KIND = "encoder"
POOLING_FILE = "1_Pooling/config.json"
# A CPU is fastest when a batch stays in its cache, a GPU when it is kept busy.
BATCH_TOKENS = {"cpu": 1024, "cuda": 131_072}


def save_encoder(name: str, max_tokens: int, out: Path) -> None:
    """Copy a model from the Hugging Face hub or a folder, so that later work is offline and pinned to it."""
    try:
        tokenizer, model = _from_pretrained(name)
        pooling = _pooling(name)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name}: this encoder cannot be loaded from the hub or a folder. {cause}") from error
    facts = {"name": name, "pooling": pooling, "max_tokens": max_tokens, "width": model.config.hidden_size}
    with stored(out, KIND, **facts) as (folder, _):
        tokenizer.save_pretrained(folder)
        model.save_pretrained(folder)


class TransformerEncoder:
    """Loads its weights on first use, so that reading stored embeddings costs no start-up."""

    def __init__(self, folder: Path, max_tokens: int | None = None) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder, KIND)
        self.max_tokens: int = max_tokens or self.manifest["max_tokens"]
        self.digest: str = self.manifest["digest"]
        self.width: int = self.manifest["width"]

    def encode(self, texts: Sequence[str]) -> NDArray[np.float16]:
        """Unit vectors. Each batch holds texts of one token length, so nothing is padded or masked."""
        import torch

        from atomsense.runtime import hardware

        tokenizer, model = self._loaded
        tokens = [encoding.ids for encoding in tokenizer.encode_batch_fast(list(texts))]
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_length[len(ids)].append(row)
        batches = []
        for length, rows in by_length.items():
            size = max(1, BATCH_TOKENS[model.device.type] // length)
            batches += [rows[start : start + size] for start in range(0, len(rows), size)]

        @torch.inference_mode()
        def embed(batch: list[int]) -> torch.Tensor:
            ids = torch.from_numpy(np.array([tokens[row] for row in batch])).to(model.device)
            states = model(input_ids=ids).last_hidden_state.float()
            pooled = states.mean(1) if self.manifest["pooling"] == "mean" else states[:, 0]
            return torch.nn.functional.normalize(pooled).half()

        vectors = np.empty((len(texts), self.width), np.float16)
        if batches:
            vectors[np.concatenate(batches)] = torch.cat(hardware.side_by_side(embed, batches)).cpu().numpy()
        return vectors

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from atomsense.runtime import hardware

        wrapper, model = _from_pretrained(str(self.folder))
        tokenizer = wrapper.backend_tokenizer
        tokenizer.no_padding()
        tokenizer.enable_truncation(min(self.max_tokens, model.config.max_position_embeddings))
        return tokenizer, hardware.for_inference(model)


def _from_pretrained(name: str) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.disable_progress_bar()
    return AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)


def _pooling(name: str) -> str:
    """Sentence-transformers models state their pooling. Others, such as SapBERT, use the [CLS] vector."""
    from huggingface_hub import _CACHED_NO_EXIST, hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    if not Path(name).is_dir() and try_to_load_from_cache(name, POOLING_FILE) is _CACHED_NO_EXIST:
        return "cls"  # offline, the hub cannot say so again
    try:
        path = Path(name, POOLING_FILE) if Path(name).is_dir() else Path(hf_hub_download(name, POOLING_FILE))
    except EntryNotFoundError as error:
        # Only a 404 says that there is no such file. That of a mirror arrives as the cause of a connection error.
        responses = (getattr(fault, "response", None) for fault in (error, error.__cause__))
        if any(response is not None and response.status_code == 404 for response in responses):
            return "cls"
        raise
    stated = read_json(path) if path.exists() else {"pooling_mode": "cls"}
    if stated.get("pooling_mode_mean_tokens") or stated.get("pooling_mode") == "mean":
        return "mean"
    if stated.get("pooling_mode_cls_token") or stated.get("pooling_mode") == "cls":
        return "cls"
    raise ValueError("It pools neither by the mean nor by the [CLS] token.")
