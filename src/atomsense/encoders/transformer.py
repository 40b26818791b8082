"""A transformer's vector for a name. Needs only torch, numpy and transformers."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from atomsense.encoders.bert import Bert, is_plain_bert
from atomsense.errors import InputError
from atomsense.runtime.storage import read_json, read_manifest, stored

KIND = "encoder"
POOLING_FILE = "1_Pooling/config.json"
# A CPU is fastest when a batch stays in its cache, a GPU when it is kept busy.
BATCH_TOKENS = {"cpu": 1024, "cuda": 131_072}

Ids = NDArray[np.int64]


def save_encoder(name: str, max_tokens: int, out: Path) -> None:
    """Copy a model from the Hugging Face hub or a folder, so that later work is offline and pinned to it."""
    try:
        tokenizer, model = from_pretrained(name)
        pooling = _pooling(name)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name}: this encoder cannot be loaded from the hub or a folder. {cause}") from error
    facts = {"name": name, "pooling": pooling, "max_tokens": max_tokens, "width": model.config.hidden_size}
    with stored(out, KIND, **facts) as (folder, _):
        tokenizer.save_pretrained(folder)
        model.save_pretrained(folder)


class TransformerEncoder:
    """Loads its weights on first use, so that reading stored embeddings costs no start-up.

    A plain BERT runs in numpy. `in_bulk` is for thousands of texts: torch starts slowly, but has bf16 and GPUs.
    """

    def __init__(self, folder: Path, max_tokens: int | None = None, in_bulk: bool = False) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder, KIND)
        self._config = read_json(folder / "config.json")
        self._in_torch = in_bulk or not is_plain_bert(self._config)
        self.max_tokens: int = max_tokens or self.manifest["max_tokens"]
        self.digest: str = self.manifest["digest"]
        self.width: int = self.manifest["width"]

    def encode(self, texts: Sequence[str]) -> NDArray[np.float16]:
        """Unit vectors. Each batch holds texts of one token length, so nothing is padded or masked."""
        tokens = [tuple(encoding.ids) for encoding in self._tokenizer.encode_batch_fast(list(texts))]
        if not tokens:
            return np.empty((0, self.width), np.float16)
        distinct = sorted(dict.fromkeys(tokens), key=len)
        by_length = [np.array(list(alike)) for _, alike in groupby(distinct, len)]
        vectors = np.concatenate((self._with_torch if self._in_torch else self._with_numpy)(by_length))
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        place = {ids: row for row, ids in enumerate(distinct)}
        return np.asarray(vectors.astype(np.float16)[[place[ids] for ids in tokens]])

    def _with_numpy(self, by_length: list[Ids]) -> list[NDArray[np.float32]]:
        return [self._pooled(self._bert(ids)) for ids in _batches(by_length, BATCH_TOKENS["cpu"])]

    def _with_torch(self, by_length: list[Ids]) -> list[NDArray[np.float32]]:
        import torch

        from atomsense.runtime import hardware

        model = self._model

        @torch.inference_mode()
        def embed(ids: Ids) -> Any:
            states = model(input_ids=torch.from_numpy(ids).to(model.device)).last_hidden_state
            return self._pooled(states.float())

        batches = _batches(by_length, BATCH_TOKENS[model.device.type])
        return [torch.cat(hardware.side_by_side(embed, batches)).cpu().numpy()]

    def _pooled(self, states: Any) -> Any:
        return states.mean(1) if self.manifest["pooling"] == "mean" else states[:, 0]

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.enable_truncation(min(self.max_tokens, self._config["max_position_embeddings"]))
        return tokenizer

    @cached_property
    def _bert(self) -> Bert:
        return Bert(self.folder, self._config)

    @cached_property
    def _model(self) -> Any:
        from atomsense.runtime import hardware

        return hardware.for_inference(from_pretrained(str(self.folder))[1])


def _batches(by_length: list[Ids], tokens: int) -> list[Ids]:
    return [batch for ids in by_length for batch in np.array_split(ids, min(len(ids), ids.size // tokens + 1))]


def from_pretrained(name: str) -> tuple[Any, Any]:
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
