"""A transformer's vector for a name. Needs only torch, numpy and transformers."""

from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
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
COUNTING_FROM_TWO = ("roberta", "xlm-roberta", "camembert", "mpnet", "longformer")  # the places of their tokens

Ids = NDArray[np.int64]


def save_encoder(name: str, max_tokens: int, out: Path) -> None:
    """Copy a model from the Hugging Face hub or a folder, so that later work is offline and pinned to it."""
    try:
        tokenizer, model = from_pretrained(name)
        _check(tokenizer, model)
        pooling = _pooling(name)
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{name}: this encoder cannot be loaded from the hub or a folder. {cause}") from error
    facts = {"name": name, "pooling": pooling, "max_tokens": max_tokens, "width": model.config.hidden_size}
    with stored(out, KIND, **facts) as (folder, _):
        tokenizer.save_pretrained(folder)
        model.save_pretrained(folder)


def needs_torch(folder: Path) -> bool:
    """Whether a saved encoder cannot answer without torch and transformers."""
    return not is_plain_bert(read_json(folder / "config.json"))


class TransformerEncoder:
    """Loads its weights on first use, so that reading stored embeddings costs no start-up.

    A plain BERT runs in numpy. `in_bulk` is for thousands of texts: torch starts slowly, but has bf16 and GPUs. A
    served model's environment may lack it.
    """

    def __init__(self, folder: Path, max_tokens: int | None = None, in_bulk: bool = False) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder, KIND)
        self._config = read_json(folder / "config.json")
        self._in_torch = not is_plain_bert(self._config) or (in_bulk and _has_torch())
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
        tokenizer.enable_truncation(_most_tokens(self._config, self.max_tokens))
        return tokenizer

    @cached_property
    def _bert(self) -> Bert:
        return Bert(self.folder, self._config)

    @cached_property
    def _model(self) -> Any:
        from atomsense.runtime import hardware

        return hardware.for_inference(from_pretrained(str(self.folder))[1])


def _has_torch() -> bool:
    return bool(find_spec("torch") and find_spec("transformers"))


def _most_tokens(config: dict[str, Any], wanted: int) -> int:
    places = config.get("max_position_embeddings", wanted)
    if config["model_type"] in COUNTING_FROM_TWO:
        places -= 2
    return int(min(wanted, places))


def _batches(by_length: list[Ids], tokens: int) -> list[Ids]:
    return [batch for ids in by_length for batch in np.array_split(ids, min(len(ids), ids.size // tokens + 1))]


def from_pretrained(name: str) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer
    from transformers.utils import logging

    logging.disable_progress_bar()
    model, loaded = AutoModel.from_pretrained(name, output_loading_info=True)
    # transformers draws whatever a checkpoint lacks at random. The pooler is never used, but would change the digest.
    for missing in sorted(loaded["missing_keys"]):
        if not missing.startswith("pooler"):
            raise ValueError(f"It has no weights for {missing}.")
        model.get_parameter(missing).data.zero_()
    return AutoTokenizer.from_pretrained(name), model


def _check(tokenizer: Any, model: Any) -> None:
    """Refuse now what would fail at the first answer, after all the training."""
    if model.config.is_encoder_decoder:
        raise ValueError("It has a decoder too. Choose an encoder, such as a BERT.")
    if not tokenizer.is_fast:
        raise ValueError("Its tokenizer runs only in Python, and cannot be saved as a tokenizer.json.")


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
